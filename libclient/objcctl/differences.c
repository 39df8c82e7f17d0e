/*
 * Puts differences into words, and sorts them by how much they matter.
 *
 * An upgrade of an SDK changes thousands of its own methods, and few of those concern the app. Three kinds of change
 * do: code that runs before main, methods on the system's classes, and a method that is gone though code still sends
 * it.
 */
#include "differences.h"

#include "check/finding.h"
#include "code/image_code.h"
#include "readable.h"

enum { SENDERS_SHOWN = 3, DIFFERENCES_SHOWN = 12 };

static bool has_kind(Value difference, const char *kind)
{
    return text_equal(value_get_text(difference, "kind"), kind);
}

const char *difference_label(Arena *arena, Value difference)
{
    const char *kind = has_kind(difference, "load") ? "+load" : format_field(arena, difference, "kind");
    return arena_printf(arena, "%s %s", kind, format_field(arena, difference, "change"));
}

static const char *senders_of(Arena *arena, ValueList senders)
{
    uint32_t shown = senders.count < SENDERS_SHOWN ? senders.count : SENDERS_SHOWN;
    uint32_t parts = shown + (shown < senders.count);
    TextBuilder series = {0};
    for (uint32_t i = 0; i < shown; i++)
        series_add(arena, &series, i, parts, format_value(arena, senders.items[i], NULL));
    if (shown < senders.count)
        series_add(arena, &series, shown, parts, arena_printf(arena, "%u more", senders.count - shown));
    return text_of(&series);
}

const char *difference_text(Arena *arena, Value difference)
{
    const char *old = value_get_text(difference, "old");
    const char *new = value_get_text(difference, "new");
    ValueList senders = value_get_list(difference, "still_sent_by");
    TextBuilder text = {0};
    /* The phrase for a method that came or went names it already. */
    if (!has_kind(difference, "method"))
        text_add(arena, &text, arena_printf(arena, "%s: ", format_field(arena, difference, "subject")));
    text_add(arena, &text, arena_printf(arena, "%s%s%s", old ?: "", old && new ? " -> " : "", new ?: ""));
    if (senders.count)
        text_add(arena, &text, arena_printf(arena, "; still sent by %s", senders_of(arena, senders)));
    return readable_text(arena, text_of(&text));
}

int build_load(Context *context, Value path, Snapshot *build)
{
    return context_load(context, value_list((ValueList){&path, 1}), MAP_OF({"keep_going", value_bool(true)}), build);
}

/* NULL unless they differ. */
static const char *architectures_caveat(Arena *arena, const Snapshot *old, const Snapshot *new)
{
    const char *old_arch = text_at(old, old->commit->arch);
    const char *new_arch = text_at(new, new->commit->arch);
    if (!old_arch || !new_arch || text_equal(old_arch, new_arch))
        return NULL;
    return arena_printf(arena, "this compares %s with %s; --arch picks one slice of both", old_arch, new_arch);
}

void builds_warn_of_architectures(Arena *arena, const Snapshot *old, const Snapshot *new)
{
    const char *caveat = architectures_caveat(arena, old, new);
    if (caveat)
        print_warning("%s", caveat);
}

WordList builds_caveats(Arena *arena, const Snapshot *old, const Snapshot *new)
{
    WordList caveats = {0};
    const char *architectures = architectures_caveat(arena, old, new);
    if (architectures)
        VEC_PUSH(arena, &caveats, architectures);
    if (!code_is_known(new))
        VEC_PUSH(arena, &caveats,
                 "the new build lacks its references from code, so it is not known which removed methods are still "
                 "sent; make its pack again");
    return caveats;
}

int differences_collect(Context *context, const Snapshot *old, const Snapshot *new, ValueList *differences)
{
    QueryRun run = {&QUESTION_DIFF, old, new, .print = context_keep_row, .state = differences, .never_json = true};
    return context_query(context, &run);
}

typedef enum { TOPIC_BEFORE_MAIN, TOPIC_SYSTEM_CLASS, TOPIC_STILL_SENT, TOPIC_OTHER } Topic;

static const struct {
    const char *one, *many;
} TOPIC_HEADINGS[] = {
    [TOPIC_BEFORE_MAIN] = {"change in what runs before main", "changes in what runs before main"},
    [TOPIC_SYSTEM_CLASS] = {"change on a system class", "changes on system classes"},
    [TOPIC_STILL_SENT] = {"removal of what is still sent", "removals of what is still sent"},
};

