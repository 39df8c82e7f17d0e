/*
 * Binds that are listed apart from the pointers that they fill: dyld's opcodes, and external relocations.
 *
 * The opcodes are a program for a small machine. Most of them set one of its registers: the symbol, its library, the
 * addend or the address. The rest bind the pointer at that address, and move on.
 */
#include "fixups.h"

/* The high half of a byte. The low half is its operand. */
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

enum { OPCODE_MASK = 0xf0, OPERAND_MASK = 0x0f, OPERAND_BITS = 4 };
enum { SYMBOL_WEAK_IMPORT = 1, THREADED_SET_TABLE_SIZE = 0, THREADED_APPLY = 1 };

/* In the flags of an undefined symbol. */
enum { DYNAMIC_LOOKUP_ORDINAL = 0xfe, EXECUTABLE_ORDINAL = 0xff, REFERENCE_TYPE = 7, REFERENCE_UNDEFINED_LAZY = 1 };

typedef enum {
    STREAM_BINDS,
    STREAM_WEAK_BINDS, /* for symbols of which all images are to share one definition */
    STREAM_LAZY_BINDS, /* for functions. No metadata points through these, so they are only noted */
} StreamKind;

typedef struct {
    MappedImage *image;
    const MachO *macho;
    View stream;
    StreamKind kind;
    Import import;
    const Import *kept; /* a copy of `import`, until an opcode changes it */
    uint64_t address;

    /* Early arm64e files only list their imports here, and chain their pointers as later files do. */
    bool threaded;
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

/* Linkers step backwards by adding a huge number, which must wrap at the word's size. */
static void advance(Machine *machine, uint64_t distance)
{
    machine->address += distance;
    if (machine->image->word_size == 4)
        machine->address &= UINT32_MAX;
}

static void bind(Machine *machine, uint64_t skip)
{
    MappedImage *image = machine->image;
    if (!machine->import.symbol)
        guard_damaged(image->guard, "%s bind before they name a symbol", machine->stream.what);
    if (!machine->kept) {
        machine->kept = image_keep_import(image, machine->import);
        /* dyld lets a weak bind find nothing, since the pointer under it has a value already. */
        if (machine->kind != STREAM_WEAK_BINDS)
            VEC_PUSH(image->arena, &image->needed, machine->kept);
    }
    if (machine->threaded) {
        guard_spend(image->guard, sizeof(Import));
        VEC_PUSH(image->arena, &machine->chain.imports, machine->kept);
        return;
    }

    if (machine->kind == STREAM_BINDS)
        image_bind(image, machine->address, machine->kept);
    else if (machine->kind == STREAM_WEAK_BINDS)
        image_bind(image, machine->address, coalesced_import(machine));
    else
        guard_spend(image->guard, 1);
    advance(machine, image->word_size + skip);
}

static void bind_repeatedly(Machine *machine)
{
    uint64_t count = view_take_uleb(&machine->stream);
    uint64_t skip = view_take_uleb(&machine->stream);
    for (uint64_t i = 0; i < count; i++)
        bind(machine, skip);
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
        /* The operand is the low bits of a negative number. */
        import->ordinal = operand ? operand - (1 << OPERAND_BITS) : PACK_ORDINAL_SELF;
    } else if (opcode == BIND_SET_SYMBOL) {
        import->symbol = view_take_text(&machine->stream);
        import->flags = operand & SYMBOL_WEAK_IMPORT ? PACK_BIND_WEAK_IMPORT : 0;
    } else {
        import->addend = view_take_sleb(&machine->stream);
    }
}

static void step(Machine *machine, uint8_t byte)
{
    MappedImage *image = machine->image;
    View *stream = &machine->stream;
    uint8_t opcode = byte & OPCODE_MASK;
    uint8_t operand = byte & OPERAND_MASK;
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
        advance(machine, view_take_uleb(stream));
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
        bind_repeatedly(machine);
        break;
    default:
        if (byte == (BIND_THREADED | THREADED_SET_TABLE_SIZE)) {
            view_take_uleb(stream);
            machine->threaded = true;
        } else if (byte == (BIND_THREADED | THREADED_APPLY)) {
            fixups_apply_chain(image, machine->macho, &machine->chain, machine->address);
        } else {
            guard_damaged(image->guard, "%s hold the unknown opcode 0x%02x", stream->what, byte);
        }
    }
}

static void run(MappedImage *image, const MachO *macho, View stream, StreamKind kind)
{
    Machine machine = {image, macho, stream, kind, .chain.format = CHAIN_ARM64E};
    machine.import.lazy = kind == STREAM_LAZY_BINDS;
    while (machine.stream.size) {
        uint8_t byte = view_take_u8(&machine.stream);
        if ((byte & OPCODE_MASK) != BIND_DONE)
            step(&machine, byte);
        else if (kind != STREAM_LAZY_BINDS) /* there, each function has a program of its own */
            return;
    }
}

void fixups_apply_opcodes(MappedImage *image, const MachO *macho)
{
    run(image, macho, macho->binds, STREAM_BINDS);
    run(image, macho, macho->weak_binds, STREAM_WEAK_BINDS);
    run(image, macho, macho->lazy_binds, STREAM_LAZY_BINDS);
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

static Import import_of_symbol(const MachO *macho, Symbol symbol)
{
    return (Import){
        .symbol = macho_symbol_name(macho, symbol),
        .ordinal = ordinal_of(macho, symbol),
        .flags = symbol.flags & N_WEAK_REF ? PACK_BIND_WEAK_IMPORT : 0,
    };
}

/* The relocations are only those of data. The symbol table also has the functions that are called through stubs. */
static void note_undefined_symbols(MappedImage *image, const MachO *macho)
{
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        if (symbol.type != (N_UNDF | N_EXT))
            continue;
        Import import = import_of_symbol(macho, symbol);
        import.lazy = (symbol.flags & REFERENCE_TYPE) == REFERENCE_UNDEFINED_LAZY;
        VEC_PUSH(image->arena, &image->needed, image_keep_import(image, import));
    }
}

/* Offsets count from the first segment, but on x86_64 from the first writable one. */
static uint64_t relocation_base(const MachO *macho)
{
    VEC_EACH (segment, &macho->segments)
        if (macho->cpu != CPU_X86_64 || segment->protection & VM_PROT_WRITE)
            return segment->address;
    return 0;
}

/* A relocation is a signed offset, and a word whose low 24 bits are a symbol's index. The pointer holds the addend. */
void fixups_apply_external_relocations(MappedImage *image, const MachO *macho)
{
    const View *table = &macho->external_relocations;
    uint64_t base = relocation_base(macho);
    for (uint64_t at = 0; at < table->size; at += RELOCATION_SIZE) {
        uint64_t address = base + sign_extend(view_u32(table, at), 32);
        Symbol symbol = macho_symbol(macho, view_u32(table, at + 4) & 0xffffff);
        Import import = import_of_symbol(macho, symbol);
        import.addend = image_pointer(image, address).address;
        image_bind(image, address, image_keep_import(image, import));
    }
    note_undefined_symbols(image, macho);
}
