/* The part of the report's data that grows with the app: its classes and methods. page/data.d.ts has the layout. */
#pragma once

#include "context.h"

/* Gives a map with the fields classes, lists, selectors and methods. */
int page_names(Context *context, const Snapshot *world, Value *names);
