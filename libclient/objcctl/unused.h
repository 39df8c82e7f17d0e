/* What nothing in a whole app appears to use, for the commands that show it. */
#pragma once

#include "context.h"

/*
 * Keeps in context->arena the rows of `unused` for `world`, which is the first process of a pack that was scanned with
 * every_process. It leaves out what another process uses: an extension, say, shares the app's frameworks.
 */
int unused_collect(Context *context, Bytes pack, const Snapshot *world, ValueList *rows);
