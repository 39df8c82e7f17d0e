/* Turns what a rule has found into a row. */
#include "finding.h"

#include "survey.h"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(((const Value *)a)->text, ((const Value *)b)->text);
}

/* An image of objects takes its name from a folder or from the order of the inputs, so the member's own file counts. */
static const char *party_file(Arena *arena, const Snapshot *world, Party party)
{
    if (!party.member)
        return image_file_name(world, party.image);
    const char *inner = text_ends_with(party.member, ")") ? strrchr(party.member, '(') : NULL;
    return inner ? arena_copy(arena, party.member, (size_t)(inner - party.member)) : party.member;
}

Party party_of(const Snapshot *world, Definition definition)
{
    return (Party){definition_image(world, definition), definition_member(world, definition)};
}

void finding_report(const Inspection *inspection, const Finding *finding)
{
    const Snapshot *world = inspection->world;
    Arena *arena = inspection->query->scratch;
    ValueList labels = {0};
    ValueList files = {0};
    VEC_EACH (party, &finding->parties) {
        VEC_PUSH(arena, &labels, value_text(image_label(world, party->image)));
        VEC_PUSH(arena, &files, value_text(party_file(arena, world, *party)));
    }
    VEC_SORT(&files, compare_texts);

    Ref first = finding->parties.count ? finding->parties.items->image : 0;
    Level level = finding->level == LEVEL_OF_RULE ? finding->rule->level : finding->level;
    Value row = MAP_OF(
        {"rule", value_text(finding->rule->name)}, {"level", value_text(level_name(level))},
        {"image", value_text(image_label(world, first))},
        {"key", first ? value_at(world, AT(Image, world, first)->key) : NIL}, {"subject", value_text(finding->subject)},
        {"images", value_list(labels)}, {"files", value_list(files)}, {"message", value_text(finding->message)},
        {"winner", value_text(finding->winner)}, {"why", value_text(finding->why)}, {"fix", value_text(finding->fix)});
    query_emit(inspection->query, value_merge(arena, row, finding->details));
}

void series_add(Arena *arena, TextBuilder *series, uint32_t index, uint32_t count, const char *text)
{
    text_add_item(arena, series, index + 1 == count ? " and " : ", ", text);
}

Level finding_level(Value row)
{
    return level_find(value_get_text(row, "level"));
}

bool finding_has_rule(Value row, const Rule *rule)
{
    return text_equal(value_get_text(row, "rule"), rule->name);
}
