/*
 * The run-time changes that make, extend and dispose of classes. Each follows the objc4 function named above it, and
 * makes all of its checks before it writes anything.
 */
#include "change_step.h"
#include "protocols.h"

#include <inttypes.h>

/* realizeClassWithoutSwift, as the first message to the class would cause. */
int change_realize(const ChangeStep *step)
{
    Target target;
    int r = find_target(step, &step->change->cls, &target);
    if (r < 0)
        return r;
    if (target.cls && class_is_realized(step->view, class_at(step->loader, target.cls)))
        return STEP_UNCHANGED;
    use_target(step, &target);
    return 0;
}

/* objc_getFutureClass */
int change_future_class(const ChangeStep *step)
{
    Loader *loader = step->loader;
    const char *name = step->change->name;
    if (class_find_named(step->view, bytes_of(name)) || map_get(&loader->futures, name).number)
        return STEP_UNCHANGED;
    Ref future = WRITER_ADD(Future, step->writer, 0, writer_text(step->writer, name));
    writer_chain(&DRAFT(loader)->futures, future, &EDIT(Future, step->writer, future)->next);
    map_at(&loader->arena, &loader->futures, arena_strdup(&loader->arena, name))->number = future;
    return 0;
}

/* Allocated, but not yet registered. */
static bool is_under_construction(const ChangeStep *step, Ref cls)
{
    const Class *record = MAYBE(Class, step->view, cls);
    return record && record->flags & CLASS_DYNAMIC && !class_holds_name(step->view, record);
}

static Ref write_dynamic_class(const ChangeStep *step, const char *name, Ref above)
{
    Loader *loader = step->loader;
    const Class *superclass = MAYBE(Class, step->view, above);
    Ref ref = WRITER_ARRAY(Class, step->writer, 1).items;
    Class *cls = edit_new_class(loader, ref);
    cls->name = writer_text(step->writer, name);
    cls->flags = CLASS_KNOWN | CLASS_LINKED | CLASS_DYNAMIC;
    cls->flags |= superclass ? superclass->flags & (CLASS_SWIFT_STABLE | CLASS_SWIFT_LEGACY) : CLASS_ROOT;

    /* Where there is no superclass, or its size is not known, an instance is just its isa. */
    uint32_t inherited = superclass ? class_instance_size(step->view, superclass) : 0;
    cls->instance_size = inherited ? inherited : DRAFT(loader)->word_size;
    set_superclass(loader, ref, above);
    realize_class(loader, ref);
    writer_chain(&DRAFT(loader)->allocatedClasses, ref, &cls->next);
    return ref;
}

/* objc_allocateClassPair */
int change_allocate_class(const ChangeStep *step)
{
    Loader *loader = step->loader;
    const char *name = step->change->name;
    Target above = {0};
    int r = step->change->superclass.name ? find_target(step, &step->change->superclass, &above) : 0;
    if (r < 0)
        return r;
    if (class_find_named(step->view, bytes_of(name)) || dynamic_class(loader, name) || text_equal(name, above.name))
        return error_set(step->error, ERROR_REFUSED, "there is already a class named %s", name);
    if (is_under_construction(step, above.cls))
        return error_set(step->error, ERROR_REFUSED, "the superclass %s is allocated but not registered", above.name);

    DynamicClass *dynamic = ARENA_NEW(&loader->arena, DynamicClass);
    dynamic->sequence = step->operation->sequence;
    dynamic->cls = write_dynamic_class(step, name, above.name ? use_target(step, &above) : 0);
    map_at(&loader->arena, &loader->dynamic, arena_strdup(&loader->arena, name))->pointer = dynamic;
    return 0;
}

static int find_dynamic(const ChangeStep *step, Target *target)
{
    int r = find_target(step, &step->change->cls, target);
    if (r < 0)
        return r;
    if (!target->cls || !(class_at(step->loader, target->cls)->flags & CLASS_DYNAMIC))
        return error_set(step->error, ERROR_REFUSED, "%s was not allocated at run time", target->name);
    return 0;
}

/* objc_registerClassPair */
int change_register_class(const ChangeStep *step)
{
    Target target;
    int r = find_dynamic(step, &target);
    if (r < 0)
        return r;
    if (!is_under_construction(step, target.cls))
        return error_set(step->error, ERROR_REFUSED, "%s is already registered", target.name);
    if (class_find_named(step->view, bytes_of(target.name)))
        return error_set(step->error, ERROR_REFUSED, "an image has taken the name %s since it was allocated",
                         target.name);
    return add_named_class(step->loader, target.cls, target.name);
}

/* A subclass is newer than its superclass, so the search can stop at the class itself. */
static Ref find_live_subclass(Loader *loader, Ref cls)
{
    for (Ref ref = DRAFT(loader)->allocatedClasses.head; ref != cls; ref = class_at(loader, ref)->next) {
        const Class *other = class_at(loader, ref);
        if (other->superclass == cls && !(other->flags & CLASS_DISPOSED))
            return ref;
    }
    return 0;
}

