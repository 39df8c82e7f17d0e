/*
 * One thin Mach-O file: its header, load commands and symbol table. Names follow <mach-o/loader.h>.
 *
 * Parsing only notes where each part lies. image.h turns the segments and fixups into memory that can be read.
 */
#pragma once

#include "pack_image.h"
#include "view.h"

enum { MH_TWOLEVEL = 0x80, MH_WEAK_DEFINES = 0x8000 };
enum { CPU_X86 = 7, CPU_ARM = 12, CPU_X86_64 = 0x1000007, CPU_ARM64 = 0x100000c, CPU_ARM64_32 = 0x200000c };
enum { S_MOD_INIT_FUNC_POINTERS = 9, S_INIT_FUNC_OFFSETS = 0x16, SECTION_TYPE = 0xff, S_ATTR_INSTRUCTIONS = 0x400 };
enum { S_NON_LAZY_SYMBOL_POINTERS = 6, S_LAZY_SYMBOL_POINTERS = 7, S_SYMBOL_STUBS = 8 };
#define S_ATTR_PURE_INSTRUCTIONS 0x80000000U
enum { N_UNDF = 0, N_EXT = 1, N_TYPE = 0xe, N_SECT = 0xe, N_PEXT = 0x10, N_STAB = 0xe0 };
enum { N_ARM_THUMB_DEF = 8, N_WEAK_REF = 0x40, N_WEAK_DEF = 0x80 };
enum { VM_PROT_READ = 1, VM_PROT_WRITE = 2, VM_PROT_EXECUTE = 4 };

/* A command's number may also have this bit, which tells a dyld that does not know it to refuse the file. */
#define LC_REQ_DYLD 0x80000000U

enum {
    LC_SEGMENT = 0x1,
    LC_SYMTAB = 0x2,
    LC_UNIXTHREAD = 0x5,
    LC_DYSYMTAB = 0xb,
    LC_LOAD_DYLIB = 0xc,
    LC_ID_DYLIB = 0xd,
    LC_LOAD_DYLINKER = 0xe,
    LC_ROUTINES = 0x11,
    LC_LOAD_WEAK_DYLIB = 0x18,
    LC_SEGMENT_64 = 0x19,
    LC_ROUTINES_64 = 0x1a,
    LC_UUID = 0x1b,
    LC_RPATH = 0x1c,
    LC_SEGMENT_SPLIT_INFO = 0x1e,
    LC_REEXPORT_DYLIB = 0x1f,
    LC_LAZY_LOAD_DYLIB = 0x20,
    LC_ENCRYPTION_INFO = 0x21,
    LC_DYLD_INFO = 0x22,
    LC_LOAD_UPWARD_DYLIB = 0x23,
    LC_VERSION_MIN_MACOSX = 0x24,
    LC_VERSION_MIN_IPHONEOS = 0x25,
    LC_FUNCTION_STARTS = 0x26,
    LC_DYLD_ENVIRONMENT = 0x27,
    LC_MAIN = 0x28,
    LC_ENCRYPTION_INFO_64 = 0x2c,
    LC_VERSION_MIN_TVOS = 0x2f,
    LC_VERSION_MIN_WATCHOS = 0x30,
    LC_BUILD_VERSION = 0x32,
    LC_DYLD_EXPORTS_TRIE = 0x33,
    LC_DYLD_CHAINED_FIXUPS = 0x34,
    LC_FILESET_ENTRY = 0x35,
};

enum { RELOCATION_SIZE = 8 };
enum { MACHO_NAME_BYTES = 16 }; /* of a segment's or a section's name, which need not end in a NUL */

typedef struct {
    char name[MACHO_NAME_BYTES + 1];
    uint64_t address, size;
    uint64_t file_offset;
    View content;        /* can be shorter than size */
    uint32_t protection; /* VM_PROT_*, at the start */
    uint32_t flags;
} MachOSegment;

typedef struct {
    char segment[MACHO_NAME_BYTES + 1];
    char name[MACHO_NAME_BYTES + 1];
    uint64_t address, size;
    uint32_t offset, flags;
    uint32_t first_indirect_symbol, stub_size; /* of a section of stubs or of symbol pointers */
    View relocations;                          /* only in an object file */
} Section;

typedef struct {
    const char *name;
    uint32_t flags; /* PACK_LIBRARY_* */
} MachOLibrary;

/* Where a load command says that something lies in the file. */
typedef struct {
    uint32_t offset, size;
} FileExtent;

typedef struct {
    const char *name; /* for messages */
    View file;
    bool in_cache; /* see macho_parse_cached() */
    uint32_t cpu, flags, word_size;
    PackKind kind;
    const char *arch;

    /* Each text is "", and each version 0, if the file does not say. */
    const char *platform;
    const char *second_platform; /* of a zippered library, which is for both macOS and Catalyst */
    uint32_t minimum_os, sdk;    /* on the first platform */
    const char *install_name, *uuid;

    uint64_t base_address, init_routine;
    uint64_t slide; /* of an object file, once it has its place among the others */

    VEC(uint32_t) commands; /* the number of each load command, with LC_REQ_DYLD */
    VEC(MachOSegment) segments;
    VEC(Section) sections;
    VEC(MachOLibrary) libraries;
    VEC(const char *) run_paths;
    VEC(const char *) environment; /* NAME=value, from LC_DYLD_ENVIRONMENT */

    /* Each has null data if the file lacks it. */
    View binds, weak_binds, lazy_binds, chained_fixups, external_relocations;
    View export_trie, function_starts, symbols, symbol_names, indirect_symbols;
    uint32_t symbol_count;
    FileExtent export_trie_extent, function_starts_extent;
} MachO;

typedef struct {
    uint32_t name; /* an offset into symbol_names */
    uint8_t type;
    uint16_t flags;
    uint64_t address; /* slid, and with the Thumb bit, as a pointer to it would be */
} Symbol;

const char *macho_arch_name(Arena *arena, uint32_t cpu, uint32_t subtype);
/* For the number in LC_BUILD_VERSION; "" for one that is not known. */
const char *macho_platform_name(uint32_t platform);
/* The first 16 bytes of the view, in upper case with dashes. */
const char *macho_format_uuid(Arena *arena, const View *bytes);

/* From the header alone. Refuses the file types that are of no use here, such as a core dump. */
PackKind macho_kind(const View *file);
void macho_parse(Arena *arena, View file, MachO *macho);
/*
 * For a library in a shared cache, whose header is at `address`. Its file offsets lead into other files, so none is
 * followed: the segments have no content and the tables no data. The caller finds them by their extents.
 */
void macho_parse_cached(Arena *arena, View header, uint64_t address, MachO *macho);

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
