/* Reads the lists that hang from classes, categories and protocols: methods, properties, ivars and protocols. */
#pragma once

#include "name_pool.h"

enum { LISTS_CACHED_TEXTS = 4096 };

/* What the lists of one image share. Zeroed but for `image`, it is ready. */
typedef struct {
    MappedImage *image;
    NamePool names;
    Map protocols;                    /* 1 + an index into the pack's protocols, by address */
    VEC(uint64_t) protocol_addresses; /* by index; 0 for one from another image */
    Map foreign_protocols;            /* the names of those */
    struct {
        uint64_t address;
        PackString string;
    } texts[LISTS_CACHED_TEXTS]; /* most methods share a few type strings */
} Lists;

/* The target of the `index`th pointer from `address`, if that is in this image; else 0. */
uint64_t lists_field(Lists *lists, uint64_t address, uint32_t index);
/* A word that holds a number where a pointer could be, so that it must not be decoded as one; 0 if it is bound. */
uint64_t lists_number(MappedImage *image, uint64_t address);
/* The name at `address` as a string of the pack; 0 for a null pointer. */
PackString lists_name(Lists *lists, uint64_t address);

/* Each takes a list's address, or 0, and adds the list's entries to the pack. */
PackRange lists_read_methods(Lists *lists, uint64_t address);
PackRange lists_read_properties(Lists *lists, uint64_t address);
PackRange lists_read_ivars(Lists *lists, uint64_t address);
PackRange lists_read_protocol_names(Lists *lists, uint64_t address);

/* Adds the protocol that the pointer at `address` leads to, unless it is known, and returns its name. */
PackString lists_add_protocol(Lists *lists, uint64_t address, uint32_t flags);
/* Call after every other function that adds to the pack: it reads what each protocol inherits. */
void lists_finish_protocols(Lists *lists);

/* For a reader that keeps the entries somewhere other than the pack's own tables. */
typedef struct {
    uint64_t first; /* the address of the first entry */
    uint32_t count;
    uint32_t entry_size;
    bool relative;     /* a method list of 32-bit offsets, not of pointers */
    bool direct_names; /* in a shared cache: they lead to the names themselves, from the cache's selector base */
    bool direct_types; /* likewise for the types */
    View plain;        /* the entries, where they are plain pointers (image_plain_pointers()); else no data */
} EntryList;

/* Where a method's parts are; 0 for a null pointer. A property has only a name and, as `types`, its attributes. */
typedef struct {
    uint64_t name, types, code;
} ListEntry;

/* Each takes a list's address, or 0 for an empty list, and checks that all of it lies in the image. */
EntryList lists_open_methods(Lists *lists, uint64_t address);
EntryList lists_open_properties(Lists *lists, uint64_t address);
ListEntry lists_method_at(Lists *lists, const EntryList *list, uint32_t index);
ListEntry lists_property_at(Lists *lists, const EntryList *list, uint32_t index);
