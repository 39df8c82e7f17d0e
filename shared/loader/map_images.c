/* map_images and _read_images. Each phase ends for the whole batch before the next starts. */
#include "steps.h"

#include "method_names.h"

static const char *label_of(Loader *loader, const LoadedImage *image)
{
    return image_label(VIEW(loader), image->ref);
}

/* realizeClassWithoutSwift. Its categories count as attached from here on; no answer depends on it. */
void realize_class(Loader *loader, Ref cls)
{
    for (; cls && !class_is_realized(VIEW(loader), class_at(loader, cls)); cls = class_at(loader, cls)->superclass) {
        if (class_at(loader, cls)->flags & (CLASS_IGNORED | CLASS_STUB))
            return;
        TRACE(loader, TRACE_CLASS_SETUP, "realizing class '%s'", loader_class_name(loader, cls));
        writer_stamp(&loader->writer, &EDIT(Class, &loader->writer, cls)->realized);
    }
}

/* addNamedClass, for a name that is free. */
void add_named_class(Loader *loader, Ref cls, const char *name)
{
    Writer *writer = &loader->writer;
    Table *table = &DRAFT(loader)->gdb_objc_realized_classes;
    const Class *record = class_at(loader, cls);
    Ref entry = table_adopt_name(writer, table, name, record->image ? record->name - (Ref)offsetof(Name, text) : 0);
    ((Name *)loader_edit(loader, entry))->target = cls;
    writer_stamp(writer, &EDIT(Class, writer, cls)->named);
}

/* addClassTableEntry. Says whether the class is new to the world, and not dropped. */
static bool add_class_table_entry(Loader *loader, Ref ref)
{
    if (!ref || class_at(loader, ref)->flags & (CLASS_KNOWN | CLASS_STUB))
        return false;
    Class *cls = loader_edit(loader, ref);
    bool dropped = cls->flags & CLASS_IGNORED;
    cls->flags |= CLASS_KNOWN;
    writer_chain(dropped ? &DRAFT(loader)->ignored : &DRAFT(loader)->allocatedClasses, ref, &cls->next);
    if (dropped)
        TRACE(loader, TRACE_CLASS_SETUP, "IGNORING class '%s', whose weak-linked superclass is missing",
              loader_class_name(loader, ref));
    return !dropped;
}

static void fill_future_class(Loader *loader, Ref cls, const char *name, RefList *filled)
{
    Ref future = (Ref)map_get(&loader->futures, name).number;
    if (!future)
        return;
    TRACE(loader, TRACE_FUTURE_CLASSES, "filling future class '%s' from %s", name,
          image_label(VIEW(loader), class_at(loader, cls)->image));
    map_at(&loader->arena, &loader->futures, name)->number = 0;
    writer_push_node(&loader->writer, &EDIT(Future, &loader->writer, future)->filled, cls);
    EDIT(Class, &loader->writer, cls)->flags |= CLASS_WAS_FUTURE;
    VEC_PUSH(&loader->temp, filled, cls);
}

/* readClass. A name goes to the first class read; one that loses it is complete all the same. */
static void read_class(Loader *loader, Ref cls, RefList *filled)
{
    if (!add_class_table_entry(loader, cls) || !class_at(loader, cls)->name)
        return;
    const char *name = loader_class_name(loader, cls), *image = image_label(VIEW(loader), class_at(loader, cls)->image);
    const Class *holder = class_find_named(VIEW(loader), bytes_of(name));
    if (!holder) {
        TRACE(loader, TRACE_CLASS_SETUP, "reading class '%s' from %s", name, image);
        fill_future_class(loader, cls, name, filled);
        add_named_class(loader, cls, name);
        return;
    }
    TRACE(loader, TRACE_CLASS_SETUP, "class '%s' in %s is a duplicate; the one in %s keeps the name", name, image,
          class_image_label(VIEW(loader), holder));
    EDIT(Class, &loader->writer, cls)->flags |= CLASS_DUPLICATE;
    writer_push_node(&loader->writer, &EDIT(Class, &loader->writer, ref_of(VIEW(loader), holder))->duplicates, cls);
}

/* readProtocol. The first protocol of a name replaces all later ones. */
static void read_protocol(Loader *loader, LoadedImage *image, const PackProtocol *source)
{
    Writer *writer = &loader->writer;
    const char *name = pack_string(image->pack, source->name);
    Ref entry = table_name(writer, &DRAFT(loader)->protocols, name), kept = AT(Name, VIEW(loader), entry)->target;
    if (kept) {
        TRACE(loader, TRACE_PROTOCOL_SETUP, "protocol '%s' in %s is replaced by the one in %s", name,
              label_of(loader, image), image_label(VIEW(loader), AT(Protocol, VIEW(loader), kept)->image));
        return;
    }
    TRACE(loader, TRACE_PROTOCOL_SETUP, "protocol '%s' is defined by %s", name, label_of(loader, image));
    Array parents = WRITER_ARRAY(Ref, writer, source->parents.count);
    Ref *names = EDIT(Ref, writer, parents.items);
    for (uint32_t i = 0; i < parents.count; i++)
        names[i] = define_string(loader, image, image->pack->protocol_names.items[source->parents.first + i]);
    EDIT(Name, writer, entry)->target = WRITER_ADD(Protocol, writer, image->ref, parents);
}

