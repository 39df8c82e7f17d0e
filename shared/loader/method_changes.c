/*
 * The run-time changes that add, replace and exchange methods. Each follows the objc4 function named above it.
 *
 * A method's record cannot change once readers can see it. So a new implementation is a Change, pushed onto a chain
 * for that entry, and each snapshot takes the newest Change that it can see.
 */
#include "change_step.h"
#include "method_names.h"
#include "world_system.h"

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

/* The method that a real OS has in the class itself or its categories. What is only declared may be a superclass's. */
static SystemMethodId own_system_method(const ChangeStep *step, const Site *site)
{
    const Snapshot *view = step->view;
    if (!system_is_complete(&view->system))
        return 0;
    SystemClassId cls = site->target.cls ? class_system_class(view, class_at(step->loader, site->target.cls))
                                         : world_find_system_class(view, bytes_of(site->target.name));
    return world_system_method(view, cls, site->side, system_find_selector(&view->system, bytes_of(site->selector)));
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
    SystemMethodId in_system = own_system_method(step, &site);
    if (existing.list || in_system)
        return error_set(step->error, ERROR_REFUSED, "there is already %s; replace it instead",
                         existing.list ? definition_name(&step->loader->temp, step->view, existing)
                                       : system_method_name(&step->loader->temp, &step->view->system, in_system));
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

/* class_replaceMethod. A placeholder is taken to have the method, unseen, unless a real OS shows that it has none. */
int change_replace_method(const ChangeStep *step)
{
    Site site;
    int r = find_site(step, &step->change->method, &site);
    if (r < 0)
        return r;
    Definition entry = own_definition(step, &site);
    Ref cls = use_target(step, &site.target);
    const Class *record = class_at(step->loader, cls);
    SystemMethodId in_system = own_system_method(step, &site);
    bool is_known = system_is_complete(&step->view->system) && class_system_class(step->view, record);
    bool is_unseen = !entry.list && record->flags & CLASS_PLACEHOLDER && !is_known;
    if (is_unseen || (in_system && (!entry.list || system_method_precedes(step->view, in_system, entry.list))))
        entry = placeholder_method(step->loader, receiver_of(cls, site.side), site.selector, step->change->types);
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
    return resolve_named(step->view, receiver, bytes_of(site->selector));
}

static bool has_method(const ChangeStep *step, const Site *site)
{
    Resolution found = resolve_site(step, site);
    if (found.winner.list)
        return true;
    /* A method that was there once, and that a rebuild has removed, is gone. It is no unseen one of a placeholder. */
    if (site->seen)
        return false;
    if (found.system_method || found.status == STATUS_UNKNOWN)
        return true;
    return !site->target.cls && !system_is_complete(&step->view->system);
}

/* The entry that a message reaches. One of the system's gets an entry in the class that has it. */
static Definition reached_entry(const ChangeStep *step, const Site *site)
{
    const System *system = &step->view->system;
    Resolution found = resolve_site(step, site);
    if (found.winner.list)
        return found.winner;
    Receiver owner = found.via;
    if (found.system_method) {
        SystemMethodInfo method = system_method(system, found.system_method);
        owner = receiver_of_system_class(step->view, system_body(system, method.body).cls, method.side);
    }
    return placeholder_method(step->loader, owner, site->selector, NULL);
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
        entries[i] = reached_entry(step, &sites[i]);
    }
    Implementation first = definition_implementation(step->view, entries[0]);
    Implementation second = definition_implementation(step->view, entries[1]);
    set_implementation(step, entries[0], second, true);
    set_implementation(step, entries[1], first, true);
    return 0;
}
