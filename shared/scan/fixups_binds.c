/* Binds that are listed apart from the pointers that they fill: dyld's opcodes, and external relocations. */
#include "fixups.h"

enum {
    BIND_DONE = 0x00,
    BIND_SET_ORDINAL_IMM = 0x10,
    BIND_SET_ORDINAL_ULEB = 0x20,
    BIND_SET_SPECIAL_IMM = 0x30,
    BIND_SET_SYMBOL = 0x40,
    BIND_SET_TYPE = 0x50,
    BIND_SET_ADDEND = 0x60,
    BIND_SET_SEGMENT_AND_OFFSET = 0x70,
    BIND_ADD_ADDRESS = 0x80,
    BIND_DO = 0x90,
    BIND_DO_ADD_ADDRESS = 0xa0,
    BIND_DO_ADD_SCALED = 0xb0,
    BIND_DO_TIMES_SKIPPING = 0xc0,
    BIND_THREADED = 0xd0,
};

enum { SYMBOL_WEAK_IMPORT = 1, THREADED_SET_TABLE_SIZE = 0, THREADED_APPLY = 1 };
enum { DYNAMIC_LOOKUP_ORDINAL = 0xfe, EXECUTABLE_ORDINAL = 0xff };

typedef struct {
    MappedImage *image;
    const MachO *macho;
    View stream;
    bool weak, threaded;
    Import import;
    const Import *kept; /* a copy of `import`, until an opcode changes it */
    uint64_t address;
    ChainRules chain;
} Machine;

/* A weak bind lies over an ordinary bind, or over a rebase. */
static const Import *coalesced_import(Machine *machine)
{
    const Import *under = image_pointer(machine->image, machine->address).import;
    Import import = under ? *under : machine->import;
    import.flags |= PACK_BIND_COALESCE;
    if (!under) {
        import.ordinal = PACK_ORDINAL_WEAK;
        import.rebased = true;
    }
    return image_keep_import(machine->image, import);
}

static void bind(Machine *machine, uint64_t skip)
{
    MappedImage *image = machine->image;
    if (!machine->import.symbol)
        guard_damaged(image->guard, "%s bind before they name a symbol", machine->stream.what);
    if (!machine->kept)
        machine->kept = image_keep_import(image, machine->import);
    if (machine->threaded) {
        guard_spend(image->guard, sizeof(Import));
        VEC_PUSH(image->arena, &machine->chain.imports, machine->kept);
        return;
    }
    image_bind(image, machine->address, machine->weak ? coalesced_import(machine) : machine->kept);
    machine->address += image->word_size + skip;
    if (image->word_size == 4)
        machine->address &= UINT32_MAX;
}

static void set_import(Machine *machine, uint8_t opcode, uint8_t operand)
{
    Import *import = &machine->import;
    machine->kept = NULL;
    if (opcode == BIND_SET_ORDINAL_IMM) {
        import->ordinal = operand;
    } else if (opcode == BIND_SET_ORDINAL_ULEB) {
        uint64_t ordinal = view_take_uleb(&machine->stream);
        import->ordinal = ordinal > INT32_MAX ? INT32_MAX : (int32_t)ordinal;
    } else if (opcode == BIND_SET_SPECIAL_IMM) {
        import->ordinal = operand ? operand - 16 : PACK_ORDINAL_SELF;
    } else if (opcode == BIND_SET_SYMBOL) {
        import->symbol = view_take_text(&machine->stream);
        import->flags = operand & SYMBOL_WEAK_IMPORT ? PACK_BIND_WEAK_IMPORT : 0;
    } else {
        import->addend = view_take_sleb(&machine->stream);
    }
}

