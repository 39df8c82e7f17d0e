/*
 * The question `diff`: how the behaviour of `other`, the new build, differs from that of `world`, the old one.
 *
 * Everything is compared by name, so moved addresses and folders are no difference. A method is reported once, at the
 * class that defines it, and not at all where the class itself came or went.
 */
#include "code/image_code.h"
#include "code/vocabulary.h"
#include "map.h"
#include "query.h"
#include "survey.h"

enum { OLD, NEW };

typedef struct {
    Query *query;
    const Snapshot *builds[2];
    Map predecessors; /* a new image's Ref to the old one's */
    int failure;      /* the first error, which ends the query */
} Comparison;

/* `old` and `new` describe the subject in each build, or are NULL. Without a `change`, it follows from them. */
static Value change_row(Arena *arena, const char *kind, const char *change, const char *subject, const char *old,
                        const char *new)
{
    if (!change && old && new)
        change = "changed";
    else if (!change)
        change = old ? "removed" : "added";
    return MAP_NEW(arena, {"kind", value_text(kind)}, {"change", value_text(change)}, {"subject", value_text(subject)},
                   {"old", value_text(old)}, {"new", value_text(new)}, {"still_sent_by", value_list((ValueList){0})});
}

static void emit_change(Comparison *comparison, const char *kind, const char *change, const char *subject,
                        const char *old, const char *new)
{
    query_emit(comparison->query, change_row(comparison->query->scratch, kind, change, subject, old, new));
}

/* ---- Which image of the new build is which of the old ---- */

typedef enum { BY_LABEL, BY_FILE_NAME, BY_INSTALL_NAME, BY_BEING_EXECUTABLE, BY_BEING_ALONE, LIKENESS_COUNT } Likeness;

static const char *image_trait(const Snapshot *build, const Image *image, Likeness likeness)
{
    if (image->flags & IMAGE_UNLINKED)
        return NULL;
    switch (likeness) {
    case BY_LABEL:
        return image_label(build, ref_of(build, image));
    case BY_FILE_NAME:
        return image_file_name(build, ref_of(build, image));
    case BY_INSTALL_NAME:
        return text_at(build, image->install_name);
    case BY_BEING_EXECUTABLE:
        return image->flags & IMAGE_EXECUTABLE ? "executable" : NULL;
    default:
        return build->commit->images.count == 1 ? "alone" : NULL;
    }
}

/* A build's files can be renamed, so each kind of likeness pairs the images that the surer ones left over. */
static void pair_images(Comparison *comparison)
{
    Arena *arena = comparison->query->arena;
    const Snapshot *old = comparison->builds[OLD], *new = comparison->builds[NEW];
    Map taken = {0};
    for (Likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        Map waiting = {0};
        CHAIN_EACH (Image, image, old, old->commit->images.head) {
            const char *trait = image_trait(old, image, likeness);
            if (trait && *trait && !map_get_number(&taken, ref_of(old, image)).number)
                map_at(arena, &waiting, trait)->number = ref_of(old, image);
        }
        CHAIN_EACH (Image, image, new, new->commit->images.head) {
            uint64_t match = map_get(&waiting, image_trait(new, image, likeness) ?: "").number;
            MapValue *predecessor = map_at_number(arena, &comparison->predecessors, ref_of(new, image));
            if (match && !predecessor->number && map_add_number(arena, &taken, match))
                predecessor->number = match;
        }
    }
}

/* 0 stands for the runtime, or a client. */
static bool is_same_image(const Comparison *comparison, Ref old, Ref new)
{
    if (!old || !new)
        return old == new;
    return map_get_number(&comparison->predecessors, new).number == old;
}

/* ---- Classes and their methods ---- */

static bool has_symbols(const Snapshot *build, Definition definition)
{
    Ref image = definition_image(build, definition);
    return image && AT(Image, build, image)->flags & IMAGE_HAS_SYMBOLS;
}

/*
 * A method with no rival stays the same method when it only moves to another category or only to another image. Among
 * rivals, either move means that another of them won.
 */
