/* The question `unused`: the classes and methods that nothing appears to use, largest first. usage.c has the rules. */
#include "survey.h"
#include "usage.h"
#include "vocabulary.h"

/* What the runtime's records take, in pointers: class_t and class_ro_t for a class and its metaclass, and method_t. */
enum { CLASS_RECORD_WORDS = 2 * (5 + 9), METHOD_RECORD_WORDS = 3 };

typedef struct {
    const Class *cls;
    Definition method; /* none if the whole class is unused */
    Party party;
    uint64_t bytes;
    uint32_t order;
} Unused;

typedef struct {
    Usage usage;
    VEC(Unused) found;
} Listing;

/* The site of a method's code. It has no `code` if a client or the runtime made the method. */
static int site_of_method(const Usage *usage, Definition method, Site *site)
{
    const Image *image = MAYBE(Image, usage->world, definition_image(usage->world, method));
    *site = (Site){0};
    if (!image)
        return 0;
    ImageCode *code;
    int r = code_of_image(usage->query, usage->world, image, &code);
    if (r == 0)
        *site = code_site_at(code, definition_method(method)->address);
    return r;
}

/* Code that the linker has folded with another method's stays when this one goes. */
static uint64_t method_bytes(const Snapshot *world, Definition method, Site site)
{
    uint64_t record = (uint64_t)METHOD_RECORD_WORDS * world->commit->word_size;
    const FunctionMethod *sharers = site_methods(site);
    if (sharers && sharers->next)
        return record;
    return record + (site.function ? site.function->size : definition_method(method)->size);
}

static int visit_method(Listing *listing, Definition method, const Map *accessors, Unused *whole_class)
{
    const Usage *usage = &listing->usage;
    bool used = false;
    int r = whole_class ? 0 : usage_has_method(usage, method, accessors, &used);
    if (r < 0 || used)
        return r;
    Site site;
    r = site_of_method(usage, method, &site);
    if (r < 0 || !site.code)
        return r;

    uint64_t bytes = method_bytes(usage->world, method, site);
    if (whole_class) {
        whole_class->bytes += bytes;
        return 0;
    }
    Party party = site_member(site) ? site_party(site) : party_of(usage->world, method);
    const Class *cls = AT(Class, usage->world, method.list->owner);
    VEC_PUSH(usage->query->arena, &listing->found, {cls, method, party, bytes, listing->found.count});
    return 0;
}

/* A subclass may implement the accessors of a property that its superclass declares. */
static Map accessors_of(Arena *arena, const Snapshot *world, const Class *cls)
{
    Map accessors = {0};
    for (; cls; cls = MAYBE(Class, world, cls->superclass)) {
        RefList bodies = class_bodies(arena, world, cls);
        VEC_EACH (body, &bodies)
            vocabulary_add_accessors(arena, world, AT(Body, world, *body), &accessors);
    }
    return accessors;
}

/* An unused class is one row, which counts its methods. */
static int visit_class(Listing *listing, const Class *cls)
{
    const Snapshot *world = listing->usage.world;
    Query *query = listing->usage.query;
    Unused whole = {cls, .party = {cls->image, text_at(world, cls->source)}, .order = listing->found.count};
    whole.bytes = (uint64_t)CLASS_RECORD_WORDS * world->commit->word_size;
    bool is_unused = !usage_has_class(&listing->usage, cls);
    Map accessors = accessors_of(query->per_item, world, cls);
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        RefList lists = class_method_lists(query->per_item, world, cls, side);
        VEC_EACH (ref, &lists) {
            const MethodList *list = AT(MethodList, world, *ref);
            for (uint32_t i = 0; i < list->count; i++) {
                int r = visit_method(listing, (Definition){list, i}, &accessors, is_unused ? &whole : NULL);
                if (r < 0)
                    return r;
            }
        }
    }
    if (is_unused)
        VEC_PUSH(query->arena, &listing->found, whole);
    arena_reset(query->per_item);
    return 0;
}

static int compare_unused(const void *a, const void *b)
{
    const Unused *left = a;
    const Unused *right = b;
    if (left->bytes != right->bytes)
        return left->bytes > right->bytes ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

static void emit_unused(Query *query, const Unused *unused)
{
    const Snapshot *world = query->world;
    Arena *arena = query->scratch;
    const char *class_name = class_stored_name(world, unused->cls);
    const char *name = class_name;
    if (unused->method.list)
        name = definition_symbol(arena, world, unused->method, definition_source_category(world, unused->method));
    Party party = unused->party;
    query_emit(query,
               MAP_OF({"kind", value_text(unused->method.list ? "method" : "class")}, {"name", value_text(name)},
                      {"class", value_text(class_name)}, {"bytes", value_number(unused->bytes)},
                      {"image", value_text(image_label(world, party.image))},
                      {"key", value_at(world, AT(Image, world, party.image)->key)},
                      {"member", value_text(party.member)}, {"place", value_text(party_name(arena, world, party))},
                      {"library", value_text(parties_places(arena, world, (Parties){&party, 1}))}));
}

static bool has_interface(const Snapshot *world, const Image *image)
{
    for (uint32_t i = 0; i < image->libraries.count; i++) {
        const char *name = text_leaf(text_at(world, ITEMS(Library, world, image->libraries)[i].name) ?: "");
        if (text_equal(name, "UIKit") || text_equal(name, "AppKit"))
            return true;
    }
    return false;
}

/* An app's delegate and its controllers are often named only in the bundle that was left behind. */
static void warn_of_bare_apps(const Usage *usage)
{
    const Snapshot *world = usage->world;
    VEC_EACH (code, &usage->images) {
        const Image *image = (*code)->image;
        bool is_in_bundle = strstr(text_at(world, image->key), ".app");
        if (image->flags & IMAGE_EXECUTABLE && !is_in_bundle && has_interface(world, image))
            query_warn(
                usage->query,
                arena_printf(usage->query->arena,
                             "%s was given without its .app, so what only its nibs, storyboards and Info.plist name is "
                             "listed too",
                             image_label(world, ref_of(world, image))));
    }
}

static int answer_unused(Query *query)
{
    const Snapshot *world = query->world;
    Listing listing = {0};
    int r = usage_gather(query, &listing.usage);
    RefList classes = snapshot_classes(query->arena, world);
    for (uint32_t i = 0; r == 0 && i < classes.count; i++)
        r = visit_class(&listing, AT(Class, world, classes.items[i]));
    if (r < 0)
        return r;

    if (listing.usage.is_library && classes.count)
        query_warn(query, "there is no program among the files, so exported classes, their methods and categories on "
                          "other libraries' classes count as used");
    if (!vocabulary_knows_system(world) && classes.count)
        query_warn(query, "this world knows none of the system's methods, so any method of a subclass of its classes "
                          "may be an override, and is kept");
    if (listing.found.count)
        warn_of_bare_apps(&listing.usage);
    VEC_SORT(&listing.found, compare_unused);
    for (uint32_t i = 0; i < listing.found.count && !query->stopped; i++)
        emit_unused(query, &listing.found.items[i]);
    return 0;
}

const Question QUESTION_UNUSED = {
    {"unused", "The classes and methods that nothing appears to use, largest first", {WORLD_PARAM}, {PAGING_OPTIONS}},
    answer_unused,
};