/* One that no list has still has parents, which count unless a listed one takes its name. */
static void read_protocols(Loader *loader, const ImageList *images, bool listed)
{
    VEC_EACH (image, images) {
        loader->tracing = (*image)->fresh;
        VEC_EACH (protocol, &(*image)->pack->protocols)
            if (protocol->flags & PACK_PROTOCOL_LISTED ? listed : !listed && protocol->parents.count)
                read_protocol(loader, *image, protocol);
    }
}

static void trace_replaced_methods(Loader *loader, const MethodList *list)
{
    const Snapshot *view = VIEW(loader);
    for (uint32_t i = 0; i < list->count; i++) {
        Definition method = {list, i};
        Definition old = side_find(view, &class_at(loader, list->owner)->sides[list->side], list->selectors[i]);
        if (old.list && !(list->side == SIDE_CLASS && text_equal(definition_selector(view, method), "load")))
            TRACE(loader, TRACE_REPLACED_METHODS, "%s in %s by %s in %s", definition_name(&loader->temp, view, old),
                  definition_image_label(view, old) ?: "?", definition_name(&loader->temp, view, method),
                  definition_image_label(view, method));
    }
}

/* attachCategories. Its methods are indexed now even if it waits, since looking must not realize a class. */
static void attach_category(Loader *loader, Ref ref)
{
    Writer *writer = &loader->writer;
    Body *body = EDIT(Body, writer, ref);
    Class *cls = EDIT(Class, writer, body->owner);
    bool waits = !class_is_realized(VIEW(loader), cls);
    TRACE(loader, TRACE_CLASS_SETUP, "%s category %s(%s) from %s", waits ? "setting aside" : "attaching",
          loader_class_name(loader, body->owner), text_at(VIEW(loader), body->name) ?: "",
          image_label(VIEW(loader), body->image));
    if (waits && body->sides && map_add_number(&loader->arena, &loader->waiting, body->owner)) {
        Ref node = WRITER_ADD(Node, writer, 0, body->owner);
        writer_chain(&DRAFT(loader)->unattachedCategories, node, &EDIT(Node, writer, node)->next);
    }
    writer_push(&cls->bodies, ref, &body->next);
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS && !(cls->flags & CLASS_STUB); side++) {
        if (!body->methods[side])
            continue;
        if (loader->tracing && loader->call->traced & 1U << TRACE_REPLACED_METHODS)
            trace_replaced_methods(loader, AT(MethodList, VIEW(loader), body->methods[side]));
        attach_list(loader, body->methods[side]);
    }
}

/* load_categories_nolock. */
static void load_categories(Loader *loader, const LoadedImage *image)
{
    const Body *bodies = ITEMS(Body, VIEW(loader), AT(Image, VIEW(loader), image->ref)->categories);
    bool *seen = ARENA_ARRAY(&loader->temp, bool, image->pack->categories.count);
    VEC_EACH (index, &image->pack->category_list) {
        if (!bodies[*index].owner)
            TRACE(loader, TRACE_CLASS_SETUP, "IGNORING category '%s' in %s, whose weak-linked class is missing",
                  text_at(VIEW(loader), bodies[*index].name) ?: "", label_of(loader, image));
        else if (!seen[*index])
            attach_category(loader, ref_of(VIEW(loader), &bodies[*index]));
        seen[*index] = true;
    }
}

/* A class that only __objc_nlclslist, a subclass or a category points to is known, but has no name. */
static void read_unlisted_classes(Loader *loader, const LoadedImage *image)
{
    for (uint32_t i = 0; i < image->pack->classes.count; i++) {
        Ref cls = image->classes + i * (Ref)sizeof(Class);
        if (class_at(loader, cls)->flags & CLASS_LINKED)
            add_class_table_entry(loader, cls);
    }
}

static void realize_nonlazy_classes(Loader *loader, LoadedImage *image)
{
    VEC_EACH (link, &image->pack->nonlazy_class_list) {
        Ref cls = bind_link(loader, image, *link);
        if (cls && class_at(loader, cls)->image == image->ref)
            EDIT(Class, &loader->writer, cls)->flags |= CLASS_NONLAZY;
        realize_class(loader, cls);
    }
}

/* Declares `image`, and traces what follows only if it is new to the world. */
#define EACH_IMAGE(image, loader, images) \
    VEC_EACH (image, images)              \
        if ((loader)->tracing = (*(image))->fresh, true)

void map_images(Loader *loader, const ImageList *images)
{
    RefList filled = {0};
    size_t class_count = 0;
    EACH_IMAGE (image, loader, images) {
        const PackImage *pack = (*image)->pack;
        TRACE(loader, TRACE_IMAGES, "reading %s (%s, %s%s)", (*image)->link.key, pack_kind_name(pack->kind), pack->arch,
              pack->flags & PACK_IMAGE_OBJC ? "" : ", no Objective-C");
        class_count += pack->class_list.count;
        VEC_EACH (selector, &pack->selector_refs)
            define_selector(loader, *image, *selector);
    }
    table_reserve(&loader->writer, &DRAFT(loader)->gdb_objc_realized_classes, class_count);
    EACH_IMAGE (image, loader, images)
        VEC_EACH (link, &(*image)->pack->class_list)
            read_class(loader, bind_link(loader, *image, *link), &filled);
    EACH_IMAGE (image, loader, images)
        read_unlisted_classes(loader, *image);
    read_protocols(loader, images, true);
    read_protocols(loader, images, false);
    EACH_IMAGE (image, loader, images)
        load_categories(loader, *image);
    EACH_IMAGE (image, loader, images)
        realize_nonlazy_classes(loader, *image);
    VEC_EACH (cls, &filled)
        realize_class(loader, *cls);
}
