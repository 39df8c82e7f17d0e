/*
 * Apple's platforms and their versions. A platform is named as in PackImage: ios, ios-simulator, macos, maccatalyst
 * and so on, or "" where the file does not say.
 */
#pragma once

#include "text.h"

/* A version as a load command packs it, so that versions compare as numbers. */
#define OS_VERSION(major, minor, patch) ((uint32_t)(major) << 16 | (uint32_t)(minor) << 8 | (uint32_t)(patch))

/* The platform whose version numbers it uses: ios for ios-simulator and for maccatalyst. */
const char *platform_family(const char *platform);
/* The name of the OS that goes before a version: "iOS" for ios and for ios-simulator. */
const char *platform_os_name(const char *platform);
/* To follow "is built for": "iOS devices", "the iOS simulator", "macOS". */
const char *platform_phrase(Arena *arena, const char *platform);

bool platform_is_simulator(const char *platform);
/* Whether its programs lie on a Mac's disk, which ignores case. */
bool platform_runs_on_mac(const char *platform);
/* Whether dyld lets a process of one platform load a library of another. An unknown platform fits every other. */
bool platform_can_load(const char *process, const char *library);

/* The year in whose autumn this major version came out, which is how dyld dates its rules. 0 if it is not known. */
unsigned platform_release_year(const char *platform, uint32_t version);
