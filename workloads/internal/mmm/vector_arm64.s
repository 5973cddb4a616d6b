#include "textflag.h"

// ROW adds the next entry of a row of a, times the panel's row in V16 to V19,
// to a row of sums.
#define ROW(pointer, s0, s1, s2, s3) \
	VLD1R.P 8(pointer), [V20.D2]; \
	VFMLA   V16.D2, V20.D2, s0;   \
	VFMLA   V17.D2, V20.D2, s1;   \
	VFMLA   V18.D2, V20.D2, s2;   \
	VFMLA   V19.D2, V20.D2, s3

// func neonTile(c, a, panel []float64, stride int)
TEXT ·neonTile(SB), NOSPLIT, $0-80
	MOVD c_base+0(FP), R0
	MOVD a_base+24(FP), R4
	MOVD panel_base+48(FP), R8
	MOVD panel_len+56(FP), R9
	MOVD stride+72(FP), R10
	LSL  $3, R10
	ADD  R10, R0, R1
	ADD  R10, R1, R2
	ADD  R10, R2, R3
	ADD  R10, R4, R5
	ADD  R10, R5, R6
	ADD  R10, R6, R7
	VLD1 (R0), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1 (R1), [V4.D2, V5.D2, V6.D2, V7.D2]
	VLD1 (R2), [V8.D2, V9.D2, V10.D2, V11.D2]
	VLD1 (R3), [V12.D2, V13.D2, V14.D2, V15.D2]

step:
	VLD1.P 64(R8), [V16.D2, V17.D2, V18.D2, V19.D2]
	ROW(R4, V0.D2, V1.D2, V2.D2, V3.D2)
	ROW(R5, V4.D2, V5.D2, V6.D2, V7.D2)
	ROW(R6, V8.D2, V9.D2, V10.D2, V11.D2)
	ROW(R7, V12.D2, V13.D2, V14.D2, V15.D2)
	SUBS $8, R9
	BNE  step

	VST1 [V0.D2, V1.D2, V2.D2, V3.D2], (R0)
	VST1 [V4.D2, V5.D2, V6.D2, V7.D2], (R1)
	VST1 [V8.D2, V9.D2, V10.D2, V11.D2], (R2)
	VST1 [V12.D2, V13.D2, V14.D2, V15.D2], (R3)
	RET
