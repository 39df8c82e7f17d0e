/* A model's images, in the two forms that objcd reads. */
#pragma once

#include "model.h"

#include <stdio.h>

Bytes image_as_pack(Arena *arena, const Model *model, uint32_t index);
/* Writes a model of one image as clang would for arm64. Its methods lie in order, from the symbol _first_method. */
void image_as_assembly(const Model *model, FILE *out);
