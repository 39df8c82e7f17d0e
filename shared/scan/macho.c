/*
 * Reads a Mach-O file's header and load commands.
 *
 * The 32-bit and 64-bit forms of a structure differ only in the width of their addresses and sizes. So one function
 * reads both, and counts its offsets in words where it has to.
 */
#include "macho.h"

#include <stdio.h>

enum { MH_OBJECT = 1, MH_EXECUTE = 2, MH_CORE = 4, MH_DYLIB = 6, MH_BUNDLE = 8, MH_DYLIB_STUB = 9, MH_DSYM = 10 };
#define MH_DYLIB_IN_CACHE 0x80000000U

enum { CPU_POWERPC = 18, CPU_POWERPC64 = 0x1000012 };
enum { CPU_SUBTYPE_MODEL = 0xffffff, ANY_SUBTYPE = -1 }; /* the top byte of a subtype has capabilities */

/* The fields of mach_header. The 64-bit one has 4 more bytes, of padding. */
enum {
    HEADER_CPU = 4,
    HEADER_SUBTYPE = 8,
    HEADER_TYPE = 12,
    HEADER_COMMAND_COUNT = 16,
    HEADER_COMMAND_BYTES = 20,
    HEADER_FLAGS = 24,
    HEADER_BYTES = 28,
};
enum { MAGIC_64_FIRST_BYTE = 0xcf };

/* Every load command starts with its number and its size, and its own fields follow. */
enum { COMMAND_SIZE = 4, COMMAND_FIELDS = 8 };

/* dylib_use_command: a dylib_command that has a marker in place of its time stamp, and flags at its end. */
enum { DYLIB_USE_MARKER_FIELD = 12, DYLIB_USE_FLAGS_FIELD = 24, DYLIB_USE_BYTES = 28, DYLIB_USE_MARKER = 0x1a741800 };
enum { DYLIB_USE_DELAYED_INIT = 8 }; /* its other flags have the values of PACK_LIBRARY_* */

enum { UUID_BYTES = 16 };

const char *macho_arch_name(Arena *arena, uint32_t cpu, uint32_t subtype)
{
    static const struct {
        uint32_t cpu;
        int subtype;
        const char *name;
    } ARCHS[] = {
        {CPU_ARM64, 2, "arm64e"},
        {CPU_ARM64, ANY_SUBTYPE, "arm64"},
        {CPU_X86_64, 8, "x86_64h"},
        {CPU_X86_64, ANY_SUBTYPE, "x86_64"},
        {CPU_ARM64_32, ANY_SUBTYPE, "arm64_32"},
        {CPU_X86, ANY_SUBTYPE, "i386"},
        {CPU_ARM, 6, "armv6"},
        {CPU_ARM, 9, "armv7"},
        {CPU_ARM, 11, "armv7s"},
        {CPU_ARM, 12, "armv7k"},
        {CPU_ARM, ANY_SUBTYPE, "arm"},
        {CPU_POWERPC, ANY_SUBTYPE, "ppc"},
        {CPU_POWERPC64, ANY_SUBTYPE, "ppc64"},
    };
    int model = (int)(subtype & CPU_SUBTYPE_MODEL);
    for (size_t i = 0; i < COUNT_OF(ARCHS); i++)
        if (ARCHS[i].cpu == cpu && (ARCHS[i].subtype == ANY_SUBTYPE || ARCHS[i].subtype == model))
            return ARCHS[i].name;
    return arena_printf(arena, "cpu%u", cpu);
}

const char *macho_platform_name(uint32_t platform)
{
    static const char *const NAMES[] = {
        "",
        "macos",
        "ios",
        "tvos",
        "watchos",
        "bridgeos",
        "maccatalyst",
        "ios-simulator",
        "tvos-simulator",
        "watchos-simulator",
        "driverkit",
        "visionos",
        "visionos-simulator",
    };
    return platform < COUNT_OF(NAMES) ? NAMES[platform] : "";
}

const char *macho_format_uuid(Arena *arena, const View *bytes)
{
    TextBuilder uuid = {0};
    for (unsigned i = 0; i < UUID_BYTES; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        char hex[sizeof "-FF"];
        snprintf(hex, sizeof hex, "%s%02X", starts_group ? "-" : "", view_u8(bytes, i));
        text_add(arena, &uuid, hex);
    }
    return text_of(&uuid);
}

