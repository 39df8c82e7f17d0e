/* Reads the relocations of code, for arm64 and x86_64. fixups_objects.c has applied those of data. */
#include "relocations.h"

#include "fixups.h"
#include "targets.h"

enum {
    ARM64_RELOC_BRANCH26 = 2,
    ARM64_RELOC_PAGEOFF12 = 4,
    ARM64_RELOC_GOT_LOAD_PAGEOFF12 = 6,
    ARM64_RELOC_ADDEND = 10,
};

/* Imports get made-up addresses from here on, above all that fixups_link_objects() gives out. */
#define FIRST_IMPORT_ADDRESS (UINT64_C(1) << 48)
enum { IMPORT_SPACING = 1 << 12 };

typedef struct {
    CodeReader *reader;
    Map *addresses;
    uint64_t next_import;

    const MachO *object;
    uint64_t *imports; /* the address of each of the object's undefined symbols, once it has one */
} Relocator;

/* A call into another member counts as an import. Questions match it by name, as they do between images. */
static uint64_t address_of_symbol(Relocator *relocator, uint32_t index)
{
    Symbol symbol = macho_symbol(relocator->object, index);
    if (symbol_is_defined(symbol))
        return symbol.address;
    if (!relocator->imports[index]) {
        relocator->imports[index] = relocator->next_import;
        relocator->next_import += IMPORT_SPACING;
        Place place = targets_of_symbol(relocator->reader, macho_symbol_name(relocator->object, symbol));
        targets_define(relocator->reader, relocator->imports[index], place);
    }
    return relocator->imports[index];
}

static void fill_blank(Relocator *relocator, uint64_t blank, Relocation relocation, uint64_t addend)
{
    uint64_t address = address_of_symbol(relocator, relocation.symbol) + addend;
    map_at_number(relocator->reader->arena, relocator->addresses, blank)->number = address;
}

/* An adrp needs no address: the instruction that adds the offset in the page gets the whole of it. */
static void read_arm64(Relocator *relocator, const Section *section)
{
    uint64_t addend = 0;
    for (uint64_t at = 0; at < section->relocations.size; at += RELOCATION_SIZE) {
        Relocation relocation = fixups_read_relocation(relocator->object, &section->relocations, at);
        bool is_whole = relocation.type == ARM64_RELOC_BRANCH26 || relocation.type == ARM64_RELOC_PAGEOFF12 ||
                        relocation.type == ARM64_RELOC_GOT_LOAD_PAGEOFF12;
        if (is_whole && relocation.external)
            fill_blank(relocator, section->address + relocation.offset, relocation, addend);
        /* An addend is a relocation of its own, just before the one that it belongs to. */
        addend = relocation.type == ARM64_RELOC_ADDEND ? sign_extend(relocation.symbol, 24) : 0;
    }
}

/* Without a symbol, the displacement is right already, since an object's sections keep their distances. */
static void read_x86_64(Relocator *relocator, const Section *section)
{
    for (uint64_t at = 0; at < section->relocations.size; at += RELOCATION_SIZE) {
        Relocation relocation = fixups_read_relocation(relocator->object, &section->relocations, at);
        if (!relocation.external || !relocation.relative)
            continue;
        uint64_t blank = section->address + relocation.offset;
        View addend = image_view(relocator->reader->image, blank, sizeof(uint32_t), "a relocation");
        fill_blank(relocator, blank, relocation, sign_extend(view_u32(&addend, 0), 32));
    }
}

void relocations_read(CodeReader *reader, Map *addresses)
{
    MappedImage *image = reader->image;
    Relocator relocator = {reader, addresses, FIRST_IMPORT_ADDRESS};
    VEC_EACH (object, &image->files) {
        image->guard->subject = object->name;
        relocator.object = object;
        relocator.imports = ARENA_ARRAY(reader->arena, uint64_t, object->symbol_count);
        VEC_EACH (section, &object->sections) {
            if (!section_is_code(section))
                continue;
            guard_spend(image->guard, section->relocations.size);
            if (reader->cpu == CPU_ARM64)
                read_arm64(&relocator, section);
            else
                read_x86_64(&relocator, section);
        }
    }
}
