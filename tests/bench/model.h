/*
 * A synthetic process, the same on every run, and a plain search over it that shares no code with objcd's.
 * docs/performance.md gives its proportions.
 */
#pragma once

#include "map.h"
#include "text.h"

enum { METHODS_PER_CLASS = 15, METHOD_CODE_BYTES = 8, NO_INDEX = -1 };

typedef struct {
    uint32_t first, count;
} Span;

/* A class's own methods, or a category's. */
typedef struct {
    const char *category; /* NULL for a class's own */
    uint32_t owner, image;
    int32_t older;   /* the owner's body that is searched after this one */
    Span methods[2]; /* instance side, then class side, adjacent */
} ModelBody;

typedef struct {
    const char *name;
    int32_t superclass;
    uint32_t depth;
    uint32_t own, newest; /* bodies */
} ModelClass;

typedef struct {
    const char *name;
    Span classes, bodies, methods;
} ModelImage;

typedef struct {
    const char *name, *types;
} ModelSelector;

typedef struct {
    Arena *arena;
    uint64_t random;
    Map names;
    VEC(ModelImage) images;
    VEC(ModelClass) classes; /* the first is the one root */
    VEC(ModelBody) bodies;
    VEC(ModelSelector) selectors;
    VEC(uint32_t) methods; /* each one's selector */
} Model;

typedef struct {
    const ModelBody *body; /* NULL if nothing answers */
    uint32_t method;
} Answer;

Model model_new(Arena *arena);
uint32_t model_random(Model *model, uint32_t below);
/* Adds images that average 200 classes over every ten, and build on any image before them. */
void model_grow(Model *model, uint32_t image_count);
/* Adds an image that links only the first, and changes no answer that there was. Returns its index. */
uint32_t model_add_plugin(Model *model, uint32_t class_count);

Answer model_resolve(const Model *model, uint32_t cls, int side, uint32_t selector);

/* No two methods share an address, so an address is a whole answer. 0 stands for none. */
static inline uint64_t answer_address(Answer answer)
{
    return answer.body ? 0x4000 + (uint64_t)answer.method * METHOD_CODE_BYTES : 0;
}

static inline const ModelSelector *model_selector_of(const Model *model, uint32_t method)
{
    return &model->selectors.items[model->methods.items[method]];
}

static inline const char *model_class_name(const Model *model, uint32_t cls)
{
    return model->classes.items[cls].name;
}

/* Declares `index`, and takes it through a Span. */
#define SPAN_EACH(index, span) /* NOLINTNEXTLINE(*-macro-parentheses) */ \
    for (uint32_t index = (span).first; (index) < (span).first + (span).count; (index)++)
