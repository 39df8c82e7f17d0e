/* Where an image's functions start and end. */
#pragma once

#include "reader.h"

typedef VEC(uint64_t) Addresses;

/* What LC_FUNCTION_STARTS lists, in its order, which is ascending in a sound file. Thumb bits are as stored. */
Addresses functions_listed(MappedImage *image, const MachO *macho);
/* Fills the table of functions with their extents and members. */
void functions_find(CodeReader *reader);
/* Gives them their symbols, once their references are read. */
void functions_name(CodeReader *reader);
/* 1 + the index of the function that starts at this address, or 0. */
uint32_t functions_starting_at(const CodeReader *reader, uint64_t address);