static bool is_same_winner(const Comparison *comparison, const DefinitionList *found)
{
    const Snapshot *const *builds = comparison->builds;
    Definition winners[] = {found[OLD].items[0], found[NEW].items[0]};
    bool symbols = has_symbols(builds[OLD], winners[OLD]) && has_symbols(builds[NEW], winners[NEW]);
    bool rivals = false;
    const char *categories[2];
    for (int age = OLD; age <= NEW; age++) {
        /* Only symbols tell where a merged method came from, so they count only if both builds have them. */
        if (symbols)
            categories[age] = definition_source_category(builds[age], winners[age]) ?: "";
        else
            categories[age] = definition_category(builds[age], winners[age]) ?: "";
        rivals |= found[age].count > 1 && found[age].items[1].list->owner == winners[age].list->owner;
    }
    if (winners[OLD].list->side != winners[NEW].list->side ||
        !text_equal(definition_stored_class(builds[OLD], winners[OLD]),
                    definition_stored_class(builds[NEW], winners[NEW])))
        return false;
    bool same_category = text_equal(categories[OLD], categories[NEW]);
    bool same_image = is_same_image(comparison, definition_image(builds[OLD], winners[OLD]),
                                    definition_image(builds[NEW], winners[NEW]));
    return rivals ? same_category && same_image : same_category || same_image;
}

static bool refers_to_class_that_answers(Arena *arena, Site site, int side, const char *selector)
{
    const Snapshot *build = site.code->world;
    TargetNames classes = site_targets(arena, site, TARGET_CLASS);
    VEC_EACH (name, &classes) {
        Resolution found = resolve_message(build, &(Message){side, bytes_of(*name), bytes_of(selector)});
        if (resolution_has_method(&found))
            return true;
    }
    return false;
}

/*
 * Code does not say which class a message goes to. So if another class still has the selector, a function that sends
 * it needs more to count. It must refer to the class that lost it, or be in another image that does, and refer to no
 * class that answers. A system's class is referred to too widely for that to mean anything.
 */
static bool seems_to_send_to(Arena *arena, Site site, const Class *cls, int side, const char *selector)
{
    const Snapshot *build = site.code->world;
    if (!cls || !cls->image || refers_to_class_that_answers(arena, site, side, selector))
        return false;
    const char *name = class_stored_name(build, cls);
    if (cls->image == ref_of(build, site.code->image))
        return site_refers_to(site, TARGET_CLASS, name);
    return code_find_target(site.code, TARGET_CLASS, name) != NO_TARGET;
}

/* The functions of the new build that still send a method which it has lost. */
static Value find_senders(Comparison *comparison, const char *class_name, int side, const char *selector)
{
    Query *query = comparison->query;
    const Snapshot *build = comparison->builds[NEW];
    ValueList senders = {0};
    if (!code_is_known(build))
        return value_list(senders);
    SiteList sites = {0};
    int r = code_find_users(query, build, TARGET_SELECTOR, selector, query->per_item, &sites);
    if (r < 0) {
        comparison->failure = r;
        query->stopped = true;
    }

    const Class *cls = class_find_any(build, bytes_of(class_name));
    bool has_namesake = sites.count && vocabulary_defines(query, build, selector);
    VEC_EACH (site, &sites)
        if (!has_namesake || seems_to_send_to(query->per_item, *site, cls, side, selector))
            VEC_PUSH(query->per_item, &senders, value_text(site_phrase(query->per_item, *site)));
    return value_list(senders);
}

/* Removing an override of the system's method breaks no sender. */
static bool system_answers(const Snapshot *build, const char *cls, int side, const char *selector)
{
    Status status = resolve_message(build, &(Message){side, bytes_of(cls), bytes_of(selector)}).status;
    return status == STATUS_FOUND || status == STATUS_PROVISIONAL;
}

static void compare_method(Comparison *comparison, const char *cls, int side, const char *selector)
{
    Arena *arena = comparison->query->per_item;
    DefinitionList found[2];
    const char *winners[2];
    for (int age = OLD; age <= NEW; age++) {
        const Snapshot *build = comparison->builds[age];
        found[age] = resolve_all(arena, build, receiver_find(build, bytes_of(cls), side),
                                 selector_find(build, bytes_of(selector)));
    }
    if (found[OLD].count && found[NEW].count && is_same_winner(comparison, found))
        return;
    for (int age = OLD; age <= NEW; age++)
        winners[age] = found[age].count ? definition_phrase(arena, comparison->builds[age], found[age].items[0]) : NULL;
    const char *kind = winners[OLD] && winners[NEW] ? "winner" : "method";
    const char *subject = arena_printf(arena, "%s[%s %s]", side_sign(side), cls, selector);
    Value row = change_row(arena, kind, NULL, subject, winners[OLD], winners[NEW]);
    if (!winners[NEW] && !system_answers(comparison->builds[NEW], cls, side, selector))
        row = value_merge(arena, row, MAP_OF({"still_sent_by", find_senders(comparison, cls, side, selector)}));
    query_emit(comparison->query, row);
}

