/*
 * The files that went into an image of objects.
 *
 * All the object files and static archives of one command become one image, whose key is that of the first. Each of
 * its members is named after the file that it came from, as in libFire.a(sdk.o). This fact leads from such a name back
 * to that file, so that a finding can be put on it. An image that was made of one file has no need of it.
 */
#pragma once

#include "fact.h"

typedef struct {
    PackString name; /* what the names of its members start with */
    PackString key;  /* its real path */
} MemberFile;

typedef struct {
    PackStrings strings;
    VEC(MemberFile) files;
} MemberFiles;

extern const FactKind FACT_MEMBER_FILES;

/* Names each file by the shortest end of its key that no other has: libAds.a, or one/libFire.a and two/libFire.a. */
const char **member_files_choose_names(Arena *arena, const char *const *keys, uint32_t count);
/* The file's part of a member's name: one/libFire.a for one/libFire.a(sdk.o), and Cart.o for Cart.o. */
const char *member_file_name(Arena *arena, const char *member);
/* A member's name without folders, which is the same in every build: libFire.a(sdk.o). */
const char *member_bare_name(const char *member);
