/*
 * Findings as a SARIF 2.1.0 log, for code-scanning services. It has what GitHub's needs in order to show an alert well
 * and to know it again in the next build, and it keeps within the limits past which GitHub refuses a whole log.
 */
#include "check/rule.h"
#include "findings.h"
#include "pack.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

enum { MOST_RESULTS = 25000, LONGEST_DESCRIPTION = 1000, LONGEST_MESSAGE = 4000 };

static Value list_of_one(Arena *arena, Value item)
{
    ValueList list = {0};
    VEC_PUSH(arena, &list, item);
    return value_list(list);
}

/* Cuts between two characters of UTF-8, and marks the cut. */
static const char *shorten(Arena *arena, const char *text, size_t longest)
{
    static const char mark[] = "...";
    if (strlen(text) <= longest)
        return text;
    size_t size = longest - strlen(mark);
    while ((text[size] & 0xc0) == 0x80)
        size--;
    return arena_printf(arena, "%.*s%s", (int)size, text, mark);
}

/* In a SARIF message {0} is a placeholder and [text](target) a link, and a name must become neither. */
static Value message_of(Arena *arena, const char *text, size_t longest)
{
    TextBuilder plain = {0};
    for (const char *at = shorten(arena, text_escape(arena, text), longest); *at; at++) {
        text_add_bytes(arena, &plain, at, 1);
        if (*at == '{' || *at == '}')
            text_add_bytes(arena, &plain, at, 1);
        else if (at[0] == ']' && at[1] == '(')
            text_add(arena, &plain, " ");
    }
    return MAP_NEW(arena, {"text", value_text(text_of(&plain))});
}

/* Relative to the working folder where it lies inside it, which in CI is the repository's root. */
static const char *uri_of(Arena *arena, const char *key)
{
    char folder[PATH_MAX];
    TextBuilder uri = {0};
    if (getcwd(folder, sizeof folder) && text_starts_with(key, folder) && key[strlen(folder)] == '/')
        key += strlen(folder) + 1;
    else if (*key == '/')
        text_add(arena, &uri, "file://");
    for (const unsigned char *at = (const unsigned char *)key; *at; at++)
        if ((*at < 0x80 && isalnum(*at)) || strchr("/-._~", *at))
            text_add_bytes(arena, &uri, at, 1);
        else
            text_add(arena, &uri, arena_printf(arena, "%%%02X", *at));
    return text_of(&uri);
}

/* A binary has no lines, but GitHub asks every result for a region. */
static Value location_of(Arena *arena, Value finding)
{
    Value artifact = MAP_NEW(arena, {"uri", value_text(uri_of(arena, format_field(arena, finding, "key")))});
    Value one = value_number(1);
    Value region = MAP_NEW(arena, {"startLine", one}, {"startColumn", one}, {"endLine", one}, {"endColumn", one});
    return MAP_NEW(arena, {"physicalLocation", MAP_NEW(arena, {"artifactLocation", artifact}, {"region", region})});
}

/*
 * GitHub knows an alert by its rule, its file and primaryLocationLineHash. Were that missing, the upload would hash the
 * first line of the binary, which is the same for each finding and differs in each build. The number after the colon
 * tells apart findings of one identity; `seen` counts them.
 */
static Value fingerprints_of(Arena *arena, Value finding, Map *seen)
{
    const char *digest = pack_digest(arena, bytes_of(finding_identity(arena, finding)));
    MapValue *count = map_at(arena, seen, digest);
    count->number++;
    const char *line_hash = arena_printf(arena, "%s:%" PRIu64, digest, count->number);
    return MAP_NEW(arena, {"objcdFinding/v1", value_text(digest)}, {"primaryLocationLineHash", value_text(line_hash)});
}

static Value result_of(Arena *arena, Value finding, Map *seen)
{
    return MAP_NEW(arena, {"ruleId", value_get(finding, "rule")}, {"level", value_get(finding, "level")},
                   {"message", message_of(arena, finding_text(arena, finding), LONGEST_MESSAGE)},
                   {"locations", list_of_one(arena, location_of(arena, finding))},
                   {"partialFingerprints", fingerprints_of(arena, finding, seen)});
}

static Value descriptor_of(Arena *arena, const Rule *rule)
{
    static const char *const severities[] = {
        [LEVEL_ERROR] = "error", [LEVEL_WARNING] = "warning", [LEVEL_NOTE] = "recommendation"};
    const char *help =
        arena_printf(arena,
                     "%s Fix: %s To accept today's findings, use objcctl check --write-baseline. To turn "
                     "the rule off, use --ignore %s.",
                     rule->explanation, rule->fix, rule->name);
    Value properties = MAP_NEW(arena, {"tags", list_of_one(arena, value_text("reliability"))},
                               {"problem.severity", value_text(severities[rule->level])});
    return MAP_NEW(arena, {"id", value_text(rule->name)},
                   {"shortDescription", message_of(arena, rule->summary, LONGEST_DESCRIPTION)},
                   {"fullDescription", message_of(arena, rule->explanation, LONGEST_DESCRIPTION)},
                   {"help", message_of(arena, help, LONGEST_MESSAGE)},
                   {"defaultConfiguration", MAP_NEW(arena, {"level", value_text(level_name(rule->level))})},
                   {"properties", properties});
}

void sarif_print(Arena *arena, const ValueList *findings)
{
    ValueList rules = {0};
    for (size_t i = 0; i < RULE_COUNT; i++)
        VEC_PUSH(arena, &rules, descriptor_of(arena, RULES[i]));

    ValueList results = {0};
    Map seen = {0};
    for (uint32_t i = 0; i < findings->count && i < MOST_RESULTS; i++)
        VEC_PUSH(arena, &results, result_of(arena, findings->items[i], &seen));
    if (results.count < findings->count)
        print_warning("the log has only the gravest %u of %u findings, since GitHub refuses a longer one",
                      results.count, findings->count);

    Value driver =
        MAP_OF({"name", value_text("objcctl")}, {"version", value_text(OBJCD_VERSION)}, {"rules", value_list(rules)});
    Value run = MAP_OF({"tool", MAP_OF({"driver", driver})}, {"results", value_list(results)});
    print_json(MAP_OF({"$schema", value_text("https://json.schemastore.org/sarif-2.1.0.json")},
                      {"version", value_text("2.1.0")}, {"runs", list_of_one(arena, run)}));
}
