/* One thin Mach-O file: its header, load commands and symbol table. Names follow <mach-o/loader.h>. */
#pragma once

#include "pack_image.h"
#include "view.h"

enum { MH_TWOLEVEL = 0x80, MH_WEAK_DEFINES = 0x8000 };
enum { CPU_X86 = 7, CPU_ARM = 12, CPU_X86_64 = 0x1000007, CPU_ARM64 = 0x100000c, CPU_ARM64_32 = 0x200000c };
enum { S_MOD_INIT_FUNC_POINTERS = 9, S_INIT_FUNC_OFFSETS = 0x16, SECTION_TYPE = 0xff, S_ATTR_INSTRUCTIONS = 0x400 };
enum { N_EXT = 1, N_TYPE = 0xe, N_SECT = 0xe, N_PEXT = 0x10, N_STAB = 0xe0 };
enum { N_ARM_THUMB_DEF = 8, N_WEAK_REF = 0x40, N_WEAK_DEF = 0x80 };

typedef struct {
    uint64_t address, size;
    View content; /* can be shorter than size */
    bool writable;
} MachOSegment;

typedef struct {
    char segment[17], name[17];
    uint64_t address, size;
    uint32_t offset, flags;
    View relocations;
} Section;

typedef struct {
    const char *name;
    uint32_t flags; /* PACK_LIBRARY_* */
} MachOLibrary;

typedef struct {
    const char *name; /* for messages */
    View file;
    uint32_t cpu, flags, word_size;
    PackKind kind;
    const char *arch, *platform, *install_name, *uuid;
    uint64_t base_address, init_routine;
    uint64_t slide; /* of an object file, once it has its place among the others */
    VEC(MachOSegment) segments;
    VEC(Section) sections;
    VEC(MachOLibrary) libraries;
    VEC(const char *) run_paths;
    /* Each has null data if the file lacks it. */
    View binds, weak_binds, chained_fixups, external_relocations, export_trie, function_starts, symbols, symbol_names;
    uint32_t symbol_count;
} MachO;

typedef struct {
    uint32_t name; /* an offset into symbol_names */
    uint8_t type;
    uint16_t flags;
    uint64_t address; /* slid, and with the Thumb bit, as a pointer to it would be */
} Symbol;

const char *macho_arch_name(Arena *arena, uint32_t cpu, uint32_t subtype);
/* From the header alone. Refuses the file types that are of no use here, such as a core dump. */
PackKind macho_kind(const View *file);
void macho_parse(Arena *arena, View file, MachO *macho);
Symbol macho_symbol(const MachO *macho, uint32_t index);

static inline const char *macho_symbol_name(const MachO *macho, Symbol symbol)
{
    return view_text(&macho->symbol_names, symbol.name);
}

/* Each function start takes at least a byte. 0 if the file does not list them. */
static inline uint32_t macho_most_functions(const MachO *macho)
{
    return (uint32_t)macho->function_starts.size;
}

static inline bool symbol_is_defined(Symbol symbol)
{
    return !(symbol.type & N_STAB) && (symbol.type & N_TYPE) == N_SECT;
}

/* Whether it is the runtime's section of this name, which can be in any __DATA* segment. */
bool section_is_objc(const Section *section, const char *name);
/* Some i386 simulator objects have the legacy runtime's name for it, which the linker then corrects. */
bool section_is_image_info(const MachO *macho, const Section *section);
