/* Groups findings by their cause, and says once what they share. */
#include "causes.h"

#include "check/finding.h"
#include "findings.h"
#include "readable.h"

enum { SUBJECTS_SHOWN = 5, MESSAGES_SHOWN = 8 };

static const char *other_processes(Arena *arena, Value finding)
{
    return value_get_bool(finding, "in_main_process") ? NULL : format_field(arena, finding, "processes");
}

static const char *cause_key(Arena *arena, Value finding)
{
    static const char *const fields[] = {"rule", "level", "cause", "fix", "places"};
    TextBuilder key = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        text_add_item(arena, &key, "\n", format_field(arena, finding, fields[i]));
    text_add_item(arena, &key, "\n", other_processes(arena, finding) ?: "");
    return text_of(&key);
}

/* The text that every finding has in this field, or NULL. */
static const char *shared_text(const Cause *cause, const char *field)
{
    const char *text = value_get_text(cause->findings.items[0], field);
    VEC_EACH (finding, &cause->findings)
        if (!text_equal(value_get_text(*finding, field), text))
            return NULL;
    return text;
}

static const char *heading_of(Arena *arena, const Cause *cause)
{
    Value first = cause->findings.items[0];
    uint32_t count = cause->findings.count;
    if (count == 1)
        return finding_readable(arena, first, "message");
    if (cause->lists_subjects)
        return arena_printf(arena, "%u %s", count, value_get_text(first, "cause"));
    ValueList places = value_get_list(first, "places");
    TextBuilder series = {0};
    for (uint32_t i = 0; i < places.count; i++)
        series_add(arena, &series, i, places.count, places.items[i].text);
    return arena_printf(arena, "%s, %u times in %s", cause->rule->summary, count, text_of(&series));
}

static const char *why_of(Arena *arena, const Cause *cause)
{
    const char *winner = shared_text(cause, "winner");
    const char *why = shared_text(cause, "why");
    if (winner && why)
        return arena_printf(arena, "%s wins: %s", winner, why);
    return why;
}

static void describe_cause(Arena *arena, Cause *cause)
{
    Value first = cause->findings.items[0];
    cause->rule = rule_find(value_get_text(first, "rule"));
    cause->level = finding_level(first);
    cause->lists_subjects = cause->findings.count > 1 && value_get_text(first, "cause");
    cause->heading = heading_of(arena, cause);
    const char *why = why_of(arena, cause);
    cause->why = why ? readable_text(arena, why) : NULL;
    cause->fix = value_get_text(first, "fix") ? finding_readable(arena, first, "fix") : NULL;
    cause->processes = other_processes(arena, first);
}

CauseList causes_of(Arena *arena, const ValueList *findings)
{
    Map by_key = {0};
    VEC(ValueList *) groups = {0};
    VEC_EACH (finding, findings) {
        MapValue *known = map_at(arena, &by_key, cause_key(arena, *finding));
        if (!known->pointer) {
            known->pointer = ARENA_NEW(arena, ValueList);
            VEC_PUSH(arena, &groups, known->pointer);
        }
        ValueList *group = known->pointer;
        VEC_PUSH(arena, group, *finding);
    }
    CauseList causes = {0};
    VEC_EACH (group, &groups)
        VEC_PUSH(arena, &causes, {.findings = **group});
    VEC_EACH (cause, &causes)
        describe_cause(arena, cause);
    return causes;
}

/*
 * A message says why by itself. Where a count has taken the messages' place, the rule's own words have to. They are the
 * same for each of its causes, so only the first gets them; `explained` has the rules that have had their turn.
 */
static void add_remarks(Arena *arena, const Cause *cause, Map *explained, Section *section)
{
    const char *why = cause->why;
    const char *fix = cause->fix;
    if (cause->lists_subjects && !(why && fix) && map_add(arena, explained, cause->rule->name)) {
        why = why ?: cause->rule->explanation;
        fix = fix ?: cause->rule->fix;
    }
    if (cause->processes)
        VEC_PUSH(arena, &section->remarks, {"In", cause->processes});
    if (why)
        VEC_PUSH(arena, &section->remarks, {"Why", why});
    if (fix)
        VEC_PUSH(arena, &section->remarks, {"Fix", fix});
}

static Section section_of(Arena *arena, const Cause *cause)
{
    Section section = {
        .style = level_style(cause->level),
        .label = level_name(cause->level),
        .heading = cause->heading,
        .tag = cause->rule->name,
        .items_are_names = cause->lists_subjects,
        .shown = cause->lists_subjects ? SUBJECTS_SHOWN : MESSAGES_SHOWN,
    };
    VEC_EACH (finding, &cause->findings) {
        if (cause->lists_subjects)
            VEC_PUSH(arena, &section.items, finding_readable(arena, *finding, "subject"));
        else if (cause->findings.count > 1)
            VEC_PUSH(arena, &section.items, finding_readable(arena, *finding, "message"));
    }
    return section;
}

void causes_outline(Arena *arena, const CauseList *causes, Outline *outline)
{
    Map explained = {0};
    VEC_EACH (cause, causes) {
        Section section = section_of(arena, cause);
        add_remarks(arena, cause, &explained, &section);
        VEC_PUSH(arena, &outline->sections, section);
    }
}
