/*
 * A private class's stored name cannot be worked out from its display name, so these read every class's name. Callers
 * try the name tables first, and a name without a dot never gets this far.
 */
#include "display_names.h"

#include "swift_names.h"

/* A placeholder stays in its chain when a later image brings the class itself. */
static bool is_reached_by_name(const Snapshot *snapshot, const Class *cls)
{
    if (!(cls->flags & CLASS_PLACEHOLDER))
        return class_holds_name(snapshot, cls) && !(cls->flags & CLASS_DISPOSED);
    Bytes name = bytes_of(text_at(snapshot, cls->name));
    return !table_find_name(snapshot, &snapshot->commit->gdb_objc_realized_classes, name, hash_of_text(snapshot, name));
}

static const Class *search_chain(const Snapshot *snapshot, Ref head, Bytes name)
{
    CHAIN_EACH (Class, cls, snapshot, head) {
        bool matches = cls->name && swift_name_displays_as(text_at(snapshot, cls->name), name);
        if (matches && is_reached_by_name(snapshot, cls))
            return cls;
    }
    return NULL;
}

const Class *class_next_displayed_as(const Snapshot *snapshot, Bytes name, const Class *previous)
{
    if (!memchr(name.data, '.', name.size))
        return NULL;
    if (previous && previous->flags & CLASS_PLACEHOLDER)
        return search_chain(snapshot, previous->next, name);
    const Commit *commit = snapshot->commit;
    const Class *cls = search_chain(snapshot, previous ? previous->next : commit->allocatedClasses.head, name);
    return cls ? cls : search_chain(snapshot, commit->placeholders.head, name);
}

const Class *class_find_displayed(const Snapshot *snapshot, Bytes name)
{
    const Class *cls = class_next_displayed_as(snapshot, name, NULL);
    return cls && !class_next_displayed_as(snapshot, name, cls) ? cls : NULL;
}
