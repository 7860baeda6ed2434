#include "textflag.h"

// Rows are whole lines of 64 bytes, which are four vectors. Counts are at least one.

// Go's assembler lacks these instructions. They take register numbers in its order: d = n op m, on four lanes.
#define ENCODE(op, m, n, d) WORD $(op | (m)<<16 | (n)<<5 | (d))
#define VFADD(m, n, d)   ENCODE(0x4E20D400, m, n, d)
#define VFSUB(m, n, d)   ENCODE(0x4EA0D400, m, n, d)
#define VFMUL(m, n, d)   ENCODE(0x6E20DC00, m, n, d)
#define VFDIV(m, n, d)   ENCODE(0x6E20FC00, m, n, d)
#define VFMIN(m, n, d)   ENCODE(0x4EA0F400, m, n, d)
#define VFMAX(m, n, d)   ENCODE(0x4E20F400, m, n, d)
#define VFSQRT(n, d)     ENCODE(0x6EA1F800, 0, n, d)
#define VFCMLE0(n, d)    ENCODE(0x6EA0D800, 0, n, d) // all ones where n is at most zero
#define VBIC(m, n, d)    ENCODE(0x4E601C00, m, n, d) // the bits of n that m lacks
#define VFADDP(m, n, d)  ENCODE(0x6E20D400, m, n, d) // the sums of pairs in n, then in m
#define VFCVTNS(n, d)    ENCODE(0x4E21A800, 0, n, d) // to the nearest integer
#define VSCVTF(n, d)     ENCODE(0x4E21D800, 0, n, d) // and back
#define VSDOT(m, n, d)   ENCODE(0x4E809400, m, n, d) // each lane gains four products of bytes
#define VSMULL(m, n, d)  ENCODE(0x0E20C000, m, n, d) // the products of the low eight bytes
#define VSMLAL2(m, n, d) ENCODE(0x4E208000, m, n, d) // plus those of the high eight
#define VSADALP(n, d)    ENCODE(0x4E606800, 0, n, d) // each lane gains two such sums

#define CLEAR(a, b) VEOR a.B16, a.B16, a.B16; VEOR b.B16, b.B16, b.B16
#define LOAD(from, a, b, c, d) VLD1 (from), [a.S4, b.S4, c.S4, d.S4]
#define LOAD_NEXT(from, a, b, c, d) VLD1.P 64(from), [a.S4, b.S4, c.S4, d.S4]
#define STORE(to, a, b, c, d) VST1 [a.S4, b.S4, c.S4, d.S4], (to)
#define STORE_NEXT(to, a, b, c, d) VST1.P [a.S4, b.S4, c.S4, d.S4], 64(to)
#define CONSTANT(x, f, v) FMOVS $(x), f; VDUP v.S[0], v.S4

// ADD_SCALED adds scale times the line a to d to the line w to z.
#define ADD_SCALED(scale, a, b, c, d, w, x, y, z) \
	VFMLA scale.S4, a.S4, w.S4; \
	VFMLA scale.S4, b.S4, x.S4; \
	VFMLA scale.S4, c.S4, y.S4; \
	VFMLA scale.S4, d.S4, z.S4

// NEXT_ROW takes a number from a list, and finds that row. R0 is the table and R2 the bytes of a row.
#define NEXT_ROW(list, row) MOVWU.P 4(list), row; MADD R2, R0, row, row

// DOT_LINE adds to two sums the product of V0 to V3 and a row's next line.
#define DOT_LINE(row, even, odd) \
	LOAD_NEXT(row, V4, V5, V6, V7); \
	VFMLA V0.S4, V4.S4, even.S4; \
	VFMLA V1.S4, V5.S4, odd.S4; \
	VFMLA V2.S4, V6.S4, even.S4; \
	VFMLA V3.S4, V7.S4, odd.S4

// dotsNEON sets scores to the products of the center and the rows, four at a time.
TEXT ·dotsNEON(SB), NOSPLIT, $0-48
	MOVD table+0(FP), R0
	MOVD center+8(FP), R1
	MOVD rowBytes+16(FP), R2
	MOVD rows+24(FP), R3
	MOVD scores+32(FP), R4
	MOVD count+40(FP), R5

four:
	NEXT_ROW(R3, R8)
	NEXT_ROW(R3, R9)
	NEXT_ROW(R3, R10)
	NEXT_ROW(R3, R11)
	CLEAR(V16, V17)
	CLEAR(V18, V19)
	CLEAR(V20, V21)
	CLEAR(V22, V23)
	MOVD R1, R6
	MOVD R2, R7

