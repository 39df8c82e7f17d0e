/*
 * Introspection: what a snapshot's images, classes and protocols hold. Each function is named after its counterpart in
 * <objc/runtime.h>, so class_getName() is objcd_class_get_name(), and takes the snapshot first.
 *
 * All of them read the shared memory directly. They take no lock, make no system call and allocate nothing.
 *
 * Handles. Each kind of thing is known by a number, where 0 is none. Two handles of one kind are equal if they are for
 * the same thing. A handle is good for as long as an objcd_class is (see <objcd/objcd.h>). Given 0, or one that is not
 * good, a function returns 0, NULL or an empty list, or at worst describes some other thing of the snapshot.
 *
 * Lists. Where the runtime has a function that copies a list, the one here fills the caller's buffer, as
 * objc_getClassList() does. It writes at most `capacity` handles, and returns how many there are in all. With a
 * capacity of 0 the buffer may be NULL.
 *
 * Texts point into the snapshot, and live as long as it does. A text that the file lacks is NULL. Names are as they are
 * stored, so Swift's are mangled.
 *
 * The system's own methods, ivars and properties are not listed here, nor a protocol's methods. objcd_query() has
 * them, in "class", "impls" and "header".
 */
#ifndef OBJCD_RUNTIME_H
#define OBJCD_RUNTIME_H

#include <objcd/objcd.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t objcd_image;
typedef uint64_t objcd_category;
typedef uint64_t objcd_protocol;
typedef uint64_t objcd_method;
typedef uint64_t objcd_ivar;
typedef uint64_t objcd_property;

/* ---- The world ---- */

/* In read order, with those that are embedded and never loaded. */
OBJCD_API size_t objcd_get_image_list(const objcd_snapshot *snapshot, objcd_image *buffer, size_t capacity);
/* In read order: the classes of the loaded images, duplicates too, and those made at run time. No placeholders. */
OBJCD_API size_t objcd_get_class_list(const objcd_snapshot *snapshot, objcd_class *buffer, size_t capacity);
/* The protocols that the loaded images define, each name once, in no particular order. */
OBJCD_API size_t objcd_get_protocol_list(const objcd_snapshot *snapshot, objcd_protocol *buffer, size_t capacity);

/* By the name that objcctl prints, or by its path. For a class, there is objcd_class_find(). */
OBJCD_API objcd_image objcd_get_image(const objcd_snapshot *snapshot, const char *name);
/* By its stored name, or a Swift protocol's display name. */
OBJCD_API objcd_protocol objcd_get_protocol(const objcd_snapshot *snapshot, const char *name);

/*
 * Writes a class's or protocol's name as people know it: Kit.Widget.Window for _TtCC3Kit6Widget6Window, and any name
 * that is not Swift's unchanged. As snprintf() does, it returns the whole length, and ends what fits with a NUL.
 */
OBJCD_API size_t objcd_display_name(const char *name, char *buffer, size_t capacity);

/* ---- Images ---- */

/* As objcctl prints it: the shortest end of its path that is unique. */
OBJCD_API const char *objcd_image_get_name(const objcd_snapshot *snapshot, objcd_image image);
OBJCD_API const char *objcd_image_get_path(const objcd_snapshot *snapshot, objcd_image image);
/* In upper case, with dashes. */
OBJCD_API const char *objcd_image_get_uuid(const objcd_snapshot *snapshot, objcd_image image);
/* Where its Mach header is, unslid. A process's address, less the load address and plus this, is an unslid one. */
OBJCD_API uint64_t objcd_image_get_base_address(const objcd_snapshot *snapshot, objcd_image image);
/* 0 for one that is embedded and never loaded. It adds nothing to the world, so its two lists are empty. */
OBJCD_API int objcd_image_is_loaded(const objcd_snapshot *snapshot, objcd_image image);
OBJCD_API size_t objcd_image_get_class_list(const objcd_snapshot *snapshot, objcd_image image, objcd_class *buffer,
                                            size_t capacity);
OBJCD_API size_t objcd_image_get_category_list(const objcd_snapshot *snapshot, objcd_image image,
                                               objcd_category *buffer, size_t capacity);

/*
 * Finds the method whose code holds an unslid address, in a loaded image or not. Where the linker folded equal methods
 * into one, it gives the first.
 *
 *     OBJCD_FOUND       the address lies in `*method`
 *     OBJCD_UNKNOWN     `*method` is the last before it, but the file does not tell where that ends
 *     OBJCD_NOT_FOUND   it lies in no method, and `*method` is 0
 */
OBJCD_API objcd_status objcd_image_get_method_at(const objcd_snapshot *snapshot, objcd_image image, uint64_t address,
                                                 objcd_method *method);

/* ---- Classes ---- */

/* As in the runtime, class methods and class properties are those of the metaclass. */
OBJCD_API objcd_class objcd_class_get_metaclass(const objcd_snapshot *snapshot, objcd_class cls);
OBJCD_API int objcd_class_is_metaclass(const objcd_snapshot *snapshot, objcd_class cls);
/* Whether it stands for a class that no image defines, such as UIView. Its lists have only what categories add. */
OBJCD_API int objcd_class_is_placeholder(const objcd_snapshot *snapshot, objcd_class cls);

OBJCD_API const char *objcd_class_get_name(const objcd_snapshot *snapshot, objcd_class cls);
/* That of a root's metaclass is the root itself. */
OBJCD_API objcd_class objcd_class_get_superclass(const objcd_snapshot *snapshot, objcd_class cls);
/* 0 for a placeholder, and for a class that was made at run time. */
OBJCD_API objcd_image objcd_class_get_image(const objcd_snapshot *snapshot, objcd_class cls);
/* After its ivars have slid, and rounded up to a whole word. 0 for a metaclass or a placeholder. */
OBJCD_API size_t objcd_class_get_instance_size(const objcd_snapshot *snapshot, objcd_class cls);

