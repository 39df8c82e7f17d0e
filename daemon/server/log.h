/* One line an event, on stderr. */
#pragma once

#include <syslog.h>

/* The priority is a syslog level, which the journal is told of. Whatever the arguments hold, it stays one line. */
__attribute__((format(printf, 2, 3))) void log_line(int priority, const char *format, ...);
