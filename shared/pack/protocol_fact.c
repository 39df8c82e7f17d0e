/* How the declarations of an image's protocols are stored. docs/browse.md has the encoding. */
#include "protocol_fact.h"

/* A, M and P each start a range: of parents, methods and properties. */
static const PackTable TABLES[] = {
    PACK_TABLE(ProtocolFact, protocols, "nA.M.P."),
    PACK_TABLE(ProtocolFact, parents, "n"),
    PACK_TABLE(ProtocolFact, methods, "ss."),
    PACK_TABLE(ProtocolFact, properties, "ss."),
    {0},
};

static bool check_range(PackCheck *check, char letter, const uint32_t *word)
{
    const ProtocolFact *fact = check->holder;
    switch (letter) {
    case 'A':
        return pack_range_is_valid(word, &check->claimed[0], fact->parents.count);
    case 'M':
        return pack_range_is_valid(word, &check->claimed[1], fact->methods.count);
    default:
        return pack_range_is_valid(word, &check->claimed[2], fact->properties.count);
    }
}

const FactKind FACT_PROTOCOLS = {
    .name = "protocols",
    .contents = "protocols' methods",
    .remedy = "register or pack it again from its binary",
    .size = sizeof(ProtocolFact),
    .layout = {offsetof(ProtocolFact, strings), TABLES, check_range},
};
