/* Which categories of a cached library the cache's builder has attached already, and in what order. */
#pragma once

#include "list_of_lists.h"

typedef struct {
    bool pre_attached;
    /* For each side, where its methods stand in the class's list of lists; or LIST_NOT_ATTACHED. */
    uint32_t positions[2];
} Attachment;

/* One for each of image->pack.categories. Call it after metadata_read(). */
Attachment *pre_attached_read(MappedImage *image);