static void step(Machine *machine, uint8_t opcode, uint8_t operand)
{
    MappedImage *image = machine->image;
    View *stream = &machine->stream;
    switch (opcode) {
    case BIND_SET_ORDINAL_IMM:
    case BIND_SET_ORDINAL_ULEB:
    case BIND_SET_SPECIAL_IMM:
    case BIND_SET_SYMBOL:
    case BIND_SET_ADDEND:
        set_import(machine, opcode, operand);
        break;
    case BIND_SET_TYPE: /* the types other than pointers patch code */
        break;
    case BIND_SET_SEGMENT_AND_OFFSET:
        if (operand >= machine->macho->segments.count)
            guard_damaged(image->guard, "%s name a segment that it lacks", stream->what);
        machine->address = machine->macho->segments.items[operand].address + view_take_uleb(stream);
        break;
    case BIND_ADD_ADDRESS:
        machine->address += view_take_uleb(stream);
        if (image->word_size == 4)
            machine->address &= UINT32_MAX;
        break;
    case BIND_DO:
        bind(machine, 0);
        break;
    case BIND_DO_ADD_ADDRESS:
        bind(machine, view_take_uleb(stream));
        break;
    case BIND_DO_ADD_SCALED:
        bind(machine, (uint64_t)operand * image->word_size);
        break;
    case BIND_DO_TIMES_SKIPPING:
        for (uint64_t count = view_take_uleb(stream), skip = view_take_uleb(stream); count; count--)
            bind(machine, skip);
        break;
    default:
        if ((opcode | operand) == (BIND_THREADED | THREADED_SET_TABLE_SIZE)) {
            view_take_uleb(stream);
            machine->threaded = true;
        } else if ((opcode | operand) == (BIND_THREADED | THREADED_APPLY)) {
            fixups_apply_chain(image, machine->macho, &machine->chain, machine->address);
        } else {
            guard_damaged(image->guard, "%s hold the unknown opcode 0x%02x", stream->what, opcode | operand);
        }
    }
}

static void run(MappedImage *image, const MachO *macho, View stream, bool weak)
{
    Machine machine = {image, macho, stream, weak, .chain.format = CHAIN_ARM64E};
    for (uint8_t byte; machine.stream.size && ((byte = view_take_u8(&machine.stream)) & 0xf0) != BIND_DONE;)
        step(&machine, byte & 0xf0, byte & 0x0f);
}

void fixups_apply_opcodes(MappedImage *image, const MachO *macho)
{
    run(image, macho, macho->binds, false);
    run(image, macho, macho->weak_binds, true);
}

static int32_t ordinal_of(const MachO *macho, Symbol symbol)
{
    int32_t ordinal = symbol.flags >> 8;
    if (symbol_is_defined(symbol) && symbol.flags & N_WEAK_DEF)
        return PACK_ORDINAL_WEAK;
    if (!(macho->flags & MH_TWOLEVEL) || ordinal == DYNAMIC_LOOKUP_ORDINAL)
        return PACK_ORDINAL_FLAT;
    if (symbol_is_defined(symbol))
        return PACK_ORDINAL_SELF;
    return ordinal == EXECUTABLE_ORDINAL ? PACK_ORDINAL_EXECUTABLE : ordinal;
}

/* Offsets count from the first segment, but on x86_64 from the first writable one. */
static uint64_t relocation_base(const MachO *macho)
{
    VEC_EACH (segment, &macho->segments)
        if (macho->cpu != CPU_X86_64 || segment->writable)
            return segment->address;
    return 0;
}

void fixups_apply_external_relocations(MappedImage *image, const MachO *macho)
{
    const View *table = &macho->external_relocations;
    uint64_t base = relocation_base(macho);
    for (uint64_t at = 0; at < table->size; at += 8) {
        uint64_t address = base + sign_extend(view_u32(table, at), 32);
        Symbol symbol = macho_symbol(macho, view_u32(table, at + 4) & 0xffffff);
        Import import = {macho_symbol_name(macho, symbol), ordinal_of(macho, symbol),
                         symbol.flags & N_WEAK_REF ? PACK_BIND_WEAK_IMPORT : 0, image_pointer(image, address).address};
        image_bind(image, address, image_keep_import(image, import));
    }
}
