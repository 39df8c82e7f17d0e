/*
 * Gives each class its superclass, and each category its class. With the superclass come the things that objc4 works
 * out when it realizes a class: whether the class is dropped, and where its ivars lie. They are done for every class at
 * once, so that looking at a class never has to change it.
 */
#include "ivar_slide.h"
#include "steps.h"

/* Set in Class.flags only while link_class() is climbing through the class, to notice a cycle. */
enum { CLASS_ON_PATH = 1 << 30 };

static const PackClass *source_of(const LoadedImage *image, Ref cls)
{
    return &image->pack->classes.items[(cls - image->classes) / sizeof(Class)];
}

/*
 * reconcileInstanceVariables. If the superclass has grown since the class was compiled, its ivars slide up, by a
 * multiple of their largest alignment. A size that is not known is 0, so nothing slides beneath it.
 */
static void reconcile_instance_variables(Loader *loader, const LoadedImage *image, Class *cls)
{
    const PackClass *source = source_of(image, ref_of(VIEW(loader), cls));
    uint32_t above = cls->superclass ? class_at(loader, cls->superclass)->instance_size : 0;
    if (source->instance_start >= above)
        return;
    uint32_t mask = 0;
    for (uint32_t i = 0; i < source->ivars.count; i++)
        mask |= (UINT32_C(1) << image->pack->ivars.items[source->ivars.first + i].alignment) - 1;
    uint32_t slide = ivar_slide(source->instance_start, above, mask);
    cls->instance_size += slide;
    if (!cls->own)
        return;
    Body *body = EDIT(Body, &loader->writer, cls->own);
    body->slide = slide;
    for (uint32_t i = 0; i < body->ivars.count; i++)
        EDIT(Ivar, &loader->writer, body->ivars.items)[i].offset += slide;
}

/* missingWeakSuperclass: it should have a superclass and has none, or the same goes for an ancestor. */
static bool is_missing_weak_superclass(Loader *loader, const Class *cls)
{
    if (!cls->superclass)
        return !(cls->flags & CLASS_ROOT);
    return class_at(loader, cls->superclass)->flags & CLASS_IGNORED;
}

/* Its superclass is linked already. */
static void finish_class(Loader *loader, Ref ref)
{
    Class *cls = edit_new_class(loader, ref);
    cls->flags = (cls->flags & ~(uint32_t)CLASS_ON_PATH) | CLASS_LINKED;
    if (cls->flags & CLASS_STUB)
        return;
    if (is_missing_weak_superclass(loader, cls)) {
        cls->flags |= CLASS_IGNORED;
        return;
    }
    reconcile_instance_variables(loader, loader_image_of(loader, ref), cls);
    /* methodizeClass gives a root metaclass a no-op +initialize, above its own list and below its categories. */
    if (!cls->superclass && !side_find(VIEW(loader), &cls->sides[SIDE_CLASS], DRAFT(loader)->initialize).list)
        define_single_method(loader, ref, SIDE_CLASS, BODY_INITIALIZE, "initialize", (Method){0});
}

/* Climbs to the first ancestor that is linked, then finishes the classes on the way back down. `path` is spare room. */
static int link_class(Loader *loader, Ref first, RefList *path)
{
    for (Ref ref = first; ref && !(class_at(loader, ref)->flags & CLASS_LINKED);
         ref = class_at(loader, ref)->superclass) {
        /* An earlier image can export a class that it does not list, which nothing has linked until now. */
        if (writer_has_sealed(&loader->writer, ref))
            return STEP_NEEDS_REPLAY;
        Class *cls = edit_new_class(loader, ref);
        LoadedImage *image = loader_image_of(loader, ref);
        Ref superclass = cls->flags & CLASS_STUB ? 0 : bind_link(loader, image, source_of(image, ref)->superclass);
        cls->flags |= CLASS_ON_PATH;
        VEC_PUSH(&loader->temp, path, ref);
        if (superclass && class_at(loader, superclass)->flags & CLASS_ON_PATH) {
            const char *name = loader_class_name(loader, ref);
            int r = loader_fatal(
                loader, image, name,
                arena_printf(&loader->temp, "class %s is its own ancestor, in a cycle of superclasses", name));
            if (r < 0)
                return r;
            superclass = 0;
        }
        set_superclass(loader, ref, superclass);
    }
    while (path->count)
        finish_class(loader, path->items[--path->count]);
    return 0;
}

static int bind_category(Loader *loader, LoadedImage *image, uint32_t index, RefList *path)
{
    Writer *writer = &loader->writer;
    Ref owner = bind_link(loader, image, image->pack->categories.items[index].target);
    int r = link_class(loader, owner, path);
    if (r != 0 || !owner || class_at(loader, owner)->flags & CLASS_IGNORED)
        return r;
    Body *body = EDIT(Body, writer, AT(Image, VIEW(loader), image->ref)->categories.items) + index;
    body->owner = owner;
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++)
        if (body->methods[side])
            EDIT(MethodList, writer, body->methods[side])->owner = owner;
    return 0;
}

int bind_classes(Loader *loader, LoadedImage *image)
{
    const PackImage *pack = image->pack;
    const PackWords *classes[] = {&pack->class_list, &pack->nonlazy_class_list};
    const PackWords *categories[] = {&pack->category_list, &pack->nonlazy_category_list};
    RefList path = {0};
    int r = 0;
    for (size_t list = 0; list < 2; list++) {
        for (uint32_t i = 0; r == 0 && i < classes[list]->count; i++)
            r = link_class(loader, bind_link(loader, image, classes[list]->items[i]), &path);
        for (uint32_t i = 0; r == 0 && i < categories[list]->count; i++)
            r = bind_category(loader, image, categories[list]->items[i], &path);
    }
    return r;
}
