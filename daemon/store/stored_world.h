/* A row of the table `worlds`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t id; /* 0 until it is stored */
    uint32_t owner;
    const char *name;
    uint64_t generation;
    bool shared;
} StoredWorld;
