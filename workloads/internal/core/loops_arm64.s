#include "textflag.h"

#define TIMES4(x)  x; x; x; x
#define TIMES8(x)  TIMES4(x); TIMES4(x)
#define TIMES64(x) TIMES8(TIMES8(x))

#define QUAD_OF(sum) ADD R1, sum; NOOP; NOOP; NOOP

// func issueLoop(n int64) int64
TEXT ·issueLoop(SB), NOSPLIT, $0-16
	MOVD n+0(FP), R0
	MOVD $1, R1
	MOVD ZR, R2
	MOVD ZR, R3
	MOVD ZR, R4
	MOVD ZR, R5
	PCALIGN $64

again:
	QUAD_OF(R2); QUAD_OF(R3); QUAD_OF(R4); QUAD_OF(R5)
	QUAD_OF(R2); QUAD_OF(R3); QUAD_OF(R4); QUAD_OF(R5)
	QUAD_OF(R2); QUAD_OF(R3); QUAD_OF(R4); QUAD_OF(R5)
	QUAD_OF(R2); QUAD_OF(R3); QUAD_OF(R4)
	ADD  R1, R5
	NOOP
	SUBS $1, R0
	BNE  again

	ADD  R3, R2
	ADD  R4, R2
	ADD  R5, R2
	MOVD R2, ret+8(FP)
	RET

// func addChain(n int64) float64
TEXT ·addChain(SB), NOSPLIT, $0-16
	MOVD  n+0(FP), R0
	FMOVD $1.0, F12
	FMOVD ZR, F0
	PCALIGN $64

#define LINK FADDD F12, F0

again:
	TIMES8(LINK); TIMES8(LINK); TIMES8(LINK)
	SUBS $1, R0
	BNE  again

	FMOVD F0, ret+8(FP)
	RET

#define CLEAR(x)  FMOVD ZR, x
#define BUMP(x)   FADDD F12, x
#define GATHER(x) FADDD x, F13
#define STREAMS(do) do(F0); do(F1); do(F2); do(F3); do(F4); do(F5); do(F6); do(F7); do(F8); do(F9); do(F10); do(F11)

// func addStreams(n int64) float64
TEXT ·addStreams(SB), NOSPLIT, $0-16
	MOVD  n+0(FP), R0
	FMOVD $1.0, F12
	STREAMS(CLEAR)
	PCALIGN $64

again:
	STREAMS(BUMP)
	STREAMS(BUMP)
	SUBS $1, R0
	BNE  again

	CLEAR(F13)
	STREAMS(GATHER)
	FMOVD F13, ret+8(FP)
	RET

// COUNT_THROUGH_MEMORY counts in R2, by way of a store and an 8-byte load.
#define COUNT_THROUGH_MEMORY(store) \
	MOVD ZR, R2;    \
	PCALIGN $32;    \
again:              \
	store R2, (R1); \
	MOVD (R1), R2;  \
	ADD  $1, R2;    \
	SUBS $1, R0;    \
	BNE  again

// func forwardLoop(n int64, cell *int64) int64
TEXT ·forwardLoop(SB), NOSPLIT, $0-24
	MOVD n+0(FP), R0
	MOVD cell+8(FP), R1
	COUNT_THROUGH_MEMORY(MOVD)
	MOVD R2, ret+16(FP)
	RET

// func blockedLoop(n int64, cell *int64) int64
TEXT ·blockedLoop(SB), NOSPLIT, $0-24
	MOVD n+0(FP), R0
	MOVD cell+8(FP), R1
	COUNT_THROUGH_MEMORY(MOVW)
	MOVD R2, ret+16(FP)
	RET

// func branchLoop(n int64, state, mask, times, plus uint64) (next uint64, hits int64)
TEXT ·branchLoop(SB), NOSPLIT, $0-56
	MOVD n+0(FP), R0
	MOVD state+8(FP), R1
	MOVD mask+16(FP), R2
	MOVD times+24(FP), R3
	MOVD plus+32(FP), R4
	MOVD ZR, R5
	PCALIGN $32

again:
	MUL R3, R1
	ADD R4, R1
	TST R2, R1
	BEQ miss
	ADD $1, R5

miss:
	SUBS $1, R0
	BNE  again

	MOVD R1, next+40(FP)
	MOVD R5, hits+48(FP)
	RET

// A block is 16 bytes: it counts, and jumps over its padding.
#define BLOCK ADD $1, R0; JMP 3(PC); NOOP; NOOP

// func footprint() int64
TEXT ·footprint(SB), NOSPLIT, $0-8
	MOVD ZR, R0
	PCALIGN $64
	TIMES8(TIMES64(TIMES64(BLOCK)))
	MOVD R0, ret+0(FP)
	RET
