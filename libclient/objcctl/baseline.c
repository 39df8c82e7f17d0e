/*
 * The findings that a team has accepted. docs/recipes.md has the format: a version line, then a sorted line for each
 * finding, so that a change to the file reads well in a diff.
 */
#include "files.h"
#include "findings.h"
#include "lines.h"
#include "map.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define MAGIC "objcd-baseline "
enum { BASELINE_FORMAT = 1, LEAST_FIELDS = 3 };

typedef struct Entry {
    struct Entry *next; /* with the same rule and subject */
    WordList fields;    /* the rule, the subject, then the files */
    bool used;
} Entry;

typedef struct {
    const char *path;
    bool has_version;
    Map entries;
    uint32_t count;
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
    return arena_printf(arena, "%s\t%s", fields.items[0], fields.items[1]);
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
    MapValue *head = map_at(context->arena, &baseline->entries, key_of(context->arena, entry->fields));
    entry->next = head->pointer;
    head->pointer = entry;
    baseline->count++;
    return 0;
}

/* A finding that has lost a party is still the one that was accepted. One that has gained a party is new. */
static bool covers(Arena *arena, const Entry *entry, WordList finding)
{
    Map spare = {0};
    for (uint32_t i = 2; i < entry->fields.count; i++)
        map_at(arena, &spare, entry->fields.items[i])->number++;
    for (uint32_t i = 2; i < finding.count; i++)
        if (!map_at(arena, &spare, finding.items[i])->number--)
            return false;
    return true;
}

static bool accepts(Arena *arena, const Baseline *baseline, Value finding, BaselineResult *result)
{
    WordList fields = fields_of(arena, finding_identity(arena, finding));
    bool accepted = false;
    for (Entry *entry = map_get(&baseline->entries, key_of(arena, fields)).pointer; entry; entry = entry->next)
        if (covers(arena, entry, fields)) {
            result->unused -= !entry->used;
            entry->used = accepted = true;
        }
    return accepted;
}

int baseline_apply(Context *context, const char *path, ValueList *findings, BaselineResult *result)
{
    Baseline baseline = {path};
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(context->error, ERROR_INPUT, "cannot read %s: %s; --write-baseline makes one", path,
                         strerror(errno));
    int r = each_line(context, file, path, read_line, &baseline);
    fclose(file);
    if (r < 0 || (!baseline.has_version && (r = read_version(context, &baseline, "")) < 0))
        return r;
    ValueList kept = {0};
    *result = (BaselineResult){.unused = baseline.count};
    VEC_EACH (finding, findings)
        if (!accepts(context->arena, &baseline, *finding, result))
            VEC_PUSH(context->arena, &kept, *finding);
    result->accepted = findings->count - kept.count;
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
