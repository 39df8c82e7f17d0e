/* Work that takes over a second shows a line on stderr, if that is a terminal. Print nothing else until it ends. */
#pragma once

/* `activity` must last until progress_end(), and be escaped already. */
void progress_begin(const char *activity);
/* Says how far the work has come, as in "library 12 of 3000". The text is copied, up to its first unusual byte. */
void progress_step(const char *step);
void progress_end(void);
