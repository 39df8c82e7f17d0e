/* Turns what a rule has found into a row, and names the files that it concerns. */
#include "finding.h"

#include "facts.h"
#include "member_files.h"
#include "pack_image.h"
#include "survey.h"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(((const Value *)a)->text, ((const Value *)b)->text);
}

/* An image of objects takes its name from a folder or from the order of the inputs, so the member's own file counts. */
static bool is_unlinked_member(const Snapshot *world, Party party)
{
    const Image *image = MAYBE(Image, world, party.image);
    return party.member && image && text_equal(text_at(world, image->kind), pack_kind_name(PACK_KIND_OBJECTS));
}

Party party_of(const Snapshot *world, Definition definition)
{
    return (Party){definition_image(world, definition), definition_member(world, definition)};
}

/* Archives that were read one by one are images of their own, and then the image's label is what tells them apart. */
static const char *member_label(Arena *arena, const Snapshot *world, Party party)
{
    const char *label = image_label(world, party.image);
    const char *file = member_file_name(arena, party.member);
    if (!text_equal(file, text_leaf(label)))
        return party.member;
    return arena_printf(arena, "%s%s", label, party.member + strlen(file));
}

const char *party_name(Arena *arena, const Snapshot *world, Party party)
{
    if (is_unlinked_member(world, party))
        return member_label(arena, world, party);
    const char *label = image_label(world, party.image) ?: IMAGE_LABEL_DYNAMIC;
    return party.member ? arena_printf(arena, "%s (from %s)", label, party.member) : label;
}

static const char *party_place(Arena *arena, const Snapshot *world, Party party)
{
    if (is_unlinked_member(world, party))
        return member_file_name(arena, member_label(arena, world, party));
    if (party.member)
        party.member = member_file_name(arena, party.member);
    return party_name(arena, world, party);
}

static ValueList distinct_places(Arena *arena, const Snapshot *world, Parties parties)
{
    ValueList places = {0};
    Map seen = {0};
    VEC_EACH (party, &parties) {
        const char *place = party_place(arena, world, *party);
        if (map_add(arena, &seen, place))
            VEC_PUSH(arena, &places, value_text(place));
    }
    VEC_SORT(&places, compare_texts);
    return places;
}

const char *parties_places(Arena *arena, const Snapshot *world, Parties parties)
{
    ValueList places = distinct_places(arena, world, parties);
    TextBuilder series = {0};
    for (uint32_t i = 0; i < places.count; i++)
        series_add(arena, &series, i, places.count, places.items[i].text);
    return arena_printf(arena, "%s%s", places.count == 2 ? "both " : "", text_of(&series));
}

/* The file of the user's that holds a party: an image, an archive or an object file. */
static const char *party_file_label(Arena *arena, const Snapshot *world, Party party)
{
    return is_unlinked_member(world, party) ? party_place(arena, world, party) : image_label(world, party.image);
}

static const char *party_bare_file(Arena *arena, const Snapshot *world, Party party)
{
    if (is_unlinked_member(world, party))
        return member_file_name(arena, member_bare_name(party.member));
    return image_file_name(world, party.image);
}

/* The real path of that file. Where the image does not list its files, its own key is the nearest that is known. */
static const char *party_key(Query *query, const Snapshot *world, Party party)
{
    const Image *image = MAYBE(Image, world, party.image);
    if (!image)
        return NULL;
    const void *holder;
    if (is_unlinked_member(world, party) && image_has_fact(world, image, &FACT_MEMBER_FILES) &&
        query_read_fact(query, world, image, &FACT_MEMBER_FILES, &holder) == 0) {
        const MemberFiles *list = holder;
        const char *name = member_file_name(query->scratch, party.member);
        VEC_EACH (file, &list->files)
            if (text_equal(pack_strings_at(&list->strings, file->name), name))
                return pack_strings_at(&list->strings, file->key);
    }
    return text_at(world, image->key);
}

void finding_report(const Inspection *inspection, const Finding *finding)
{
    const Snapshot *world = inspection->world;
    Query *query = inspection->query;
    Arena *arena = query->scratch;
    ValueList labels = {0};
    ValueList files = {0};
    VEC_EACH (party, &finding->parties) {
        VEC_PUSH(arena, &labels, value_text(party_file_label(arena, world, *party)));
        VEC_PUSH(arena, &files, value_text(party_bare_file(arena, world, *party)));
    }
    VEC_SORT(&files, compare_texts);

    Party first = finding->parties.count ? finding->parties.items[0] : (Party){0};
    Level level = finding->level == LEVEL_OF_RULE ? finding->rule->level : finding->level;
    /* A subject goes into baselines, so a member that is one loses the folders that told it apart. */
    bool subject_is_member = text_equal(finding->subject, first.member);
    const char *subject = subject_is_member ? member_bare_name(first.member) : finding->subject;
    const Field row[] = {
        {"rule", value_text(finding->rule->name)},
        {"level", value_text(level_name(level))},
        {"image", labels.count ? labels.items[0] : NIL},
        {"key", value_text(party_key(query, world, first))},
        {"subject", value_text(subject)},
        {"images", value_list(labels)},
        {"files", value_list(files)},
        {"message", value_text(finding->message)},
        {"winner", value_text(finding->winner)},
        {"why", value_text(finding->why)},
        {"fix", value_text(finding->fix)},
        {"cause", value_text(finding->cause)},
        {"places", value_list(distinct_places(arena, world, finding->parties))},
    };
    query_emit(query, value_merge(arena, value_map(row, COUNT_OF(row)), finding->details));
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
