/*
 * A *finding* is one fault that a rule has found. This turns it into a row of the question `check`.
 *
 * A finding is known by its rule, its `subject` and its `files`. Those hold no address and no folder, so they are the
 * same in the next build and on another machine. That is what a baseline stores.
 */
#pragma once

#include "rule.h"

/* An image that a finding concerns. */
typedef struct {
    Ref image;
    const char *member; /* libKit.a(Cart.o) or Cart.o; NULL in a linked image */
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
} Finding;

void finding_report(const Inspection *inspection, const Finding *finding);

/* The image, and the archive member, that a method comes from. */
Party party_of(const Snapshot *world, Definition definition);
/* Adds item `index` of `count`, to give "a, b and c". */
void series_add(Arena *arena, TextBuilder *series, uint32_t index, uint32_t count, const char *text);

/* Of a row of the question `check`. */
Level finding_level(Value row);
bool finding_has_rule(Value row, const Rule *rule);
