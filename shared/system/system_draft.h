/* What a SystemBuilder holds: system_builder.c collects it, and system_writer.c sorts it into a file. */
#pragma once

#include "map.h"
#include "system_builder.h"
#include "system_layout.h"

typedef struct {
    const char *path;
    uint32_t flags;
} DraftLink;

typedef struct {
    StoredLibrary stored;
    VEC(DraftLink) links;
    VEC(uint64_t) exports;
} DraftLibrary;

typedef struct {
    StoredClass stored;
    uint32_t instance_start;
    uint32_t alignment_mask; /* of its most aligned ivar */
    uint32_t slide;
    bool left_out;
} DraftClass;

typedef struct {
    StoredBody stored;
    uint32_t rank;       /* among its class's bodies of the same kind */
    SystemBodyId number; /* as it was added */
} DraftBody;

typedef struct {
    StoredText name;
    bool guessed;
} DraftSelector;

/* A member of a body starts with the body's number, so that one function can group every kind of member. */
typedef struct {
    SystemBodyId body;
    SystemSelectorId selector;
    uint32_t since;
    uint16_t side;
    uint16_t flags;
    StoredCode code;
} DraftMethod;

typedef struct {
    SystemBodyId body;
    StoredProperty stored;
} DraftProperty;

typedef struct {
    SystemBodyId body;
    StoredIvar stored;
} DraftIvar;

typedef struct {
    SystemBodyId body;
    StoredText protocol;
} DraftAdoption;

typedef VEC(StoredName) StoredNameList;

/* A list whose items have numbers starts with the zeroed item that stands for none. */
struct SystemBuilder {
    Arena *arena;
    SystemHeader header;
    bool slides_ivars;

    VEC(const char *) texts; /* in the order of their offsets */
    uint64_t text_bytes;
    Map text_offsets;

    VEC(DraftLibrary) libraries;
    StoredNameList paths;
    Map library_by_path;

    VEC(DraftClass) classes;
    StoredNameList class_symbols;

    VEC(StoredProtocol) protocols;
    Map protocol_names; /* a set of offsets */

    VEC(DraftSelector) selectors;
    Map selector_numbers; /* by the offset of the name */

    VEC(DraftBody) bodies;
    VEC(DraftMethod) methods;
    VEC(DraftProperty) properties;
    VEC(DraftIvar) ivars;
    VEC(DraftAdoption) adoptions;
};