line:
	LOAD_NEXT(R6, V0, V1, V2, V3)
	DOT_LINE(R8, V16, V17)
	DOT_LINE(R9, V18, V19)
	DOT_LINE(R10, V20, V21)
	DOT_LINE(R11, V22, V23)
	SUBS $64, R7
	BGT  line

	VFADD(17, 16, 16)
	VFADD(19, 18, 18)
	VFADD(21, 20, 20)
	VFADD(23, 22, 22)
	VFADDP(18, 16, 16)
	VFADDP(22, 20, 20)
	VFADDP(20, 16, 16)
	VST1.P [V16.S4], 16(R4)
	SUBS   $4, R5
	BGT    four
	RET

// HORNER sets next to coefficient + V0 × power.
#define HORNER(coefficient, power, next) VMOV coefficient.B16, next.B16; VFMLA V0.S4, power.S4, next.S4

// gradientsNEON turns each score into weight / (1 + exp(sign(weight) × (score + offset))). The exponent is clamped to
// ±30, and the power is right to about five digits, as 2^whole × 2^fraction.
TEXT ·gradientsNEON(SB), NOSPLIT, $0-28
	MOVD  scores+0(FP), R0
	MOVD  weights+8(FP), R1
	MOVD  count+16(FP), R2
	FMOVS offset+24(FP), F16
	VDUP  V16.S[0], V16.S4
	MOVW  $0x80000000, R3
	VDUP  R3, V17.S4
	CONSTANT(30.0, F18, V18)
	CONSTANT(-30.0, F19, V19)
	CONSTANT(1.442695041, F20, V20) // 1 / ln 2
	CONSTANT(0.009618129, F21, V21) // the series of 2^x, from its fourth power down
	CONSTANT(0.055504109, F22, V22)
	CONSTANT(0.240226507, F23, V23)
	CONSTANT(0.693147181, F24, V24)
	CONSTANT(1.0, F25, V25)

four:
	VLD1   (R0), [V0.S4]
	VLD1.P 16(R1), [V1.S4]
	VFADD(16, 0, 0)
	VAND   V17.B16, V1.B16, V2.B16
	VEOR   V2.B16, V0.B16, V0.B16
	VFMIN(18, 0, 0)
	VFMAX(19, 0, 0)
	VFMUL(20, 0, 0)
	VFCVTNS(0, 2)
	VSCVTF(2, 3)
	VFSUB(3, 0, 0)
	HORNER(V22, V21, V3)
	HORNER(V23, V3, V4)
	HORNER(V24, V4, V3)
	HORNER(V25, V3, V4)
	VSHL   $23, V2.S4, V2.S4
	VADD   V2.S4, V4.S4, V4.S4
	VFADD(25, 4, 4)
	VFDIV(4, 1, 1)
	VST1.P [V1.S4], 16(R0)
	SUBS   $4, R2
	BGT    four
	RET

// UPDATE_LINE moves the line at R8 by the gradient in V28 times a to d, and w to z by it times what the line was.
#define UPDATE_LINE(a, b, c, d, w, x, y, z) \
	LOAD(R8, V16, V17, V18, V19); \
	ADD_SCALED(V28, V16, V17, V18, V19, w, x, y, z); \
	ADD_SCALED(V28, a, b, c, d, V16, V17, V18, V19); \
	STORE_NEXT(R8, V16, V17, V18, V19)

// updateNEON moves the center and the rows along each other, by scores. Two lines of the center stay in registers
// while the rows stream past: V0 to V7 as they were, and V8 to V15 as they move.
TEXT ·updateNEON(SB), NOSPLIT, $0-48
	MOVD table+0(FP), R0
	MOVD center+8(FP), R1
	MOVD rowBytes+16(FP), R2
	MOVD R2, R7

chunk:
	MOVD rows+24(FP), R3
	MOVD scores+32(FP), R4
	MOVD count+40(FP), R5
	LOAD(R1, V0, V1, V2, V3)
	LOAD(R1, V8, V9, V10, V11)
	SUBS $128, R7
	BLT  last
	ADD  $64, R1, R6
	LOAD(R6, V4, V5, V6, V7)
	LOAD(R6, V12, V13, V14, V15)

row:
	NEXT_ROW(R3, R8)
	VLD1R.P 4(R4), [V28.S4]
	UPDATE_LINE(V0, V1, V2, V3, V8, V9, V10, V11)
	UPDATE_LINE(V4, V5, V6, V7, V12, V13, V14, V15)
	SUBS    $1, R5
	BGT     row

	STORE_NEXT(R1, V8, V9, V10, V11)
	STORE_NEXT(R1, V12, V13, V14, V15)
	ADD  $128, R0
	CBNZ R7, chunk
	RET