/* objc_disposeClassPair. Apple only warns of subclasses, and leaves them dangling; here they are a refusal. */
int change_dispose_class(const ChangeStep *step)
{
    Loader *loader = step->loader;
    Target target;
    int r = find_dynamic(step, &target);
    if (r < 0)
        return r;
    Ref subclass = find_live_subclass(loader, target.cls);
    if (subclass)
        return error_set(step->error, ERROR_REFUSED, "%s still has the subclass %s", target.name,
                         loader_class_name(loader, subclass));
    if (writer_has_sealed(step->writer, target.cls))
        return STEP_NEEDS_REPLAY;

    if (class_holds_name(step->view, class_at(loader, target.cls)))
        remove_named_class(loader, target.cls);
    edit_new_class(loader, target.cls)->flags |= CLASS_DISPOSED;
    map_at(&loader->arena, &loader->dynamic, target.name)->pointer = NULL;
    return 0;
}

/* Of the placeholders, only a root's size is sure: one word. */
static bool has_unknown_size(const ChangeStep *step, const Class *cls)
{
    while (!(cls->flags & CLASS_PLACEHOLDER) && cls->superclass)
        cls = class_at(step->loader, cls->superclass);
    return cls->flags & CLASS_PLACEHOLDER && cls->superclass && !cls->instance_size;
}

/* Each ivar that is added at run time has a Body of its own. */
static bool has_ivar(const ChangeStep *step, const Class *cls, const char *name)
{
    CHAIN_EACH (Body, body, step->view, link_load(&cls->bodies))
        if (body->ivars.count && text_equal(text_at(step->view, ITEMS(Ivar, step->view, body->ivars)->name), name))
            return true;
    return false;
}

/* Unless it is given, it is as a compiler would choose: the largest power of two that divides the size, up to a word.
 */
static uint64_t ivar_alignment(const ChangeStep *step)
{
    if (step->change->has_alignment)
        return step->change->alignment;
    return (uint64_t)__builtin_ctzll(step->change->size | DRAFT(step->loader)->word_size);
}

/* class_addIvar */
int change_add_ivar(const ChangeStep *step)
{
    const char *name = step->change->name;
    Target target;
    int r = find_dynamic(step, &target);
    if (r < 0)
        return r;
    if (!is_under_construction(step, target.cls))
        return error_set(step->error, ERROR_REFUSED, "%s is registered, so its ivars are fixed", target.name);
    const Class *cls = class_at(step->loader, target.cls);
    if (has_ivar(step, cls, name))
        return error_set(step->error, ERROR_REFUSED, "%s already has an ivar named %s", target.name, name);

    uint64_t size = step->change->size;
    uint64_t alignment = ivar_alignment(step);
    uint64_t mask = (UINT64_C(1) << (alignment & 31)) - 1;
    uint64_t offset = (class_instance_size(step->view, cls) + mask) & ~mask;
    if (alignment > 31 || size > UINT32_MAX || offset + size > UINT32_MAX)
        return error_set(step->error, ERROR_REFUSED,
                         "an ivar of %" PRIu64 " bytes, aligned to 2^%" PRIu64 ", does not fit in 4 GiB", size,
                         alignment);

    Ref ivar = WRITER_ADD(Ivar, step->writer, intern_text(step, name), intern_text(step, step->change->types),
                          (uint32_t)offset, (uint32_t)size);
    push_dynamic_body(step,
                      (Body){.owner = target.cls, .ivars = {ivar, 1}, .instance_size = (uint32_t)(offset + size)});
    step->result->offset = (uint32_t)offset;
    step->result->is_provisional = has_unknown_size(step, cls);
    return 0;
}

static bool conforms_to(const ChangeStep *step, Ref cls, const char *protocol)
{
    NameList adopted = class_conformances(&step->loader->temp, step->view, class_at(step->loader, cls));
    VEC_EACH (name, &adopted)
        if (text_equal(*name, protocol))
            return true;
    return false;
}

/* class_addProtocol */
int change_add_protocol(const ChangeStep *step)
{
    const char *protocol = step->change->protocol;
    Target target;
    int r = find_target(step, &step->change->cls, &target);
    if (r < 0)
        return r;
    if (target.cls && conforms_to(step, target.cls, protocol))
        return error_set(step->error, ERROR_REFUSED, "%s already conforms to %s", target.name, protocol);
    Ref cls = use_target(step, &target);
    Ref names = WRITER_ADD(Ref, step->writer, intern_text(step, protocol));
    push_dynamic_body(step, (Body){.owner = cls, .sides = 1 << SIDE_INSTANCE, .protocols = {names, 1}});
    return 0;
}
