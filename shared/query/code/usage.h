/* What a process appears to use: the evidence on which `unused` keeps a class or a method. */
#pragma once

#include "image_code.h"

typedef struct {
    Query *query;
    const Snapshot *world;
    ImageCodes images;
    bool is_library; /* it has no program, so whatever it exports may be used by code that is not here */
    Map selectors;   /* the names that code refers to */
    Map words;       /* in strings and resources */
    Map classes;     /* the Refs of those in use */
    Map exposed;     /* the Refs of those whose methods code that is not here can reach */
} Usage;

/* It fails if an image was read without its references or its mentions. */
int usage_gather(Query *query, Usage *usage);

bool usage_has_class(const Usage *usage, const Class *cls);
/* `accessors` is the set of the accessors of its class's properties. It fails as declared_by_any_protocol() does. */
int usage_has_method(const Usage *usage, Definition method, const Map *accessors, bool *used);
