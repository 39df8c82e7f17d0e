/*
 * Since iOS 17 and macOS 14, the cache's builder attaches categories ahead of time. In place of a class's method,
 * property or protocol list it puts a *list of lists*: the categories' lists, the winner first, and last the class's
 * own. A pointer to one has its lowest bit set.
 */
#pragma once

#include "image.h"

#define LIST_NOT_ATTACHED UINT32_MAX

/* The class's own list, from a list pointer of its class_ro_t. Any other pointer comes back as it is. */
uint64_t list_of_lists_own(MappedImage *image, uint64_t pointer);
/* Where a category's list stands in what such a pointer leads to, from 0; or LIST_NOT_ATTACHED. */
uint32_t list_of_lists_position(MappedImage *image, uint64_t pointer, uint64_t list);
