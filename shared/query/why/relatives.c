/*
 * Causes that lie close to the receiver: in another copy of its class, on its other side, in a subclass that swizzled,
 * or in a method of its own that is spelled a little differently.
 */
#include "code/swizzle_search.h"
#include "inquiry.h"
#include "near_miss.h"
#include "survey.h"
#include "world_system.h"

#include <ctype.h>
#include <strings.h>

enum { MOST_SPELLINGS = 5, LONGEST_SPELLING = 256, SHORT_SELECTOR = 8 };

#define FIX_DUPLICATE "link the class into one image only, or rename one of them"

/* ---- Duplicates ---- */

/* A log gives only the class's name, so the object may be of a copy that lacks the method. */
static void blame_copies_without(Inquiry *inquiry, const RefList *copies, Definition winner)
{
    const Snapshot *world = inquiry->world;
    Ref selector = selector_find(world, bytes_of(inquiry->selector));
    VEC_EACH (copy, copies) {
        if (resolve(world, receiver_of(*copy, inquiry->side), selector).winner.list)
            continue;
        const char *circumstance = arena_printf(inquiry->arena, "does not answer for the second class named %s, in %s",
                                                inquiry->cls, class_image_label(world, AT(Class, world, *copy)));
        inquiry_blame(inquiry, RANK_ON_A_DUPLICATE, "duplicate-class", world, winner, circumstance, FIX_DUPLICATE);
    }
}

/* The method would answer by its class's name, and does not. So it is on another class of that name. */
static void blame_methods_of_copies(Inquiry *inquiry)
{
    const Snapshot *world = inquiry->world;
    VEC_EACH (definition, &inquiry->definitions) {
        if (!inquiry_would_answer(inquiry, world, *definition))
            continue;
        const Class *owner = AT(Class, world, definition->list->owner);
        const char *place = class_image_label(world, owner) ?: text_at(world, owner->source) ?: "?";
        const char *circumstance =
            arena_printf(inquiry->arena, "is on a duplicate: the receiver's %s is not the one in %s",
                         class_stored_name(world, owner), place);
        inquiry_blame(inquiry, RANK_ON_A_DUPLICATE, "duplicate-class", world, *definition, circumstance, FIX_DUPLICATE);
    }
}

/* A category that these files lack, such as one of the system's, may be on the other copy. */
static void blame_duplication(Inquiry *inquiry, const Class *cls, const RefList *copies)
{
    const Snapshot *world = inquiry->world;
    Arena *arena = inquiry->arena;
    const char *name = class_stored_name(world, cls);
    SystemClassId namesake = cls->image ? world_find_system_class(world, bytes_of(name)) : 0;
    if (copies->count < 2 && !namesake)
        return;
    TextBuilder places = {0};
    VEC_EACH (copy, copies)
        text_add_item(arena, &places, " and in ", class_image_label(world, AT(Class, world, *copy)) ?: "?");
    if (namesake)
        text_add_item(arena, &places, " and in the system's ",
                      system_library(&world->system, system_class(&world->system, namesake).library).name);
    const char *message =
        arena_printf(arena, "%s is defined in %s, so %s%s may be on a copy that the receiver is not of", name,
                     text_of(&places), side_sign(inquiry->side), inquiry->selector);
    inquiry_add(inquiry, (Cause){RANK_DUPLICATED, "duplicate-class", message, FIX_DUPLICATE});
}

void blame_duplicates(Inquiry *inquiry, Definition winner)
{
    const Class *cls = inquiry->lineage.ancestors.items->cls;
    RefList copies = cls ? class_copies(inquiry->arena, inquiry->world, cls) : (RefList){0};
    if (winner.list) {
        blame_copies_without(inquiry, &copies, winner);
        return;
    }
    uint32_t before = inquiry->causes.count;
    blame_methods_of_copies(inquiry);
    if (cls && inquiry->causes.count == before)
        blame_duplication(inquiry, cls, &copies);
}

/* ---- The other side ---- */

