/* The loader's steps, under objc4's and dyld's names. They run inside loader_apply(), which catches their unwinding. */
#pragma once

#include "loader.h"

#define VIEW(loader) (&(loader)->writer.view)
#define DRAFT(loader) (&(loader)->writer.draft)

/* loader.c */
__attribute__((format(printf, 3, 4))) void loader_trace(Loader *loader, Trace trace, const char *format, ...);
#define TRACE(loader, trace, ...)                                        \
    do {                                                                 \
        if ((loader)->tracing && (loader)->call->traced & 1U << (trace)) \
            loader_trace((loader), (trace), __VA_ARGS__);                \
    } while (0)
/* Something for `check` to report as fatal-load. */
void loader_add_fault(Loader *loader, const LoadedImage *image, const char *subject, const char *message);
/* What would abort Apple's runtime: an error, or under keep_going a Fault and 0. */
int loader_fatal(Loader *loader, const LoadedImage *image, const char *subject, const char *message);
_Noreturn void loader_request_replay(Loader *loader);
/* For changing more than a Link or a Word, which takes a replay once the record is visible. */
void *loader_edit(Loader *loader, Ref ref);
const char *loader_class_name(Loader *loader, Ref cls);

static inline const Class *class_at(Loader *loader, Ref cls)
{
    return AT(Class, VIEW(loader), cls);
}

static inline LoadedImage *loader_image_of(Loader *loader, Ref cls)
{
    return map_get_number(&loader->images_by_ref, class_at(loader, cls)->image).pointer;
}

/* define.c: records for what an image holds, before anything is bound or known. */
int define_image(Loader *loader, LoadedImage *image);
Ref define_string(Loader *loader, LoadedImage *image, PackString string);
Ref define_selector(Loader *loader, LoadedImage *image, PackString string);
/* Pushes a Body with one method onto a class, and gives that method. */
Definition define_single_method(Loader *loader, Ref cls, int side, BodyKind kind, const char *selector, Method method);
/* Puts a list on top of its owner's stack. */
void attach_list(Loader *loader, Ref list);
void set_superclass(Loader *loader, Ref cls, Ref superclass);

/* bind.c */
void bind_add_exports(Loader *loader, LoadedImage *image);
void bind_libraries(Loader *loader, LoadedImage *image);
/* Binds every class that the image lists or extends, superclass first. */
int bind_classes(Loader *loader, LoadedImage *image);
/* 0 for null. */
Ref bind_link(Loader *loader, LoadedImage *image, PackLink link);
const char *class_name_of_symbol(const char *symbol);

/* placeholders.c */
int system_classes_install(Loader *loader, Bytes table);
/* Finds it or makes it, with its ancestors. `library` may be NULL. */
Ref placeholder_for(Loader *loader, const char *name, const char *library);
bool placeholder_is_root(const char *name);

/* map_images.c and load_images.c: a batch's linked images, in read order and in initializer order. */
void map_images(Loader *loader, const ImageList *images);
int load_images(Loader *loader, const ImageList *images);
void realize_class(Loader *loader, Ref cls);
void add_named_class(Loader *loader, Ref cls, const char *name);

/* changes.c: every operation but a batch. One that is refused has written nothing. */
int apply_change(Loader *loader, const Operation *operation);
