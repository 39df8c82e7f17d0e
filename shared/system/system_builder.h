/*
 * Writes a system file. Add things in any order, so long as what they refer to has its number, and then finish.
 *
 * It takes the structs that the reader gives (system.h), and ignores their ranges and whatever else it works out
 * itself. Texts are copied. All memory comes from the arena: a whole OS takes a few hundred megabytes. The same calls
 * give the same bytes. Libraries and classes keep their numbers in the file; bodies do not.
 */
#pragma once

#include "system.h"

typedef struct SystemBuilder SystemBuilder;

SystemBuilder *system_builder_new(Arena *arena, SystemInfo info);

/* Where two libraries have one path, the first keeps it. `name` may be NULL, for the path's last component. */
SystemLibraryId system_add_library(SystemBuilder *builder, SystemLibraryInfo library);
void system_add_alias(SystemBuilder *builder, SystemLibraryId library, const char *path);
/* In load-command order. The path is looked up at the end, so its library can come later or never. */
void system_add_link(SystemBuilder *builder, SystemLibraryId library, const char *path, uint32_t flags);
/* Also for an export that forwards to another library. Only a hash of the name is kept. */
void system_add_export(SystemBuilder *builder, SystemLibraryId library, const char *symbol);

/* Its superclass can be given here, or later. It has no methods until it has a body. */
SystemClassId system_add_class(SystemBuilder *builder, SystemClassInfo cls);
void system_set_superclass(SystemBuilder *builder, SystemClassId cls, SystemClassId superclass);
/* As objc4 drops a class whose weak superclass is missing: it and its subclasses lose their names and bodies. */
void system_leave_out_class(SystemBuilder *builder, SystemClassId cls);
/* For a class that is exported under a symbol other than _OBJC_CLASS_$_ and its name, as Swift's are. */
void system_add_class_symbol(SystemBuilder *builder, SystemClassId cls, const char *symbol);
/* Has the builder slide each class's ivars beneath its superclass's, as the runtime would. A cache's have slid already.
 */
void system_slide_ivars(SystemBuilder *builder);
/* Gives the protocol's body, or 0 if the name is taken: the first protocol of a name replaces all later ones. */
SystemBodyId system_add_protocol(SystemBuilder *builder, SystemProtocolInfo protocol);

/*
 * A class's own body or a category, from `kind`, `cls`, `library` and `category`. A category that is attached at launch
 * comes in the order of its library's lists, __objc_catlist and then __objc_catlist2. A pre-attached one comes in the
 * order of the class's list of lists. The instance and class sides have a list of lists each, so one category may be
 * added as two bodies.
 */
SystemBodyId system_add_body(SystemBuilder *builder, SystemBodyInfo body);
/*
 * For a category whose class was not known when it was added; one that never gets a class is left out. `rank` is its
 * place in the list of lists if it is pre-attached, and then counts instead of the order of adding.
 */
void system_set_body_class(SystemBuilder *builder, SystemBodyId body, SystemClassId cls, SystemBodyKind kind,
                           uint32_t rank);

/* To the body that it names, in the order of its list. */
void system_add_method(SystemBuilder *builder, SystemMethodInfo method);
void system_add_property(SystemBuilder *builder, SystemBodyId body, SystemPropertyInfo property);
void system_add_ivar(SystemBuilder *builder, SystemBodyId body, SystemIvarInfo ivar);
void system_add_adoption(SystemBuilder *builder, SystemBodyId body, const char *protocol);

/* Gives the file, in the arena. It fails for a cycle of superclasses, and for a file of 4 GiB or more. */
int system_builder_finish(SystemBuilder *builder, Bytes *file, Error *error);
