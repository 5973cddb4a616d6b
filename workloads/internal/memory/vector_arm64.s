#include "textflag.h"

// ADD_TIMES loads eight numbers, and adds them times V20 to four vectors.
#define ADD_TIMES(pointer, s0, s1, s2, s3) \
	VLD1.P 64(pointer), [V16.D2, V17.D2, V18.D2, V19.D2]; \
	VFMLA  V16.D2, V20.D2, s0; \
	VFMLA  V17.D2, V20.D2, s1; \
	VFMLA  V18.D2, V20.D2, s2; \
	VFMLA  V19.D2, V20.D2, s3

// func neonSum(a []float64, lanes *[16]float64)
TEXT ·neonSum(SB), NOSPLIT, $0-32
	MOVD  a_base+0(FP), R0
	MOVD  a_len+8(FP), R1
	MOVD  lanes+24(FP), R2
	ADD   $64, R2, R3
	FMOVD $1.0, F20
	VDUP  V20.D[0], V20.D2
	VLD1  (R2), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1  (R3), [V4.D2, V5.D2, V6.D2, V7.D2]

again:
	ADD_TIMES(R0, V0.D2, V1.D2, V2.D2, V3.D2)
	ADD_TIMES(R0, V4.D2, V5.D2, V6.D2, V7.D2)
	SUBS $16, R1
	BNE  again

	VST1 [V0.D2, V1.D2, V2.D2, V3.D2], (R2)
	VST1 [V4.D2, V5.D2, V6.D2, V7.D2], (R3)
	RET

// func triad(a, b, c []float64, factor float64)
TEXT ·triad(SB), NOSPLIT, $0-80
	MOVD  a_base+0(FP), R0
	MOVD  a_len+8(FP), R1
	MOVD  b_base+24(FP), R2
	MOVD  c_base+48(FP), R3
	FMOVD factor+72(FP), F20
	VDUP  V20.D[0], V20.D2

again:
	VLD1.P 64(R2), [V0.D2, V1.D2, V2.D2, V3.D2]
	ADD_TIMES(R3, V0.D2, V1.D2, V2.D2, V3.D2)
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R0)
	SUBS $8, R1
	BNE  again

	RET
