/*
 * The run-time changes that add, replace and exchange methods. Each follows the objc4 function named above it.
 *
 * A method's record cannot change once readers can see it. So a new implementation is a Change, pushed onto a chain
 * for that entry, and each snapshot takes the newest Change that it can see.
 */
#include "change_step.h"
#include "method_names.h"

/* A method operand whose class has been found. */
typedef struct {
    Target target;
    int side;
    const char *selector;
    bool seen;
} Site;

static int find_site(const ChangeStep *step, const MethodOperand *operand, Site *site)
{
    *site = (Site){.side = operand->side, .selector = operand->selector, .seen = operand->seen};
    return find_target(step, &operand->cls, &site->target);
}

/* Of the class itself or its categories, but not of a superclass. */
static Definition own_definition(const ChangeStep *step, const Site *site)
{
    Ref selector = selector_find(step->view, bytes_of(site->selector));
    if (!site->target.cls || !selector)
        return (Definition){0};
    return side_find(step->view, &class_at(step->loader, site->target.cls)->sides[site->side], selector);
}

static void add_given_method(const ChangeStep *step, Site *site)
{
    Method method = {step->change->implementation, intern_text(step, step->change->types)};
    Ref cls = use_target(step, &site->target);
    define_single_method(step->loader, cls, site->side, BODY_DYNAMIC, site->selector, method);
}

/* class_addMethod */
int change_add_method(const ChangeStep *step)
{
    Site site;
    int r = find_site(step, &step->change->method, &site);
    if (r < 0)
        return r;
    Definition existing = own_definition(step, &site);
    if (existing.list)
        return error_set(step->error, ERROR_REFUSED, "there is already %s; replace it instead",
                         definition_name(&step->loader->temp, step->view, existing));
    add_given_method(step, &site);
    return 0;
}

/* method_setImplementation. It is the entry that changes, so a later category still shadows it. */
static void set_implementation(const ChangeStep *step, Definition entry, Implementation implementation, bool exchanged)
{
    Writer *writer = step->writer;
    const MethodList *list = entry.list;
    Bucket *bucket = table_bucket(writer, &DRAFT(step->loader)->changes, ref_of(step->view, list), entry.index);
    Ref change =
        WRITER_ADD(Change, writer, .list = ref_of(step->view, implementation.original.list),
                   .index = implementation.original.index, .exchanged = exchanged, .value = implementation.address);
    writer_push(writer, &bucket->head, change, &EDIT(Change, writer, change)->next);

    /* objc4 gives the class its class_rw_ext_t here. An empty Body records that. */
    if (!class_is_extended(step->view, class_at(step->loader, list->owner), list->side))
        push_dynamic_body(step, (Body){.owner = list->owner, .sides = (uint16_t)(1 << list->side)});
}

/* An entry that stands for a method of the real class behind a placeholder, so that it can be swizzled. */
static Definition unseen_method(const ChangeStep *step, Receiver placeholder, const char *selector, const char *types)
{
    Ref cls = ref_of(step->view, receiver_class(step->view, placeholder));
    Method method = {.types = intern_text(step, types)};
    return define_single_method(step->loader, cls, receiver_side(placeholder), BODY_UNSEEN, selector, method);
}

/* class_replaceMethod. A placeholder is taken to have the method, unseen. */
int change_replace_method(const ChangeStep *step)
{
    Site site;
    int r = find_site(step, &step->change->method, &site);
    if (r < 0)
        return r;
    Definition entry = own_definition(step, &site);
    Ref cls = use_target(step, &site.target);
    if (!entry.list && class_at(step->loader, cls)->flags & CLASS_PLACEHOLDER)
        entry = unseen_method(step, receiver_of(cls, site.side), site.selector, step->change->types);
    if (!entry.list) {
        add_given_method(step, &site);
        return 0;
    }
    step->result->has_previous = true;
    step->result->previous = definition_implementation(step->view, entry);
    set_implementation(step, entry, (Implementation){step->change->implementation}, false);
    return 0;
}

static Resolution resolve_site(const ChangeStep *step, const Site *site)
{
    const Target *target = &site->target;
    Receiver receiver = target->cls ? receiver_of(target->cls, site->side)
                                    : receiver_find(step->view, bytes_of(target->name), site->side);
    return resolve(step->view, receiver, selector_find(step->view, bytes_of(site->selector)));
}

static bool has_method(const ChangeStep *step, const Site *site)
{
    Resolution found = resolve_site(step, site);
    if (found.winner.list)
        return true;
    /* A method that was there once, and that a rebuild has removed, is gone. It is no unseen one of a placeholder. */
    if (site->seen)
        return false;
    return found.status == STATUS_UNKNOWN || !site->target.cls;
}

static void mark_exchanged(const ChangeStep *step, const ClassOperand *operand)
{
    DynamicClass *dynamic = operand->dynamic ? dynamic_class(step->loader, operand->name) : NULL;
    if (!dynamic)
        return;
    arena_remember(&step->loader->arena, dynamic, sizeof *dynamic);
    dynamic->exchanged = true;
}

/* method_exchangeImplementations, of what class_getInstanceMethod finds: that can be a superclass's entry. */
int change_exchange_methods(const ChangeStep *step)
{
    const MethodOperand *operands = step->change->pair;
    /* This comes first: a stored exchange counts even while it is skipped, as a rebuild can bring its method back. */
    mark_exchanged(step, &operands[0].cls);
    mark_exchanged(step, &operands[1].cls);

    Site sites[2];
    for (int i = 0; i < 2; i++) {
        int r = find_site(step, &operands[i], &sites[i]);
        if (r < 0)
            return r;
        if (!has_method(step, &sites[i]))
            return error_set(step->error, ERROR_NOT_FOUND, "no method answers %s[%s %s]", side_sign(sites[i].side),
                             sites[i].target.name, sites[i].selector);
    }

    Definition *entries = step->result->exchanged;
    for (int i = 0; i < 2; i++) {
        use_target(step, &sites[i].target);
        Resolution found = resolve_site(step, &sites[i]);
        entries[i] = found.winner.list ? found.winner : unseen_method(step, found.via, sites[i].selector, NULL);
    }
    Implementation first = definition_implementation(step->view, entries[0]);
    Implementation second = definition_implementation(step->view, entries[1]);
    set_implementation(step, entries[0], second, true);
    set_implementation(step, entries[1], first, true);
    return 0;
}
