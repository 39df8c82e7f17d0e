#include "macho.h"

#include <stdio.h>

enum { MH_OBJECT = 1, MH_EXECUTE = 2, MH_CORE = 4, MH_DYLIB = 6, MH_BUNDLE = 8, MH_DYLIB_STUB = 9, MH_DSYM = 10 };
#define MH_DYLIB_IN_CACHE 0x80000000U

/* Without LC_REQ_DYLD, the top bit. */
enum {
    LC_SEGMENT = 0x1,
    LC_SYMTAB = 0x2,
    LC_DYSYMTAB = 0xb,
    LC_LOAD_DYLIB = 0xc,
    LC_ID_DYLIB = 0xd,
    LC_ROUTINES = 0x11,
    LC_LOAD_WEAK_DYLIB = 0x18,
    LC_SEGMENT_64 = 0x19,
    LC_ROUTINES_64 = 0x1a,
    LC_UUID = 0x1b,
    LC_RPATH = 0x1c,
    LC_REEXPORT_DYLIB = 0x1f,
    LC_LAZY_LOAD_DYLIB = 0x20,
    LC_ENCRYPTION_INFO = 0x21,
    LC_DYLD_INFO = 0x22,
    LC_LOAD_UPWARD_DYLIB = 0x23,
    LC_VERSION_MIN_MACOSX = 0x24,
    LC_VERSION_MIN_IPHONEOS = 0x25,
    LC_FUNCTION_STARTS = 0x26,
    LC_ENCRYPTION_INFO_64 = 0x2c,
    LC_VERSION_MIN_TVOS = 0x2f,
    LC_VERSION_MIN_WATCHOS = 0x30,
    LC_BUILD_VERSION = 0x32,
    LC_DYLD_EXPORTS_TRIE = 0x33,
    LC_DYLD_CHAINED_FIXUPS = 0x34,
};

enum { DYLIB_USE_MARKER = 0x1a741800, DYLIB_USE_SIZE = 28, VM_PROT_WRITE = 2, ANY_SUBTYPE = -1 };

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
        {18, ANY_SUBTYPE, "ppc"},
        {0x1000012, ANY_SUBTYPE, "ppc64"},
    };
    for (size_t i = 0; i < COUNT_OF(ARCHS); i++)
        if (ARCHS[i].cpu == cpu && (ARCHS[i].subtype == ANY_SUBTYPE || ARCHS[i].subtype == (int)(subtype & 0xffffff)))
            return ARCHS[i].name;
    return arena_printf(arena, "cpu%u", cpu);
}

static const char *platform_name(uint32_t platform)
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

