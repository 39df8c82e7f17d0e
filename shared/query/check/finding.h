/*
 * A *finding* is one fault that a rule has found. This turns it into a row of the question `check`.
 *
 * A finding is known by its rule, its `subject` and its `files`. Those hold no address and no folder, so they are the
 * same in the next build and on another machine. That is what a baseline stores.
 *
 * Many findings can have one *cause*, as when a static library is linked into two images and each of its classes is
 * there twice. Reports for people give each cause once. Findings have one cause if they agree in their rule, level,
 * `cause`, `fix` and places. A *place* is an image, or the archive or object file that a part of it came from.
 */
#pragma once

#include "rule.h"

/* An image that a finding concerns. */
typedef struct {
    Ref image;
    const char *member; /* libKit.a(Cart.o) or Cart.o. A linked image has none, unless its link map is known */
} Party;

typedef VEC(Party) Parties;

typedef struct {
    const Rule *rule;
    Level level;
    const char *subject;      /* the class, method or library that it is about */
    Parties parties;          /* the first is where the finding is reported */
    const char *message;      /* what is wrong, with no capital and no full stop */
    const char *winner, *why; /* where several things compete: which one wins, and why. Otherwise NULL */
    const char *fix;          /* the cure for this very cause, or NULL */
    Value details;            /* a map of further fields for the row, or nil */
    /*
     * What a report says of several such findings, after their number: "classes are in both Core and Shop". It then
     * lists their subjects. If this is NULL, it gives the rule's summary, and lists their messages.
     */
    const char *cause;
} Finding;

void finding_report(const Inspection *inspection, const Finding *finding);

/* The image, and the archive member, that a method comes from. */
Party party_of(const Snapshot *world, Definition definition);
/* For a message, in the fewest words that tell it from other copies: Core, or one/libFire.a(sdk.o). */
const char *party_name(Arena *arena, const Snapshot *world, Party party);
/* For a cause: each of the places once, in name order. "Shop", "both Core and Shop", or "Ads, Core and Shop". */
const char *parties_places(Arena *arena, const Snapshot *world, Parties parties);
/* Adds item `index` of `count`, to give "a, b and c". */
void series_add(Arena *arena, TextBuilder *series, uint32_t index, uint32_t count, const char *text);

/* Of a row of the question `check`. */
Level finding_level(Value row);
bool finding_has_rule(Value row, const Rule *rule);
