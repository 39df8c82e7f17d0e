/* The layout of the fact `symbols`, and the search in it. */
#include "fact_symbols.h"

_Static_assert(sizeof(FunctionSymbol) == 16, "stored sizes");

static const PackTable TABLES[] = {PACK_TABLE(FunctionSymbols, functions, "...s"), {0}};

const FactKind FACT_FUNCTION_SYMBOLS = {
    .name = "symbols",
    .contents = "symbols",
    .remedy = "give its dSYM with --dsym",
    .size = sizeof(FunctionSymbols),
    .layout = {offsetof(FunctionSymbols, strings), TABLES},
};

const FunctionSymbol *function_symbols_find(const FunctionSymbols *symbols, uint64_t offset)
{
    uint32_t low = 0;
    uint32_t high = symbols->functions.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const FunctionSymbol *function = &symbols->functions.items[middle];
        if (offset < function->offset)
            high = middle;
        else if (offset - function->offset >= function->size)
            low = middle + 1;
        else
            return function;
    }
    return NULL;
}
