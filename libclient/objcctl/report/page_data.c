/*
 * Asks the questions that the report's page answers, and keeps of their rows what the page shows. That leaves out the
 * images' keys, since the folders of a build machine are of no use to whoever the page is passed to.
 */
#include "page_data.h"

#include "causes.h"
#include "code/image_code.h"
#include "differences.h"
#include "page_names.h"
#include "swift_names.h"
#include "unused.h"

/* A copy of rows without their `key`, in which every text has Swift's names as people write them. */
static Value for_page(Arena *arena, Value value)
{
    if (value.type == VALUE_TEXT)
        return value_text(swift_readable(arena, value.text));
    if (value.type == VALUE_LIST) {
        ValueList items = {0};
        for (uint32_t i = 0; i < value.count; i++)
            VEC_PUSH(arena, &items, for_page(arena, value.items[i]));
        return value_list(items);
    }
    if (value.type == VALUE_MAP) {
        FieldList fields = {0};
        for (uint32_t i = 0; i < value.count; i++)
            if (!text_equal(value.fields[i].name, "key"))
                VEC_PUSH(arena, &fields, {value.fields[i].name, for_page(arena, value.fields[i].value)});
        return value_map(fields.items, fields.count);
    }
    return value;
}

static Value texts_of(Arena *arena, WordList words)
{
    ValueList texts = {0};
    VEC_EACH (word, &words)
        VEC_PUSH(arena, &texts, value_text(*word));
    return value_list(texts);
}

static Value cause_data(Arena *arena, const Cause *cause)
{
    ValueList findings = {0};
    VEC_EACH (finding, &cause->findings)
        VEC_PUSH(arena, &findings,
                 MAP_NEW(arena, {"subject", value_get(*finding, "subject")},
                         {"name", value_text(finding_readable(arena, *finding, "subject"))},
                         {"message", value_text(finding_readable(arena, *finding, "message"))},
                         {"images", value_get(*finding, "images")}));
    return MAP_NEW(arena, {"rule", value_text(cause->rule->name)}, {"level", value_text(level_name(cause->level))},
                   {"heading", value_text(cause->heading)}, {"explanation", value_text(cause->rule->explanation)},
                   {"why", value_text(cause->why)}, {"fix", value_text(cause->fix ?: cause->rule->fix)},
                   {"processes", value_text(cause->processes)}, {"lists_subjects", value_bool(cause->lists_subjects)},
                   {"findings", value_list(findings)});
}

static Value causes_data(Arena *arena, const ValueList *findings)
{
    CauseList causes = causes_of(arena, findings);
    ValueList rows = {0};
    VEC_EACH (cause, &causes)
        VEC_PUSH(arena, &rows, cause_data(arena, cause));
    return value_list(rows);
}

static int changes_data(Context *context, const PageSources *sources, Value *changes)
{
    Arena *arena = context->arena;
    *changes = NIL;
    if (!sources->old)
        return 0;
    ValueList differences = {0};
    int r = differences_collect(context, sources->old, sources->world, &differences);
    if (r < 0)
        return r;
    Outline outline = {0};
    differences_outline(arena, sources->old, sources->world, &differences, &outline);
    ValueList sections = {0};
    VEC_EACH (section, &outline.sections)
        VEC_PUSH(arena, &sections,
                 MAP_NEW(arena, {"heading", value_text(section->heading)}, {"important", value_bool(section->shown)},
                         {"items", texts_of(arena, section->items)}));
    *changes = MAP_NEW(arena, {"against", value_text(sources->old_title)}, {"count", value_number(differences.count)},
                       {"sections", value_list(sections)},
                       {"caveats", texts_of(arena, builds_caveats(arena, sources->old, sources->world))});
    return 0;
}

static int images_data(Context *context, const Snapshot *world, Value *images)
{
    Arena *arena = context->arena;
    ValueList rows = {0};
    int r = context_collect(context, &QUESTION_IMAGES, world, &rows);
    if (r < 0)
        return r;
    Map by_key = {0};
    CHAIN_EACH (Image, image, world, world->commit->images.head)
        map_at(arena, &by_key, text_at(world, image->key))->pointer = (void *)image;

    ValueList kept = {0};
    VEC_EACH (row, &rows) {
        const Image *image = map_get(&by_key, value_get_text(*row, "key")).pointer;
        uint64_t size = image->end_address > image->base_address ? image->end_address - image->base_address : 0;
        /* A library that only --search found is no part of the app. */
        if (!(image->flags & IMAGE_SEARCHED))
            VEC_PUSH(arena, &kept, value_merge(arena, *row, MAP_OF({"size", value_number(size)})));
    }
    *images = for_page(arena, value_list(kept));
    return 0;
}

/* Where the inputs lack what a question needs, as an old pack does, the page says why in place of the rows. */
static int rows_or_reason(Context *context, int result, ValueList rows, Value *data)
{
    if (result == -ERROR_REFUSED) {
        *data = value_text(arena_strdup(context->arena, context->error->message));
        return 0;
    }
    *data = for_page(context->arena, value_list(rows));
    return result;
}

static int answer_data(Context *context, const Question *question, const Snapshot *world, Value *data)
{
    ValueList rows = {0};
    int r = context_collect(context, question, world, &rows);
    return rows_or_reason(context, r, rows, data);
}

static int swizzles_data(Context *context, const Snapshot *world, Value *data)
{
    if (code_is_decoded(world))
        return answer_data(context, &QUESTION_SWIZZLES, world, data);
    *data = value_text("the code of this architecture is not decoded; read an arm64 or x86_64 slice");
    return 0;
}

static int unused_data(Context *context, const PageSources *sources, Value *data)
{
    ValueList rows = {0};
    int r = unused_collect(context, sources->verdict->pack, sources->world, &rows);
    return rows_or_reason(context, r, rows, data);
}

int page_data(Context *context, const PageSources *sources, Value *data)
{
    Arena *arena = context->arena;
    const Snapshot *world = sources->world;
    Value images;
    int r = images_data(context, world, &images);
    if (r < 0)
        return r;
    Value loads;
    r = answer_data(context, &QUESTION_LOADS, world, &loads);
    if (r < 0)
        return r;
    Value swizzles;
    r = swizzles_data(context, world, &swizzles);
    if (r < 0)
        return r;
    Value unused;
    r = unused_data(context, sources, &unused);
    if (r < 0)
        return r;
    Value changes;
    r = changes_data(context, sources, &changes);
    if (r < 0)
        return r;
    Value names;
    r = page_names(context, world, &names);
    if (r < 0)
        return r;

    PackTexts warnings = sources->verdict->app.warnings;
    const Field fields[] = {
        {"title", value_text(sources->title)},
        {"version", value_text(OBJCD_VERSION)},
        {"processes", value_number(sources->verdict->app.processes)},
        {"accepted", value_number(sources->verdict->baseline.accepted)},
        {"warnings", texts_of(arena, (WordList){warnings.items, warnings.count})},
        {"causes", causes_data(arena, &sources->verdict->app.findings)},
        {"changes", changes},
        {"images", images},
        {"loads", loads},
        {"swizzles", swizzles},
        {"unused", unused},
    };
    *data = value_merge(arena, value_map(fields, COUNT_OF(fields)), names);
    return 0;
}
