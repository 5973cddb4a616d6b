#include "textflag.h"

// ROW adds one entry of a, times the panel's row in Y8 and Y9, to a row of sums.
#define ROW(entry, left, right) \
	VBROADCASTSD entry, Y10;     \
	VFMADD231PD  Y8, Y10, left;  \
	VFMADD231PD  Y9, Y10, right

#define LOAD(left, right)  VMOVUPD (R9), left; VMOVUPD 32(R9), right; ADDQ DX, R9
#define STORE(left, right) VMOVUPD left, (DI); VMOVUPD right, 32(DI); ADDQ DX, DI

// func avx2Tile(c, a, panel []float64, stride int)
TEXT ·avx2Tile(SB), NOSPLIT, $0-80
	MOVQ c_base+0(FP), DI
	MOVQ a_base+24(FP), SI
	MOVQ panel_base+48(FP), BX
	MOVQ panel_len+56(FP), CX
	MOVQ stride+72(FP), DX
	SHLQ $3, DX
	LEAQ (DX)(DX*2), R8
	MOVQ DI, R9
	LOAD(Y0, Y1)
	LOAD(Y2, Y3)
	LOAD(Y4, Y5)
	LOAD(Y6, Y7)
	PCALIGN $32

step:
	VMOVUPD (BX), Y8
	VMOVUPD 32(BX), Y9
	ROW((SI), Y0, Y1)
	ROW((SI)(DX*1), Y2, Y3)
	ROW((SI)(DX*2), Y4, Y5)
	ROW((SI)(R8*1), Y6, Y7)
	ADDQ $8, SI
	ADDQ $64, BX
	SUBQ $8, CX
	JNZ  step

	STORE(Y0, Y1)
	STORE(Y2, Y3)
	STORE(Y4, Y5)
	STORE(Y6, Y7)
	VZEROUPPER
	RET