PackKind macho_kind(const View *file)
{
    View header = view_extent(file, 0, HEADER_BYTES, "its header");
    uint32_t type = view_u32(&header, HEADER_TYPE);
    switch (type) {
    case MH_OBJECT:
        return PACK_KIND_OBJECTS;
    case MH_EXECUTE:
        return PACK_KIND_EXECUTABLE;
    case MH_DYLIB:
        return PACK_KIND_DYLIB;
    case MH_BUNDLE:
        return PACK_KIND_BUNDLE;
    case MH_DSYM:
        return PACK_KIND_SYMBOLS;
    case MH_DYLIB_STUB:
        guard_fail(file->guard, ERROR_REFUSED,
                   "is a stub library, with no methods; use the library that it stands for");
    case MH_CORE:
        guard_fail(file->guard, ERROR_REFUSED, "is a core dump; use the app that crashed");
    default:
        guard_fail(file->guard, ERROR_REFUSED,
                   "is a Mach-O file of type %u, such as kernel code, which no app loads; use an executable or library",
                   type);
    }
}

static View file_part(const MachO *macho, uint64_t offset, uint64_t size, const char *what)
{
    if (macho->in_cache)
        return (View){.guard = macho->file.guard, .what = what};
    return view_extent(&macho->file, offset, size, what);
}

/* The table that a command gives as an offset and a count, at `field`. */
static View table_at(const MachO *macho, const View *command, uint64_t field, uint64_t item_size, const char *what)
{
    return file_part(macho, view_u32(command, field), view_u32(command, field + 4) * item_size, what);
}

static FileExtent extent_at(const View *command, uint64_t field)
{
    return (FileExtent){view_u32(command, field), view_u32(command, field + 4)};
}

static void copy_name(char *name, const View *view, uint64_t offset)
{
    memcpy(name, view_at(view, offset, MACHO_NAME_BYTES, NULL), MACHO_NAME_BYTES);
}

/* Two names; the address and size, as words; then offset, alignment, relocations, their count, flags, and two more. */
static void read_section(Arena *arena, MachO *macho, const View *header)
{
    uint32_t word = macho->word_size;
    uint64_t words = UINT64_C(2) * MACHO_NAME_BYTES;
    uint64_t numbers = words + UINT64_C(2) * word;
    Section section = {
        .address = view_word(header, words, word),
        .size = view_word(header, words + word, word),
        .offset = view_u32(header, numbers),
        .flags = view_u32(header, numbers + 16),
        .first_indirect_symbol = view_u32(header, numbers + 20),
        .stub_size = view_u32(header, numbers + 24),
    };
    copy_name(section.name, header, 0);
    copy_name(section.segment, header, MACHO_NAME_BYTES);
    if (macho->kind == PACK_KIND_OBJECTS)
        section.relocations = table_at(macho, header, numbers + 8, RELOCATION_SIZE, "its relocations");
    if (macho->cpu == CPU_X86 && text_equal(section.segment, "__OBJC") && !text_equal(section.name, "__image_info"))
        guard_fail(header->guard, ERROR_REFUSED,
                   "is for the legacy Objective-C runtime of i386 macOS; use an x86_64 or arm64 build");
    VEC_PUSH(arena, &macho->sections, section);
}

/* A name; address, size, file offset and file size, as words; then two protections, the sections' count, and flags. */
static void read_segment(Arena *arena, MachO *macho, const View *command)
{
    uint32_t word = macho->word_size;
    uint64_t words = COMMAND_FIELDS + MACHO_NAME_BYTES;
    uint64_t numbers = words + UINT64_C(4) * word;
    MachOSegment segment = {
        .address = view_word(command, words, word),
        .size = view_word(command, words + word, word),
        .file_offset = view_word(command, words + UINT64_C(2) * word, word),
        .protection = view_u32(command, numbers + 4),
        .flags = view_u32(command, numbers + 12),
    };
    uint64_t file_size = view_word(command, words + UINT64_C(3) * word, word);
    segment.content = file_part(macho, segment.file_offset, file_size, "its segments");
    copy_name(segment.name, command, COMMAND_FIELDS);
    if (segment.address + segment.size < segment.address)
        guard_damaged(command->guard, "a segment wraps around the address space");
    /* The load address is that of the segment that holds the header. */
    if (segment.content.size && !segment.file_offset)
        macho->base_address = segment.address;
    VEC_PUSH(arena, &macho->segments, segment);

    uint32_t section_count = view_u32(command, numbers + 8);
    uint64_t section_size = word == 8 ? 80 : 68;
    for (uint32_t i = 0; i < section_count; i++) {
        View header = view_part(command, numbers + 16 + i * section_size, section_size, "a section header");
        read_section(arena, macho, &header);
    }
}

/* Of a command whose first field is the offset of a text. */
static const char *command_text(const View *command)
{
    return view_text(command, view_u32(command, COMMAND_FIELDS));
}

