/*
 * In an object file, an instruction that refers to something has a blank where the address will be, and a relocation
 * that says what goes there. This gives the decoders those addresses, so that they read objects as linked code.
 */
#pragma once

#include "reader.h"

/* Fills a map from the address of each blank in the image's code to the address that it stands for. */
void relocations_read(CodeReader *reader, Map *addresses);
