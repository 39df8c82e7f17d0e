/* The symbols that other images can bind to: from the export trie, or from the symbol table where there is none. */
#pragma once

#include "image.h"

typedef struct {
    const char *symbol; /* good only during the visit */
    bool weak;
    uint64_t address;         /* 0 if it forwards, or is thread-local or absolute */
    uint64_t forward_ordinal; /* 0 if it does not forward */
    const char *forward_symbol;
} Export;

typedef struct ExportList {
    Export *items;
    uint32_t count, capacity;
} ExportList;

/* Their symbols last as long as the image's arena. */
ExportList exports_list(MappedImage *image);
void exports_each(MappedImage *image, void (*visit)(void *context, const Export *export), void *context);
/* Where a pointer leads inside this image, even by way of a bind to one of its own symbols; else 0. */
uint64_t exports_local_target(MappedImage *image, Pointer pointer);

/* Visits each name in one of dyld's tries, with the bytes that are stored for it. The name lasts only for the call. */
void trie_each(Arena *arena, const View *trie, void (*visit)(void *context, const char *name, View terminal),
               void *context);
