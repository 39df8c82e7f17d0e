#include "errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_format(Error *error, ErrorCode code, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof message)
        memcpy(message + sizeof message - sizeof "...", "...", sizeof "...");
    memcpy(error->message, message, strlen(message) + 1);
    error->code = code;
}
