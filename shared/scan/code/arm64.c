/*
 * Decodes as much of arm64 and arm64e as references need.
 *
 * An address takes two instructions: adrp gives its page, and an add or a load supplies the rest. The two can lie far
 * apart, so each register's page is followed until something else is written to it. Where the address is near, the
 * linker rewrites the pair into a nop and an adr or a literal load.
 *
 * The masks are those of the Arm Architecture Reference Manual, chapter "A64 Instruction Set Encoding".
 */
#include "tracker.h"

enum { FIRST_CALLEE_SAVED = 19, FRAME_POINTER = 29, STACK_POINTER = 31, ZERO_REGISTER = 31, PAGE_BITS = 12 };

static uint32_t field(uint32_t instruction, unsigned first, unsigned count)
{
    return instruction >> first & ((1U << count) - 1);
}

static uint64_t signed_field(uint32_t instruction, unsigned first, unsigned count)
{
    return sign_extend(instruction >> first, count);
}

/* Rd, or the Rt of a load or store. */
static unsigned destination(uint32_t instruction)
{
    return field(instruction, 0, 5);
}

/* Rn. */
static unsigned source(uint32_t instruction)
{
    return field(instruction, 5, 5);
}

/* In bytes for adr, and in pages for adrp. */
static uint64_t distance_of_adr(uint32_t instruction)
{
    return signed_field(instruction, 5, 19) << 2 | field(instruction, 29, 2);
}

static uint64_t distance_of_branch(uint32_t instruction)
{
    return signed_field(instruction, 0, 26) << 2;
}

static uint32_t instruction_at(Code code, uint64_t index)
{
    uint32_t instruction;
    memcpy(&instruction, code.bytes + index * sizeof instruction, sizeof instruction);
    return instruction;
}

/* Register 31 is the stack pointer or zero, and so never holds a target. */
static void set(Tracker *tracker, unsigned number, Held held)
{
    if (number != ZERO_REGISTER)
        tracker_set(tracker, number, held);
}

static bool is_stack(unsigned base)
{
    return base == STACK_POINTER || base == FRAME_POINTER;
}

/* The base register plus the offset, or what a relocation says; 0 if it is unknown. */
static uint64_t address_of_operand(const Tracker *tracker, uint32_t instruction, uint64_t pc, uint64_t offset)
{
    uint64_t base = tracker->registers[source(instruction)].address;
    return tracker_relocate(tracker, pc, base ? base + offset : 0);
}

static void decode_immediate(Tracker *tracker, uint32_t instruction, uint64_t pc)
{
    Held result = HELD_UNKNOWN;
    if ((instruction & 0x1f000000) == 0x10000000) { /* adr, adrp */
        uint64_t distance = distance_of_adr(instruction);
        bool is_page = field(instruction, 31, 1);
        if (!is_page)
            result = tracker_take_address(tracker, pc + distance);
        else if (!tracker->relocations)
            result.address = ((pc >> PAGE_BITS) + distance) << PAGE_BITS;
    } else if ((instruction & 0xffc00000) == 0x91000000) { /* add Xd, Xn, #imm */
        uint64_t address = address_of_operand(tracker, instruction, pc, field(instruction, 10, 12));
        if (address)
            result = tracker_take_address(tracker, address);
    }
    set(tracker, destination(instruction), result);
}

static void decode_register_operation(Tracker *tracker, uint32_t instruction)
{
    if ((instruction & 0xffe0ffe0) == 0xaa0003e0) /* mov Xd, Xm */
        set(tracker, destination(instruction), tracker->registers[field(instruction, 16, 5)]);
    else if ((instruction & 0x1fe00000) != 0x1a400000) /* ccmp and ccmn have flags where the others have Rd */
        set(tracker, destination(instruction), HELD_UNKNOWN);
}

