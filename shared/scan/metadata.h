/* Fills an image's pack from its memory. */
#pragma once

#include "image.h"

/* Classes, categories, protocols, selector references, initializers and class exports. */
void metadata_read(MappedImage *image);
/* Then what only the symbol table and the function starts know: origins, method sizes and initializers' names. */
void metadata_annotate(MappedImage *image);
