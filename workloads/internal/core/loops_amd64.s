#include "textflag.h"

#define TIMES4(x)  x; x; x; x
#define TIMES8(x)  TIMES4(x); TIMES4(x)
#define TIMES64(x) TIMES8(TIMES8(x))

// The assembler drops a NOP that is written by name.
#define IDLE BYTE $0x90

// Some cores fold an addition of a constant away, so these add a register.
#define QUAD_OF(sum) ADDQ DX, sum; IDLE; IDLE; IDLE

// func issueLoop(n int64) int64
TEXT ·issueLoop(SB), NOSPLIT, $0-16
	MOVQ n+0(FP), CX
	MOVQ $1, DX
	XORL AX, AX
	XORL BX, BX
	XORL SI, SI
	XORL DI, DI
	PCALIGN $64

again:
	QUAD_OF(AX); QUAD_OF(BX); QUAD_OF(SI); QUAD_OF(DI)
	QUAD_OF(AX); QUAD_OF(BX); QUAD_OF(SI); QUAD_OF(DI)
	QUAD_OF(AX); QUAD_OF(BX); QUAD_OF(SI); QUAD_OF(DI)
	QUAD_OF(AX); QUAD_OF(BX); QUAD_OF(SI)
	ADDQ DX, DI
	IDLE
	DECQ CX
	JNZ  again

	ADDQ BX, AX
	ADDQ SI, AX
	ADDQ DI, AX
	MOVQ AX, ret+8(FP)
	RET

// func addChain(n int64) float64
TEXT ·addChain(SB), NOSPLIT, $0-16
	MOVQ  n+0(FP), CX
	MOVSD $1.0, X12
	XORPS X0, X0
	PCALIGN $64

#define LINK ADDSD X12, X0

again:
	TIMES8(LINK); TIMES8(LINK); TIMES8(LINK)
	DECQ CX
	JNZ  again

	MOVSD X0, ret+8(FP)
	RET

#define CLEAR(x) XORPS x, x
#define BUMP(x)  ADDSD X12, x
#define GATHER(x) ADDSD x, X13
#define STREAMS(do) do(X0); do(X1); do(X2); do(X3); do(X4); do(X5); do(X6); do(X7); do(X8); do(X9); do(X10); do(X11)

// func addStreams(n int64) float64
TEXT ·addStreams(SB), NOSPLIT, $0-16
	MOVQ  n+0(FP), CX
	MOVSD $1.0, X12
	STREAMS(CLEAR)
	PCALIGN $64

again:
	STREAMS(BUMP)
	STREAMS(BUMP)
	DECQ CX
	JNZ  again

	CLEAR(X13)
	STREAMS(GATHER)
	MOVSD X13, ret+8(FP)
	RET

// COUNT_THROUGH_MEMORY counts in AX, by way of a store and an 8-byte load.
#define COUNT_THROUGH_MEMORY(store) \
	XORL AX, AX;   \
	PCALIGN $32;   \
again:             \
	store AX, (SI); \
	MOVQ (SI), AX; \
	INCQ AX;       \
	DECQ CX;       \
	JNZ  again

// func forwardLoop(n int64, cell *int64) int64
TEXT ·forwardLoop(SB), NOSPLIT, $0-24
	MOVQ n+0(FP), CX
	MOVQ cell+8(FP), SI
	COUNT_THROUGH_MEMORY(MOVQ)
	MOVQ AX, ret+16(FP)
	RET

// func blockedLoop(n int64, cell *int64) int64
TEXT ·blockedLoop(SB), NOSPLIT, $0-24
	MOVQ n+0(FP), CX
	MOVQ cell+8(FP), SI
	COUNT_THROUGH_MEMORY(MOVL)
	MOVQ AX, ret+16(FP)
	RET

// func branchLoop(n int64, state, mask, times, plus uint64) (next uint64, hits int64)
TEXT ·branchLoop(SB), NOSPLIT, $0-56
	MOVQ n+0(FP), CX
	MOVQ state+8(FP), AX
	MOVQ mask+16(FP), DX
	MOVQ times+24(FP), SI
	MOVQ plus+32(FP), DI
	XORL BX, BX
	PCALIGN $32

again:
	IMULQ SI, AX
	ADDQ  DI, AX
	TESTQ DX, AX
	JZ    miss
	INCQ  BX

miss:
	DECQ CX
	JNZ  again

	MOVQ AX, next+40(FP)
	MOVQ BX, hits+48(FP)
	RET

// A block is 16 bytes: INCQ AX, a jump to the next block, and 11 times INT3.
// As two words of data it takes the assembler a fraction of the time.
#define BLOCK QUAD $0xcccccc0bebc0ff48; QUAD $0xcccccccccccccccc

// func footprint() int64
TEXT ·footprint(SB), NOSPLIT, $0-8
	XORL AX, AX
	PCALIGN $64
	TIMES8(TIMES64(TIMES64(BLOCK)))
	MOVQ AX, ret+0(FP)
	RET
