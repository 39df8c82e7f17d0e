/*
 * The libraries of the operating system that a program can reach by a run path or by dyld's fallback, and not only by
 * their whole path. They are not files here, so the search knows them by name.
 */
#pragma once

#include "platform.h"

#define SWIFT_RUN_PATH "/usr/lib/swift"

/* Whether a file name is that of a part of Swift's runtime, such as libswiftCore.dylib or libswiftUIKit.dylib. */
bool os_library_is_swift(const char *file_name);
/*
 * The first version of the OS that has this part of Swift's runtime. An app for an older version has to carry its own
 * copy. 0 if every version has it, or if the platform is not known.
 */
uint32_t os_library_swift_since(const char *platform, const char *file_name);

/* Whether the OS has a library of this file name in /usr/lib, as it has libz.1.dylib. */
bool os_library_is_in_usr_lib(const char *file_name);
