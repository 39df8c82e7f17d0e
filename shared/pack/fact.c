/* A fact's bytes are one msgpack map of its strings and tables. */
#include "fact.h"

#include "wire.h"

PackFact fact_encode(Arena *arena, const FactKind *kind, const void *holder)
{
    Value map = pack_tables_encode(arena, &kind->layout, holder);
    return (PackFact){kind->name, wire_encode(arena, map)};
}

int fact_decode(Arena *arena, const FactKind *kind, Bytes encoded, const void **holder, Error *error)
{
    Value map;
    int r = wire_decode(arena, encoded, LIMIT_MESSAGE_ELEMENTS, &map, error);
    if (r == -ERROR_INVALID)
        return error_set(error, ERROR_INPUT, "it is %s", error->message);
    if (r < 0)
        return r;
    void *decoded = arena_alloc(arena, 1, kind->size);
    *holder = decoded;
    return pack_tables_decode(arena, &kind->layout, map, decoded, error);
}
