// The 3:1 split for arm64 with no C library. The short functions in between
// put many samples into prologues and epilogues.
#define KEEP __attribute__((noinline))
static volatile unsigned long sink;

KEEP void leaf(void) { sink++; }
KEEP void between(void) {
	volatile char padding[40];
	padding[0] = 1;
	leaf();
	sink += padding[0];
}
KEEP void heavy(void) { between(); between(); between(); sink++; }
KEEP void light(void) { between(); sink--; }
KEEP void work(void) {
	for (int i = 0; i < 500000; i++) { heavy(); light(); }
}

__asm__(".global _start\n.type _start, %function\n_start: .cfi_startproc\n.cfi_undefined x30\n"
	"bl work\nmov x0, 0\nmov x8, 93\nsvc 0\nbrk 0\n.cfi_endproc\n.size _start, . - _start");
