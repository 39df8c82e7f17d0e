/* What a program does to its classes after launch. Each change follows the objc4 function named above it. */
#include "steps.h"

#include "protocols.h"
#include "resolution.h"

#include <inttypes.h>

/* A class as a stored operation names it. A system class gets its placeholder only when the change goes ahead. */
typedef struct {
    const char *name;
    Ref cls; /* 0 until then */
} Target;

typedef struct {
    Target target;
    int side;
    const char *selector;
    bool seen; /* a known method answered when the change was first made */
} Site;

typedef struct {
    Loader *loader;
    const Snapshot *view;
    Writer *writer;
    const Operation *operation;
    Value body;
    Error *error;
} Step;

static DynamicClass *dynamic_class(Loader *loader, const char *name)
{
    return name ? map_get(&loader->dynamic, name).pointer : NULL;
}

static Ref find_in_image(const Step *step, const char *key, const char *name)
{
    const LoadedImage *image = map_get(&step->loader->images, key).pointer;
    const Class *holder = class_find_named(step->view, bytes_of(name));
    if (!image || (holder && holder->image == image->ref && text_equal(text_at(step->view, holder->name), name)))
        return image ? ref_of(step->view, holder) : 0;
    Array classes = AT(Image, step->view, image->ref)->classes;
    for (uint32_t i = 0; i < classes.count; i++) {
        const Class *cls = ITEMS(Class, step->view, classes) + i;
        if ((cls->flags & (CLASS_LINKED | CLASS_IGNORED)) == CLASS_LINKED &&
            text_equal(text_at(step->view, cls->name), name))
            return ref_of(step->view, cls);
    }
    return 0;
}

static int find_target(const Step *step, Value stored, Target *target)
{
    const char *name = value_get_text(stored, "name") ?: "", *image = value_get_text(stored, "image");
    const DynamicClass *dynamic = dynamic_class(step->loader, name);
    *target = (Target){name};
    if (image) {
        target->cls = find_in_image(step, image, name);
    } else if (value_get_bool(stored, "dynamic")) {
        target->cls = dynamic ? dynamic->cls : 0;
    } else {
        target->cls = (Ref)map_get(&step->loader->filled, name).number
                          ?: ref_of(step->view, class_find_placeholder(step->view, bytes_of(name)));
        if (placeholder_is_root(name) || system_class_find(step->view, bytes_of(name)))
            return 0;
    }
    return target->cls
               ? 0
               : error_set(step->error, ERROR_NOT_FOUND, "no class %s%s%s", name, image ? " in " : "", image ?: "");
}

/* Every change realizes its class. */
static Ref use_target(const Step *step, Target *target)
{
    if (!target->cls)
        target->cls = placeholder_for(step->loader, target->name, NULL);
    realize_class(step->loader, target->cls);
    return target->cls;
}

static int find_site(const Step *step, const char *field, Site *site)
{
    Value stored = value_get(step->body, field);
    site->side = text_equal(value_get_text(stored, "side"), "+") ? SIDE_CLASS : SIDE_INSTANCE;
    site->selector = value_get_text(stored, "selector") ?: "";
    site->seen = value_get_bool(stored, "seen");
    return find_target(step, value_get(stored, "class"), &site->target);
}

static void report(const Step *step, const char *name, Value value)
{
    Application *call = step->loader->call;
    if (step->operation->required)
        VEC_PUSH(call->arena, &call->result, {name, value_clone(call->arena, value)});
}

static int so_already(const Step *step)
{
    step->loader->call->unchanged |= step->operation->required;
    return 0;
}

static void push_body(const Step *step, Body body)
{
    body.kind = BODY_DYNAMIC;
    Ref ref = writer_add(step->writer, &body, sizeof body, alignof(Body));
    writer_push(&EDIT(Class, step->writer, body.owner)->bodies, ref, &EDIT(Body, step->writer, ref)->next);
}

static Ref intern(const Step *step, const char *text)
{
    return text && *text ? table_intern(step->writer, &DRAFT(step->loader)->strings, text) : 0;
}

static int realize(const Step *step)
{
    Target target;
    int r = find_target(step, value_get(step->body, "class"), &target);
    if (r < 0)
        return r;
    if (target.cls && class_is_realized(step->view, class_at(step->loader, target.cls)))
        return so_already(step);
    use_target(step, &target);
    return 0;
}

