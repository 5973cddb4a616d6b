// Each case plants one cause of wall time, beside an idle worker and a busy bystander.
// It prints "truth FUNCTION NANOSECONDS" for the time that the cause took by its own clock.
#define _GNU_SOURCE
#include <alloca.h>
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// The empty statement keeps a last call from becoming a jump, which would leave no frame.
#define FUNCTION __attribute__((noinline))
#define KEEP_FRAME __asm__ volatile("" ::: "memory")

static long long spent;
static int turns = 10, pause_us = 30000;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int ready;
static sem_t held, released;

static long long clock_of(clockid_t clock) {
	struct timespec t;
	clock_gettime(clock, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

// delay is how long this thread has waited for a CPU.
static long long delay(void) {
	long long ran = 0, waited = 0;
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	if (fscanf(file, "%lld %lld", &ran, &waited) != 2) exit(2);
	fclose(file);
	return waited;
}

// own_clock stands still while the thread waits for a CPU.
static long long own_clock(void) {
	for (;;) {
		long long before = delay(), now = clock_of(CLOCK_MONOTONIC);
		if (delay() == before) return now - before;
	}
}

static inline __attribute__((always_inline)) void spin(long long nanoseconds) {
	long long end = clock_of(CLOCK_THREAD_CPUTIME_ID) + nanoseconds;
	while (clock_of(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 200000; i++) {}
}

FUNCTION void retry(void) {
	long long start = own_clock();
	usleep(pause_us);
	spent += own_clock() - start;
}

FUNCTION void crunch(void) {
	long long start = own_clock();
	spin(pause_us * 1000LL);
	spent += own_clock() - start;
}

static void truth(const char *function) {
	printf("truth %s %lld\n", function, spent);
	fflush(stdout);
}

FUNCTION void *idle_worker(void *unused) {
	sem_t never;
	sem_init(&never, 0, 0);
	sem_wait(&never);
	return unused;
}

FUNCTION void *bystander(void *unused) {
	for (;;) __asm__ volatile("");
	return unused;
}

static pthread_t start(void *(*function)(void *)) {
	pthread_t thread;
	pthread_create(&thread, NULL, function, NULL);
	return thread;
}

FUNCTION void *holder(void *unused) {
	for (int i = 0; i < turns; i++) {
		pthread_mutex_lock(&mutex);
		sem_post(&held);
		retry();
		pthread_mutex_unlock(&mutex);
		sem_wait(&released);
	}
	return unused;
}

FUNCTION void take_mutex(void) {
	sem_wait(&held);
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
	sem_post(&released);
	KEEP_FRAME;
}

FUNCTION void *producer(void *unused) {
	for (int i = 0; i < turns; i++) {
		crunch();
		pthread_mutex_lock(&mutex);
		ready++;
		pthread_cond_signal(&changed);
		pthread_mutex_unlock(&mutex);
	}
	return unused;
}

FUNCTION void consume(void) {
	pthread_mutex_lock(&mutex);
	while (!ready) pthread_cond_wait(&changed, &mutex);
	ready--;
	pthread_mutex_unlock(&mutex);
	KEEP_FRAME;
}

// blocked_clock goes on only while the thread is blocked, so the time that it takes to read does not count.
static long long blocked_clock(void) {
	for (;;) {
		long long before = delay(), now = clock_of(CLOCK_MONOTONIC), ran = clock_of(CLOCK_THREAD_CPUTIME_ID);
		if (delay() == before) return now - before - ran;
	}
}

FUNCTION void commit(int file) {
	long long start = blocked_clock();
	fsync(file);
	spent += blocked_clock() - start;
}

FUNCTION int receive(int from) {
	char byte;
	int got = read(from, &byte, 1);
	KEEP_FRAME;
	return got;
}

static void send_byte(int to) {
	if (write(to, "x", 1) != 1) exit(2);
}

// serve answers from a child process, and takes its time over each answer.
static void serve(int from, int to) {
	while (receive(from) == 1) {
		retry();
		send_byte(to);
	}
	truth("retry");
	_exit(0);
}

static void ask(int to, int from) {
	for (int i = 0; i < turns; i++) {
		send_byte(to);
		receive(from);
	}
	close(to);
	wait(NULL);
}

static void over_pipes(void) {
	int there[2], back[2];
	if (pipe(there) || pipe(back)) exit(2);
	if (!fork()) {
		close(there[1]);
		serve(there[0], back[1]);
	}
	ask(there[1], back[0]);
}

static void over_socket(void) {
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof address;
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, (void *)&address, size) || listen(listener, 1)) exit(2);
	getsockname(listener, (void *)&address, &size);
	if (!fork()) {
		int client = accept(listener, NULL, NULL);
		serve(client, client);
	}
	close(listener);
	int server = socket(AF_INET, SOCK_STREAM, 0);
	if (connect(server, (void *)&address, size)) exit(2);
	ask(server, server);
}

static volatile int stop;

FUNCTION void *heartbeat(void *unused) {
	while (!stop) usleep(7000);
	return unused;
}

// Waiting for the end of what one has just stopped does not make that the cause.
static void then_stop_helpers(void) {
	pthread_t thread = start(heartbeat);
	int child = fork();
	if (!child) bystander(NULL);
	for (int i = 0; i < turns; i++) retry();
	truth("retry");
	stop = 1;
	pthread_join(thread, NULL);
	kill(child, SIGTERM);
	wait(NULL);
}

FUNCTION void *pool_worker(void *unused) {
	for (;;) {
		consume();
		retry();
		sem_post(&released);
	}
	return unused;
}

static void in_pool(void) {
	for (int i = 0; i < 4; i++) start(pool_worker);
	for (int i = 0; i < turns; i++) {
		pthread_mutex_lock(&mutex);
		ready++;
		pthread_mutex_unlock(&mutex);
		pthread_cond_broadcast(&changed);
		sem_wait(&released);
	}
	truth("retry");
}

static void ping_pong(void) {
	int there[2], back[2];
	if (pipe(there) || pipe(back)) exit(2);
	int child = !fork();
	for (int i = 0; i < turns; i++) {
		if (!child) send_byte(there[1]);
		receive(child ? there[0] : back[0]);
		if (child) send_byte(back[1]);
	}
	wait(NULL);
}

FUNCTION void *contender(void *unused) {
	for (int i = 0; i < turns; i++) {
		pthread_mutex_lock(&mutex);
		spin(2000000);
		pthread_mutex_unlock(&mutex);
		spin(1000000);
	}
	return unused;
}

// The stacks of the case "stacks" are known: deep, outer, middle, inner, each with old frames below it.
FUNCTION int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

FUNCTION void litter(void) {
	int numbers[64];
	for (int i = 0; i < 64; i++) numbers[i] = rand();
	qsort(numbers, 64, sizeof *numbers, compare);
}

FUNCTION void inner(long way) {
	char *room = alloca(200 + 64 * way);
	__asm__ volatile("" : : "r"(room) : "memory");
	struct epoll_event event;
	struct timespec soon = {.tv_nsec = 8000000};
	int events = epoll_create1(0);
	switch (way % 4) {
	case 0: usleep(8000); break;
	case 1: poll(NULL, 0, 8); break;
	case 2: epoll_wait(events, &event, 1, 8); break;
	case 3: pselect(0, NULL, NULL, NULL, &soon, NULL); break;
	}
	close(events);
	KEEP_FRAME;
}

FUNCTION void middle(long way) {
	char unused[512];
	__asm__ volatile("" : : "r"(unused) : "memory");
	litter();
	inner(way);
	KEEP_FRAME;
}

FUNCTION void *outer(void *unused) {
	for (long way = 0; way < 16; way++) middle(way);
	return unused;
}

static void in_threads(void *(*function)(void *), int count) {
	pthread_t threads[64];
	for (int i = 0; i < count; i++) threads[i] = start(function);
	for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
	const char *name = argv[1];
#define CASE(text) (!strcmp(name, text))
	if (argc > 2) turns = atoi(argv[2]);
	if (argc > 3 && atoi(argv[3])) pause_us = atoi(argv[3]);
	if (CASE("pingpong")) return ping_pong(), 0;
	if (CASE("spin")) return spin(turns * 1000000LL), 0;
	if (CASE("stacks")) return in_threads(outer, 12), 0;
	if (CASE("step")) {
		for (int i = 0; i < turns; i++) retry();
		return truth("retry"), 0;
	}
	if (CASE("busy")) {
		for (int i = 0; i < 64; i++) start(bystander);
		return sleep(turns), 0;
	}

	start(idle_worker);
	start(bystander);
	if (CASE("sleep")) {
		for (int i = 0; i < turns; i++) retry();
		truth("retry");
	} else if (CASE("mutex")) {
		start(holder);
		for (int i = 0; i < turns; i++) take_mutex();
		truth("retry");
	} else if (CASE("condition")) {
		start(producer);
		for (int i = 0; i < turns; i++) consume();
		truth("spin");
	} else if (CASE("fsync")) {
		static char block[1 << 20];
		int file = open("journal", O_WRONLY | O_CREAT, 0600);
		for (int i = 0; i < 2000 && spent < turns * pause_us * 1000LL; i++) {
			if (pwrite(file, block, sizeof block, 0) < 0) exit(2);
			commit(file);
		}
		truth("commit");
	} else if (CASE("pipe")) {
		over_pipes();
	} else if (CASE("socket")) {
		over_socket();
	} else if (CASE("pool")) {
		in_pool();
	} else if (CASE("stop")) {
		then_stop_helpers();
	} else if (CASE("contend")) {
		in_threads(contender, 4);
	} else {
		return 2;
	}
}
