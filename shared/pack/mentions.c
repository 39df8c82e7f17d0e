/* The stored layout of the fact "mentions". */
#include "mentions.h"

#include "references.h"

static const PackTable NO_TABLES[] = {{0}};

const FactKind FACT_MENTIONS = {
    .name = "mentions",
    .contents = "names in strings and resources",
    .remedy = REFERENCES_REMEDY,
    .size = sizeof(Mentions),
    .layout = {offsetof(Mentions, words), NO_TABLES},
};
