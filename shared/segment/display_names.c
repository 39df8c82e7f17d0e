/*
 * A private class's stored name cannot be worked out from its display name, so the segment has an index of the classes
 * that have held a Swift name. Placeholders are few, and are read through.
 */
#include "display_names.h"

#include "swift_names.h"

/* A class stays in the index when it is disposed of, and a placeholder in its chain when the class itself arrives. */
static bool is_reached_by(const Snapshot *snapshot, const Class *cls, Bytes display)
{
    const char *stored = text_at(snapshot, cls->name);
    if (!stored || !swift_name_displays_as(stored, display))
        return false;
    const Table *names = &snapshot->commit->gdb_objc_realized_classes;
    Ref holder = table_find_name(snapshot, names, bytes_of(stored), hash_of_text(snapshot, bytes_of(stored)));
    return holder == (cls->flags & CLASS_PLACEHOLDER ? 0 : ref_of(snapshot, cls));
}

static const Class *next_defined(const Snapshot *snapshot, Bytes name, const Class *previous)
{
    const Bucket *bucket = table_find_bucket(snapshot, &snapshot->commit->display_names, hash_of_text(snapshot, name),
                                             (uint32_t)name.size);
    bool is_past_previous = !previous;
    CHAIN_EACH (Node, node, snapshot, bucket ? chain_head(snapshot, &bucket->head) : 0) {
        const Class *cls = AT(Class, snapshot, node->target);
        if (cls == previous)
            is_past_previous = true;
        else if (is_past_previous && is_reached_by(snapshot, cls, name))
            return cls;
    }
    return NULL;
}

static const Class *next_placeholder(const Snapshot *snapshot, Bytes name, Ref first)
{
    CHAIN_EACH (Class, cls, snapshot, first)
        if (is_reached_by(snapshot, cls, name))
            return cls;
    return NULL;
}

const Class *class_next_displayed_as(const Snapshot *snapshot, Bytes name, const Class *previous)
{
    if (!memchr(name.data, '.', name.size))
        return NULL;
    if (previous && previous->flags & CLASS_PLACEHOLDER)
        return next_placeholder(snapshot, name, previous->next);
    const Class *cls = next_defined(snapshot, name, previous);
    return cls ? cls : next_placeholder(snapshot, name, snapshot->commit->placeholders.head);
}

const Class *class_find_displayed(const Snapshot *snapshot, Bytes name)
{
    const Class *cls = class_next_displayed_as(snapshot, name, NULL);
    return cls && !class_next_displayed_as(snapshot, name, cls) ? cls : NULL;
}
