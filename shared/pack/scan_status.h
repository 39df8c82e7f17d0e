/*
 * How the kind of a scan's error gets from objcd-scan to its caller.
 *
 * The scanner exits with 2 for every error, and programs rely on that. With --exact-status it exits with
 * SCAN_STATUS_BASE plus the error's code.
 */
#pragma once

#include "errors.h"

enum { SCAN_STATUS_BASE = 16 };

/* The scanner's steps use other codes among themselves, as for a file of the wrong kind. Those are all about input. */
static inline ErrorCode scan_error_kind(int code)
{
    switch (code) {
    case ERROR_INVALID:
    case ERROR_LIMIT:
    case ERROR_SYSTEM:
    case ERROR_VERSION:
        return (ErrorCode)code;
    case ERROR_STORE: /* it could not write its output */
        return ERROR_SYSTEM;
    default:
        return ERROR_INPUT;
    }
}

static inline int scan_status_of_error(ErrorCode code)
{
    return SCAN_STATUS_BASE + (int)scan_error_kind((int)code);
}

static inline ErrorCode scan_error_of_status(int status)
{
    return scan_error_kind(status - SCAN_STATUS_BASE);
}
