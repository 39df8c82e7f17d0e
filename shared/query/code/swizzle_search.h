/*
 * Finds likely swizzles: code that seems to change a method's implementation at run time. That is a function which
 * calls method_exchangeImplementations, class_replaceMethod or method_setImplementation, or which hands selectors to a
 * helper that does. It is evidence, not proof: the code may never run, and which class it changes is not followed.
 */
#pragma once

#include "image_code.h"

typedef struct {
    Site site;
    TargetNames selectors; /* the originals and their replacements; none if they are made at run time */
    const char *call;      /* the runtime's function that it comes down to, without the underscore */
    Site helper;           /* the one that it hands them to; without `code` if it calls the runtime itself */
} Swizzle;

typedef VEC(Swizzle) SwizzleList;

/*
 * Those of every loaded image, in read order and then by address. They are worked out once for a query, and once for
 * all the plug-ins of a host. It fails as code_of_image() does.
 */
int swizzles_find(Query *query, SwizzleList *swizzles);
/* Only those that name this selector. */
int swizzles_of_selector(Query *query, const char *selector, SwizzleList *swizzles);

/*
 * The row of the question `swizzles`: selectors, function, address, image, member, classes (those that the function
 * refers to, or that it is a method of), call, helper.
 */
Value swizzle_row(Arena *arena, const Swizzle *swizzle);
