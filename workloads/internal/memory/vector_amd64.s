#include "textflag.h"

#define EIGHT(do) do(0, Y0); do(32, Y1); do(64, Y2); do(96, Y3); do(128, Y4); do(160, Y5); do(192, Y6); do(224, Y7)

#define CLEAR(offset, y)  VXORPD y, y, y
#define ADD(offset, y)    VADDPD offset(SI), y, y
#define GATHER(offset, y) VADDPD y, Y8, Y8

// func avxSum(a []float64) float64
TEXT ·avxSum(SB), NOSPLIT, $0-32
	MOVQ a_base+0(FP), SI
	MOVQ a_len+8(FP), CX
	EIGHT(CLEAR)
	PCALIGN $64

again:
	EIGHT(ADD)
	ADDQ $256, SI
	SUBQ $32, CX
	JNZ  again

	VXORPD Y8, Y8, Y8
	EIGHT(GATHER)
	VEXTRACTF128 $1, Y8, X0
	VADDPD  X8, X0, X0
	VHADDPD X0, X0, X0
	VZEROUPPER
	MOVSD X0, ret+24(FP)
	RET

#define TRIAD(offset, y) VMULPD offset(DX), Y8, y; VADDPD offset(SI), y, y; VMOVUPD y, offset(DI)

// func avxTriad(a, b, c []float64, factor float64)
TEXT ·avxTriad(SB), NOSPLIT, $0-80
	MOVQ a_base+0(FP), DI
	MOVQ a_len+8(FP), CX
	MOVQ b_base+24(FP), SI
	MOVQ c_base+48(FP), DX
	VBROADCASTSD factor+72(FP), Y8
	PCALIGN $64

again:
	EIGHT(TRIAD)
	ADDQ $256, DI
	ADDQ $256, SI
	ADDQ $256, DX
	SUBQ $32, CX
	JNZ  again

	VZEROUPPER
	RET
