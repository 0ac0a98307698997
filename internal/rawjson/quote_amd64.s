#include "textflag.h"

// func skipText(data []byte, i int) int
TEXT ·skipText(SB), NOSPLIT, $0-40
	MOVQ data_base+0(FP), SI
	MOVQ data_len+8(FP), BX
	MOVQ i+24(FP), AX
	CMPQ AX, $2 // each step looks two bytes back
	JLT  done
	SUBQ $16, BX
	MOVOU quotes<>(SB), X0
	MOVOU backslashes<>(SB), X1
	JMP  more

step:
	MOVOU    (SI)(AX*1), X2
	MOVOU    -1(SI)(AX*1), X3
	MOVOU    -2(SI)(AX*1), X4
	PCMPEQB  X0, X2
	PCMPEQB  X1, X3
	PCMPEQB  X1, X4
	PANDN    X3, X4 // after exactly one backslash
	PANDN    X2, X4 // any other quote
	PMOVMSKB X4, DX
	TESTL    DX, DX
	JNZ      found
	ADDQ     $16, AX

more:
	CMPQ AX, BX
	JLE  step
	JMP  done

found:
	BSFL DX, DX
	ADDQ DX, AX

done:
	MOVQ AX, ret+32(FP)
	RET

DATA  quotes<>+0(SB)/8, $0x2222222222222222
DATA  quotes<>+8(SB)/8, $0x2222222222222222
GLOBL quotes<>(SB), RODATA|NOPTR, $16

DATA  backslashes<>+0(SB)/8, $0x5c5c5c5c5c5c5c5c
DATA  backslashes<>+8(SB)/8, $0x5c5c5c5c5c5c5c5c
GLOBL backslashes<>(SB), RODATA|NOPTR, $16
