/* The built-in system: Apple's public API, linked into each program as one system file for iOS and one for macOS. */
#pragma once

#include "system.h"

/* A segment stores these numbers. */
typedef enum {
    BUILTIN_NONE,
    BUILTIN_IOS,
    BUILTIN_LIKE_IOS, /* Catalyst, tvOS and the rest: iOS's table is the nearest, but its versions are not theirs */
    BUILTIN_MACOS,
} Builtin;

Builtin builtin_for_platform(const char *platform);
System builtin_system(Builtin builtin);
