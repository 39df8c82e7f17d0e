/* The stored layout of the fact "references", and the bounds of its indexes. */
#include "references.h"

_Static_assert(sizeof(CodeFunction) == 40 && sizeof(CodeTarget) == 12 && sizeof(SelectorArgument) == 8, "stored sizes");

enum { CLAIMED_REFERENCES, CLAIMED_ARGUMENTS };

static bool is_in_bounds(PackCheck *check, char letter, const uint32_t *word)
{
    const References *facts = check->holder;
    switch (letter) {
    case 'r':
        return reference_target(*word) < facts->targets.count;
    case 't':
        return *word < facts->targets.count;
    case 'f':
        return *word <= facts->functions.count;
    case 'R':
        return pack_range_is_valid(word, &check->claimed[CLAIMED_REFERENCES], facts->references.count);
    default:
        return pack_range_is_valid(word, &check->claimed[CLAIMED_ARGUMENTS], facts->arguments.count);
    }
}

/* A function's member is an index into a table of the image, so whoever reads it checks it. */
static const PackTable TABLES[] = {
    PACK_TABLE(References, functions, "....s.R.A."), PACK_TABLE(References, targets, ".sf"),
    PACK_TABLE(References, references, "r"),         PACK_TABLE(References, arguments, "tt"),
    PACK_TABLE(References, sections, "...."),        {0},
};

const FactKind FACT_REFERENCES = {
    .name = "references",
    .contents = "references from code",
    .remedy = REFERENCES_REMEDY,
    .size = sizeof(References),
    .layout = {offsetof(References, strings), TABLES, is_in_bounds},
};

const FactKind FACT_BRIEF_REFERENCES = {
    .name = "brief_references",
    .contents = "references from code",
    .remedy = REFERENCES_REMEDY,
    .size = sizeof(References),
    .layout = {offsetof(References, strings), TABLES, is_in_bounds},
};

const char *const SWIZZLING_CALLS[] = {"_method_exchangeImplementations", "_class_replaceMethod",
                                       "_method_setImplementation"};

CodeFunction *references_function_at(const References *facts, uint64_t address)
{
    uint32_t low = 0;
    uint32_t high = facts->functions.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        CodeFunction *function = &facts->functions.items[middle];
        if (address < function->address)
            high = middle;
        else if (address - function->address >= function->size)
            low = middle + 1;
        else
            return function;
    }
    return NULL;
}
