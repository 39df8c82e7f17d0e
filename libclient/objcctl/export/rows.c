/*
 * Makes the rows of one input.
 *
 * The tables say what each file defines, and so they cover an app's extensions and the libraries that nothing links
 * too. An image that several processes load is written once, as the first of them sees it.
 */
#include "rows.h"

#include "findings.h"
#include "pack.h"
#include "survey.h"
#include "swift_names.h"
#include "system.h"

#include <assert.h>

/* What is remembered from one process of an input to the next. */
typedef struct {
    Exporter *exporter;
    Arena *arena; /* outlasts each process's */
    Bytes encoded;
    Pack pack;
    Map linked_keys;  /* of the images that some process loads */
    Value about;      /* the first process's name, architecture and platform */
    Map names_by_key; /* of the images that have been written */
    Map taken_names;
    bool has_refs;
} Input;

typedef struct {
    Input *input;
    uint32_t index;
    const char *name;
    const Snapshot *world;
    Map new_images; /* from the label of each image that this process is the first to load, to its name */
    uint64_t load_count;
} Process;

/* Takes from `fields` those that the table has a column for. The image is NULL for a table that has none. */
static void add_row(Exporter *exporter, TableId table, const char *image, Value fields)
{
    Field row[MOST_COLUMNS];
    size_t count = 0;
    for (const ExportColumn *column = EXPORT_TABLES[table].columns; column->name; column++) {
        Value value = value_get(fields, column->name);
        if (!count)
            value = value_text(exporter->input);
        else if (count == 1 && image)
            value = value_text(image);
        /* As a number, an address can be compared and sorted. */
        if (value.type == VALUE_ADDRESS)
            value = value_number(value.number);
        assert(value.type == VALUE_NIL || (value.type == VALUE_TEXT) == (column->type == COLUMN_TEXT));
        row[count++] = (Field){column->name, value};
    }
    Arena *scratch = exporter->context->scratch;
    if (exporter->sink_status == 0)
        exporter->sink_status =
            exporter->sink->add(exporter->sink, scratch, table, value_map(row, count), &exporter->sink_error);
    arena_reset(scratch);
}

/* A label is unique only in its process, and two extensions can each embed a library of one name. */
static void name_image(Process *process, const Image *image)
{
    Input *input = process->input;
    Arena *arena = input->arena;
    const char *key = arena_strdup(arena, text_at(process->world, image->key));
    const char *label = arena_strdup(arena, image_label(process->world, ref_of(process->world, image)));
    const char *name = map_add(arena, &input->taken_names, label) ? label : key;
    map_at(arena, &input->names_by_key, key)->pointer = (void *)name;
    map_at(arena, &process->new_images, label)->pointer = (void *)name;
}

static const char *name_of_image(const Process *process, Ref image)
{
    const char *key = image ? text_at(process->world, AT(Image, process->world, image)->key) : NULL;
    return key ? map_get(&process->input->names_by_key, key).pointer : NULL;
}

static void export_methods(const Process *process, const char *image, Ref list_ref)
{
    const Snapshot *world = process->world;
    const MethodList *list = MAYBE(MethodList, world, list_ref);
    if (!list)
        return;
    const Class *owner = MAYBE(Class, world, list->owner);
    for (uint32_t i = 0; i < list->count; i++) {
        Definition definition = {list, i};
        const Method *method = definition_method(definition);
        bool shadowed = false;
        if (owner && owner->flags & CLASS_KNOWN && !definition_is_load(world, definition)) {
            Definition winner = side_find(world, &owner->sides[list->side], list->selectors[i]);
            shadowed = winner.list != list || winner.index != i;
        }
        add_row(process->input->exporter, TABLE_METHODS, image,
                MAP_OF({"name", value_text(definition_selector(world, definition))},
                       {"side", value_text(side_sign(list->side))},
                       {"class", value_text(definition_stored_class(world, definition))},
                       {"category", value_text(definition_source_category(world, definition))},
                       {"types", value_at(world, method->types)}, {"address", value_number(method->address)},
                       {"size", method->size ? value_number(method->size) : NIL}, {"shadowed", value_bool(shadowed)}));
    }
}