PackKind macho_kind(const View *file)
{
    View header = view_extent(file, 0, 28, "its header");
    uint32_t type = view_u32(&header, 12);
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

static void read_section(Arena *arena, MachO *macho, const View *header)
{
    uint32_t word = macho->word_size, rest = 32 + 2 * word;
    Section section = {
        .address = view_word(header, 32, word),
        .size = view_word(header, 32 + word, word),
        .offset = view_u32(header, rest),
        .flags = view_u32(header, rest + 16),
    };
    memcpy(section.name, view_at(header, 0, 16, NULL), 16);
    memcpy(section.segment, view_at(header, 16, 16, NULL), 16);
    if (macho->kind == PACK_KIND_OBJECTS)
        section.relocations = view_extent(&macho->file, view_u32(header, rest + 8),
                                          view_u32(header, rest + 12) * UINT64_C(8), "its relocations");
    if (macho->cpu == CPU_X86 && text_equal(section.segment, "__OBJC") && !text_equal(section.name, "__image_info"))
        guard_fail(header->guard, ERROR_REFUSED,
                   "is for the legacy Objective-C runtime of i386 macOS; use an x86_64 or arm64 build");
    VEC_PUSH(arena, &macho->sections, section);
}

static void read_segment(Arena *arena, MachO *macho, const View *command)
{
    uint32_t word = macho->word_size, rest = 24 + 4 * word, section_size = word == 8 ? 80 : 68;
    uint64_t offset = view_word(command, 24 + 2 * word, word);
    MachOSegment segment = {
        .address = view_word(command, 24, word),
        .size = view_word(command, 24 + word, word),
        .content = view_extent(&macho->file, offset, view_word(command, 24 + 3 * word, word), "its segments"),
        .writable = view_u32(command, rest + 4) & VM_PROT_WRITE,
    };
    if (segment.address + segment.size < segment.address)
        guard_damaged(command->guard, "a segment wraps around the address space");
    if (segment.content.size && !offset)
        macho->base_address = segment.address;
    VEC_PUSH(arena, &macho->segments, segment);
    for (uint64_t i = 0, count = view_u32(command, rest + 8); i < count; i++) {
        View header = view_part(command, rest + 16 + i * section_size, section_size, "a section header");
        read_section(arena, macho, &header);
    }
}

static const char *command_path(const View *command)
{
    return view_text(command, view_u32(command, 8));
}

/* Since macOS 15 the flags can follow the command, where a marker takes the time stamp's place. */
static void add_library(Arena *arena, MachO *macho, const View *command, uint32_t flags)
{
    if (view_u32(command, 8) == DYLIB_USE_SIZE && view_u32(command, 12) == DYLIB_USE_MARKER)
        flags |= view_u32(command, 24) & (PACK_LIBRARY_WEAK | PACK_LIBRARY_REEXPORT | PACK_LIBRARY_UPWARD);
    VEC_PUSH(arena, &macho->libraries, {command_path(command), flags});
}

/* The part of the file that a command gives as an offset and a count, at `field`. */
static View linked_data(const MachO *macho, const View *command, uint32_t field, uint64_t item_size, const char *what)
{
    return view_extent(&macho->file, view_u32(command, field), view_u32(command, field + 4) * item_size, what);
}

static const char *format_uuid(Arena *arena, const View *command)
{
    TextBuilder uuid = {0};
    for (unsigned i = 0; i < 16; i++) {
        char hex[sizeof "-FF"];
        snprintf(hex, sizeof hex, "%s%02X", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", view_u8(command, 8 + i));
        text_add(arena, &uuid, hex);
    }
    return text_of(&uuid);
}

static void read_command(Arena *arena, MachO *macho, const View *command)
{
    bool intel = macho->cpu == CPU_X86 || macho->cpu == CPU_X86_64;
    switch (view_u32(command, 0) & 0x7fffffff) {
    case LC_SEGMENT:
    case LC_SEGMENT_64:
        read_segment(arena, macho, command);
        break;
    case LC_SYMTAB:
        macho->symbols = linked_data(macho, command, 8, 8 + macho->word_size, "its symbol table");
        macho->symbol_names = linked_data(macho, command, 16, 1, "its symbol names");
        macho->symbol_count = view_u32(command, 12);
        break;
    case LC_DYSYMTAB:
        macho->external_relocations = linked_data(macho, command, 64, 8, "its relocations");
        break;
    case LC_LOAD_DYLIB:
    case LC_LAZY_LOAD_DYLIB:
        add_library(arena, macho, command, 0);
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
        macho->install_name = command_path(command);
        break;
    case LC_RPATH:
        VEC_PUSH(arena, &macho->run_paths, command_path(command));
        break;
    case LC_ROUTINES:
    case LC_ROUTINES_64:
        macho->init_routine = view_word(command, 8, macho->word_size);
        break;
    case LC_UUID:
        macho->uuid = format_uuid(arena, command);
        break;
    case LC_ENCRYPTION_INFO:
    case LC_ENCRYPTION_INFO_64:
        if (view_u32(command, 16))
            guard_fail(command->guard, ERROR_INPUT,
                       "is encrypted by the App Store; use the build from before upload, such as its .xcarchive");
        break;
    case LC_DYLD_INFO:
        macho->binds = linked_data(macho, command, 16, 1, "its bind opcodes");
        macho->weak_binds = linked_data(macho, command, 24, 1, "its weak-bind opcodes");
        macho->export_trie = linked_data(macho, command, 40, 1, "its export trie");
        break;
    case LC_DYLD_EXPORTS_TRIE:
        macho->export_trie = linked_data(macho, command, 8, 1, "its export trie");
        break;
    case LC_DYLD_CHAINED_FIXUPS:
        macho->chained_fixups = linked_data(macho, command, 8, 1, "its chained fixups");
        break;
    case LC_FUNCTION_STARTS:
        macho->function_starts = linked_data(macho, command, 8, 1, "its function starts");
        break;
    case LC_BUILD_VERSION: /* a library for both macOS and Catalyst has two */
        if (!macho->platform[0])
            macho->platform = platform_name(view_u32(command, 8));
        break;
    case LC_VERSION_MIN_MACOSX:
        macho->platform = "macos";
        break;
    case LC_VERSION_MIN_IPHONEOS:
        macho->platform = intel ? "ios-simulator" : "ios";
        break;
    case LC_VERSION_MIN_TVOS:
        macho->platform = intel ? "tvos-simulator" : "tvos";
        break;
    case LC_VERSION_MIN_WATCHOS:
        macho->platform = intel ? "watchos-simulator" : "watchos";
        break;
    default:
        break;
    }
}

void macho_parse(Arena *arena, View file, MachO *macho)
{
    PackKind kind = macho_kind(&file);
    *macho = (MachO){
        .name = file.guard->subject,
        .file = file,
        .cpu = view_u32(&file, 4),
        .flags = view_u32(&file, 24),
        .word_size = view_u8(&file, 0) == 0xcf ? 8 : 4,
        .kind = kind,
        .arch = macho_arch_name(arena, view_u32(&file, 4), view_u32(&file, 8)),
        .platform = "",
        .install_name = "",
        .uuid = "",
    };
    if (macho->flags & MH_DYLIB_IN_CACHE)
        guard_fail(
            file.guard, ERROR_REFUSED,
            "was cut out of a dyld shared cache, and points into the rest of it; use a simulator runtime's copy");
    View commands = view_extent(&file, 24 + macho->word_size, view_u32(&file, 20), "its load commands");
    for (uint32_t left = view_u32(&file, 16); left; left--) {
        View command = view_part(&commands, 0, view_u32(&commands, 4), "a load command");
        read_command(arena, macho, &command);
        commands = view_from(&commands, command.size, commands.what);
    }
}

Symbol macho_symbol(const MachO *macho, uint32_t index)
{
    if (index >= macho->symbol_count)
        guard_damaged(macho->file.guard, "it refers to symbol %u of %u", index, macho->symbol_count);
    uint64_t at = (uint64_t)index * (8 + macho->word_size);
    Symbol symbol = {view_u32(&macho->symbols, at), view_u8(&macho->symbols, at + 4), view_u16(&macho->symbols, at + 6),
                     view_word(&macho->symbols, at + 8, macho->word_size) + macho->slide};
    symbol.address |= macho->cpu == CPU_ARM && symbol.flags & N_ARM_THUMB_DEF;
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
