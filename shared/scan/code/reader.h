/* The state that the parts of the code reader share. code.h says what each part does. */
#pragma once

#include "image.h"
#include "references.h"

/* 1 + an index into References.targets, or 0 for none. */
typedef uint32_t TargetId;

/* What a call of an imported function does with its arguments. */
typedef enum {
    ROLE_OTHER,
    ROLE_SENDS,          /* objc_msgSend and its like: the second argument is the message's selector */
    ROLE_SENDS_STRUCT,   /* their _stret forms, whose first argument is the result's address */
    ROLE_SPELLS_CSTRING, /* sel_registerName: it returns the selector that a C string spells */
    ROLE_SPELLS_NSSTRING,
} Role;

/* What is kept about a target only while the code is read. */
typedef struct {
    uint8_t role; /* a Role */
    bool is_selector;
    bool is_left_out;          /* of brief references */
    uint32_t latest_reference; /* 1 + an index into References.references, or 0 */
} TargetNotes;

/* What code means by an address. For the stub of a message, the target is its selector. */
typedef struct {
    TargetId target;
    TargetId receiver; /* the class, for a stub that sends to one */
} Place;

/* Most calls go to a few stubs, so the latest answers are kept by the low bits of their addresses. */
enum { RECENT_PLACES = 2048 };

typedef struct {
    uint64_t address;
    Place place;
} RecentPlace;

typedef struct {
    uint64_t start, size;
} AddressRange;

/* What a reading for brief references (FACT_BRIEF_REFERENCES) goes by. */
typedef struct {
    bool swizzles;          /* the image calls the runtime to swizzle, so any of its functions may be a helper */
    AddressRange selectors; /* what holds all of its selectors' slots */
    AddressRange code;
    Map foreign_symbols; /* the imports that are wanted: those that swizzle, and those that are not the system's */
} Brevity;

/* A section of code, and a section that code can refer into. */
typedef struct Text Text;
typedef struct Area Area;

typedef struct {
    MappedImage *image;
    Arena *arena;
    uint32_t cpu;
    References facts;
    Brevity *brief; /* NULL if every reference is wanted */

    /* For functions.c. */
    VEC(Text) texts; /* by address */

    /* For targets.c. */
    VEC(TargetNotes) notes; /* one for each target */
    VEC(Area) areas;        /* by address */
    RecentPlace *recent;
    TargetId *function_targets; /* by function */
    Map by_name[TARGET_KIND_COUNT];
    Map imports;     /* of an object file: a Place for each made-up address */
    Map classes;     /* the name of each of the image's own, by its address */
    Map class_names; /* from class_name_strings() */
} CodeReader;

/* One function's instructions. */
typedef struct {
    const uint8_t *bytes;
    uint64_t address, size;
} Code;

static inline bool section_is_code(const Section *section)
{
    bool is_stubs = (section->flags & SECTION_TYPE) == S_SYMBOL_STUBS || text_equal(section->name, "__stub_helper") ||
                    text_equal(section->name, "__objc_stubs");
    return section->flags & (S_ATTR_INSTRUCTIONS | S_ATTR_PURE_INSTRUCTIONS) && !is_stubs;
}

/* The bytes that the file has from this address on, up to `size` of them. It may have none. */
static inline Code code_at(MappedImage *image, uint64_t address, uint64_t size)
{
    const Region *region = image_find_region(image, address);
    if (!region)
        return (Code){NULL, address, 0};
    uint64_t offset = address - region->address;
    uint64_t left = region->content.size - offset;
    return (Code){region->content.data + offset, address, size < left ? size : left};
}

/*
 * lld merges the names of classes with the other C strings, so that "Cart" in the source and the name of class Cart are
 * one string. This gives the set of those strings, by where they lie in our memory.
 */
static inline Map class_name_strings(MappedImage *image)
{
    Map strings = {0};
    VEC_EACH (cls, &image->pack.classes)
        map_add_number(image->arena, &strings, (uintptr_t)pack_string(&image->pack, cls->name));
    return strings;
}
