/*
 * objc4's load_images: the order in which +load methods and static initializers would run. Nothing is executed.
 *
 * Images take their turns in dyld's initializer order, libraries first. In each turn come the classes' +load methods,
 * then the categories', and then the image's static initializers.
 */
#include "steps.h"

#include "method_names.h"

static void add_load(Loader *loader, Load load)
{
    Ref ref = writer_add(&loader->writer, &load, sizeof load, alignof(Load));
    writer_chain(&DRAFT(loader)->loads, ref, &EDIT(Load, &loader->writer, ref)->next);
}

/* Only the list's own +load counts, never one that a category or a superclass gives. */
static Definition load_method_of(Loader *loader, Ref list)
{
    Ref selector = list ? selector_find(VIEW(loader), bytes_of("load")) : 0;
    return selector ? list_find(AT(MethodList, VIEW(loader), list), selector, 0) : (Definition){0};
}

static void call_load_method(Loader *loader, const LoadedImage *image, Definition method, Ref pulled_by)
{
    if (!method.list)
        return;
    TRACE(loader, TRACE_LOAD_METHODS, "%s", definition_name(&loader->temp, VIEW(loader), method));
    add_load(loader, (Load){.kind = method.list->body ? LOAD_CATEGORY : LOAD_CLASS,
                            .image = image->ref,
                            .list = ref_of(VIEW(loader), method.list),
                            .index = method.index,
                            .pulled_by = pulled_by,
                            .address = definition_method(method)->address});
}

static bool initializes_after(const LoadedImage *a, const LoadedImage *b)
{
    if (!a)
        return false;
    if (a->link.batch != b->link.batch)
        return a->link.batch > b->link.batch;
    return a->init_position > b->init_position;
}

/* Superclasses load first. An ancestor in a later image is pulled forward; its categories are not. */
static void schedule_class_load(Loader *loader, const LoadedImage *image, Ref cls, RefList *path)
{
    if (!cls || class_at(loader, cls)->flags & CLASS_IGNORED)
        return;
    /* Climb to the first ancestor that is scheduled already, and then call the methods on the way back down. */
    for (Ref ref = cls; ref && map_add_number(&loader->arena, &loader->loaded, ref);
         ref = class_at(loader, ref)->superclass)
        VEC_PUSH(&loader->temp, path, ref);
    while (path->count) {
        Ref ref = path->items[--path->count];
        bool pulled = ref != cls && initializes_after(loader_image_of(loader, ref), image);
        call_load_method(loader, image, load_method_of(loader, class_at(loader, ref)->sides[SIDE_CLASS].methods),
                         pulled ? cls : 0);
    }
}

static int schedule_category_load(Loader *loader, const LoadedImage *image, const Body *category)
{
    if (!category->owner)
        return 0;
    if (class_at(loader, category->owner)->flags & (CLASS_SWIFT_STABLE | CLASS_STUB)) {
        const char *name = text_at(VIEW(loader), category->name) ?: "";
        const char *cls = loader_class_name(loader, category->owner);
        return loader_fatal(loader, image, arena_printf(&loader->temp, "%s(%s)", cls, name),
                            arena_printf(&loader->temp,
                                         "category %s of the Swift class %s has a +load method, which aborts Apple's "
                                         "runtime at launch; move that code to a constructor function",
                                         name, cls));
    }
    realize_class(loader, category->owner);
    call_load_method(loader, image, load_method_of(loader, category->methods[SIDE_CLASS]), 0);
    return 0;
}

static int prepare_load_methods(Loader *loader, LoadedImage *image)
{
    const Body *categories = ITEMS(Body, VIEW(loader), AT(Image, VIEW(loader), image->ref)->categories);
    RefList path = {0};
    VEC_EACH (link, &image->pack->nonlazy_class_list)
        schedule_class_load(loader, image, bind_link(loader, image, *link), &path);
    VEC_EACH (index, &image->pack->nonlazy_category_list) {
        int r = schedule_category_load(loader, image, &categories[*index]);
        if (r < 0)
            return r;
    }
    return 0;
}

int load_images(Loader *loader, const ImageList *images)
{
    VEC_EACH (each, images) {
        LoadedImage *image = *each;
        const Member *members = ITEMS(Member, VIEW(loader), AT(Image, VIEW(loader), image->ref)->members);
        loader->tracing = image->is_traced;
        int r = prepare_load_methods(loader, image);
        if (r < 0)
            return r;
        VEC_EACH (initializer, &image->pack->initializers)
            add_load(loader, (Load){.kind = LOAD_INITIALIZER,
                                    .image = image->ref,
                                    .symbol = define_string(loader, image, initializer->symbol),
                                    .member = initializer->member ? members[initializer->member - 1].name : 0,
                                    .address = initializer->address});
    }
    return 0;
}
