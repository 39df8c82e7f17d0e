/*
 * The findings that a team has accepted. docs/check.md has the format: a version line, then a sorted line for each
 * finding, so that a change to the file reads well in a diff.
 */
#include "check/finding.h"
#include "files.h"
#include "findings.h"
#include "lines.h"
#include "map.h"
#include "pack_image.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define MAGIC "objcd-baseline "
enum { BASELINE_FORMAT = 1 };
/* The fields of a line. There is at least one file. */
enum { FIELD_RULE, FIELD_SUBJECT, FIELD_FIRST_FILE, LEAST_FIELDS };

/* One line. */
typedef struct Entry {
    struct Entry *next; /* with the same rule and subject */
    WordList fields;    /* the rule, the subject, then the files */
    bool used;
} Entry;

typedef struct {
    const char *path;
    const Policy *policy;
    bool has_version;
    Map entries;     /* by rule and subject, to the first Entry */
    uint32_t unused; /* how many of them have accepted nothing so far */
} Baseline;

const char *finding_identity(Arena *arena, Value finding)
{
    TextBuilder line = {0};
    ValueList files = value_get_list(finding, "files");
    text_add(arena, &line, format_field(arena, finding, "rule"));
    text_add_item(arena, &line, "\t", text_escape(arena, format_field(arena, finding, "subject")));
    VEC_EACH (file, &files)
        text_add_item(arena, &line, "\t", text_escape(arena, format_value(arena, *file, NULL)));
    return line.items;
}

/* Spaces beside a tab are no part of a field, so that a person can align the columns. */
static WordList fields_of(Arena *arena, const char *line)
{
    WordList fields = words_of(arena, line, "\t");
    VEC_EACH (field, &fields) {
        const char *start = *field + strspn(*field, " ");
        size_t size = strlen(start);
        while (size && start[size - 1] == ' ')
            size--;
        *field = arena_copy(arena, start, size);
    }
    return fields;
}

static const char *key_of(Arena *arena, WordList fields)
{
    return arena_printf(arena, "%s\t%s", fields.items[FIELD_RULE], fields.items[FIELD_SUBJECT]);
}

static int read_version(Context *context, Baseline *baseline, const char *line)
{
    uint64_t format;
    if (!text_starts_with(line, MAGIC) || !text_to_number(line + strlen(MAGIC), &format) || !format)
        return error_set(context->error, ERROR_INPUT,
                         "%s is not a baseline: it does not start with '" MAGIC "%d'. --write-baseline makes one",
                         baseline->path, BASELINE_FORMAT);
    if (format > BASELINE_FORMAT)
        return error_set(context->error, ERROR_VERSION,
                         "%s is a baseline of format %" PRIu64 ", from a newer release; this one reads format %d",
                         baseline->path, format, BASELINE_FORMAT);
    baseline->has_version = true;
    return 0;
}

/* A rule that this release does not have is no error: a newer one may have written it. */
static int read_line(Context *context, const char *line, size_t number, void *state)
{
    Baseline *baseline = state;
    line += strspn(line, " \t");
    if (*line == '#')
        return 0;
    if (!baseline->has_version)
        return read_version(context, baseline, line);
    Entry *entry = ARENA_NEW(context->arena, Entry);
    entry->fields = fields_of(context->arena, line);
    if (entry->fields.count < LEAST_FIELDS)
        return error_set(context->error, ERROR_INPUT,
                         "%s, line %zu: expected a rule, a subject and files with tabs between them, not '%s'",
                         baseline->path, number, line);
    if (policy_ignores(baseline->policy, entry->fields.items[FIELD_RULE]))
        return 0;
    MapValue *head = map_at(context->arena, &baseline->entries, key_of(context->arena, entry->fields));
    entry->next = head->pointer;
    head->pointer = entry;
    baseline->unused++;
    return 0;
}

/* A finding that has lost a party is still the one that was accepted. One that has gained a party is new. */
static bool covers(Arena *arena, const Entry *entry, WordList finding)
{
    Map spare = {0};
    for (uint32_t i = FIELD_FIRST_FILE; i < entry->fields.count; i++)
        map_at(arena, &spare, entry->fields.items[i])->number++;
    for (uint32_t i = FIELD_FIRST_FILE; i < finding.count; i++) {
        MapValue *left = map_at(arena, &spare, finding.items[i]);
        if (!left->number)
            return false;
        left->number--;
    }
    return true;
}

