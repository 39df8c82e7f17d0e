/* Reads the symbols of dSYMs, which `why` and `addr` match with images by UUID. */
#pragma once

#include "process.h"

/*
 * Places an image for each dSYM under the paths in ScanOptions.dsyms. Such an image is never linked, and holds only a
 * UUID and the fact `symbols`.
 */
int dsym_place_all(Process *process);