/* `flags` is what the command's number implies. Since macOS 15 the command can have flags that count in its place. */
static void add_library(Arena *arena, MachO *macho, const View *command, uint32_t flags)
{
    if (view_u32(command, COMMAND_FIELDS) == DYLIB_USE_BYTES &&
        view_u32(command, DYLIB_USE_MARKER_FIELD) == DYLIB_USE_MARKER) {
        uint32_t stated = view_u32(command, DYLIB_USE_FLAGS_FIELD);
        flags = stated & (PACK_LIBRARY_WEAK | PACK_LIBRARY_REEXPORT | PACK_LIBRARY_UPWARD);
        if (stated & DYLIB_USE_DELAYED_INIT)
            flags |= PACK_LIBRARY_DELAY_INIT;
    }
    /* What is re-exported is part of the library, so dyld lets it be neither absent nor late. */
    if (flags & PACK_LIBRARY_REEXPORT)
        flags &= ~(uint32_t)(PACK_LIBRARY_WEAK | PACK_LIBRARY_DELAY_INIT);
    VEC_PUSH(arena, &macho->libraries, {command_text(command), flags});
}

/* The minimum OS is at `field`, and the SDK's version follows it. */
static void add_platform(MachO *macho, const char *platform, const View *command, uint64_t field)
{
    if (macho->platform[0]) {
        macho->second_platform = platform;
        return;
    }
    macho->platform = platform;
    macho->minimum_os = view_u32(command, field);
    macho->sdk = view_u32(command, field + 4);
}

/* The commands from before LC_BUILD_VERSION do not tell a simulator from a device, but the processor does. */
static void add_old_platform(MachO *macho, const char *device, const char *simulator, const View *command)
{
    bool intel = macho->cpu == CPU_X86 || macho->cpu == CPU_X86_64;
    add_platform(macho, intel ? simulator : device, command, COMMAND_FIELDS);
}

static void read_export_trie(MachO *macho, const View *command, uint64_t field)
{
    macho->export_trie_extent = extent_at(command, field);
    macho->export_trie = table_at(macho, command, field, 1, "its export trie");
}

static void read_command(Arena *arena, MachO *macho, const View *command)
{
    uint32_t number = view_u32(command, 0);
    VEC_PUSH(arena, &macho->commands, number);
    switch (number & ~LC_REQ_DYLD) {
    case LC_SEGMENT:
    case LC_SEGMENT_64:
        read_segment(arena, macho, command);
        break;
    case LC_SYMTAB:
        macho->symbols = table_at(macho, command, 8, 8 + macho->word_size, "its symbol table");
        macho->symbol_names = table_at(macho, command, 16, 1, "its symbol names");
        macho->symbol_count = macho->in_cache ? 0 : view_u32(command, 12);
        break;
    case LC_DYSYMTAB:
        macho->indirect_symbols = table_at(macho, command, 56, 4, "its indirect symbols");
        macho->external_relocations = table_at(macho, command, 64, RELOCATION_SIZE, "its relocations");
        break;
    case LC_LOAD_DYLIB:
        add_library(arena, macho, command, 0);
        break;
    case LC_LAZY_LOAD_DYLIB: /* dyld skips it, but the linker has given it an ordinal */
        add_library(arena, macho, command, PACK_LIBRARY_LAZY);
        break;
    case LC_LOAD_WEAK_DYLIB:
        add_library(arena, macho, command, PACK_LIBRARY_WEAK);
        break;
    case LC_REEXPORT_DYLIB:
        add_library(arena, macho, command, PACK_LIBRARY_REEXPORT);
        break;
    case LC_LOAD_UPWARD_DYLIB:
        add_library(arena, macho, command, PACK_LIBRARY_UPWARD);
        break;
    case LC_ID_DYLIB:
        macho->install_name = command_text(command);
        break;
    case LC_RPATH:
        VEC_PUSH(arena, &macho->run_paths, command_text(command));
        break;
    case LC_DYLD_ENVIRONMENT:
        VEC_PUSH(arena, &macho->environment, command_text(command));
        break;
    case LC_ROUTINES:
    case LC_ROUTINES_64:
        macho->init_routine = view_word(command, 8, macho->word_size);
        break;
    case LC_UUID: {
        View bytes = view_from(command, COMMAND_FIELDS, command->what);
        macho->uuid = macho_format_uuid(arena, &bytes);
        break;
    }
    case LC_ENCRYPTION_INFO:
    case LC_ENCRYPTION_INFO_64:
        if (view_u32(command, 16)) /* cryptid */
            guard_fail(command->guard, ERROR_INPUT,
                       "is encrypted by the App Store; use the build from before upload, such as its .xcarchive");
        break;
    case LC_DYLD_INFO:
        macho->binds = table_at(macho, command, 16, 1, "its bind opcodes");
        macho->weak_binds = table_at(macho, command, 24, 1, "its weak-bind opcodes");
        macho->lazy_binds = table_at(macho, command, 32, 1, "its lazy-bind opcodes");
        read_export_trie(macho, command, 40);
        break;
    case LC_DYLD_EXPORTS_TRIE:
        read_export_trie(macho, command, 8);
        break;
    case LC_DYLD_CHAINED_FIXUPS:
        macho->chained_fixups = table_at(macho, command, 8, 1, "its chained fixups");
        break;
    case LC_FUNCTION_STARTS:
        macho->function_starts_extent = extent_at(command, 8);
        macho->function_starts = table_at(macho, command, 8, 1, "its function starts");
        break;
    case LC_BUILD_VERSION:
        add_platform(macho, macho_platform_name(view_u32(command, 8)), command, 12);
        break;
    case LC_VERSION_MIN_MACOSX:
        add_platform(macho, "macos", command, COMMAND_FIELDS);
        break;
    case LC_VERSION_MIN_IPHONEOS:
        add_old_platform(macho, "ios", "ios-simulator", command);
        break;
    case LC_VERSION_MIN_TVOS:
        add_old_platform(macho, "tvos", "tvos-simulator", command);
        break;
    case LC_VERSION_MIN_WATCHOS:
        add_old_platform(macho, "watchos", "watchos-simulator", command);
        break;
    default:
        break;
    }
}