/* The properties, ivars and protocols of a class itself or of a category. */
static void export_body(const Process *process, const char *image, const char *class_name, const Body *body)
{
    Exporter *exporter = process->input->exporter;
    const Snapshot *world = process->world;
    Value cls = value_text(class_name);
    Value category = value_at(world, body->name);
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        const Property *properties = ITEMS(Property, world, body->properties[side]);
        for (uint32_t i = 0; i < body->properties[side].count; i++)
            add_row(exporter, TABLE_PROPERTIES, image,
                    MAP_OF({"name", value_at(world, properties[i].name)}, {"side", value_text(side_sign(side))},
                           {"class", cls}, {"category", category},
                           {"attributes", value_at(world, properties[i].attributes)}));
    }
    const Ivar *ivars = ITEMS(Ivar, world, body->ivars);
    for (uint32_t i = 0; i < body->ivars.count; i++)
        add_row(exporter, TABLE_IVARS, image,
                MAP_OF({"name", value_at(world, ivars[i].name)}, {"class", cls},
                       {"type", value_at(world, ivars[i].type)}, {"size", value_number(ivars[i].size)}));
    const Ref *protocols = ITEMS(Ref, world, body->protocols);
    for (uint32_t i = 0; i < body->protocols.count; i++)
        add_row(exporter, TABLE_ADOPTIONS, image,
                MAP_OF({"protocol", value_at(world, protocols[i])}, {"class", cls}, {"category", category}));
}

static void export_class(const Process *process, const char *image, const Class *cls)
{
    Exporter *exporter = process->input->exporter;
    const Snapshot *world = process->world;
    const char *name = class_stored_name(world, cls);
    const Class *superclass = MAYBE(Class, world, cls->superclass);
    add_row(exporter, TABLE_CLASSES, image,
            MAP_OF({"name", value_text(name)},
                   {"display_name", value_text(swift_readable(exporter->context->scratch, name))},
                   {"superclass", superclass ? value_text(class_stored_name(world, superclass)) : NIL},
                   {"member", value_at(world, cls->source)},
                   {"swift", value_bool(cls->flags & (CLASS_SWIFT_STABLE | CLASS_SWIFT_LEGACY | CLASS_STUB))},
                   {"duplicate", value_bool(cls->flags & CLASS_DUPLICATE)}));
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++)
        export_methods(process, image, cls->sides[side].methods);
    if (cls->own)
        export_body(process, image, name, AT(Body, world, cls->own));
}

static void export_category(const Process *process, const char *image, const Body *category)
{
    const Snapshot *world = process->world;
    const Class *owner = MAYBE(Class, world, category->owner);
    const char *class_name = owner ? class_stored_name(world, owner) : text_at(world, category->owner_name);
    add_row(process->input->exporter, TABLE_CATEGORIES, image,
            MAP_OF({"name", value_at(world, category->name)}, {"class", value_text(class_name)},
                   {"member", value_at(world, category->member)}));
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++)
        export_methods(process, image, category->methods[side]);
    export_body(process, image, class_name, category);
}

static void export_image(const Process *process, const Image *image)
{
    Exporter *exporter = process->input->exporter;
    const Snapshot *world = process->world;
    const char *name = name_of_image(process, ref_of(world, image));
    const char *minimum_os =
        image->minimum_os ? system_version_text(exporter->context->scratch, image->minimum_os) : NULL;
    add_row(exporter, TABLE_IMAGES, NULL,
            MAP_OF({"name", value_text(name)}, {"path", value_at(world, image->key)},
                   {"process", value_text(process->name)}, {"kind", value_at(world, image->kind)},
                   {"uuid", value_at(world, image->uuid)}, {"install_name", value_at(world, image->install_name)},
                   {"minimum_os", value_text(minimum_os)},
                   {"size", value_number(image->end_address - image->base_address)},
                   {"linked", value_bool(!(image->flags & IMAGE_UNLINKED))}));
    for (uint32_t i = 0; i < image->libraries.count; i++) {
        const Library *library = ITEMS(Library, world, image->libraries) + i;
        add_row(exporter, TABLE_LIBRARIES, name,
                MAP_OF({"name", value_at(world, library->name)},
                       {"found_as", value_text(name_of_image(process, library->image))},
                       {"weak", value_bool(library->flags & LIBRARY_WEAK)},
                       {"system", value_bool(library->flags & LIBRARY_SYSTEM)}));
    }
    for (uint32_t i = 0; i < image->classes.count; i++)
        export_class(process, name, ITEMS(Class, world, image->classes) + i);
    for (uint32_t i = 0; i < image->categories.count; i++)
        export_category(process, name, ITEMS(Body, world, image->categories) + i);
}

/* NULL if the row's image was written with an earlier process. */
static const char *new_image_of(const Process *process, Value row)
{
    return map_get(&process->new_images, value_get_text(row, "image") ?: "").pointer;
}

static void export_load(Context *context, Value row, void *state)
{
    Process *process = state;
    process->load_count++;
    Value order = MAP_OF({"process", value_text(process->name)}, {"position", value_number(process->load_count)});
    const char *image = new_image_of(process, row);
    if (image)
        add_row(process->input->exporter, TABLE_LOADS, image, value_merge(context->scratch, row, order));
}