/* objc_getFutureClass */
static int future_class(const Step *step)
{
    Loader *loader = step->loader;
    const char *name = value_get_text(step->body, "name") ?: "";
    if (class_find_named(step->view, bytes_of(name)) || map_get(&loader->futures, name).number)
        return so_already(step);
    Ref future = WRITER_ADD(Future, step->writer, 0, writer_text(step->writer, name));
    writer_chain(&DRAFT(loader)->futures, future, &EDIT(Future, step->writer, future)->next);
    map_at(&loader->arena, &loader->futures, arena_strdup(&loader->arena, name))->number = future;
    return 0;
}

static bool is_under_construction(const Step *step, Ref cls)
{
    const Class *record = MAYBE(Class, step->view, cls);
    return record && record->flags & CLASS_DYNAMIC && !class_holds_name(step->view, record);
}

/* objc_allocateClassPair */
static int allocate_class(const Step *step)
{
    Loader *loader = step->loader;
    const char *name = value_get_text(step->body, "name") ?: "";
    Value stored = value_get(step->body, "superclass");
    Target above = {0};
    int r = stored.type == VALUE_NIL ? 0 : find_target(step, stored, &above);
    if (r < 0)
        return r;
    if (class_find_named(step->view, bytes_of(name)) || dynamic_class(loader, name) || text_equal(name, above.name))
        return error_set(step->error, ERROR_REFUSED, "there is already a class named %s", name);
    if (is_under_construction(step, above.cls))
        return error_set(step->error, ERROR_REFUSED, "the superclass %s is allocated but not registered", above.name);
    DynamicClass *dynamic = ARENA_NEW(&loader->arena, DynamicClass);
    const Class *superclass = MAYBE(Class, step->view, above.name ? use_target(step, &above) : 0);
    dynamic->sequence = step->operation->sequence;
    dynamic->cls = WRITER_ARRAY(Class, step->writer, 1).items;
    map_at(&loader->arena, &loader->dynamic, arena_strdup(&loader->arena, name))->pointer = dynamic;

    Class *cls = EDIT(Class, step->writer, dynamic->cls);
    cls->name = writer_text(step->writer, name);
    cls->flags = CLASS_KNOWN | CLASS_LINKED | CLASS_DYNAMIC |
                 (superclass ? superclass->flags & (CLASS_SWIFT_STABLE | CLASS_SWIFT_LEGACY) : CLASS_ROOT);
    cls->instance_size = (superclass ? class_instance_size(step->view, superclass) : 0) ?: DRAFT(loader)->word_size;
    set_superclass(loader, dynamic->cls, above.cls);
    realize_class(loader, dynamic->cls);
    writer_chain(&DRAFT(loader)->allocatedClasses, dynamic->cls, &cls->next);
    return 0;
}

static int find_dynamic(const Step *step, Target *target)
{
    int r = find_target(step, value_get(step->body, "class"), target);
    if (r == 0 && (!target->cls || !(class_at(step->loader, target->cls)->flags & CLASS_DYNAMIC)))
        return error_set(step->error, ERROR_REFUSED, "%s was not allocated at run time", target->name);
    return r;
}

/* objc_registerClassPair */
static int register_class(const Step *step)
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
    add_named_class(step->loader, target.cls, target.name);
    return 0;
}

/* objc_disposeClassPair. Apple only warns of subclasses, and leaves them dangling. */
static int dispose_class(const Step *step)
{
    Loader *loader = step->loader;
    Target target;
    int r = find_dynamic(step, &target);
    if (r < 0)
        return r;
    for (Ref ref = DRAFT(loader)->allocatedClasses.head; ref != target.cls; ref = class_at(loader, ref)->next)
        if (class_at(loader, ref)->superclass == target.cls && !(class_at(loader, ref)->flags & CLASS_DISPOSED))
            return error_set(step->error, ERROR_REFUSED, "%s still has the subclass %s", target.name,
                             loader_class_name(loader, ref));
    Class *cls = loader_edit(loader, target.cls);
    if (class_holds_name(step->view, cls)) {
        if (link_load(&cls->duplicates))
            return error_set(step->error, ERROR_REFUSED, "an image has a duplicate of %s; unregister it first",
                             target.name);
        EDIT(Name, step->writer, table_name(step->writer, &DRAFT(loader)->gdb_objc_realized_classes, target.name))
            ->target = 0;
    }
    cls->flags |= CLASS_DISPOSED;
    map_at(&loader->arena, &loader->dynamic, target.name)->pointer = NULL;
    return 0;
}

