/* Gathers the findings that are to be reported, and puts them and their totals into words. */
#include "findings.h"

#include "check/finding.h"
#include "readable.h"

int findings_scan(Context *context, Value paths, Bytes *pack)
{
    return context_scan(context, paths, MAP_OF({"every_process", value_bool(true)}), pack);
}

int findings_gather(Context *context, Verdict *verdict)
{
    *verdict = (Verdict){0};
    Policy *policy = &verdict->policy;
    int r = policy_read(context, policy);
    if (r < 0)
        return r;
    r = findings_scan(context, value_get(context->arguments, "paths"), &verdict->pack);
    if (r < 0)
        return r;
    r = context_check(context, verdict->pack, &verdict->app);
    if (r < 0)
        return r;

    ValueList kept = {0};
    VEC_EACH (finding, &verdict->app.findings)
        if (!policy_ignores(policy, value_get_text(*finding, "rule")))
            VEC_PUSH(context->arena, &kept, *finding);
    verdict->app.findings = kept;

    const char *baseline = value_get_text(context->arguments, "baseline");
    return baseline ? baseline_apply(context, baseline, policy, &verdict->app.findings, &verdict->baseline) : 0;
}

const char *verdict_totals(Arena *arena, const Verdict *verdict)
{
    uint32_t counts[LEVEL_COUNT] = {0};
    VEC_EACH (finding, &verdict->app.findings)
        counts[finding_level(*finding)]++;
    uint32_t accepted = verdict->baseline.accepted;
    return arena_printf(arena, "%s, %s and %s in %s of %s%s",
                        format_count(arena, counts[LEVEL_ERROR], "error", "errors"),
                        format_count(arena, counts[LEVEL_WARNING], "warning", "warnings"),
                        format_count(arena, counts[LEVEL_NOTE], "note", "notes"),
                        format_count(arena, verdict->app.images, "image", "images"),
                        format_count(arena, verdict->app.processes, "process", "processes"),
                        accepted ? arena_printf(arena, "; the baseline accepts %u more", accepted) : "");
}

const char *finding_text(Arena *arena, Value finding)
{
    const char *winner = value_get_text(finding, "winner");
    const char *fix = value_get_text(finding, "fix");
    TextBuilder text = {0};
    text_add(arena, &text, format_field(arena, finding, "message"));
    if (winner)
        text_add(arena, &text, arena_printf(arena, "; %s wins: %s", winner, format_field(arena, finding, "why")));
    if (fix)
        text_add(arena, &text, arena_printf(arena, ". Fix: %s", fix));
    if (!value_get_bool(finding, "in_main_process"))
        text_add(arena, &text, arena_printf(arena, " (in %s)", format_field(arena, finding, "processes")));
    return readable_text(arena, text_of(&text));
}

const char *finding_readable(Arena *arena, Value finding, const char *field)
{
    return readable_text(arena, format_field(arena, finding, field));
}

Style level_style(Level level)
{
    static const Style styles[] = {
        [LEVEL_ERROR] = STYLE_ERROR, [LEVEL_WARNING] = STYLE_WARNING, [LEVEL_NOTE] = STYLE_STRONG};
    return styles[level];
}
