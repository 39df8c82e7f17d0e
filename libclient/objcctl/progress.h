/* Work that takes over a second shows a line on stderr, if that is a terminal. Print nothing else until it ends. */
#pragma once

/* `activity` must last until progress_end(), and be escaped already. */
void progress_begin(const char *activity);
void progress_end(void);