/* Only the size of a root is sure: one word. */
static bool has_unknown_size(const Step *step, const Class *cls)
{
    while (!(cls->flags & CLASS_PLACEHOLDER) && cls->superclass)
        cls = class_at(step->loader, cls->superclass);
    return cls->flags & CLASS_PLACEHOLDER && cls->superclass;
}

/* class_addIvar */
static int add_ivar(const Step *step)
{
    Target target;
    const char *name = value_get_text(step->body, "name") ?: "";
    uint64_t size = value_get_number(step->body, "size"), alignment = value_get_number(step->body, "alignment");
    int r = find_dynamic(step, &target);
    if (r < 0)
        return r;
    if (!is_under_construction(step, target.cls))
        return error_set(step->error, ERROR_REFUSED, "%s is registered, so its ivars are fixed", target.name);
    const Class *cls = class_at(step->loader, target.cls);
    CHAIN_EACH (Body, body, step->view, link_load(&cls->bodies))
        if (body->ivars.count && text_equal(text_at(step->view, ITEMS(Ivar, step->view, body->ivars)->name), name))
            return error_set(step->error, ERROR_REFUSED, "%s already has an ivar named %s", target.name, name);
    uint64_t mask = (UINT64_C(1) << (alignment & 31)) - 1,
             offset = (class_instance_size(step->view, cls) + mask) & ~mask;
    if (alignment > 31 || size > UINT32_MAX || offset + size > UINT32_MAX)
        return error_set(step->error, ERROR_REFUSED,
                         "an ivar of %" PRIu64 " bytes, aligned to 2^%" PRIu64 ", does not fit in 4 GiB", size,
                         alignment);
    Ref ivar = WRITER_ADD(Ivar, step->writer, intern(step, name), intern(step, value_get_text(step->body, "types")),
                          (uint32_t)offset, (uint32_t)size);
    push_body(step, (Body){.owner = target.cls, .ivars = {ivar, 1}, .instance_size = (uint32_t)(offset + size)});
    report(step, "offset", value_number(offset));
    report(step, "provisional", value_bool(has_unknown_size(step, cls)));
    return 0;
}

/* class_addProtocol */
static int add_protocol(const Step *step)
{
    Target target;
    const char *protocol = value_get_text(step->body, "protocol") ?: "";
    int r = find_target(step, value_get(step->body, "class"), &target);
    if (r < 0)
        return r;
    NameList adopted = {0};
    if (target.cls)
        adopted = class_conformances(&step->loader->temp, step->view, class_at(step->loader, target.cls));
    VEC_EACH (name, &adopted)
        if (text_equal(*name, protocol))
            return error_set(step->error, ERROR_REFUSED, "%s already conforms to %s", target.name, protocol);
    Ref cls = use_target(step, &target), names = WRITER_ADD(Ref, step->writer, intern(step, protocol));
    push_body(step, (Body){.owner = cls, .sides = 1 << SIDE_INSTANCE, .protocols = {names, 1}});
    return 0;
}

static Definition own_definition(const Step *step, const Site *site)
{
    Ref selector = selector_find(step->view, bytes_of(site->selector));
    if (!site->target.cls || !selector)
        return (Definition){0};
    return side_find(step->view, &class_at(step->loader, site->target.cls)->sides[site->side], selector);
}

static void add_given_method(const Step *step, Site *site)
{
    Method method = {value_get_number(step->body, "implementation"), intern(step, value_get_text(step->body, "types"))};
    define_single_method(step->loader, use_target(step, &site->target), site->side, BODY_DYNAMIC, site->selector,
                         method);
}

/* class_addMethod */
static int add_method(const Step *step)
{
    Site site;
    int r = find_site(step, "method", &site);
    if (r < 0)
        return r;
    Definition existing = own_definition(step, &site);
    if (existing.list)
        return error_set(step->error, ERROR_REFUSED, "there is already %s; replace it instead",
                         definition_name(&step->loader->temp, step->view, existing));
    add_given_method(step, &site);
    return 0;
}

/* method_setImplementation. The entry itself changes, so a later category still shadows it. */
static void set_implementation(const Step *step, Definition entry, Implementation implementation, bool exchanged)
{
    const MethodList *list = entry.list;
    Bucket *bucket = table_bucket(step->writer, &DRAFT(step->loader)->changes, ref_of(step->view, list), entry.index);
    link_store(&bucket->head, WRITER_ADD(Change, step->writer, link_load(&bucket->head),
                                         ref_of(step->view, implementation.original.list),
                                         implementation.original.index, exchanged, implementation.address));
    if (!class_is_extended(step->view, class_at(step->loader, list->owner), list->side))
        push_body(step, (Body){.owner = list->owner, .sides = (uint16_t)(1 << list->side)});
}

