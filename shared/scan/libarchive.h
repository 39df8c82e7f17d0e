/*
 * libarchive, loaded when the first archive is met. It brings in libxml2, ICU and libstdc++, which take longer to load
 * than most binaries take to scan.
 */
#pragma once

#include "errors.h"

#include <archive.h>
#include <archive_entry.h>

/* The functions that are used, without their prefix archive_. */
/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(X) \
    X(entry_filetype) X(entry_hardlink) X(entry_pathname) X(entry_size) X(entry_symlink) \
    X(error_string) X(format) \
    X(read_data) X(read_free) X(read_new) X(read_next_header) X(read_open_fd) X(read_open_memory) \
    X(read_support_filter_bzip2) X(read_support_filter_gzip) X(read_support_filter_xz) X(read_support_filter_zstd) \
    X(read_support_format_raw) X(read_support_format_tar) X(read_support_format_zip_seekable)
/* clang-format on */

typedef struct {
#define LIBARCHIVE_POINTER(name) __typeof__(archive_##name) *name; /* NOLINT(*-macro-parentheses) */
    LIBARCHIVE_FUNCTIONS(LIBARCHIVE_POINTER)
#undef LIBARCHIVE_POINTER
} Libarchive;

/* Its pointers are null until libarchive_load() has succeeded. */
extern Libarchive libarchive;

/* `archive_name` is for the message. */
int libarchive_load(const char *archive_name, Error *error);
