/*
 * Decodes as much of x86_64 as references need. One instruction holds a whole address, as a distance from its own end,
 * so finding references takes no more than that. Moves and calls are followed to see what becomes of a selector.
 */
#include "tracker.h"
#include "x86_64_format.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11 };

enum {
    OPCODE_XOR = 0x31,
    OPCODE_MOVE_TO_OPERAND = 0x89,
    OPCODE_MOVE_TO_REGISTER = 0x8b,
    OPCODE_LEA = 0x8d,
    OPCODE_MOVE_CONSTANT = 0xb8, /* plus the register */
    OPCODE_MOVE_CONSTANT_TO_OPERAND = 0xc7,
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_SHORT_JUMP = 0xeb,
    OPCODE_INDIRECT = 0xff,                   /* what it does is in the register field of its ModRM */
    OPCODE_JUMP_IF = OPCODE_TWO_BYTES | 0x80, /* plus the condition */
};

enum { INDIRECT_CALL = 2, INDIRECT_JUMP = 4, INDIRECT_PUSH = 6 };
enum { MODE_NO_OFFSET, MODE_SHORT_OFFSET, MODE_LONG_OFFSET, MODE_REGISTER };
enum { MODRM_RIP_RELATIVE = 0x05, MODRM_WITHOUT_REGISTER = 0xc7, SIB_RSP_ALONE = 0x24 };

/* What a ModRM byte points to. */
typedef struct {
    enum { OPERAND_MEMORY, OPERAND_REGISTER, OPERAND_STACK, OPERAND_ADDRESS } kind;
    unsigned number; /* of the register, or of the stack slot's base */
    uint64_t offset; /* of the stack slot */
    Held held;       /* for a constant address: it and its target */
} Operand;

static uint64_t signed_at(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, bytes, size);
    return sign_extend(number, (unsigned)size * 8);
}

/* The address that the four bytes at `at` lead to. */
static uint64_t relative_address(const Tracker *tracker, Code code, unsigned at)
{
    uint64_t address = code.address + code.size + signed_at(code.bytes + at, sizeof(uint32_t));
    return tracker_relocate(tracker, code.address + at, address);
}

/* Any instruction with a constant address refers to it, so this records the reference. */
static Operand read_operand(Tracker *tracker, Code code, const X86Instruction *instruction)
{
    if ((instruction->modrm & MODRM_WITHOUT_REGISTER) == MODRM_RIP_RELATIVE) {
        uint64_t address = relative_address(tracker, code, instruction->after_modrm);
        return (Operand){OPERAND_ADDRESS, .held = tracker_take_address(tracker, address)};
    }
    unsigned mode = instruction->modrm >> 6;
    unsigned number = (instruction->modrm & 7) | (instruction->rex & REX_B ? 8 : 0);
    if (mode == MODE_REGISTER)
        return (Operand){OPERAND_REGISTER, number};

    const uint8_t *rest = code.bytes + instruction->after_modrm;
    bool from_rsp = number == RSP && *rest == SIB_RSP_ALONE && !(instruction->rex & REX_X);
    if (!from_rsp && number != RBP)
        return (Operand){OPERAND_MEMORY};
    uint64_t offset = 0;
    if (mode == MODE_SHORT_OFFSET)
        offset = signed_at(rest + from_rsp, sizeof(uint8_t));
    else if (mode == MODE_LONG_OFFSET)
        offset = signed_at(rest + from_rsp, sizeof(uint32_t));
    return (Operand){OPERAND_STACK, number, offset};
}

static Held value_of(const Tracker *tracker, const Operand *operand)
{
    if (operand->kind == OPERAND_REGISTER)
        return tracker->registers[operand->number];
    if (operand->kind == OPERAND_STACK)
        return tracker_reload(tracker, operand->number, operand->offset);
    return (Held){.target = operand->held.target};
}