static Definition unseen_method(const Step *step, Receiver placeholder, const char *selector, const char *types)
{
    return define_single_method(step->loader, ref_of(step->view, receiver_class(step->view, placeholder)),
                                receiver_side(placeholder), BODY_UNSEEN, selector,
                                (Method){.types = intern(step, types)});
}

/* class_replaceMethod. A placeholder is taken to have the method, unseen. */
static int replace_method(const Step *step)
{
    Site site;
    int r = find_site(step, "method", &site);
    if (r < 0)
        return r;
    Definition entry = own_definition(step, &site);
    Ref cls = use_target(step, &site.target);
    if (!entry.list && class_at(step->loader, cls)->flags & CLASS_PLACEHOLDER)
        entry = unseen_method(step, receiver_of(cls, site.side), site.selector, value_get_text(step->body, "types"));
    if (!entry.list) {
        report(step, "previous", NIL);
        add_given_method(step, &site);
        return 0;
    }
    report(step, "previous",
           implementation_row(&step->loader->temp, step->view, definition_implementation(step->view, entry)));
    set_implementation(step, entry, (Implementation){value_get_number(step->body, "implementation")}, false);
    return 0;
}

static Resolution resolve_site(const Step *step, const Site *site)
{
    const Target *target = &site->target;
    Receiver receiver = target->cls ? receiver_of(target->cls, site->side)
                                    : receiver_find(step->view, bytes_of(target->name), site->side);
    return resolve(step->view, receiver, selector_find(step->view, bytes_of(site->selector)));
}

/* A method that a rebuild has removed is gone, rather than an unseen one of a placeholder. */
static bool has_method(const Step *step, const Site *site)
{
    Resolution found = resolve_site(step, site);
    return found.winner.list || (!site->seen && (found.status == STATUS_UNKNOWN || !site->target.cls));
}

static void mark_exchanged(const Step *step, const char *field)
{
    Value cls = value_get(value_get(step->body, field), "class");
    DynamicClass *dynamic = dynamic_class(step->loader, value_get_text(cls, "name"));
    if (dynamic && value_get_bool(cls, "dynamic"))
        dynamic->exchanged = true;
}

/* method_exchangeImplementations, of what class_getInstanceMethod finds: that can be a superclass's entry. */
static int exchange_methods(const Step *step)
{
    static const char *const fields[] = {"first", "second"};
    Site sites[2];
    Definition entries[2];
    /* A stored exchange counts even while it is skipped, because a rebuild can bring its method back. */
    for (int i = 0; i < 2 && !step->operation->required; i++)
        mark_exchanged(step, fields[i]);
    for (int i = 0; i < 2; i++) {
        int r = find_site(step, fields[i], &sites[i]);
        if (r < 0)
            return r;
        if (!has_method(step, &sites[i]))
            return error_set(step->error, ERROR_NOT_FOUND, "no method answers %s[%s %s]", side_sign(sites[i].side),
                             sites[i].target.name, sites[i].selector);
    }
    for (int i = 0; i < 2; i++) {
        use_target(step, &sites[i].target);
        Resolution found = resolve_site(step, &sites[i]);
        entries[i] = found.winner.list ? found.winner : unseen_method(step, found.via, sites[i].selector, NULL);
        report(step, fields[i], value_text(definition_name(&step->loader->temp, step->view, entries[i])));
        mark_exchanged(step, fields[i]);
    }
    Implementation first = definition_implementation(step->view, entries[0]);
    set_implementation(step, entries[0], definition_implementation(step->view, entries[1]), true);
    set_implementation(step, entries[1], first, true);
    return 0;
}

int apply_change(Loader *loader, const Operation *operation)
{
    static const struct {
        const char *name;
        int (*apply)(const Step *step);
    } changes[] = {
        {"realize", realize},
        {"future_class", future_class},
        {"allocate_class", allocate_class},
        {"register_class", register_class},
        {"dispose_class", dispose_class},
        {"add_ivar", add_ivar},
        {"add_protocol", add_protocol},
        {"add_method", add_method},
        {"replace_method", replace_method},
        {"exchange_methods", exchange_methods},
    };
    const char *name = value_get_text(operation->body, "op");
    Step step = {loader, VIEW(loader), &loader->writer, operation, operation->body, loader->error};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        if (text_equal(name, changes[i].name))
            return changes[i].apply(&step);
    return error_set(loader->error, ERROR_INVALID, "this release has no operation %s", name ?: "without a name");
}