typedef struct {
    VEC(const char *) list;
    Map seen;
} NameSet;

static void name_set_add(Arena *arena, NameSet *set, const char *name)
{
    if (map_add(arena, &set->seen, name))
        VEC_PUSH(arena, &set->list, name);
}

/* The runtime calls each class's own, so these have no winner. */
static bool is_never_sent(int side, const char *selector)
{
    return side == SIDE_CLASS ? text_equal(selector, "load") : text_starts_with(selector, ".cxx_");
}

static void compare_methods(Comparison *comparison, const char *name, const Class *const *classes, int side)
{
    Arena *arena = comparison->query->per_item;
    NameSet names = {0};
    for (int age = OLD; age <= NEW; age++) {
        const Snapshot *build = comparison->builds[age];
        RefList selectors = classes[age] ? side_selectors(arena, build, classes[age], side) : (RefList){0};
        VEC_EACH (selector, &selectors)
            name_set_add(arena, &names, AT(char, build, *selector));
    }
    VEC_SORT(&names.list, text_compare);
    VEC_EACH (selector, &names.list)
        if (!is_never_sent(side, *selector))
            compare_method(comparison, name, side, *selector);
}

/* Which images have a class of this name, and which of them holds the name. */
static void compare_copies(Comparison *comparison, const char *name, const Class *const *classes)
{
    Arena *arena = comparison->query->per_item;
    TextBuilder places[2] = {0};
    RefList images[2] = {0};
    for (int age = OLD; age <= NEW; age++) {
        const Snapshot *build = comparison->builds[age];
        RefList copies = classes[age] ? class_copies(arena, build, classes[age]) : (RefList){0};
        VEC_EACH (copy, &copies) {
            text_add_item(arena, &places[age], " over ", class_image_label(build, AT(Class, build, *copy)));
            VEC_PUSH(arena, &images[age], AT(Class, build, *copy)->image);
        }
    }
    bool same = images[OLD].count == images[NEW].count;
    for (uint32_t i = 0; same && i < images[OLD].count; i++)
        same = is_same_image(comparison, images[OLD].items[i], images[NEW].items[i]);
    if (same)
        return;
    bool was_duplicate = images[OLD].count > 1;
    bool is_duplicate = images[NEW].count > 1;
    bool is_in_both = classes[OLD] && classes[NEW];
    if (!is_in_both)
        emit_change(comparison, "class", NULL, name, places[OLD].items, places[NEW].items);
    else if (!was_duplicate && !is_duplicate)
        emit_change(comparison, "class", "moved", name, places[OLD].items, places[NEW].items);

    if (was_duplicate && is_duplicate)
        emit_change(comparison, "duplicate", "changed", name, places[OLD].items, places[NEW].items);
    else if (was_duplicate || is_duplicate)
        emit_change(comparison, "duplicate", is_duplicate ? "added" : "removed", name, places[OLD].items,
                    places[NEW].items);
}

static void compare_class(Comparison *comparison, const char *name)
{
    const Class *classes[2];
    const char *superclasses[2];
    for (int age = OLD; age <= NEW; age++) {
        const Snapshot *build = comparison->builds[age];
        const Class *cls = class_find_named(build, bytes_of(name));
        classes[age] = cls;
        superclasses[age] =
            cls && cls->superclass ? class_stored_name(build, AT(Class, build, cls->superclass)) : "none";
    }
    compare_copies(comparison, name, classes);
    if (!classes[OLD] != !classes[NEW])
        return;
    if (!text_equal(superclasses[OLD], superclasses[NEW]))
        emit_change(comparison, "superclass", NULL, name, superclasses[OLD], superclasses[NEW]);

    /* A class that neither build defines can still have categories. */
    for (int age = OLD; age <= NEW; age++)
        classes[age] = classes[age] ?: class_find_placeholder(comparison->builds[age], bytes_of(name));
    compare_methods(comparison, name, classes, SIDE_INSTANCE);
    compare_methods(comparison, name, classes, SIDE_CLASS);
}

