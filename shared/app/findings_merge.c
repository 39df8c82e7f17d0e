/*
 * An app and its extensions often load the same libraries, and so have the same faults. This knows a finding again by
 * its rule, subject and files, and notes each process that has it.
 */
#include "findings_merge.h"

#include "check/finding.h"

typedef struct {
    Value row;
    ValueList processes; /* their names */
    uint32_t order;      /* in which it was first met */
    uint32_t last_process;
} Merged;

typedef VEC(Merged *) MergedList;

typedef struct {
    Arena *arena;
    const Pack *pack;
    Map by_identity;
    MergedList all;
    MergedList *by_process;
} Merging;

/* Each part comes after its length, so no name can be mistaken for two. */
static const char *identity_of(Arena *arena, Value row)
{
    TextBuilder identity = {0};
    const char *subject = value_get_text(row, "subject");
    text_add(arena, &identity, arena_printf(arena, "%s %zu %s", value_get_text(row, "rule"), strlen(subject), subject));
    ValueList files = value_get_list(row, "files");
    VEC_EACH (file, &files)
        text_add(arena, &identity, arena_printf(arena, " %u %s", file->count, file->text));
    return text_of(&identity);
}

static void note_process(Merging *merging, Merged *merged, uint32_t process)
{
    merged->last_process = process;
    VEC_PUSH(merging->arena, &merged->processes, value_text(merging->pack->processes.items[process].name));
    VEC_PUSH(merging->arena, &merging->by_process[process], merged);
}

static void add_row(Merging *merging, Value row, uint32_t process)
{
    Arena *arena = merging->arena;
    MapValue *known = map_at(arena, &merging->by_identity, identity_of(arena, row));
    Merged *merged = known->pointer;
    /* Within one process, two findings that look alike are still two. */
    if (!merged || merged->last_process == process) {
        merged = ARENA_NEW(arena, Merged);
        known->pointer = merged;
        merged->order = merging->all.count;
        merged->row = value_merge(arena, row, MAP_OF({"in_main_process", value_bool(process == 0)}));
        VEC_PUSH(arena, &merging->all, merged);
    } else if (finding_level(row) < finding_level(merged->row)) {
        merged->row = value_merge(arena, merged->row, row);
    }
    note_process(merging, merged, process);
}

/* What a host embeds and never loads is not its plug-in's concern. Its other faults are, as the two share a process. */
static void inherit_findings(Merging *merging, uint32_t process)
{
    uint32_t host = merging->pack->processes.items[process].host;
    VEC_EACH (merged, &merging->by_process[host])
        if ((*merged)->last_process != process && !finding_has_rule((*merged)->row, &RULE_NEVER_LOADED))
            note_process(merging, *merged, process);
}

static bool embeds_unlinked(const PackProcess *process, const char *key)
{
    VEC_EACH (placement, &process->placements)
        if (placement->role == PACK_ROLE_UNLINKED && text_equal(placement->key, key))
            return true;
    return false;
}

static int compare_findings(const void *left, const void *right)
{
    const Merged *a = *(Merged *const *)left;
    const Merged *b = *(Merged *const *)right;
    int order = (int)finding_level(a->row) - (int)finding_level(b->row);
    if (!order)
        order = strcmp(value_get_text(a->row, "rule"), value_get_text(b->row, "rule"));
    if (!order)
        order = strcmp(value_get_text(a->row, "subject"), value_get_text(b->row, "subject"));
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

ValueList findings_merge(Arena *arena, const Pack *pack, const ValueList *rows, const bool *adds_to_host)
{
    Merging merging = {arena, pack, .by_process = ARENA_ARRAY(arena, MergedList, pack->processes.count)};
    for (uint32_t i = 0; i < pack->processes.count; i++) {
        const PackProcess *process = &pack->processes.items[i];
        VEC_EACH (row, &rows[i]) {
            bool is_hosts_library = process->host != i && finding_has_rule(*row, &RULE_NEVER_LOADED) &&
                                    !embeds_unlinked(process, value_get_text(*row, "key"));
            if (!is_hosts_library)
                add_row(&merging, *row, i);
        }
        if (adds_to_host[i])
            inherit_findings(&merging, i);
    }

    VEC_SORT(&merging.all, compare_findings);
    ValueList findings = {0};
    VEC_EACH (merged, &merging.all)
        VEC_PUSH(arena, &findings,
                 value_merge(arena, (*merged)->row, MAP_OF({"processes", value_list((*merged)->processes)})));
    return findings;
}
