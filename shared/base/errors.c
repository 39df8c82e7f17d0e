/* Fills in an Error's message, which is cut short with "..." if it does not fit. */
#include "errors.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The text goes through a copy, since the arguments may point into the error's own message. */
__attribute__((format(printf, 3, 0))) static void set_message(Error *error, ErrorCode code, const char *format,
                                                              va_list arguments)
{
    char message[sizeof error->message];
    int length = vsnprintf(message, sizeof message, format, arguments);
    if (length >= (int)sizeof message)
        memcpy(message + sizeof message - sizeof "...", "...", sizeof "...");
    memcpy(error->message, message, strlen(message) + 1);
    error->code = code;
}

void error_format(Error *error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(error, code, format, arguments);
    va_end(arguments);
}

void error_format_errno(Error *error, ErrorCode code, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    set_message(error, code, format, arguments);
    va_end(arguments);
    error_format(error, code, "%s: %s", error->message, strerror(cause));
    errno = cause;
}
