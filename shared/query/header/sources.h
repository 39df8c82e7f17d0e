/* Makes an Interface of each thing that a header can show: from a world's records, an image's facts, or the system. */
#pragma once

#include "declared.h"
#include "interface.h"

/* What the parts of one header share. Zeroed but for `query`, it is ready. */
typedef struct {
    Query *query;
    Map identifiers; /* by the Ref of a Class, or of the name that a category's missing class has */
    Map taken;       /* those identifiers */
    Map images;      /* those whose protocols have been read */
    Map protocols;   /* their DeclaredProtocols, by name */
} Sources;

/* What a class is called in this header. Of several with one name, the first to be asked about keeps it. */
const char *sources_class_identifier(Sources *sources, const Class *cls);
/* The same for the class that a category extends, which may be missing. */
const char *sources_owner_identifier(Sources *sources, const Body *category);

/* Whether a body of a class is a category, or something that was added at run time and that a header can show. */
bool body_is_shown(const Body *body);

Interface interface_of_class(Arena *arena, Sources *sources, const Class *cls);
Interface interface_of_category(Arena *arena, Sources *sources, const Body *body);
Interface interface_of_protocol(Arena *arena, const Snapshot *world, const DeclaredProtocol *protocol);
/* A class, a category or a protocol of the system. */
Interface interface_of_system_body(Arena *arena, const System *system, SystemBodyId body);

/* A row of `header` or `headers`. `name` is a class's label, or a protocol's stored name. */
Value interface_row(Arena *arena, const Interface *interface, const char *name, const char *image, const char *text);
