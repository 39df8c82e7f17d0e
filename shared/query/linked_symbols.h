/*
 * How a question follows an image's links: to its libraries, and to the symbols that it imports from them.
 *
 * The imports themselves are the fact FACT_IMPORTS. An image of object files has none, and neither has one that an
 * older release read: ask image_has_fact() first.
 */
#pragma once

#include "facts.h"
#include "linkage.h"
#include "pack_image.h"
#include "search_record.h"

static inline bool image_is_of_kind(const Snapshot *world, const Image *image, PackKind kind)
{
    return text_equal(text_at(world, image->kind), pack_kind_name(kind));
}

/* How the search for an image's libraries went. NULL if there was none, or an older release made it. */
const SearchRecord *image_search_record(Query *query, const Snapshot *world, const Image *image);

/* The notes are empty if the image has none. */
int image_launch_notes(Query *query, const Snapshot *world, const Image *image, const LaunchNotes **notes);

/* Whether dyld loads and binds it: it is linked in the world, or delay-init links reach it. */
bool image_is_bound(Query *query, const Snapshot *world, const Image *image);

/* Whether dyld stops if it cannot find this library. It may do without a weak one, and never looks for a lazy one. */
bool library_is_required(const Library *library);

/* The image that load command `index`, counted from 0, leads to. NULL if that is no file of the world. */
const Image *image_library(Query *query, const Snapshot *world, const Image *image, uint32_t index);

typedef enum {
    SYMBOL_EXPORTED,
    SYMBOL_ABSENT,
    SYMBOL_MAY_BE_ELSEWHERE, /* the library re-exports one that is no file here, such as the system's */
    SYMBOL_NOT_RECORDED,     /* a library on the way was read without its exports */
} SymbolStatus;

/* Looks as dyld does: in the library's own exports, and then in what it re-exports, depth-first. */
int library_find_symbol(Query *query, const Snapshot *world, const Image *library, const char *symbol,
                        SymbolStatus *status);

/* For people: "class Cart" for _OBJC_CLASS_$_Cart, kit_open for _kit_open, and Kit.Widget.quality for a Swift one. */
const char *symbol_display_name(Arena *arena, const char *symbol);
