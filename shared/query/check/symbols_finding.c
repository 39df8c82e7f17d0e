/* Words a finding of missing-symbol: how many symbols there are, and the first few, made readable. */
#include "symbols_finding.h"

#include "linked_symbols.h"

#include <assert.h>

enum { MOST_NAMED = 3 };

/* A class, its metaclass and its Swift accessors can all read alike, and are then named once. */
static const char *name_first_symbols(Arena *arena, const PackTexts *symbols)
{
    PackTexts names = {0};
    Map seen = {0};
    bool has_more = false;
    for (uint32_t i = 0; i < symbols->count && !has_more; i++) {
        const char *name = symbol_display_name(arena, symbols->items[i]);
        if (!map_add(arena, &seen, name))
            continue;
        has_more = names.count == MOST_NAMED;
        VEC_PUSH(arena, &names, has_more ? "more" : name);
    }
    TextBuilder series = {0};
    for (uint32_t i = 0; i < names.count; i++)
        series_add(arena, &series, i, names.count, names.items[i]);
    return text_of(&series);
}

void missing_symbols_report(const Inspection *inspection, MissingSymbols *missing)
{
    const Snapshot *world = inspection->world;
    Arena *arena = inspection->query->arena;
    PackTexts *symbols = &missing->symbols;
    assert(symbols->count > 0);
    VEC_SORT(symbols, text_compare);

    Party importer = {ref_of(world, missing->importer)};
    const char *importer_name = party_name(arena, world, importer);
    const char *count = symbols->count == 1 ? "a symbol" : arena_printf(arena, "%u symbols", symbols->count);
    const char *result = missing->stops_launch ? "dyld would stop the launch" : "the first call would crash";
    const char *usual_fix = arena_printf(arena, "use the version of %s that %s was built against, or build %s again",
                                         missing->library, importer_name, importer_name);
    Finding finding = {
        .rule = &RULE_MISSING_SYMBOL,
        .subject = text_leaf(missing->install_name),
        .parties = {&importer, 1},
        .message = arena_printf(arena, "%s imports %s that %s does not export (%s), so %s with \"Symbol not found\"",
                                importer_name, count, missing->library, name_first_symbols(arena, symbols), result),
        .fix = missing->fix ? missing->fix : usual_fix,
        .details = MAP_OF({"library", value_text(missing->install_name)},
                          {"symbols", value_texts(arena, symbols->items, symbols->count)}),
    };
    finding_report(inspection, &finding);
}
