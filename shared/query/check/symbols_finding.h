/* The finding of the rule missing-symbol, for whatever judges an import against a library. */
#pragma once

#include "finding.h"
#include "pack.h"

/* What one image imports from one library in vain. */
typedef struct {
    const Image *importer;
    const char *install_name; /* of the library, as the load command has it */
    const char *library;      /* its name for people */
    const char *fix;          /* NULL for the usual one */
    PackTexts symbols;        /* as they are stored; at least one */
    bool stops_launch;        /* not all of them are lazy */
} MissingSymbols;

/* Sorts the symbols. */
void missing_symbols_report(const Inspection *inspection, MissingSymbols *missing);
