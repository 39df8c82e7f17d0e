/*
 * The loader's steps, under objc4's and dyld's names. apply.c gives their order.
 *
 * A step returns 0 to go on. Anything else ends the call, which loader.c then undoes: a negated ErrorCode, or one of
 * the two results below.
 */
#pragma once

#include "hash_tables.h"
#include "loader_state.h"

#include <assert.h>

enum {
    STEP_UNCHANGED = 1,    /* the change was so already, and nothing has been written */
    STEP_NEEDS_REPLAY = 2, /* going on would change more than a Link or a Word in a record that readers may see */
};

#define VIEW(loader) (&(loader)->writer.view)
#define DRAFT(loader) (&(loader)->writer.draft)

/* Whether a result is an error that lies in the operation, and would come again, rather than in memory or the store. */
static inline bool error_is_refusal(int result)
{
    return result < 0 && result != -ERROR_SYSTEM && result != -ERROR_STORE && result != -ERROR_LIMIT;
}

static inline const Class *class_at(Loader *loader, Ref cls)
{
    return AT(Class, VIEW(loader), cls);
}

/* For changing any of its fields, which is safe only while no reader can see it. */
static inline Class *edit_new_class(Loader *loader, Ref cls)
{
    assert(!writer_has_sealed(&loader->writer, cls));
    return EDIT(Class, &loader->writer, cls);
}

static inline LoadedImage *loader_image_of(Loader *loader, Ref cls)
{
    return map_get_number(&loader->images_by_ref, class_at(loader, cls)->image).pointer;
}

static inline bool loader_is_tracing(const Loader *loader, Trace trace)
{
    return loader->tracing && loader->request->traced & 1U << trace;
}

/* steps.c */
__attribute__((format(printf, 3, 4))) void loader_trace(Loader *loader, Trace trace, const char *format, ...);
/* The arguments are worked out only if the trace is on. */
#define TRACE(loader, trace, ...)                         \
    do {                                                  \
        if (loader_is_tracing((loader), (trace)))         \
            loader_trace((loader), (trace), __VA_ARGS__); \
    } while (0)
/* Something for `check` to report as fatal-load. */
void loader_add_fault(Loader *loader, const LoadedImage *image, const char *subject, const char *message);
/* What would abort Apple's runtime: an error, or under keep_going a Fault and 0. */
int loader_fatal(Loader *loader, const LoadedImage *image, const char *subject, const char *message);
const char *loader_class_name(Loader *loader, Ref cls);

/* apply.c: applies the request's operations, and seals a Commit. The room for it is doubled `slack` times. */
int apply_operations(Loader *loader, unsigned slack);

/* define.c: records for what an image holds, before anything is bound or known. */
int define_image(Loader *loader, LoadedImage *image);
Ref define_string(Loader *loader, LoadedImage *image, PackString string);
void set_superclass(Loader *loader, Ref cls, Ref superclass);

/* labels.c: the shortest end of each image's key that tells it from the others. */
void label_image(Loader *loader, LoadedImage *image);

/* method_lists.c */
/* Hashes the image's strings in one pass, so that the selectors' slots can be prefetched. */
void prepare_selectors(Loader *loader, LoadedImage *image);
Ref define_selector(Loader *loader, LoadedImage *image, PackString string);
/* A class's own list has an `owner`, and a category's a `body`. 0 for an empty range. */
Ref define_list(Loader *loader, LoadedImage *image, PackRange range, int side, Ref owner, Ref body);
/* Pushes a Body with one method onto a class, and gives that method. */
Definition define_single_method(Loader *loader, Ref cls, int side, BodyKind kind, const char *selector, Method method);
/* Puts a list on top of its owner's stack. */
void attach_list(Loader *loader, Ref list);

/* bind.c */
int bind_add_exports(Loader *loader, LoadedImage *image);
void bind_libraries(Loader *loader, LoadedImage *image);
/* 0 for null. */
Ref bind_link(Loader *loader, LoadedImage *image, PackLink link);
const char *class_name_of_symbol(const char *symbol);

/* hierarchy.c: binds every class that the image lists or extends, superclass first. */
int bind_classes(Loader *loader, LoadedImage *image);

/* placeholders.c */
/* Finds it or makes it, with its ancestors. `library` may be NULL. */
Ref placeholder_for(Loader *loader, const char *name, const char *library);
/*
 * What a class symbol that no image provides is bound to. `library` is the install name that the bind gives, or NULL.
 * It is 0 only for a weak import that a complete system shows to be absent.
 */
Ref placeholder_for_symbol(Loader *loader, const char *symbol, const char *library, bool weak);
/* The placeholder of a loaded system class that has this name, and so keeps it from any other class; else 0. */
Ref placeholder_holding(Loader *loader, const char *name);
/* An entry that stands for a method of the real class behind a placeholder, so that it can be swizzled. */
Definition placeholder_method(Loader *loader, Receiver placeholder, const char *selector, const char *types);
bool placeholder_is_root(const char *name);

/* system_libraries.c */
/* Gives the world the system that its first batch asks for, unless that is another platform's or architecture's. */
int choose_system(Loader *loader, const Batch *batch, const PackImage *leader);
/* Records which of the system's libraries a batch loads. Its linked images come in read order. */
void load_system_libraries(Loader *loader, const ImageList *images);

/* map_images.c and load_images.c: a batch's linked images, in read order and in initializer order. */
int map_images(Loader *loader, const ImageList *images);
int load_images(Loader *loader, const ImageList *images);
void realize_class(Loader *loader, Ref cls);
int add_named_class(Loader *loader, Ref cls, const char *name);
/* Takes the name from a class that is being disposed of, and passes it to the first class that had lost it. */
void remove_named_class(Loader *loader, Ref cls);

/* changes.c: any operation but a batch. One that is refused has written nothing. */
int apply_change(Loader *loader, const Operation *operation);
