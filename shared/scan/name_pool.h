/*
 * The linker has already made the names in __objc_methname unique. So they join the pack's strings in one sweep, and a
 * name's index follows from its address, where hashing each would be half of a large scan.
 */
#pragma once

#include "image.h"

typedef struct {
    uint64_t address, size;
    struct NameBlock *blocks;
} NamePool;

/* Leaves the pool empty for object files, which repeat each other's names. */
void name_pool_fill(NamePool *pool, MappedImage *image);
/* 0 if no name of the pool starts at this address. */
PackString name_pool_find(const NamePool *pool, uint64_t address);
