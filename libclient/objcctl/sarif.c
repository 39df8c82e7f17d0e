/* Findings as a SARIF 2.1.0 log, for code-scanning services. */
#include "check/rule.h"
#include "findings.h"
#include "pack.h"

#include <ctype.h>
#include <unistd.h>

static Value list_of_one(Arena *arena, Value item)
{
    ValueList list = {0};
    VEC_PUSH(arena, &list, item);
    return value_list(list);
}

/* In a SARIF message {0} is a placeholder and [text](target) a link, and a name must become neither. */
static Value message_of(Arena *arena, const char *text)
{
    TextBuilder plain = {0};
    for (const char *at = text_escape(arena, text); *at; at++) {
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

/* A binary has no lines, but GitHub asks every result for one. */
static Value location_of(Arena *arena, Value finding)
{
    Value artifact = MAP_NEW(arena, {"uri", value_text(uri_of(arena, format_field(arena, finding, "key")))});
    Value region = MAP_NEW(arena, {"startLine", value_number(1)});
    return MAP_NEW(arena, {"physicalLocation", MAP_NEW(arena, {"artifactLocation", artifact}, {"region", region})});
}

static Value result_of(Arena *arena, Value finding)
{
    const char *fingerprint = pack_digest(arena, bytes_of(finding_identity(arena, finding)));
    return MAP_NEW(arena, {"ruleId", value_get(finding, "rule")}, {"level", value_get(finding, "level")},
                   {"message", message_of(arena, finding_text(arena, finding))},
                   {"locations", list_of_one(arena, location_of(arena, finding))},
                   {"partialFingerprints", MAP_NEW(arena, {"objcdFinding/v1", value_text(fingerprint)})});
}

void sarif_print(Arena *arena, const ValueList *findings)
{
    ValueList rules = {0}, results = {0};
    for (size_t i = 0; i < RULE_COUNT; i++) {
        const Rule *rule = RULES[i];
        VEC_PUSH(arena, &rules,
                 MAP_NEW(arena, {"id", value_text(rule->name)}, {"shortDescription", message_of(arena, rule->summary)},
                         {"defaultConfiguration", MAP_NEW(arena, {"level", value_text(level_name(rule->level))})}));
    }
    VEC_EACH (finding, findings)
        VEC_PUSH(arena, &results, result_of(arena, *finding));
    Value driver =
        MAP_OF({"name", value_text("objcctl")}, {"version", value_text(OBJCD_VERSION)}, {"rules", value_list(rules)});
    Value run = MAP_OF({"tool", MAP_OF({"driver", driver})}, {"results", value_list(results)});
    print_json(MAP_OF({"$schema", value_text("https://json.schemastore.org/sarif-2.1.0.json")},
                      {"version", value_text("2.1.0")}, {"runs", list_of_one(arena, run)}));
}
