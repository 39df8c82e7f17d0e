/* A private copy of the model's classes in GCC's runtime, which several jobs measure objcd beside. */
#pragma once

#include "model.h"

#include <objc/runtime.h>

/* Its superclass must have been added. */
Class gcc_add_class(const Model *model, const ModelClass *source);
