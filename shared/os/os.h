/*
 * The few calls that differ between operating systems. linux.c uses what Linux offers, and posix.c only what POSIX
 * does, which is how objcctl and objcd-scan build for macOS. The build takes one of the two.
 *
 * A function that can fail returns -1 or false, and sets errno.
 */
#pragma once

#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { HUGE_PAGE = 2 * 1024 * 1024 };

typedef struct {
    char *base;
    size_t size;
} Mapping;

/* Maps zeroed memory for this process alone. A page costs nothing until it is touched. */
bool os_map_private(size_t size, Mapping *mapping);
/* Unmaps any mapping. A zeroed one is left alone. */
void mapping_close(Mapping *mapping);
/* A free address, aligned for huge pages, as a hint for mmap(); NULL if there is no need or no room. */
void *os_address_for_huge_pages(size_t size);

/* These are advice, which a system is free to pass over. */

/* Private memory that is yet to be touched should come in huge pages. */
void os_prefer_huge_pages(void *start, size_t size);
/*
 * For a program that ends soon, and would spend a third of its time on page faults: has malloc() use huge pages, and
 * keep what is freed for reuse. Call it first, before any thread.
 */
void os_tune_heap_for_short_run(void);
/* The range is about to be written, so one call can spare it a fault for each page. */
void os_populate(void *start, size_t size);
/* The same, in huge pages if it can be, even for shared memory. The range must be aligned for them. */
void os_populate_huge(void *start, size_t size);

/* Up to 256 bytes that a stranger cannot guess. */
bool os_random(void *bytes, size_t size);
/* As getenv(), but NULL in a process that has more rights than the user who set the variable. */
const char *os_trusted_variable(const char *name);

/* As read() and write(), but they wait where a descriptor is non-blocking, as Node.js leaves its pipes. */
ssize_t os_read(int fd, void *bytes, size_t size);
bool os_write_all(int fd, const void *bytes, size_t size);

/* An empty file that has no name, and goes with its last descriptor. Like the pipe, it is closed on exec. */
int os_nameless_file(void);
bool os_pipe(int ends[2]);
/* Has a child close every descriptor from `first` on, where the system can. Returns an errno, as its kin do. */
int os_spawn_close_from(posix_spawn_file_actions_t *actions, int first);
/* Has this process killed when the thread that started it ends, where the system can. */
void os_end_with_parent(void);

/* The real path of the running program. */
bool os_program_path(char path[PATH_MAX]);
/* That of the shared library that holds this code; false if the program itself does. */
bool os_library_path(char path[PATH_MAX]);