static MachO read_header(Arena *arena, View file)
{
    PackKind kind = macho_kind(&file);
    uint32_t cpu = view_u32(&file, HEADER_CPU);
    return (MachO){
        .name = file.guard->subject,
        .file = file,
        .cpu = cpu,
        .flags = view_u32(&file, HEADER_FLAGS),
        .word_size = view_u8(&file, 0) == MAGIC_64_FIRST_BYTE ? 8 : 4,
        .kind = kind,
        .arch = macho_arch_name(arena, cpu, view_u32(&file, HEADER_SUBTYPE)),
        .platform = "",
        .second_platform = "",
        .install_name = "",
        .uuid = "",
    };
}

static void read_commands(Arena *arena, MachO *macho)
{
    const View *file = &macho->file;
    uint64_t start = macho->word_size == 8 ? HEADER_BYTES + 4 : HEADER_BYTES;
    View rest = view_extent(file, start, view_u32(file, HEADER_COMMAND_BYTES), "its load commands");
    for (uint32_t left = view_u32(file, HEADER_COMMAND_COUNT); left; left--) {
        View command = view_part(&rest, 0, view_u32(&rest, COMMAND_SIZE), "a load command");
        read_command(arena, macho, &command);
        rest = view_from(&rest, command.size, rest.what);
    }
}

void macho_parse(Arena *arena, View file, MachO *macho)
{
    *macho = read_header(arena, file);
    if (macho->flags & MH_DYLIB_IN_CACHE)
        guard_fail(
            file.guard, ERROR_REFUSED,
            "was cut out of a dyld shared cache, and points into the rest of it; give the whole cache with --base");
    read_commands(arena, macho);
}

void macho_parse_cached(Arena *arena, View header, uint64_t address, MachO *macho)
{
    *macho = read_header(arena, header);
    macho->in_cache = true;
    macho->base_address = address;
    read_commands(arena, macho);
}

/* An nlist: the name's offset, a type, a section, flags, and the value as a word. */
Symbol macho_symbol(const MachO *macho, uint32_t index)
{
    if (index >= macho->symbol_count)
        guard_damaged(macho->file.guard, "it refers to symbol %u of %u", index, macho->symbol_count);
    const View *table = &macho->symbols;
    uint64_t at = (uint64_t)index * (8 + macho->word_size);
    Symbol symbol = {
        .name = view_u32(table, at),
        .type = view_u8(table, at + 4),
        .flags = view_u16(table, at + 6),
        .address = view_word(table, at + 8, macho->word_size) + macho->slide,
    };
    if (macho->cpu == CPU_ARM && symbol.flags & N_ARM_THUMB_DEF)
        symbol.address |= 1;
    return symbol;
}

bool section_is_objc(const Section *section, const char *name)
{
    return text_equal(section->name, name) && text_starts_with(section->segment, "__DATA");
}

bool section_is_image_info(const MachO *macho, const Section *section)
{
    return section_is_objc(section, "__objc_imageinfo") ||
           (macho->kind == PACK_KIND_OBJECTS && text_equal(section->segment, "__OBJC") &&
            text_equal(section->name, "__image_info"));
}
