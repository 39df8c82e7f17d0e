/* Decides what brief references need of an image, and drops the rest. references.h says what they hold. */
#pragma once

#include "reader.h"

/* For a linked image. Returns false if its code can hold nothing that is wanted, and need not be read. */
bool brief_prepare(MappedImage *image, Brevity *brief);
/* Drops the functions that have no reference, once all are read. */
void brief_drop_functions(CodeReader *reader);