static void decode_branch(Tracker *tracker, uint32_t instruction, uint64_t pc)
{
    if ((instruction & 0x7c000000) == 0x14000000) { /* b, bl */
        uint64_t address = tracker_relocate(tracker, pc, pc + distance_of_branch(instruction));
        if (field(instruction, 31, 1))
            tracker_call_address(tracker, address);
        else
            tracker_jump(tracker, address);
    } else if ((instruction & 0xfedf0000) == 0xd61f0000) { /* br, blr, and their forms that authenticate */
        tracker_call(tracker, tracker->registers[source(instruction)]);
    }
}

static void store(Tracker *tracker, unsigned number, unsigned base, uint64_t offset)
{
    if (is_stack(base))
        tracker_spill(tracker, base, offset, tracker->registers[number]);
    else
        tracker_store(tracker, tracker->registers[number]);
}

/* A whole register, at a constant offset from another. */
static void transfer(Tracker *tracker, uint32_t instruction, uint64_t pc, uint64_t offset)
{
    unsigned number = destination(instruction);
    unsigned base = source(instruction);
    bool is_load = field(instruction, 22, 1);
    if (!is_load) {
        store(tracker, number, base, offset);
        return;
    }
    uint64_t address = address_of_operand(tracker, instruction, pc, offset);
    if (address)
        set(tracker, number, tracker_load(tracker, address));
    else if (is_stack(base))
        set(tracker, number, tracker_reload(tracker, base, offset));
    else
        set(tracker, number, HELD_UNKNOWN);
}

/*
 * An epilogue restores the caller's registers, but the code after it is reached by branches from before it, and still
 * has the function's own values. So a saved register keeps what it held, unless the slot is known to hold more.
 */
static void load_half_of_pair(Tracker *tracker, unsigned number, unsigned base, uint64_t offset)
{
    Held held = is_stack(base) ? tracker_reload(tracker, base, offset) : HELD_UNKNOWN;
    bool is_restored = base == STACK_POINTER && number >= FIRST_CALLEE_SAVED && !held.address && !held.target;
    if (!is_restored)
        set(tracker, number, held);
}

static void decode_pair(Tracker *tracker, uint32_t instruction)
{
    unsigned numbers[] = {destination(instruction), field(instruction, 10, 5)};
    unsigned base = source(instruction);
    bool is_whole = field(instruction, 31, 1);
    bool is_load = field(instruction, 22, 1);
    uint64_t offset = signed_field(instruction, 15, 7) * sizeof(uint64_t);
    for (unsigned i = 0; i < COUNT_OF(numbers); i++) {
        if (is_whole && is_load)
            load_half_of_pair(tracker, numbers[i], base, offset + i * sizeof(uint64_t));
        else if (is_whole)
            store(tracker, numbers[i], base, offset + i * sizeof(uint64_t));
        else if (is_load)
            set(tracker, numbers[i], HELD_UNKNOWN);
    }
}

static void decode_load_or_store(Tracker *tracker, uint32_t instruction, uint64_t pc)
{
    if ((instruction & 0xff800000) == 0xf9000000) { /* ldr, str Xt, [Xn, #imm] */
        transfer(tracker, instruction, pc, field(instruction, 10, 12) * sizeof(uint64_t));
    } else if ((instruction & 0x3a000000) == 0x28000000) { /* ldp, stp */
        decode_pair(tracker, instruction);
    } else if ((instruction & 0xffa00c00) == 0xf8000000) { /* ldur, stur Xt, [Xn, #imm] */
        transfer(tracker, instruction, pc, signed_field(instruction, 12, 9));
    } else if ((instruction & 0xff000000) == 0x58000000) { /* ldr Xt, label */
        set(tracker, destination(instruction), tracker_load(tracker, pc + (signed_field(instruction, 5, 19) << 2)));
    } else if (field(instruction, 22, 2)) { /* any other load */
        set(tracker, destination(instruction), HELD_UNKNOWN);
    }
}