/*
 * These three have what the class, its categories and run-time changes add, and nothing that it inherits. They are in
 * search order, so of two methods with one selector the first wins.
 */
OBJCD_API size_t objcd_class_get_method_list(const objcd_snapshot *snapshot, objcd_class cls, objcd_method *buffer,
                                             size_t capacity);
OBJCD_API size_t objcd_class_get_property_list(const objcd_snapshot *snapshot, objcd_class cls, objcd_property *buffer,
                                               size_t capacity);
OBJCD_API size_t objcd_class_get_protocol_list(const objcd_snapshot *snapshot, objcd_class cls, objcd_protocol *buffer,
                                               size_t capacity);
/* In the order of their declarations. A metaclass has none. */
OBJCD_API size_t objcd_class_get_ivar_list(const objcd_snapshot *snapshot, objcd_class cls, objcd_ivar *buffer,
                                           size_t capacity);
/* In search order: the last that was read comes first. */
OBJCD_API size_t objcd_class_get_category_list(const objcd_snapshot *snapshot, objcd_class cls, objcd_category *buffer,
                                               size_t capacity);

/* ---- Categories ---- */

OBJCD_API const char *objcd_category_get_name(const objcd_snapshot *snapshot, objcd_category category);
/* 0 if the class is weakly linked and missing. */
OBJCD_API objcd_class objcd_category_get_class(const objcd_snapshot *snapshot, objcd_category category);
OBJCD_API objcd_image objcd_category_get_image(const objcd_snapshot *snapshot, objcd_category category);
OBJCD_API size_t objcd_category_get_method_list(const objcd_snapshot *snapshot, objcd_category category,
                                                objcd_side side, objcd_method *buffer, size_t capacity);
OBJCD_API size_t objcd_category_get_property_list(const objcd_snapshot *snapshot, objcd_category category,
                                                  objcd_side side, objcd_property *buffer, size_t capacity);
OBJCD_API size_t objcd_category_get_protocol_list(const objcd_snapshot *snapshot, objcd_category category,
                                                  objcd_protocol *buffer, size_t capacity);

/* ---- Protocols ---- */

OBJCD_API const char *objcd_protocol_get_name(const objcd_snapshot *snapshot, objcd_protocol protocol);
/* The image whose copy the runtime keeps; 0 if the protocol is adopted and no loaded image defines it. */
OBJCD_API objcd_image objcd_protocol_get_image(const objcd_snapshot *snapshot, objcd_protocol protocol);
/* Its parents. */
OBJCD_API size_t objcd_protocol_get_protocol_list(const objcd_snapshot *snapshot, objcd_protocol protocol,
                                                  objcd_protocol *buffer, size_t capacity);

/* ---- Methods ---- */

/* Its selector as text, which in the runtime takes sel_getName() too. */
OBJCD_API const char *objcd_method_get_name(const objcd_snapshot *snapshot, objcd_method method);
OBJCD_API objcd_selector objcd_method_get_selector(const objcd_snapshot *snapshot, objcd_method method);
OBJCD_API const char *objcd_method_get_type_encoding(const objcd_snapshot *snapshot, objcd_method method);
/* Of its own code, unslid, as the image stores it. */
OBJCD_API uint64_t objcd_method_get_address(const objcd_snapshot *snapshot, objcd_method method);
/* Of that code, in bytes; 0 if the file does not tell. */
OBJCD_API size_t objcd_method_get_size(const objcd_snapshot *snapshot, objcd_method method);
/* What it runs now. That differs from its address once it has been replaced or exchanged. */
OBJCD_API objcd_imp objcd_method_get_implementation(const objcd_snapshot *snapshot, objcd_method method);
OBJCD_API objcd_side objcd_method_get_side(const objcd_snapshot *snapshot, objcd_method method);
/* For a class method, the metaclass. 0 if the world lacks the class, as it does those of an image that is not loaded.
 */
OBJCD_API objcd_class objcd_method_get_class(const objcd_snapshot *snapshot, objcd_method method);
/* This is known even then. */
OBJCD_API const char *objcd_method_get_class_name(const objcd_snapshot *snapshot, objcd_method method);
/* 0 for a class's own method, and for one that was added at run time. */
OBJCD_API objcd_category objcd_method_get_category(const objcd_snapshot *snapshot, objcd_method method);
/* 0 for one that was added at run time. */
OBJCD_API objcd_image objcd_method_get_image(const objcd_snapshot *snapshot, objcd_method method);

/* ---- Ivars and properties ---- */

OBJCD_API const char *objcd_ivar_get_name(const objcd_snapshot *snapshot, objcd_ivar ivar);
OBJCD_API const char *objcd_ivar_get_type_encoding(const objcd_snapshot *snapshot, objcd_ivar ivar);
/* After sliding. */
OBJCD_API size_t objcd_ivar_get_offset(const objcd_snapshot *snapshot, objcd_ivar ivar);
OBJCD_API size_t objcd_ivar_get_size(const objcd_snapshot *snapshot, objcd_ivar ivar);

OBJCD_API const char *objcd_property_get_name(const objcd_snapshot *snapshot, objcd_property property);
OBJCD_API const char *objcd_property_get_attributes(const objcd_snapshot *snapshot, objcd_property property);

#ifdef __cplusplus
}
#endif

#endif
