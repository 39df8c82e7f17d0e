/*
 * objc4's map_images and _read_images: a batch's classes get their names, and its protocols and categories are read.
 *
 * Each phase ends for the whole batch before the next starts, and goes through the images in read order. That order
 * decides every contest: the first class read keeps a name, and the last category read wins a selector.
 */
#include "steps.h"

#include "display_index.h"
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
int add_named_class(Loader *loader, Ref cls, const char *name)
{
    Writer *writer = &loader->writer;
    Table *table = &DRAFT(loader)->gdb_objc_realized_classes;
    const Class *record = class_at(loader, cls);
    /* The name of a class in an image was written inside a Name, ready for the table. */
    Ref prepared = record->image ? record->name - (Ref)offsetof(Name, text) : 0;
    Ref entry = table_adopt_name(writer, table, name, prepared);
    /* A class that was disposed of leaves its Name in the table. */
    if (writer_has_sealed(writer, entry))
        return STEP_NEEDS_REPLAY;
    EDIT(Name, writer, entry)->target = cls;
    writer_stamp(writer, &EDIT(Class, writer, cls)->named);
    display_index_add(writer, &loader->temp, cls, name);
    return 0;
}

/* addClassTableEntry. Says whether the class is new to the world, and not dropped. */
static bool add_class_table_entry(Loader *loader, Ref ref)
{
    if (!ref || class_at(loader, ref)->flags & (CLASS_KNOWN | CLASS_STUB))
        return false;
    Class *cls = edit_new_class(loader, ref);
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
static int read_class(Loader *loader, Ref cls, RefList *filled)
{
    if (!add_class_table_entry(loader, cls) || !class_at(loader, cls)->name)
        return 0;
    const char *name = loader_class_name(loader, cls);
    const char *image = image_label(VIEW(loader), class_at(loader, cls)->image);
    const Class *holder = class_find_named(VIEW(loader), bytes_of(name));
    if (!holder)
        holder = MAYBE(Class, VIEW(loader), placeholder_holding(loader, name));
    if (!holder) {
        TRACE(loader, TRACE_CLASS_SETUP, "reading class '%s' from %s", name, image);
        fill_future_class(loader, cls, name, filled);
        return add_named_class(loader, cls, name);
    }
    TRACE(loader, TRACE_CLASS_SETUP, "class '%s' in %s is a duplicate; the one in %s keeps the name", name, image,
          class_image_label(VIEW(loader), holder) ?: text_at(VIEW(loader), holder->source));
    edit_new_class(loader, cls)->flags |= CLASS_DUPLICATE;
    writer_push_node(&loader->writer, &EDIT(Class, &loader->writer, ref_of(VIEW(loader), holder))->duplicates, cls);
    return 0;
}

/* The world ends up as if the class had never held the name: the duplicates are read again, in their order. */
void remove_named_class(Loader *loader, Ref cls)
{
    Writer *writer = &loader->writer;
    Class *holder = edit_new_class(loader, cls);
    Ref entry = table_name(writer, &DRAFT(loader)->gdb_objc_realized_classes, loader_class_name(loader, cls));
    EDIT(Name, writer, entry)->target = 0;

    RefList losers = CHAIN_IN_ORDER(Node, &loader->temp, VIEW(loader), link_load(&holder->duplicates));
    if (!losers.count)
        return;
    writer_store_link(writer, &holder->duplicates, 0);
    Ref heir = AT(Node, VIEW(loader), losers.items[0])->target;
    edit_new_class(loader, heir)->flags &= ~(uint32_t)CLASS_DUPLICATE;
    for (uint32_t i = 1; i < losers.count; i++)
        writer_push_node(writer, &EDIT(Class, writer, heir)->duplicates,
                         AT(Node, VIEW(loader), losers.items[i])->target);

    RefList filled = {0};
    fill_future_class(loader, heir, loader_class_name(loader, heir), &filled);
    if (filled.count)
        realize_class(loader, heir);
    int r = add_named_class(loader, heir, loader_class_name(loader, heir));
    assert(r == 0); /* the Name is no older than the class that held it */
}

/* readProtocol. The first protocol of a name replaces all later ones. */
static void read_protocol(Loader *loader, LoadedImage *image, const PackProtocol *source)
{
    Writer *writer = &loader->writer;
    const char *name = pack_string(image->pack, source->name);
    Ref entry = table_name(writer, &DRAFT(loader)->protocols, name);
    Ref kept = AT(Name, VIEW(loader), entry)->target;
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

static void read_listed_protocols(Loader *loader, LoadedImage *image)
{
    VEC_EACH (protocol, &image->pack->protocols)
        if (protocol->flags & PACK_PROTOCOL_LISTED)
            read_protocol(loader, image, protocol);
}

/* A protocol that no list has still has parents, which count unless a listed one has taken its name. */
static void read_unlisted_protocols(Loader *loader, LoadedImage *image)
{
    VEC_EACH (protocol, &image->pack->protocols)
        if (!(protocol->flags & PACK_PROTOCOL_LISTED) && protocol->parents.count)
            read_protocol(loader, image, protocol);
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
    writer_push(writer, &cls->bodies, ref, &body->next);
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS && !(cls->flags & CLASS_STUB); side++) {
        if (!body->methods[side])
            continue;
        if (loader_is_tracing(loader, TRACE_REPLACED_METHODS))
            trace_replaced_methods(loader, AT(MethodList, VIEW(loader), body->methods[side]));
        attach_list(loader, body->methods[side]);
    }
}

/* load_categories_nolock. */
static void load_categories(Loader *loader, LoadedImage *image)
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
static void read_unlisted_classes(Loader *loader, LoadedImage *image)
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

/* What objc4 calls fixing up selector references. */
static void register_selectors(Loader *loader, LoadedImage *image)
{
    const PackImage *pack = image->pack;
    TRACE(loader, TRACE_IMAGES, "reading %s (%s, %s%s)", image->link.key, pack_kind_name(pack->kind), pack->arch,
          pack->flags & PACK_IMAGE_OBJC ? "" : ", no Objective-C");
    VEC_EACH (selector, &pack->selector_refs)
        define_selector(loader, image, *selector);
}

static void run_phase(Loader *loader, const ImageList *images, void (*phase)(Loader *loader, LoadedImage *image))
{
    VEC_EACH (image, images) {
        loader->tracing = (*image)->is_traced;
        phase(loader, *image);
    }
}

/* `filled` gains the classes that fill a future one. */
static int read_classes(Loader *loader, const ImageList *images, RefList *filled)
{
    size_t count = 0;
    VEC_EACH (image, images)
        count += (*image)->pack->class_list.count;
    table_reserve(&loader->writer, &DRAFT(loader)->gdb_objc_realized_classes, count);

    VEC_EACH (image, images) {
        loader->tracing = (*image)->is_traced;
        VEC_EACH (link, &(*image)->pack->class_list) {
            int r = read_class(loader, bind_link(loader, *image, *link), filled);
            if (r != 0)
                return r;
        }
    }
    return 0;
}

int map_images(Loader *loader, const ImageList *images)
{
    run_phase(loader, images, register_selectors);
    RefList filled = {0};
    int r = read_classes(loader, images, &filled);
    if (r != 0)
        return r;
    run_phase(loader, images, read_unlisted_classes);
    run_phase(loader, images, read_listed_protocols);
    run_phase(loader, images, read_unlisted_protocols);
    run_phase(loader, images, load_categories);
    run_phase(loader, images, realize_nonlazy_classes);
    VEC_EACH (cls, &filled)
        realize_class(loader, *cls);
    return 0;
}