last:
	NEXT_ROW(R3, R8)
	VLD1R.P 4(R4), [V28.S4]
	UPDATE_LINE(V0, V1, V2, V3, V8, V9, V10, V11)
	SUBS    $1, R5
	BGT     last

	STORE(R1, V8, V9, V10, V11)
	RET

// CODE_DOTS is the body of both kernels for codes. PRODUCTS adds those of the bytes of two vectors to the lanes of a third.
#define CODE_DOTS(PRODUCTS) \
row: \
	NEXT_ROW(R3, R8); \
	CLEAR(V16, V17); \
	MOVD   R1, R6; \
	MOVD   R2, R7; \
line: \
	LOAD_NEXT(R6, V0, V1, V2, V3); \
	LOAD_NEXT(R8, V4, V5, V6, V7); \
	PRODUCTS(0, 4, 16); \
	PRODUCTS(1, 5, 17); \
	PRODUCTS(2, 6, 16); \
	PRODUCTS(3, 7, 17); \
	SUBS   $64, R7; \
	BGT    line; \
	VADD   V17.S4, V16.S4, V16.S4; \
	VADDV  V16.S4, V16; \
	FMOVS.P F16, 4(R4); \
	SUBS   $1, R5; \
	BGT    row

// Two products fit in sixteen bits, since no code is −128.
#define WIDENING(m, n, d) VSMULL(m, n, 8); VSMLAL2(m, n, 8); VSADALP(8, d)

TEXT ·codeDotsNEON(SB), NOSPLIT, $0-48
	MOVD table+0(FP), R0
	MOVD query+8(FP), R1
	MOVD rowBytes+16(FP), R2
	MOVD rows+24(FP), R3
	MOVD dots+32(FP), R4
	MOVD count+40(FP), R5
	CODE_DOTS(WIDENING)
	RET

TEXT ·codeDotsSDOT(SB), NOSPLIT, $0-48
	MOVD table+0(FP), R0
	MOVD query+8(FP), R1
	MOVD rowBytes+16(FP), R2
	MOVD rows+24(FP), R3
	MOVD dots+32(FP), R4
	MOVD count+40(FP), R5
	CODE_DOTS(VSDOT)
	RET

#define CLEAR_LINE(w, x, y, z) CLEAR(w, x); CLEAR(y, z)

// combineNEON keeps a line of a row of c in registers, while that line of the listed rows of b streams past.
TEXT ·combineNEON(SB), NOSPLIT, $0-65
	MOVD  c+0(FP), R9
	MOVD  cStep+8(FP), R10
	MOVD  rows+16(FP), R11
	MOVD  starts+24(FP), R12
	MOVD  columns+32(FP), R13
	MOVD  values+40(FP), R14
	MOVD  rowBytes+56(FP), R2
	MOVBU add+64(FP), R15

row:
	MOVD R9, R1
	MOVD b+48(FP), R0
	MOVD R2, R7

line:
	LDP (R12), (R6, R5)
	ADD R6<<2, R13, R3
	ADD R6<<2, R14, R4
	SUB R6, R5
	CLEAR_LINE(V0, V1, V2, V3)
	CBZ R15, started
	LOAD(R1, V0, V1, V2, V3)

started:
	CBZ R5, summed

entry:
	NEXT_ROW(R3, R8)
	VLD1R.P 4(R4), [V28.S4]
	LOAD(R8, V4, V5, V6, V7)
	ADD_SCALED(V28, V4, V5, V6, V7, V0, V1, V2, V3)
	SUBS    $1, R5
	BGT     entry

summed:
	STORE_NEXT(R1, V0, V1, V2, V3)
	ADD  $64, R0
	SUBS $64, R7
	BGT  line

	ADD  R10, R9
	ADD  $8, R12
	SUBS $1, R11
	BGT  row
	RET

// ADD_TERM adds to a line of c the line of b in V0 to V3, times the next entry in a row of a. Entries are R4 apart.
#define ADD_TERM(entry, w, x, y, z) \
	VLD1R (entry), [V4.S4]; \
	ADD   R4, entry; \
	ADD_SCALED(V4, V0, V1, V2, V3, w, x, y, z)

// multiplyNEON keeps a line of each of four rows of c in registers, while that line of every row of b streams past.
// It leaves fetching ahead to the processor.
TEXT ·multiplyNEON(SB), NOSPLIT, $0-81
	MOVD  c+0(FP), R19
	MOVD  cStep+8(FP), R1
	MOVD  rows+16(FP), R20
	MOVD  a+24(FP), R21
	MOVD  aRowStep+32(FP), R3
	MOVD  aStep+40(FP), R4
	MOVD  rowBytes+64(FP), R2
	MOVBU add+80(FP), R22

