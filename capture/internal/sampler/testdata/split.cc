// heavy and light call one leaf, in the ratio 3:1, on a thread of the standard library.
#include <functional>
#include <thread>

static volatile unsigned long sink;

template <int Steps> [[gnu::noinline]] void leaf() {
	unsigned long x = sink;
	for (int i = 0; i < Steps; i++) x = x * 31 + (x >> 7);
	sink = x;
}
[[gnu::noinline]] void heavy() { leaf<300000>(); leaf<300000>(); leaf<300000>(); sink = sink + 1; }
[[gnu::noinline]] void light() { leaf<300000>(); sink = sink - 1; }

int main() {
	std::function<void()> work = [] { for (int i = 0; i < 200; i++) { heavy(); light(); } };
	std::thread(work).join();
}