void blame_other_side(Inquiry *inquiry)
{
    const Snapshot *world = inquiry->world;
    bool went_to_class = inquiry->side == SIDE_CLASS;
    const char *circumstance = went_to_class ? "is an instance method, but the message went to the class"
                                             : "is a class method, but the message went to an instance";
    const char *fix = went_to_class ? "send it to an instance" : "send it to the class";
    uint32_t before = inquiry->causes.count;
    VEC_EACH (definition, &inquiry->definitions)
        if (lineage_has(&inquiry->lineage, definition_stored_class(world, *definition)) &&
            !inquiry_would_answer(inquiry, world, *definition))
            inquiry_blame(inquiry, RANK_OTHER_SIDE, "other-side", world, *definition, circumstance, fix);
    if (inquiry->declared || inquiry->causes.count > before)
        return;

    SystemMethodId method = lineage_system_method(world, &inquiry->lineage, !inquiry->side, inquiry->selector);
    if (method) {
        const char *message =
            arena_printf(inquiry->arena, "%s %s", inquiry_system_phrase(inquiry, method), circumstance);
        inquiry_add(inquiry, (Cause){RANK_OTHER_SIDE, "other-side", message, fix});
    }
}

/* ---- Swizzles ---- */

/* The class whose method a message to `cls` reaches, or the first placeholder that may have it. NULL if none. */
static const char *provider_of(Inquiry *inquiry, const Class *cls, const char *selector)
{
    const Snapshot *world = inquiry->world;
    const System *system = &world->system;
    Receiver receiver = receiver_of(ref_of(world, cls), inquiry->side);
    Resolution resolution = resolve(world, receiver, selector_find(world, bytes_of(selector)));
    if (resolution.winner.list)
        return definition_stored_class(world, resolution.winner);
    Lineage lineage = lineage_of_class(inquiry->arena, world, cls);
    SystemMethodId method = lineage_system_method(world, &lineage, inquiry->side, selector);
    if (method)
        return system_class(system, system_body(system, system_method(system, method).body).cls).name;
    return resolution.via ? receiver_name(world, resolution.via) : NULL;
}

/*
 * class_getInstanceMethod() finds inherited methods too. So a class that swizzles a method which it only inherits
 * changes its superclass, for every other subclass as well. The replacement then calls the original by the
 * replacement's own selector, which only the class that swizzled has.
 */
static void blame_swizzle(Inquiry *inquiry, const Swizzle *swizzle, Definition replacement)
{
    const Snapshot *world = inquiry->world;
    Arena *arena = inquiry->arena;
    const Class *cls = AT(Class, world, replacement.list->owner);
    const char *original = NULL;
    const char *provider = NULL;
    VEC_EACH (selector, &swizzle->selectors) {
        const char *found = provider_of(inquiry, cls, *selector);
        if (!found || !lineage_has(&inquiry->lineage, found))
            continue;

        /* One function may swizzle several methods. A replacement usually has the original's name in its own. */
        if (!original || strcasestr(inquiry->selector, *selector)) {
            original = *selector;
            provider = found;
        }
    }
    if (!original)
        return;
    const char *circumstance =
        arena_printf(arena,
                     "appears to be swizzled with %s by %s. %s only inherits that method, so the swizzle changed "
                     "%s, and with it %s, which lacks the replacement",
                     original, site_name(arena, swizzle->site), class_stored_name(world, cls), provider, inquiry->cls);
    inquiry_blame(inquiry, RANK_SWIZZLE, "swizzle", world, replacement, circumstance,
                  "add the method to the subclass with class_addMethod before exchanging it");
}

int blame_swizzles(Inquiry *inquiry)
{
    const Snapshot *world = inquiry->world;
    if (!inquiry->definitions.count || !inquiry->knows_code)
        return 0;
    SwizzleList swizzles = {0};
    int r = swizzles_of_selector(inquiry->query, inquiry->selector, &swizzles);
    if (r < 0)
        return r;
    VEC_EACH (definition, &inquiry->definitions) {
        if (definition->list->side != inquiry->side || inquiry_would_answer(inquiry, world, *definition))
            continue;
        uint32_t before = inquiry->causes.count;
        for (uint32_t i = 0; i < swizzles.count && inquiry->causes.count == before; i++)
            blame_swizzle(inquiry, &swizzles.items[i], *definition);
    }
    return 0;
}