static void assign(Tracker *tracker, const Operand *operand, Held held)
{
    if (operand->kind == OPERAND_REGISTER)
        tracker_set(tracker, operand->number, held);
    else if (operand->kind == OPERAND_STACK)
        tracker_spill(tracker, operand->number, operand->offset, held);
    else
        tracker_store(tracker, held);
}

static void decode_with_operand(Tracker *tracker, Code code, const X86Instruction *instruction)
{
    Operand operand = read_operand(tracker, code, instruction);
    unsigned field = instruction->modrm >> 3 & 7;
    unsigned named = field | (instruction->rex & REX_R ? 8 : 0);
    bool is_whole = instruction->rex & REX_W;
    switch (instruction->opcode) {
    case OPCODE_MOVE_TO_REGISTER:
        tracker_set(tracker, named, is_whole ? value_of(tracker, &operand) : HELD_UNKNOWN);
        break;
    case OPCODE_MOVE_TO_OPERAND:
        assign(tracker, &operand, is_whole ? tracker->registers[named] : HELD_UNKNOWN);
        break;
    case OPCODE_LEA:
        tracker_set(tracker, named, operand.held);
        break;
    case OPCODE_XOR:
    case OPCODE_MOVE_CONSTANT_TO_OPERAND:
        assign(tracker, &operand, HELD_UNKNOWN);
        break;
    case OPCODE_INDIRECT:
        if (field == INDIRECT_CALL || field == INDIRECT_JUMP)
            tracker_call(tracker, value_of(tracker, &operand));
        else if (field == INDIRECT_PUSH)
            tracker_store(tracker, value_of(tracker, &operand));
        break;
    default:
        break;
    }
}

/* `code` is the one instruction. */
static void decode_instruction(Tracker *tracker, Code code, const X86Instruction *instruction)
{
    unsigned opcode = instruction->opcode;
    if (instruction->after_modrm)
        decode_with_operand(tracker, code, instruction);
    else if (opcode == OPCODE_CALL)
        tracker_call_address(tracker, relative_address(tracker, code, instruction->immediate_at));
    else if (opcode == OPCODE_JUMP || (opcode & ~15U) == OPCODE_JUMP_IF)
        tracker_jump(tracker, relative_address(tracker, code, instruction->immediate_at));
    else if (opcode == OPCODE_SHORT_JUMP)
        tracker_jump(tracker, code.address + code.size + signed_at(code.bytes + instruction->immediate_at, 1));
    else if ((opcode & ~7U) == OPCODE_MOVE_CONSTANT)
        tracker_set(tracker, (opcode & 7) | (instruction->rex & REX_B ? 8 : 0), HELD_UNKNOWN);
}

static void decode(Tracker *tracker, Code code)
{
    /* The last instructions are read from a padded copy, so that splitting one needs no bounds. */
    uint8_t padded[2 * X86_READ_AHEAD] = {0};
    uint64_t tail = code.size > X86_READ_AHEAD ? code.size - X86_READ_AHEAD : 0;
    if (code.size)
        memcpy(padded, code.bytes + tail, code.size - tail);

    uint64_t offset = 0;
    while (offset < code.size && !tracker->done) {
        const uint8_t *bytes = offset < tail ? code.bytes + offset : padded + (offset - tail);
        X86Instruction instruction = x86_split(bytes);
        if (instruction.length > code.size - offset)
            return;
        decode_instruction(tracker, (Code){bytes, code.address + offset, instruction.length}, &instruction);
        offset += instruction.length;
    }
}

const Architecture ARCHITECTURE_X86_64 = {
    .decode = decode,
    .arguments = {RDI, RSI, RDX, RCX, R8, R9},
    .argument_count = 6,
    .result = RAX,
    .scratch = 1 << RAX | 1 << RCX | 1 << RDX | 1 << RSI | 1 << RDI | 1 << R8 | 1 << R9 | 1 << R10 | 1 << R11,
};
