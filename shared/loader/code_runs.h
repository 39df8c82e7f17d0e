/* Writes an image's index from addresses to methods, which shared/segment/addresses.h reads. */
#pragma once

#include "writer.h"

/* Call once the image's classes and categories have their method lists. Gives the value for Image.code_runs. */
Array code_runs_define(Writer *writer, Arena *temp, const Image *image);
