/*
 * An instruction is prefixes, an opcode, perhaps a ModRM byte with a memory operand, and perhaps an immediate. The
 * opcode decides which, as in the maps of the Intel manual, volume 2, appendix A. A full decoder from a library would
 * also work out every operand, which references have no use for, and `check` reads all of an app's code.
 */
#include "x86_64_format.h"

/*
 * What follows each opcode:
 *
 *   .  nothing      m  ModRM                          p  it is a prefix        x  it leads to the two-byte map
 *   b  1 byte       B  ModRM and 1 byte               r  it is a REX prefix    3  to a three-byte map, with ModRM
 *   w  2 bytes      Z  ModRM and 2 or 4 bytes         V  VEX of 2 bytes        A  likewise, and 1 byte
 *   e  3 bytes      f  ModRM, and for `test` as B     W  VEX of 3 bytes
 *   d  4 bytes      F  ModRM, and for `test` as Z     E  EVEX
 *   o  8 bytes      z  2 or 4 bytes                   v  2, 4 or 8 bytes
 */
static const char ONE_BYTE_MAP[] = "mmmmbz..mmmmbz.x"
                                   "mmmmbz..mmmmbz.."
                                   "mmmmbzp.mmmmbzp."
                                   "mmmmbzp.mmmmbzp."
                                   "rrrrrrrrrrrrrrrr"
                                   "................"
                                   "..EmppppzZbB...."
                                   "bbbbbbbbbbbbbbbb"
                                   "BZ.Bmmmmmmmmmmmm"
                                   "................"
                                   "oooo....bz......"
                                   "bbbbbbbbvvvvvvvv"
                                   "BBw.WVBZe.w..b.."
                                   "mmmm....mmmmmmmm"
                                   "bbbbbbbbdd.b...."
                                   "p.pp..fF......mm";

static const char TWO_BYTE_MAP[] = "mmmm.........m.B"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmm....mmmmmmmm"
                                   "........3.A....."
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "BBBBmmm.mm..mmmm"
                                   "dddddddddddddddd"
                                   "mmmmmmmmmmmmmmmm"
                                   "...mBm.....mBmmm"
                                   "mmmmmmmmmmBmmmmm"
                                   "mmBmBBBm........"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm";

_Static_assert(sizeof ONE_BYTE_MAP == 257 && sizeof TWO_BYTE_MAP == 257, "a letter for each opcode");

enum { MOST_PREFIXES = 14, OPERAND_SIZE_PREFIX = 0x66 };
enum { VEX_MAP_TWO_BYTES = 1, VEX_MAP_WITH_IMMEDIATE = 3 };

/* `*at` is just past the first byte of a VEX or EVEX prefix, and moves past the opcode. */
static char vector_form(const uint8_t *bytes, unsigned *at, char prefix)
{
    unsigned map = prefix == 'V' ? VEX_MAP_TWO_BYTES : bytes[*at] & 7;
    if (prefix == 'V')
        *at += 1;
    else
        *at += prefix == 'W' ? 2 : 3;
    uint8_t opcode = bytes[(*at)++];
    if (map == VEX_MAP_TWO_BYTES)
        return TWO_BYTE_MAP[opcode];
    return map == VEX_MAP_WITH_IMMEDIATE ? 'B' : 'm';
}

/* Reads the opcode at `*at`, moves past it, and returns the letter for what follows. */
static char take_opcode(const uint8_t *bytes, unsigned *at, uint16_t *opcode)
{
    *opcode = bytes[(*at)++];
    char form = ONE_BYTE_MAP[*opcode];
    if (form == 'V' || form == 'W' || form == 'E') {
        *opcode = OPCODE_OTHER;
        return vector_form(bytes, at, form);
    }
    if (form != 'x')
        return form;
    *opcode = OPCODE_TWO_BYTES | bytes[*at];
    form = TWO_BYTE_MAP[bytes[(*at)++]];
    if (form != '3' && form != 'A')
        return form;
    *opcode = OPCODE_OTHER;
    *at += 1;
    return form == 'A' ? 'B' : 'm';
}

/* The SIB byte and the displacement. */
static unsigned memory_operand_size(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6;
    if (mode == 3)
        return 0;
    bool has_sib = (modrm & 7) == 4;
    unsigned base = has_sib ? sib & 7 : modrm & 7;
    if (mode == 1)
        return has_sib + 1;
    return has_sib + (mode == 2 || base == 5 ? 4 : 0);
}

static unsigned immediate_size(char form, const X86Instruction *instruction, bool is_short)
{
    unsigned word = is_short && !(instruction->rex & REX_W) ? 2 : 4;
    bool is_test = (instruction->modrm >> 3 & 7) < 2;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'o':
        return 8;
    case 'z':
    case 'Z':
        return word;
    case 'v':
        return instruction->rex & REX_W ? 8 : word;
    case 'f':
        return is_test ? 1 : 0;
    case 'F':
        return is_test ? word : 0;
    default:
        return 0;
    }
}

X86Instruction x86_split(const uint8_t *bytes)
{
    X86Instruction instruction = {0};
    unsigned at = 0;
    bool is_short = false;
    while (ONE_BYTE_MAP[bytes[at]] == 'p' && at < MOST_PREFIXES)
        is_short |= bytes[at++] == OPERAND_SIZE_PREFIX;
    if (ONE_BYTE_MAP[bytes[at]] == 'r')
        instruction.rex = bytes[at++];

    char form = take_opcode(bytes, &at, &instruction.opcode);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 'f' || form == 'F') {
        instruction.modrm = bytes[at++];
        instruction.after_modrm = (uint8_t)at;
        at += memory_operand_size(instruction.modrm, bytes[at]);
    }
    instruction.immediate_at = (uint8_t)at;
    instruction.length = (uint8_t)(at + immediate_size(form, &instruction, is_short));
    return instruction;
}
