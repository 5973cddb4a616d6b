// heavy and light call one leaf, in the ratio 3:1, on a thread of the standard library.
#include <functional>
#include <thread>

static volatile unsigned long sink;
static int steps; // it varies, as rounds of one length could keep step with the samples

template <int Factor> [[gnu::noinline]] void leaf() {
	unsigned long x = sink;
	for (int i = 0; i < steps; i++) x = x * Factor + (x >> 7);
	sink = x;
}
[[gnu::noinline]] void heavy() { leaf<31>(); leaf<31>(); leaf<31>(); sink = sink + 1; }
[[gnu::noinline]] void light() { leaf<31>(); sink = sink - 1; }

int main() {
	std::function<void()> work = [] { for (int i = 0; i < 200; i++) { steps = 200000 + i * 7919 % 201 * 1000; heavy(); light(); } };
	std::thread(work).join();
}
