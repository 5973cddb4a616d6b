// heavy and light call one leaf, in the ratio 3:1. The argument picks the way there.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
static volatile unsigned long sink;
static int rounds = 200, steps;

KEEP void leaf(void) {
	unsigned long x = sink;
	for (int i = 0; i < steps; i++) x = x * 31 + (x >> 7);
	sink = x;
}
KEEP void heavy(void) { leaf(); leaf(); leaf(); sink++; }
KEEP void light(void) { leaf(); sink--; }
KEEP void *work(void *unused) {
	// Rounds of one length could keep step with the samples.
	for (int i = 0; i < rounds; i++) { steps = 200000 + i * 7919 % 201 * 1000; heavy(); light(); }
	return unused;
}

static void handler(int number) { work(0); sink += number; }
static int compare(const void *a, const void *b) { work(0); return a < b; }
KEEP void descend(int depth) {
	volatile char padding[2000];
	padding[depth] = 1;
	if (depth) descend(depth - 1); else work(0);
	sink += padding[depth];
}
KEEP void ask_time(void) {
	struct timespec now;
	for (int i = 0; i < 5000000; i++) clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(int argc, char **argv) {
	const char *way = argv[1];
	if (argc > 2) rounds = atoi(argv[2]);
	pthread_t thread;
	int pair[2] = {0};
	if (!strcmp(way, "thread")) { pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); }
	else if (!strcmp(way, "child")) { if (fork()) wait(0); else work(0); }
	else if (!strcmp(way, "signal")) { signal(SIGUSR1, handler); raise(SIGUSR1); }
	else if (!strcmp(way, "library")) qsort(pair, 2, sizeof *pair, compare);
	else if (!strcmp(way, "deep")) descend(40);
	else if (!strcmp(way, "vdso")) ask_time();
	else work(0);
	return 0;
}
