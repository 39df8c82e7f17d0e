/* Which of an SDK's headers declares a class, and the lines that import it. */
#include "imports.h"

#include "identifier.h"
#include "world_system.h"

/* These libraries implement classes that another framework declares. */
static const char *declaring_framework(const char *library)
{
    static const char *const frameworks[][2] = {
        {"ObjectiveC", "Foundation"}, {"Runtime", "Foundation"}, {"CoreFoundation", "Foundation"},
        {"CFNetwork", "Foundation"},  {"UIKitCore", "UIKit"},
    };
    if (text_starts_with(library, "libobjc"))
        return "Foundation";
    for (size_t i = 0; i < COUNT_OF(frameworks); i++)
        if (text_equal(library, frameworks[i][0]))
            return frameworks[i][1];
    return library;
}

const char *imports_framework_header(Arena *arena, const char *library)
{
    const char *framework = declaring_framework(text_leaf(library));
    return identifier_is_word(framework) ? arena_printf(arena, "<%s/%s.h>", framework, framework) : NULL;
}

/* NULL for a class that an image defines, and where nothing tells. */
static const char *library_of(const Snapshot *world, const Class *cls)
{
    if (!cls || !(cls->flags & CLASS_PLACEHOLDER))
        return NULL;
    SystemClassId known = class_system_class(world, cls);
    if (known)
        return system_library(&world->system, system_class(&world->system, known).library).name;
    return text_at(world, cls->source);
}

const char *imports_header_of(Arena *arena, const Snapshot *world, const Class *cls, const char *identifier)
{
    const char *library = library_of(world, cls);
    const char *header = library ? imports_framework_header(arena, library) : NULL;
    return header ?: arena_printf(arena, "\"%s.h\"", identifier);
}

const char *imports_stand_in(Arena *arena, const char *identifier)
{
    return arena_printf(arena, "__attribute__((objc_root_class)) @interface %s @end\n", identifier);
}

const char *imports_or_else(Arena *arena, const char *header, const char *fallback)
{
    return arena_printf(arena, "#if __has_include(%s)\n#import %s\n#else\n%s#endif\n", header, header, fallback);
}
