/* Prints the rows of `why` for people: each crash's causes, then its senders, then its frames. */
#pragma once

#include "context.h"

typedef struct {
    bool has_several; /* crashes, so each needs a heading */
    Value first_row;  /* of the crash whose causes are being printed; nil before the first */
    uint32_t printed; /* crashes */
} WhyOutput;

void why_print_row(Context *context, WhyOutput *output, Value row);
/* Prints what follows the last crash's causes. */
void why_print_end(Context *context, WhyOutput *output);