static void export_reference(Context *context, Value row, void *state)
{
    (void)context;
    const Process *process = state;
    const char *image = new_image_of(process, row);
    if (image)
        add_row(process->input->exporter, TABLE_REFS, image, row);
}

/* A pack that was made without references is still worth its other tables, and `has_refs` says that it lacks them. */
static int export_references(Process *process)
{
    Exporter *exporter = process->input->exporter;
    Context *context = exporter->context;
    Value table = MAP_OF({"table", value_text("refs")});
    QueryRun run = {&QUESTION_DUMP,   process->world,    NULL, table, export_reference,
                    .state = process, .never_json = true};
    int r = context_query(context, &run);
    if (r != -ERROR_REFUSED)
        return r;
    if (process->input->has_refs)
        print_warning("%s has no rows in refs: %s", exporter->input, context->error->message);
    process->input->has_refs = false;
    return 0;
}

/* Every image is named before any is written, since its libraries are written by those names. */
static void export_new_images(Process *process)
{
    const Snapshot *world = process->world;
    Arena *arena = process->input->exporter->context->arena;
    RefList images = CHAIN_IN_ORDER(Image, arena, world, world->commit->images.head);
    RefList new_images = {0};
    VEC_EACH (ref, &images) {
        const Image *image = AT(Image, world, *ref);
        bool is_linked_elsewhere =
            image->flags & IMAGE_UNLINKED && map_get(&process->input->linked_keys, text_at(world, image->key)).number;
        if (is_linked_elsewhere || name_of_image(process, *ref))
            continue;
        name_image(process, image);
        VEC_PUSH(arena, &new_images, *ref);
    }
    VEC_EACH (ref, &new_images)
        export_image(process, AT(Image, world, *ref));
}

static int export_process(void *state)
{
    Process *process = state;
    Input *input = process->input;
    Context *context = input->exporter->context;
    Snapshot world;
    Value loaded;
    Value options = MAP_OF({"process", value_number(process->index)}, {"keep_going", value_bool(true)});
    int r = context_load_pack(context, input->encoded, options, &world, &loaded);
    if (r < 0)
        return r;
    process->world = &world;
    if (process->index == 0) {
        Value about = MAP_OF({"name", value_text(process->name)}, {"arch", value_at(&world, world.commit->arch)},
                             {"platform", value_at(&world, world.commit->platform)});
        input->about = value_clone(input->arena, about);
    }

    export_new_images(process);
    QueryRun loads = {&QUESTION_LOADS, &world, .print = export_load, .state = process, .never_json = true};
    r = context_query(context, &loads);
    return r < 0 ? r : export_references(process);
}

static int export_processes(Exporter *exporter, Bytes encoded)
{
    Context *context = exporter->context;
    Input input = {exporter, context->arena, encoded, .has_refs = true};
    int r = pack_decode(input.arena, encoded, &input.pack, context->error);
    if (r < 0)
        return r;
    VEC_EACH (process, &input.pack.processes)
        VEC_EACH (placement, &process->placements)
            if (placement->role == PACK_ROLE_GIVEN || placement->role == PACK_ROLE_DEPENDENCY)
                map_add(input.arena, &input.linked_keys, placement->key);

    for (uint32_t i = 0; i < input.pack.processes.count; i++) {
        Process process = {&input, i, input.pack.processes.items[i].name};
        r = context_run_and_release(context, export_process, &process);
        if (r < 0)
            return r;
    }
    Value has_refs = MAP_OF({"has_refs", value_bool(input.has_refs)});
    add_row(exporter, TABLE_INPUTS, NULL, value_merge(input.arena, input.about, has_refs));
    return 0;
}

int export_input(void *state)
{
    Exporter *exporter = state;
    Context *context = exporter->context;
    Value path = value_text(exporter->input);
    Bytes pack;
    int r = findings_scan(context, value_list((ValueList){&path, 1}), &pack);
    if (r < 0)
        return r;
    r = export_processes(exporter, pack);
    if (r < 0)
        return r;
    AppReport report;
    r = context_check(context, pack, &report);
    if (r < 0)
        return r;
    VEC_EACH (finding, &report.findings)
        add_row(exporter, TABLE_FINDINGS, NULL, *finding);
    return 0;
}

void export_failure(Exporter *exporter, const char *reason)
{
    add_row(exporter, TABLE_INPUTS, NULL, MAP_OF({"has_refs", value_bool(false)}, {"error", value_text(reason)}));
}
