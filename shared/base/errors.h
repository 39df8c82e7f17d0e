/* A function that can fail returns 0 or a negated ErrorCode, and says why in an Error. */
#pragma once

/* These numbers travel on the wire and appear in <objcd/objcd.h>: add, never renumber. */
typedef enum {
    ERROR_NONE = 0,           /* of an Error that holds no failure */
    ERROR_INVALID = 1,        /* a malformed request, option or operand */
    ERROR_UNKNOWN_METHOD = 2, /* no such RPC method */
    ERROR_NOT_FOUND = 3,      /* no such world, image, class or method */
    ERROR_INPUT = 4,          /* a file or pack that cannot be used */
    ERROR_FATAL = 5,          /* what would abort Apple's runtime */
    ERROR_REFUSED = 6,        /* the world's state does not allow it */
    ERROR_DENIED = 7,         /* not this user's to do */
    ERROR_LIMIT = 8,          /* past a stated limit */
    ERROR_STORE = 9,          /* the state folder failed */
    ERROR_SYSTEM = 10,        /* a system call failed, or memory ran out */
    ERROR_CONNECTION = 11,    /* objcd cannot be reached */
    ERROR_VERSION = 12,       /* made by a newer release */
} ErrorCode;

typedef struct Error {
    ErrorCode code;
    char message[2048];
} Error;

/* The arguments may point into error->message, to put context in front of it. */
__attribute__((format(printf, 3, 4))) void error_format(Error *error, ErrorCode code, const char *format, ...);
/* The same, followed by a colon and what errno says. */
__attribute__((format(printf, 3, 4))) void error_format_errno(Error *error, ErrorCode code, const char *format, ...);

/* Each fills in the Error, and is the value to return. */
#define error_set_errno(error, code, ...) (error_format_errno((error), (code), __VA_ARGS__), -(int)(code))
#define error_set(error, code, ...) (error_format((error), (code), __VA_ARGS__), -(int)(code))
