/* What a file is, by its first bytes and never by its name, and what to tell someone who gave the wrong thing. */
#pragma once

#include "text.h"

typedef enum {
    FORMAT_MACHO,
    FORMAT_FAT,
    FORMAT_STATIC_ARCHIVE,
    FORMAT_CONTAINER, /* zip or tar, or anything that is compressed */
    FORMAT_PACK,
    FORMAT_EMPTY,
    FORMAT_BIG_ENDIAN,
    FORMAT_BITCODE,
    FORMAT_LFS_POINTER,
    FORMAT_ELF,
    FORMAT_WINDOWS,
    FORMAT_JAVA_CLASS,
    FORMAT_TEXT_STUB,
    FORMAT_SHARED_CACHE,
    FORMAT_THIN_ARCHIVE,
    FORMAT_INSTALLER,
    FORMAT_OTHER_ARCHIVE,
    FORMAT_SCRIPT,
    FORMAT_UNREADABLE, /* an entry of an archive, whose first bytes cannot be had */
    FORMAT_OTHER,
} Format;

enum { FORMAT_HEAD_BYTES = 512 }; /* enough for format_of() */

Format format_of(Bytes head);
/* These two tell the kinds of FORMAT_CONTAINER apart. One that is neither is a plain tar file. */
bool format_is_zip(Bytes head);
bool format_is_compressed(Bytes head);
/* Why such a file is not code that can be read, and what to use in its place. It goes on from the file's name. */
const char *format_refusal(Format format);

/* The same for a dSYM, which only its header or its folder's name tells from code. */
#define DSYM_REFUSAL "is a dSYM, with only debug symbols; use the binary that it describes"

/* What is left where code should be, when a checkout or a copy went wrong. */
static inline bool format_is_lost_code(Format format)
{
    return format == FORMAT_LFS_POINTER || format == FORMAT_EMPTY || format == FORMAT_UNREADABLE;
}

static inline bool format_is_code(Format format)
{
    return format == FORMAT_MACHO || format == FORMAT_FAT || format == FORMAT_STATIC_ARCHIVE;
}