four:
	MOVD R19, R8
	ADD  R1, R8, R9
	ADD  R1, R9, R10
	ADD  R1, R10, R11
	MOVD b+56(FP), R0
	MOVD R2, R7

line:
	MOVD R21, R12
	ADD  R3, R12, R13
	ADD  R3, R13, R14
	ADD  R3, R14, R15
	MOVD count+72(FP), R5
	MOVD R0, R6
	CLEAR_LINE(V16, V17, V18, V19)
	CLEAR_LINE(V20, V21, V22, V23)
	CLEAR_LINE(V24, V25, V26, V27)
	CLEAR_LINE(V28, V29, V30, V31)
	CBZ  R22, term
	LOAD(R8, V16, V17, V18, V19)
	LOAD(R9, V20, V21, V22, V23)
	LOAD(R10, V24, V25, V26, V27)
	LOAD(R11, V28, V29, V30, V31)

term:
	LOAD(R6, V0, V1, V2, V3)
	ADD  R2, R6
	ADD_TERM(R12, V16, V17, V18, V19)
	ADD_TERM(R13, V20, V21, V22, V23)
	ADD_TERM(R14, V24, V25, V26, V27)
	ADD_TERM(R15, V28, V29, V30, V31)
	SUBS $1, R5
	BGT  term

	STORE_NEXT(R8, V16, V17, V18, V19)
	STORE_NEXT(R9, V20, V21, V22, V23)
	STORE_NEXT(R10, V24, V25, V26, V27)
	STORE_NEXT(R11, V28, V29, V30, V31)
	ADD  $64, R0
	SUBS $64, R7
	BGT  line

	ADD  R1<<2, R19
	ADD  R3<<2, R21
	SUBS $4, R20
	BGT  four
	RET

#define GATE(from, by) VFCMLE0(by, by); VBIC(by, from, from)

TEXT ·gateNEON(SB), NOSPLIT, $0-64
	MOVD c+0(FP), R0
	MOVD cStep+8(FP), R1
	MOVD from+16(FP), R2
	MOVD fromStep+24(FP), R3
	MOVD by+32(FP), R4
	MOVD byStep+40(FP), R5
	MOVD rows+48(FP), R6
	MOVD rowBytes+56(FP), R7

row:
	MOVD R0, R8
	MOVD R2, R9
	MOVD R4, R10
	MOVD R7, R11

line:
	LOAD_NEXT(R9, V0, V1, V2, V3)
	LOAD_NEXT(R10, V4, V5, V6, V7)
	GATE(0, 4); GATE(1, 5); GATE(2, 6); GATE(3, 7)
	STORE_NEXT(R8, V0, V1, V2, V3)
	SUBS $64, R11
	BGT  line

	ADD  R1, R0
	ADD  R3, R2
	ADD  R5, R4
	SUBS $1, R6
	BGT  row
	RET

TEXT ·adamNEON(SB), NOSPLIT, $0-48
	MOVD  settings+0(FP), R0
	VLD4R (R0), [V16.S4, V17.S4, V18.S4, V19.S4]
	MOVD  weights+8(FP), R0
	MOVD  gradients+16(FP), R1
	MOVD  means+24(FP), R2
	MOVD  squares+32(FP), R3
	MOVD  count+40(FP), R4

four:
	VLD1   (R0), [V0.S4]
	VLD1.P 16(R1), [V1.S4]
	VLD1   (R2), [V2.S4]
	VLD1   (R3), [V3.S4]
	VFSUB(2, 1, 4)
	VFMLA  V16.S4, V4.S4, V2.S4
	VST1.P [V2.S4], 16(R2)
	VFMUL(1, 1, 4)
	VFSUB(3, 4, 4)
	VFMLA  V17.S4, V4.S4, V3.S4
	VST1.P [V3.S4], 16(R3)
	VFSQRT(3, 3)
	VFADD(19, 3, 3)
	VFDIV(3, 2, 2)
	VFMLS  V18.S4, V2.S4, V0.S4
	VST1.P [V0.S4], 16(R0)
	SUBS   $4, R4
	BGT    four
	RET

TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVD table+0(FP), R0
	MOVD rowBytes+8(FP), R2
	MOVD rows+16(FP), R3
	MOVD count+24(FP), R5

row:
	NEXT_ROW(R3, R8)
	MOVD R2, R7

line:
	PRFM (R8), PLDL1KEEP
	ADD  $64, R8
	SUBS $64, R7
	BGT  line

	SUBS $1, R5
	BGT  row
	RET