static void decode_instruction(Tracker *tracker, uint32_t instruction, uint64_t pc)
{
    switch (field(instruction, 25, 4)) {
    case 0x8:
    case 0x9:
        decode_immediate(tracker, instruction, pc);
        break;
    case 0x5:
    case 0xd:
        decode_register_operation(tracker, instruction);
        break;
    case 0xa:
    case 0xb:
        decode_branch(tracker, instruction, pc);
        break;
    case 0x4:
    case 0xc:
        decode_load_or_store(tracker, instruction, pc);
        break;
    case 0xf:
        if ((instruction & 0xfffffc00) == 0x9e660000) /* fmov Xd, Dn */
            set(tracker, destination(instruction), HELD_UNKNOWN);
        break;
    default: /* vectors, and their loads and stores */
        break;
    }
}

static void decode(Tracker *tracker, Code code)
{
    for (uint64_t i = 0; i < code.size / sizeof(uint32_t) && !tracker->done; i++)
        decode_instruction(tracker, instruction_at(code, i), code.address + i * sizeof(uint32_t));
}

enum { SKIM_BATCH = 256 };

/* The pages that hold the range. */
static AddressRange pages_of(AddressRange range)
{
    uint64_t first = range.start >> PAGE_BITS;
    return (AddressRange){first, range.size ? ((range.start + range.size - 1) >> PAGE_BITS) - first + 1 : 0};
}

/*
 * Collects the indexes of the calls and jumps among `count` instructions. Returns false if one of them may load a
 * selector, or take the address of a block that may be a helper. The loop has no branch on what an instruction is,
 * since mispredicted branches are most of the cost of decoding.
 */
static bool find_calls(const Brevity *brief, Code code, uint32_t count, uint8_t *calls, uint32_t *call_count)
{
    AddressRange selectors = pages_of(brief->selectors);
    AddressRange blocks = brief->swizzles ? pages_of(brief->code) : (AddressRange){0};
    unsigned needs_decoding = 0;
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t instruction = instruction_at(code, i);
        calls[found] = (uint8_t)i;
        found += (instruction & 0x7c000000) == 0x14000000;

        uint64_t page = ((code.address + i * sizeof instruction) >> PAGE_BITS) + distance_of_adr(instruction);
        unsigned is_wanted_page = (page - selectors.start < selectors.size) | (page - blocks.start < blocks.size);
        unsigned is_adrp = (instruction & 0x9f000000) == 0x90000000;
        unsigned is_rewritten = ((instruction & 0x9f000000) == 0x10000000) | ((instruction & 0xff000000) == 0x58000000);
        needs_decoding |= (is_adrp & is_wanted_page) | is_rewritten;
    }
    *call_count = found;
    return !needs_decoding;
}

static bool skim(Tracker *tracker, Code code)
{
    while (code.size >= sizeof(uint32_t)) {
        uint64_t left = code.size / sizeof(uint32_t);
        uint32_t count = left < SKIM_BATCH ? (uint32_t)left : SKIM_BATCH;
        uint8_t calls[SKIM_BATCH];
        uint32_t call_count;
        if (!find_calls(tracker->reader->brief, code, count, calls, &call_count))
            return false;
        for (uint32_t i = 0; i < call_count; i++) {
            uint64_t pc = code.address + calls[i] * sizeof(uint32_t);
            if (!tracker_skim_call(tracker, pc + distance_of_branch(instruction_at(code, calls[i]))))
                return false;
        }
        uint64_t size = count * sizeof(uint32_t);
        code = (Code){code.bytes + size, code.address + size, code.size - size};
    }
    return true;
}

const Architecture ARCHITECTURE_ARM64 = {
    .decode = decode,
    .skim = skim,
    .arguments = {0, 1, 2, 3, 4, 5, 6, 7},
    .argument_count = 8,
    .result = 0,
    .scratch = (1U << 18) - 1, /* x0 to x17 */
};
