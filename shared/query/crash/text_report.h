/* Reads a text report, a log or a pasted stack, a line at a time. */
#pragma once

#include "draft.h"

typedef struct {
    Draft *draft;
    TextBuilder window;       /* the end of the line before, a space, and the line at hand; all cleaned */
    uint64_t next_frame;      /* the least number that continues the stack; 0 between stacks */
    uint32_t lines_since_cue; /* since a message, a title or a frame, after which frames are expected */
    bool titled;              /* a backtrace's title has been read, and none of its frames */
    bool has_exception_name;  /* the line before was Crashlytics's "Fatal Exception:", which the reason may follow */
} TextReader;

TextReader text_reader_new(Draft *draft);
/* The line is raw, and has no line break. */
void text_reader_take_line(TextReader *reader, Bytes line);
/* Takes each line of a text. NULL is none. */
void text_reader_take_text(TextReader *reader, const char *text);

/* Adds a line to `clean`, without what terminals, mail, chat and web pages do to it, and with single spaces. */
void text_clean_line(Arena *arena, Bytes line, TextBuilder *clean);
