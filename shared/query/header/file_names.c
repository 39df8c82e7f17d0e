/* Keeps a file's name to a few ASCII characters, and numbers those that would be one file. */
#include "file_names.h"

#include "text.h"

enum { LONGEST_STEM = 200 }; /* most disks allow 255 bytes */

static const char ALLOWED[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.";

static const char *lower_case(Arena *arena, const char *text)
{
    char *lower = arena_strdup(arena, text);
    for (char *at = lower; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
    return lower;
}

const char *file_names_add(Arena *arena, Map *taken, const char *wanted)
{
    char *stem = arena_printf(arena, "%.*s", LONGEST_STEM, *wanted ? wanted : "_");
    for (char *at = stem; *at; at++)
        if (!strchr(ALLOWED, *at))
            *at = '_';
    if (*stem == '.' || *stem == '-')
        *stem = '_';

    /* No stem has a ~, so a numbered name cannot be another's plain one. */
    MapValue *uses = map_at(arena, taken, lower_case(arena, stem));
    uses->number++;
    if (uses->number == 1)
        return arena_printf(arena, "%s.h", stem);
    return arena_printf(arena, "%s~%u.h", stem, (unsigned)uses->number);
}
