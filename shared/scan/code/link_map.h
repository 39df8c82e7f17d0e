/* Reads the map that a linker writes with -map: ld64's, Xcode 15's ld's and lld's. It is text from outside. */
#pragma once

#include "text.h"

typedef struct {
    uint64_t address, size;
    uint32_t file; /* an index into the map's files */
    const char *name;
} LinkMapSymbol;

typedef struct {
    uint64_t address, size;
    const char *segment, *name;
} LinkMapSection;

/* An input of the link. */
typedef struct {
    const char *path;   /* of the object file or the archive; NULL for what the linker made itself */
    const char *member; /* (Cart.o), with its brackets, or "" */
} LinkMapFile;

typedef struct {
    const char *output; /* the path of the image that was linked */
    const char *arch;
    VEC(LinkMapSection) sections;
    VEC(LinkMapFile) files;
    VEC(LinkMapSymbol) symbols; /* those that were kept, by address */
} LinkMap;

/* The error does not name the file: it goes on from the name, as in "is no link map". */
int link_map_parse(Arena *arena, Bytes text, LinkMap *map, Error *error);
/* The symbol that holds this address, or NULL. */
const LinkMapSymbol *link_map_symbol_at(const LinkMap *map, uint64_t address);
