/* What the fuzz targets share. A finding is a sanitizer's report, or a broken REQUIRE(). */
#pragma once

#include "text.h"

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                  \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                        \
        }                                                                   \
    } while (0)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Scans one input as objcd-scan would. The loader must accept the form of whatever the scanner writes. */
void fuzz_scan(Bytes input);
