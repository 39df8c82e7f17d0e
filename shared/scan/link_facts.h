/* Records what tells whether dyld can link an image: the facts of shared/pack/linkage.h. */
#pragma once

#include "image.h"

/* For a linked image whose fixups have been applied. */
void link_facts_add(MappedImage *image);
