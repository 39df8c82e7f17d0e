/* How much of an image's machine code a scan reads. */
#pragma once

typedef enum {
    CODE_UNREAD,
    CODE_READ_BRIEFLY, /* for FACT_BRIEF_REFERENCES */
    CODE_READ_WHOLE,   /* for FACT_REFERENCES */
} CodeReading;
