/* The lists that hang from classes and categories: methods, properties, ivars and protocols. */
#pragma once

#include "name_pool.h"

enum { LISTS_CACHED_TEXTS = 4096 };

typedef struct {
    Image *image;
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
PackString lists_name(Lists *lists, uint64_t address);

/* Each takes a list's address, or 0. */
PackRange lists_read_methods(Lists *lists, uint64_t address);
PackRange lists_read_properties(Lists *lists, uint64_t address);
PackRange lists_read_ivars(Lists *lists, uint64_t address);
PackRange lists_read_protocol_names(Lists *lists, uint64_t address);

/* Adds the protocol that the pointer at `address` leads to, unless it is known, and returns its name. */
PackString lists_add_protocol(Lists *lists, uint64_t address, uint32_t flags);
/* Call last: it reads what every protocol inherits. */
void lists_finish_protocols(Lists *lists);
