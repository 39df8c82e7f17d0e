/* The table `refs` of the question `dump`. */
#pragma once

#include "query.h"

/* Emits kind, name, image, address and function for each selector and class that each function refers to. */
int refs_dump(Query *query);
