/* Keeps the Swift names that objcctl has printed. Two private classes in different files can have one display name. */
#include "readable.h"

#include "map.h"
#include "swift_names.h"

typedef VEC(const char *) SwiftNames;

/* All of this lasts until objcctl ends. */
static Arena memory;
static Map stored_names;
static Map first_of_display_name;
static VEC(const char *) clashes;
static uint32_t clashes_given;

static void remember(const char *stored)
{
    map_add(&memory, &stored_names, stored);
    const char *display = swift_readable(&memory, stored);
    MapValue *first = map_at(&memory, &first_of_display_name, display);
    if (!first->pointer) {
        first->pointer = (void *)stored;
        return;
    }
    VEC_PUSH(&memory, &clashes,
             arena_printf(&memory, "%s stands for both %s and %s; to pick one, give that name", display,
                          (const char *)first->pointer, stored));
}

static SwiftNames swift_names_in(Arena *arena, const char *text)
{
    SwiftNames names = {0};
    for (Bytes name = swift_find_name(text); name.data; name = swift_find_name((const char *)name.data + name.size))
        VEC_PUSH(arena, &names, arena_copy(arena, name.data, name.size));
    return names;
}

static bool any_look_alike(Arena *arena, const SwiftNames *names)
{
    Map stored = {0};
    Map displayed = {0};
    VEC_EACH (name, names) {
        map_add(arena, &stored, *name);
        map_add(arena, &displayed, swift_readable(arena, *name));
    }
    return displayed.count < stored.count;
}

const char *readable_text(Arena *arena, const char *text)
{
    SwiftNames names = swift_names_in(arena, text);
    if (!names.count || any_look_alike(arena, &names))
        return text;
    VEC_EACH (name, &names)
        if (!map_get(&stored_names, *name).number)
            remember(arena_strdup(&memory, *name));
    return swift_readable(arena, text);
}

const char *readable_next_clash(void)
{
    return clashes_given < clashes.count ? clashes.items[clashes_given++] : NULL;
}
