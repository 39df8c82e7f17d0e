/*
 * The fact `symbols`: the name and extent of every function in a dSYM. It names what the runtime's metadata cannot:
 * blocks, C functions and Swift. docs/crashes.md has the encoding.
 */
#pragma once

#include "fact.h"

typedef struct {
    uint64_t offset; /* from the image's load address, without the Thumb bit */
    uint32_t size;   /* bytes to the next symbol, or to the end of the section */
    PackString name; /* without the underscore that the compiler puts first */
} FunctionSymbol;

typedef struct {
    PackStrings strings;
    VEC(FunctionSymbol) functions; /* by offset */
} FunctionSymbols;

extern const FactKind FACT_FUNCTION_SYMBOLS;

/* The function that holds the byte at this offset, or NULL. */
const FunctionSymbol *function_symbols_find(const FunctionSymbols *symbols, uint64_t offset);
