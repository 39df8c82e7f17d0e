/* Reads a property's attributes, and applies the compiler's rule for naming its accessors. */
#include "accessors.h"

#include "text.h"

#include <ctype.h>

/* The type comes first, and a C++ type can hold commas inside its braces. */
static const char *skip_type(const char *attributes)
{
    const char *brace = strrchr(attributes, '}');
    return brace ?: attributes;
}

const char *property_attribute(Arena *arena, const char *attributes, char letter)
{
    for (const char *comma = strchr(skip_type(attributes ?: ""), ','); comma; comma = strchr(comma + 1, ','))
        if (comma[1] == letter)
            return arena_copy(arena, comma + 2, strcspn(comma + 2, ","));
    return NULL;
}

static const char *default_setter(Arena *arena, const char *name)
{
    char *setter = arena_reserve(arena, strlen(name) + sizeof "set:", 1);
    char *initial = stpcpy(setter, "set");
    stpcpy(stpcpy(initial, name), ":");
    *initial = (char)toupper((unsigned char)*initial);
    return setter;
}

Accessors property_accessors(Arena *arena, const char *name, const char *attributes)
{
    name = name ?: "";
    Accessors accessors = {property_attribute(arena, attributes, 'G') ?: name};
    if (!property_attribute(arena, attributes, 'R'))
        accessors.setter = property_attribute(arena, attributes, 'S') ?: default_setter(arena, name);
    return accessors;
}