/* Marks every line that covers the finding which would be written as `identity`, and says whether there is one. */
static bool accepts_identity(Arena *arena, Baseline *baseline, const char *identity)
{
    WordList fields = fields_of(arena, identity);
    bool accepted = false;
    for (Entry *entry = map_get(&baseline->entries, key_of(arena, fields)).pointer; entry; entry = entry->next) {
        if (!covers(arena, entry, fields))
            continue;
        if (!entry->used)
            baseline->unused--;
        entry->used = true;
        accepted = true;
    }
    return accepted;
}

/*
 * Release 1.0 had no rule missing-symbol. It reported a class that its library does not export as fatal-load, with the
 * class as the subject and the importer as the file. A team that accepted that must not be failed by an upgrade.
 */
static bool accepts_as_fatal_load(Arena *arena, Baseline *baseline, Value finding)
{
    const char *importer = text_escape(arena, text_leaf(format_field(arena, finding, "key")));
    ValueList symbols = value_get_list(finding, "symbols");
    bool accepted = false;
    VEC_EACH (symbol, &symbols) {
        if (!text_starts_with(symbol->text, CLASS_SYMBOL_PREFIX))
            continue;
        const char *name = text_escape(arena, symbol->text + strlen(CLASS_SYMBOL_PREFIX));
        const char *identity = arena_printf(arena, "%s\t%s\t%s", RULE_FATAL_LOAD.name, name, importer);
        if (accepts_identity(arena, baseline, identity))
            accepted = true;
    }
    return accepted;
}

static bool accepts(Arena *arena, Baseline *baseline, Value finding)
{
    if (accepts_identity(arena, baseline, finding_identity(arena, finding)))
        return true;
    return text_equal(value_get_text(finding, "rule"), "missing-symbol") &&
           accepts_as_fatal_load(arena, baseline, finding);
}

static int read_baseline(Context *context, Baseline *baseline)
{
    FILE *file = fopen(baseline->path, "r");
    if (!file)
        return error_set(context->error, ERROR_INPUT, "cannot read %s: %s; --write-baseline makes one", baseline->path,
                         strerror(errno));
    int r = each_line(context, file, baseline->path, read_line, baseline);
    fclose(file);
    if (r < 0)
        return r;
    /* An empty file is refused like any other that lacks the first line. */
    return baseline->has_version ? 0 : read_version(context, baseline, "");
}

int baseline_apply(Context *context, const char *path, const Policy *policy, ValueList *findings,
                   BaselineResult *result)
{
    Baseline baseline = {path, policy};
    int r = read_baseline(context, &baseline);
    if (r < 0)
        return r;
    ValueList kept = {0};
    VEC_EACH (finding, findings)
        if (!accepts(context->arena, &baseline, *finding))
            VEC_PUSH(context->arena, &kept, *finding);
    *result = (BaselineResult){.accepted = findings->count - kept.count, .unused = baseline.unused};
    *findings = kept;
    return 0;
}

/* A slip of the hand must not replace a binary or a source file. */
static int check_replaceable(Context *context, const char *path)
{
    Bytes start = file_start(context->arena, path);
    if (!start.size || strstr(start.data, MAGIC))
        return 0;
    return error_set(context->error, ERROR_INVALID, "%s exists and is not a baseline; choose another file", path);
}

int baseline_write(Context *context, const char *path, const ValueList *findings)
{
    Arena *arena = context->arena;
    int r = check_replaceable(context, path);
    if (r < 0)
        return r;
    WordList lines = {0};
    VEC_EACH (finding, findings)
        VEC_PUSH(arena, &lines, finding_identity(arena, *finding));
    VEC_SORT(&lines, text_compare);
    TextBuilder text = {0};
    text_add(arena, &text,
             arena_printf(arena, MAGIC "%d\n# What objcctl check accepts: a rule, a subject and files, between tabs.\n",
                          BASELINE_FORMAT));
    VEC_EACH (line, &lines)
        text_add(arena, &text, arena_printf(arena, "%s\n", *line));
    return file_write(context, path, (Bytes){text.items, text.count});
}