static void compare_classes(Comparison *comparison)
{
    Query *query = comparison->query;
    NameSet names = {0};
    for (int age = OLD; age <= NEW; age++) {
        const Snapshot *build = comparison->builds[age];
        RefList classes = snapshot_classes(query->arena, build);
        VEC_EACH (ref, &classes) {
            const Class *cls = AT(Class, build, *ref);
            if (cls->flags & CLASS_PLACEHOLDER || class_holds_name(build, cls))
                name_set_add(query->arena, &names, class_stored_name(build, cls));
        }
    }
    VEC_SORT(&names.list, text_compare);
    for (uint32_t i = 0; i < names.list.count && !query->stopped; i++) {
        compare_class(comparison, names.list.items[i]);
        arena_reset(query->per_item);
    }
}

/* ---- What runs before main ---- */

/* One +load. */
typedef struct Call {
    Definition method;
    const char *name;
    struct Call *counterpart;     /* in the other build */
    struct Call *next_of_name;    /* in the old build */
    struct Call *previous_in_run; /* in the new build; see mark_calls_in_order() */
    bool in_order;
} Call;

typedef VEC(Call) CallList;

static CallList load_calls(Arena *arena, const Snapshot *build)
{
    RefList loads = CHAIN_IN_ORDER(Load, arena, build, build->commit->loads.head);
    CallList calls = {0};
    VEC_EACH (ref, &loads) {
        const Load *load = AT(Load, build, *ref);
        Definition method = {MAYBE(MethodList, build, load->list), load->index};
        if (method.list)
            VEC_PUSH(arena, &calls,
                     {method, definition_symbol(arena, build, method, definition_category(build, method))});
    }
    return calls;
}

/* Pairs a new call with the first old one of its name that is still free. */
static void pair_call(const Comparison *comparison, Call *new, Call *namesakes, bool any_image)
{
    Ref image = definition_image(comparison->builds[NEW], new->method);
    for (Call *old = namesakes; old && !new->counterpart; old = old->next_of_name) {
        if (old->counterpart)
            continue;
        if (any_image || is_same_image(comparison, definition_image(comparison->builds[OLD], old->method), image)) {
            old->counterpart = new;
            new->counterpart = old;
        }
    }
}

/* By name; where several have one name, first those whose images correspond. */
static void pair_calls(Comparison *comparison, CallList *calls)
{
    Map by_name = {0};
    for (uint32_t i = calls[OLD].count; i-- > 0;) {
        MapValue *head = map_at(comparison->query->arena, &by_name, calls[OLD].items[i].name);
        calls[OLD].items[i].next_of_name = head->pointer;
        head->pointer = &calls[OLD].items[i];
    }
    VEC_EACH (new, &calls[NEW])
        pair_call(comparison, new, map_get(&by_name, new->name).pointer, false);
    VEC_EACH (new, &calls[NEW])
        pair_call(comparison, new, map_get(&by_name, new->name).pointer, true);
}

/*
 * Marks the longest run of calls that kept their order, so that one call that moves is one difference. That is the
 * longest increasing subsequence of their old places, found by patience sorting.
 */
static void mark_calls_in_order(Arena *arena, CallList *new_calls)
{
    Call **ends = ARENA_ARRAY(arena, Call *, new_calls->count); /* of the best run of each length */
    uint32_t longest = 0;
    VEC_EACH (call, new_calls) {
        if (!call->counterpart)
            continue;
        uint32_t length = 0;
        for (uint32_t high = longest; length < high;) {
            uint32_t middle = length + (high - length) / 2;
            if (ends[middle]->counterpart < call->counterpart)
                length = middle + 1;
            else
                high = middle;
        }
        call->previous_in_run = length ? ends[length - 1] : NULL;
        ends[length] = call;
        longest += length == longest;
    }
    for (Call *call = longest ? ends[longest - 1] : NULL; call; call = call->previous_in_run)
        call->in_order = true;
}

static const char *call_place(Comparison *comparison, const CallList *calls, int age, const Call *call)
{
    if (!call)
        return NULL;
    return arena_printf(comparison->query->scratch, "call %td, in %s", call - calls[age].items + 1,
                        definition_place(comparison->builds[age], call->method));
}

