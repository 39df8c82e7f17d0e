/* From what people write to records, and back. */
#pragma once

#include "snapshot.h"

/*
 * What a message is sent to. It is the Ref of a Side, or 0 for no class. A system class that no image has bound has no
 * Side: for that, it is the SystemClassId above two bits, which are RECEIVER_SYSTEM and the side.
 */
typedef uint32_t Receiver;
enum { RECEIVER_SYSTEM = 1, RECEIVER_SYSTEM_CLASS_SIDE = 2, RECEIVER_SYSTEM_SHIFT = 2 };

static inline Receiver receiver_of(Ref cls, int side)
{
    return cls + (Ref)(side * sizeof(Side));
}

/* NULL for no class, and for a system class. */
static inline const Class *receiver_class(const Snapshot *snapshot, Receiver receiver)
{
    return receiver & RECEIVER_SYSTEM ? NULL : MAYBE(Class, snapshot, receiver & ~(Ref)(alignof(Class) - 1));
}

static inline int receiver_side(Receiver receiver)
{
    return (receiver & (receiver & RECEIVER_SYSTEM ? RECEIVER_SYSTEM_CLASS_SIDE : sizeof(Side))) != 0;
}

/* The class side of the same class. */
static inline Receiver receiver_metaclass(Receiver receiver)
{
    return receiver | (receiver & RECEIVER_SYSTEM ? RECEIVER_SYSTEM_CLASS_SIDE : (Ref)sizeof(Side));
}

/* The side of the class's placeholder, if it has one. */
Receiver receiver_of_system_class(const Snapshot *snapshot, SystemClassId cls, int side);
/* The visible system class that it is, or that it stands for; else 0. */
SystemClassId receiver_system_class(const Snapshot *snapshot, Receiver receiver);
/* Whether a number from outside is a Receiver of this snapshot. It reads nothing outside the segment. */
bool receiver_is_valid(const Snapshot *snapshot, Receiver receiver);

const char *receiver_name(const Snapshot *snapshot, Receiver receiver);
/* Of a placeholder or system class; NULL if the files do not say. */
const char *receiver_library(const Snapshot *snapshot, Receiver receiver);

/* -[Class selector] or +[Class(Category) selector]. The parts point into the text. */
typedef struct {
    int side;
    Bytes class_name, selector;
} Message;

int message_parse(const char *text, Message *message, Error *error);

/* As objc_getClass: the holder of the name, or of its Swift mangling. */
const Class *class_find_named(const Snapshot *snapshot, Bytes name);
const Class *class_find_placeholder(const Snapshot *snapshot, Bytes name);
/*
 * A placeholder is filed under its name. Where that is taken by a namesake from another of the system's libraries, it
 * is filed under the key that this writes.
 */
enum { NAMESAKE_KEY_SIZE = 16 };
const char *namesake_key(SystemClassId cls, char key[NAMESAKE_KEY_SIZE]);
/* A named class, else a system class or a placeholder, else the class that Name@image or a Swift display name picks. */
Receiver receiver_find(const Snapshot *snapshot, Bytes name, int side);
/* As receiver_find(), and also classes that receive no message: dropped, unnamed or still under construction. */
const Class *class_find_any(const Snapshot *snapshot, Bytes name);
/* The stored name, or Name@image where the name alone leads elsewhere. */
const char *class_label(Arena *arena, const Snapshot *snapshot, const Class *cls);
const char *class_image_label(const Snapshot *snapshot, const Class *cls);

#define IMAGE_LABEL_RUNTIME "<runtime>"
#define IMAGE_LABEL_DYNAMIC "<dynamic>"

/* NULL for a null Ref. */
const char *image_label(const Snapshot *snapshot, Ref image);
/* By label, by a suffix of its key, or by the bundle that holds it. An ambiguous operand's error lists the keys. */
int image_find(Arena *arena, const Snapshot *snapshot, const char *operand, const Image **image, Error *error);