/* ---- Other spellings ---- */

/* Whether `longer` goes on from `shorter` with more arguments, or with With..., as Swift names a first argument. */
static bool extends(const char *longer, const char *shorter)
{
    size_t length = strlen(shorter);
    if (!length)
        return false;
    if (shorter[length - 1] == ':' && text_starts_with(longer, shorter))
        return true;
    size_t stem = strcspn(shorter, ":");
    bool is_one_word = stem + 1 >= length;
    if (!is_one_word || strncmp(longer, shorter, stem) != 0)
        return false;
    return longer[stem] == ':' || (text_starts_with(longer + stem, "With") && isupper((unsigned char)longer[stem + 4]));
}

/* Every class has many of these, so one is no sign that another was renamed. */
static bool is_plain_initializer(const char *selector)
{
    return text_equal(selector, "init");
}

static bool is_misspelled(Arena *arena, const char *wanted, const char *selector)
{
    size_t wanted_length = strlen(wanted);
    size_t length = strlen(selector);
    size_t allowed = wanted_length < SHORT_SELECTOR ? 1 : 2;
    if (wanted_length > LONGEST_SPELLING || wanted_length > length + allowed || length > wanted_length + allowed)
        return false;
    return text_distance(arena, wanted, selector) <= allowed;
}

static void blame_selector(Inquiry *inquiry, Definition definition)
{
    const Snapshot *world = inquiry->world;
    const char *wanted = inquiry->selector;
    const char *selector = definition_selector(world, definition);
    const char *respell = "check the selector's letters and colons where it is sent";
    if (text_equal(wanted, selector))
        return;

    bool is_related = !is_plain_initializer(selector) && !is_plain_initializer(wanted) &&
                      (extends(selector, wanted) || extends(wanted, selector));
    bool is_near = is_misspelled(inquiry->query->scratch, wanted, selector);
    arena_reset(inquiry->query->scratch);
    if (strcasecmp(wanted, selector) == 0 || (is_related && is_near))
        inquiry_blame(inquiry, RANK_RENAMED, "spelling", world, definition, "has nearly that spelling", respell);
    else if (is_related)
        inquiry_blame(inquiry, RANK_RENAMED, "spelling", world, definition,
                      arena_printf(inquiry->arena, "may have taken the place of %s", wanted),
                      "send that instead, or link the version that the sender was built against");
    else if (is_near)
        inquiry_blame(inquiry, RANK_SPELLING, "spelling", world, definition, "has nearly that spelling", respell);
}

void blame_spelling(Inquiry *inquiry)
{
    /* What the system declares is spelled rightly. */
    if (inquiry->declared)
        return;
    const Snapshot *world = inquiry->world;
    uint32_t most = inquiry->causes.count + MOST_SPELLINGS;
    VEC_EACH (ancestor, &inquiry->lineage.ancestors) {
        RefList copies = ancestor->cls ? class_copies(inquiry->arena, world, ancestor->cls) : (RefList){0};
        VEC_EACH (copy, &copies) {
            const Class *cls = AT(Class, world, *copy);
            RefList selectors = side_selectors(inquiry->arena, world, cls, inquiry->side);
            for (uint32_t i = 0; i < selectors.count && inquiry->causes.count < most; i++)
                blame_selector(inquiry, side_find(world, &cls->sides[inquiry->side], selectors.items[i]));
        }
    }
}

/* The system has so many methods that a near one is often chance. So it is offered only where nothing else is. */
void blame_system_spelling(Inquiry *inquiry)
{
    if (inquiry->causes.count || inquiry->declared)
        return;
    Message message = {inquiry->side, bytes_of(inquiry->cls), bytes_of(inquiry->selector)};
    Resolution found = resolve_message(inquiry->world, &message);
    const char *nearest =
        resolution_has_method(&found) ? NULL : near_miss_method(inquiry->arena, inquiry->world, &message);
    if (!nearest)
        return;
    const char *text = arena_printf(inquiry->arena, "%s has nearly that spelling", nearest);
    inquiry_add(inquiry,
                (Cause){RANK_SPELLING, "spelling", text, "check the selector's letters and colons where it is sent"});
}