static void compare_loads(Comparison *comparison)
{
    Arena *arena = comparison->query->arena;
    CallList calls[] = {load_calls(arena, comparison->builds[OLD]), load_calls(arena, comparison->builds[NEW])};
    pair_calls(comparison, calls);
    mark_calls_in_order(arena, &calls[NEW]);
    VEC_EACH (old, &calls[OLD])
        if (!old->counterpart)
            emit_change(comparison, "load", NULL, old->name, call_place(comparison, calls, OLD, old), NULL);
    VEC_EACH (new, &calls[NEW])
        if (!new->in_order)
            emit_change(comparison, "load", new->counterpart ? "reordered" : NULL, new->name,
                        call_place(comparison, calls, OLD, new->counterpart), call_place(comparison, calls, NEW, new));
}

/* The compiler numbers some, as in __cxx_global_var_init.3, and any edit can renumber them. NULL without a symbol. */
static const char *initializer_name(Arena *arena, const Snapshot *build, const Load *load)
{
    const char *symbol = text_at(build, load->symbol);
    const char *dot = symbol ? strrchr(symbol, '.') : NULL;
    bool is_numbered = dot && !dot[1 + strspn(dot + 1, "0123456789")];
    return is_numbered ? arena_copy(arena, symbol, (size_t)(dot - symbol)) : symbol;
}

/* Those of an image, and of its successor. */
typedef struct {
    const char *labels[2];
    VEC(const char *) names[2];
    bool stripped;
} Initializers;

static void compare_initializers_of(Comparison *comparison, const Initializers *image)
{
    Arena *arena = comparison->query->per_item;
    uint32_t old = image->names[OLD].count;
    uint32_t new = image->names[NEW].count;
    if (image->stripped && old != new)
        emit_change(comparison, "initializer", new > old ? "added" : "removed",
                    image->labels[NEW] ?: image->labels[OLD], arena_printf(arena, "%u in all", old),
                    arena_printf(arena, "%u in all", new));
    for (int age = OLD; age <= NEW && !image->stripped; age++) {
        Map unmatched = {0};
        VEC_EACH (name, &image->names[!age])
            map_at(arena, &unmatched, *name)->number++;
        const char *place = arena_printf(arena, "in %s", image->labels[age]);
        VEC_EACH (name, &image->names[age]) {
            MapValue *left = map_at(arena, &unmatched, *name);
            if (left->number)
                left->number--;
            else
                emit_change(comparison, "initializer", NULL, *name, age == OLD ? place : NULL,
                            age == NEW ? place : NULL);
        }
    }
    arena_reset(arena);
}

/* Image by image: by name, or by number where either build has lost its symbols. */
static void compare_initializers(Comparison *comparison)
{
    Arena *arena = comparison->query->arena;
    VEC(Initializers *) images = {0};
    Map by_image = {0};
    for (int age = OLD; age <= NEW; age++) {
        const Snapshot *build = comparison->builds[age];
        RefList loads = CHAIN_IN_ORDER(Load, arena, build, build->commit->loads.head);
        VEC_EACH (ref, &loads) {
            const Load *load = AT(Load, build, *ref);
            if (load->kind != LOAD_INITIALIZER)
                continue;
            /* An image and its successor share a key. One that has no predecessor gets a key that no Ref can be. */
            uint64_t old = age == OLD ? load->image : map_get_number(&comparison->predecessors, load->image).number;
            MapValue *known = map_at_number(arena, &by_image, old ?: (uint64_t)load->image << 32);
            if (!known->pointer) {
                known->pointer = ARENA_NEW(arena, Initializers);
                VEC_PUSH(arena, &images, known->pointer);
            }
            Initializers *image = known->pointer;
            const char *name = initializer_name(arena, build, load);
            image->labels[age] = image_label(build, load->image);
            image->stripped |= !name;
            VEC_PUSH(arena, &image->names[age], name);
        }
    }
    VEC_EACH (image, &images)
        compare_initializers_of(comparison, *image);
}

static int answer_diff(Query *query)
{
    if (!query->other)
        return error_set(query->error, ERROR_INVALID, "diff needs a second world");
    Comparison comparison = {query, {query->world, query->other}};
    pair_images(&comparison);
    compare_loads(&comparison);
    compare_initializers(&comparison);
    compare_classes(&comparison);
    if (!code_is_known(query->other))
        query_warn(query, "the new build was read without its references from code, so it is not known which removed "
                          "methods are still sent; " REFERENCES_REMEDY);
    return comparison.failure;
}

const Question QUESTION_DIFF = {
    {"diff",
     "How the behaviour of `other`, a newer build, differs",
     {WORLD_PARAM, {"other", PARAM_TEXT}},
     {PAGING_OPTIONS}},
    answer_diff,
};
