/*
 * Swift's names, made readable.
 *
 * The runtime knows a Swift class or protocol by a mangled name, such as _TtCC3Kit6Widget6Window. That is its *stored
 * name*. People write Kit.Widget.Window, its *display name*. A private class has a hash of its file's name in the
 * stored name and not in the display name, so two classes can have one display name.
 *
 * A form that is not decoded here, such as that of a generic class or of one inside a function, stays as it is stored.
 */
#pragma once

#include "text.h"

/*
 * The text with each stored Swift name in it replaced by its display name. So it serves for a name, a label such as
 * Name@image, a method and a whole sentence. If there is nothing to replace, it returns `text`, which may be NULL.
 */
const char *swift_readable(Arena *arena, const char *text);

/* The first stored Swift name in a text, or no data. One that is part of a longer word or of a path is passed over. */
Bytes swift_find_name(const char *text);

/* Writes a name's display form, or else the name, as snprintf() would. It allocates nothing. */
size_t swift_write_display_name(const char *stored, char *buffer, size_t capacity);

/* Whether `stored` is a Swift name whose display name is `display`. It allocates nothing. */
bool swift_name_displays_as(const char *stored, Bytes display);

/*
 * What a linker symbol of Swift code is about: Kit.Widget.quality for _$s3Kit6WidgetC7qualitySivg. It leaves out the
 * types, and names only the enclosing type of a member that it cannot read, so show it beside the symbol and not in its
 * place. NULL for any other symbol.
 */
const char *swift_symbol_subject(Arena *arena, const char *symbol);
