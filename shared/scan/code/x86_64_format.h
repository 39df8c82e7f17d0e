/* Splits x86_64 code into instructions, and an instruction into its fields, without knowing what it does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* x86_split() may read this many bytes, whatever the instruction's length. */
enum { X86_READ_AHEAD = 32 };

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
/* An opcode of the two-byte map is 0x0f00 and its last byte. Those of the other maps are all OPCODE_OTHER. */
enum { OPCODE_TWO_BYTES = 0x0f00, OPCODE_OTHER = 0xffff };

typedef struct {
    uint16_t opcode;
    uint8_t rex;
    uint8_t modrm;        /* 0 if it has none */
    uint8_t after_modrm;  /* the offset of the SIB byte if it has one, else of the displacement */
    uint8_t immediate_at; /* the offset of its immediate operand, which is its last field */
    uint8_t length;
} X86Instruction;

/* Bytes that are no instruction are split somehow, into at least one byte. */
X86Instruction x86_split(const uint8_t *bytes);
