/*
 * Reads several images at once, on two threads.
 *
 * The search for libraries asks for one image at a time, and each tells it which to ask for next. But nearly all the
 * code in an app is asked for in the end. So it is read beforehand, and the search then finds it in the catalog.
 */
#pragma once

#include "inputs.h"

/* It reports nothing. A file that fails here is read again when it is needed, and fails then, in its turn. */
void read_ahead(Catalog *catalog, const Inputs *inputs);
