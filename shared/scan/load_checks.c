/*
 * What dyld refuses in load commands (Header::valid and Policy in its source).
 *
 * dyld holds a file to a rule only if its SDK is at least as new as the rule, so that old programs keep running. These
 * are the rules that a build can break, by way of a second linker, install_name_tool or a script. A file whose
 * structure is broken is refused by the scanner itself.
 */
#include "load_checks.h"

#include "platform.h"

/* The years of the SDKs from which the rules hold. 2025 is that of version 26. */
enum {
    YEAR_LIBRARY_LINKEDIT = 2015,
    YEAR_TEXT_PERMISSIONS = 2019,
    YEAR_LIBRARY_UUID = 2021,
    YEAR_STRICT = 2025,
};

enum { SG_READ_ONLY = 0x10 };

typedef struct {
    Arena *arena;
    const MachO *macho;
    LaunchNotes *notes;
    unsigned year; /* of the file's SDK */
} Checker;

static void refuse(Checker *checker, RefusalKind kind, const char *subject)
{
    PackString string = pack_strings_intern(checker->arena, &checker->notes->strings, subject);
    VEC_PUSH(checker->arena, &checker->notes->refusals, {kind, string});
}

/* Refuses a name the second time that it comes, and only then. */
static void refuse_repeat(Checker *checker, Map *counts, RefusalKind kind, const char *name)
{
    MapValue *count = map_at(checker->arena, counts, name);
    count->number++;
    if (count->number == 2)
        refuse(checker, kind, name);
}

static uint32_t count_commands(const MachO *macho, uint32_t number)
{
    uint32_t count = 0;
    VEC_EACH (command, &macho->commands)
        count += (*command & ~LC_REQ_DYLD) == number;
    return count;
}

static void expect_one(Checker *checker, uint32_t count, const char *command, bool required)
{
    if (count > 1)
        refuse(checker, REFUSAL_REPEATED_COMMAND, command);
    else if (!count && required)
        refuse(checker, REFUSAL_MISSING_COMMAND, command);
}

static void check_single_commands(Checker *checker)
{
    const MachO *macho = checker->macho;
    bool executable = macho->kind == PACK_KIND_EXECUTABLE;
    bool needs_uuid = checker->year >= (executable ? YEAR_STRICT : YEAR_LIBRARY_UUID);
    expect_one(checker, count_commands(macho, LC_UUID), "LC_UUID", needs_uuid);

    uint32_t install_names = count_commands(macho, LC_ID_DYLIB);
    if (macho->kind == PACK_KIND_DYLIB)
        expect_one(checker, install_names, "LC_ID_DYLIB", true);
    else if (install_names)
        refuse(checker, REFUSAL_MISPLACED_COMMAND, "LC_ID_DYLIB");

    if (executable && checker->year >= YEAR_STRICT) {
        uint32_t entry_points = count_commands(macho, LC_MAIN) + count_commands(macho, LC_UNIXTHREAD);
        expect_one(checker, entry_points, "LC_MAIN", true);
    }
}

static bool is_known_required_command(uint32_t number)
{
    static const uint32_t KNOWN[] = {
        LC_LOAD_WEAK_DYLIB,   LC_RPATH, LC_REEXPORT_DYLIB,    LC_DYLD_INFO,
        LC_LOAD_UPWARD_DYLIB, LC_MAIN,  LC_DYLD_EXPORTS_TRIE, LC_DYLD_CHAINED_FIXUPS,
        LC_FILESET_ENTRY,
    };
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++)
        if (number == (KNOWN[i] | LC_REQ_DYLD))
            return true;
    return false;
}

/* A file from an SDK that is newer than these rules may have a command that its own dyld knows. */
static void check_required_commands(Checker *checker)
{
    if (checker->year > YEAR_STRICT)
        return;
    VEC_EACH (command, &checker->macho->commands) {
        if (*command & LC_REQ_DYLD && !is_known_required_command(*command)) {
            refuse(checker, REFUSAL_UNKNOWN_COMMAND, arena_printf(checker->arena, "0x%08X", *command));
            return;
        }
    }
}

static void check_paths(Checker *checker)
{
    const MachO *macho = checker->macho;
    if (checker->year < YEAR_STRICT)
        return;
    Map run_paths = {0};
    VEC_EACH (path, &macho->run_paths)
        refuse_repeat(checker, &run_paths, REFUSAL_REPEATED_RUN_PATH, *path);

    Map libraries = {0};
    VEC_EACH (library, &macho->libraries)
        if (!(library->flags & PACK_LIBRARY_LAZY))
            refuse_repeat(checker, &libraries, REFUSAL_REPEATED_LIBRARY, library->name);
    /* Only the parts of libSystem may link nothing. */
    if (!libraries.count && !pack_is_system_library(macho->install_name))
        refuse(checker, REFUSAL_MISSING_COMMAND, "LC_LOAD_DYLIB");
}

/* The permissions that dyld demands of a segment, or 0 if it takes any. */
static uint32_t required_protection(const Checker *checker, const char *segment)
{
    bool strict = checker->year >= YEAR_STRICT;
    bool library = checker->macho->kind != PACK_KIND_EXECUTABLE;
    if (text_equal(segment, "__TEXT") && (strict || (library && checker->year >= YEAR_TEXT_PERMISSIONS)))
        return VM_PROT_READ | VM_PROT_EXECUTE;
    if (text_equal(segment, "__LINKEDIT") && (strict || (library && checker->year >= YEAR_LIBRARY_LINKEDIT)))
        return VM_PROT_READ;
    if (strict && (text_equal(segment, "__DATA") || text_equal(segment, "__DATA_CONST")))
        return VM_PROT_READ | VM_PROT_WRITE;
    return 0;
}

static void check_segments(Checker *checker)
{
    const MachO *macho = checker->macho;
    bool strict = checker->year >= YEAR_STRICT;
    bool meant_for_cache = count_commands(macho, LC_SEGMENT_SPLIT_INFO) > 0;
    Map names = {0};
    VEC_EACH (segment, &macho->segments) {
        uint32_t required = required_protection(checker, segment->name);
        if (required && segment->protection != required)
            refuse(checker, REFUSAL_SEGMENT_PERMISSIONS, segment->name);
        if (!strict)
            continue;
        refuse_repeat(checker, &names, REFUSAL_REPEATED_SEGMENT, segment->name);
        if (text_equal(segment->name, "__DATA_CONST") && !(segment->flags & SG_READ_ONLY) && !meant_for_cache)
            refuse(checker, REFUSAL_SEGMENT_NOT_READ_ONLY, segment->name);
    }
}

void load_checks_run(Arena *arena, const MachO *macho, LaunchNotes *notes)
{
    /* The kernel starts a static executable by itself. */
    if (macho->kind == PACK_KIND_EXECUTABLE && !count_commands(macho, LC_LOAD_DYLINKER))
        return;
    Checker checker = {arena, macho, notes, platform_release_year(macho->platform, macho->sdk)};
    check_single_commands(&checker);
    check_required_commands(&checker);
    check_paths(&checker);
    check_segments(&checker);
}
