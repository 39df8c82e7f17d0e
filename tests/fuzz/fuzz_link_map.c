/* The reader of link maps. */
#include "code/link_map.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Error error;
    LinkMap map;
    if (link_map_parse(&arena, (Bytes){data, size}, &map, &error) == 0) {
        REQUIRE(map.output && map.arch);
        VEC_EACH (symbol, &map.symbols) {
            REQUIRE(symbol->file < map.files.count);
            const LinkMapSymbol *found = link_map_symbol_at(&map, symbol->address);
            REQUIRE(found && found->address == symbol->address && found->size >= symbol->size);
        }
    }
    arena_free(&arena);
    return 0;
}