/* A class that neither build defines is taken for the system's. */
static bool is_on_system_class(const Snapshot *old, const Snapshot *new, Value difference)
{
    Message message;
    Error not_a_method;
    if (message_parse(value_get_text(difference, "subject"), &message, &not_a_method) < 0)
        return false;
    return !class_find_named(old, message.class_name) && !class_find_named(new, message.class_name);
}

static Topic topic_of(const Snapshot *old, const Snapshot *new, Value difference)
{
    if (value_get_list(difference, "still_sent_by").count)
        return TOPIC_STILL_SENT;
    if (has_kind(difference, "load") || has_kind(difference, "initializer"))
        return TOPIC_BEFORE_MAIN;
    return is_on_system_class(old, new, difference) ? TOPIC_SYSTEM_CLASS : TOPIC_OTHER;
}

/* The other differences of one kind and change. */
typedef struct {
    const char *kind, *change;
    WordList texts;
} Tally;

typedef VEC(Tally) TallyList;

static void tally(Arena *arena, TallyList *tallies, Value difference)
{
    const char *kind = value_get_text(difference, "kind");
    const char *change = value_get_text(difference, "change");
    uint32_t i = 0;
    while (i < tallies->count &&
           !(text_equal(tallies->items[i].kind, kind) && text_equal(tallies->items[i].change, change)))
        i++;
    if (i == tallies->count)
        VEC_PUSH(arena, tallies, {kind, change});
    VEC_PUSH(arena, &tallies->items[i].texts, difference_text(arena, difference));
}

static int compare_tallies(const void *left, const void *right)
{
    const Tally *a = left;
    const Tally *b = right;
    return strcmp(a->kind, b->kind) ?: strcmp(a->change, b->change);
}

/* "12 classes added". */
static const char *tally_heading(Arena *arena, const Tally *counted)
{
    const char *many = arena_printf(arena, "%s%s", counted->kind, text_ends_with(counted->kind, "s") ? "es" : "s");
    return arena_printf(arena, "%s %s", format_count(arena, counted->texts.count, counted->kind, many),
                        counted->change);
}

/* Only the start of a long list is shown, and what a build gained matters more there than what it lost. */
static ValueList removals_last(Arena *arena, const ValueList *differences)
{
    ValueList ordered = {0};
    VEC_EACH (difference, differences)
        if (value_get_text(*difference, "new"))
            VEC_PUSH(arena, &ordered, *difference);
    VEC_EACH (difference, differences)
        if (!value_get_text(*difference, "new"))
            VEC_PUSH(arena, &ordered, *difference);
    return ordered;
}

void differences_outline(Arena *arena, const Snapshot *old, const Snapshot *new, const ValueList *differences,
                         Outline *outline)
{
    WordList topics[TOPIC_OTHER] = {0};
    TallyList tallies = {0};
    ValueList ordered = removals_last(arena, differences);
    VEC_EACH (difference, &ordered) {
        Topic topic = topic_of(old, new, *difference);
        if (topic == TOPIC_OTHER) {
            tally(arena, &tallies, *difference);
            continue;
        }
        const char *label = difference_label(arena, *difference);
        VEC_PUSH(arena, &topics[topic], arena_printf(arena, "%s: %s", label, difference_text(arena, *difference)));
    }

    for (Topic topic = 0; topic < TOPIC_OTHER; topic++) {
        WordList items = topics[topic];
        const char *heading = format_count(arena, items.count, TOPIC_HEADINGS[topic].one, TOPIC_HEADINGS[topic].many);
        if (items.count)
            VEC_PUSH(arena, &outline->sections, {.heading = heading, .items = items, .shown = DIFFERENCES_SHOWN});
    }
    VEC_SORT(&tallies, compare_tallies);
    VEC_EACH (counted, &tallies)
        VEC_PUSH(arena, &outline->sections, {.heading = tally_heading(arena, counted), .items = counted->texts});

    const char *still_sent = "; what is still sent is not known";
    if (code_is_known(new))
        still_sent = arena_printf(arena, ", %u removed and still sent", topics[TOPIC_STILL_SENT].count);
    outline->totals = arena_printf(arena, "%s: %u before main, %u on system classes%s",
                                   format_count(arena, differences->count, "difference", "differences"),
                                   topics[TOPIC_BEFORE_MAIN].count, topics[TOPIC_SYSTEM_CLASS].count, still_sent);
}
