/*
 * os.h from POSIX alone. Only objcctl and objcd-scan are built on it, so nothing here has to serve a daemon, or a
 * library inside a stranger's program.
 */
#include "os.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool os_map_private(size_t size, Mapping *mapping)
{
    void *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
        return false;
    *mapping = (Mapping){base, size};
    return true;
}

/* POSIX has no advice about huge pages or about writing, so pages simply come as they are touched. */

void os_prefer_huge_pages(void *start, size_t size)
{
    (void)start;
    (void)size;
}

void os_tune_heap_for_short_run(void)
{
}

void os_populate(void *start, size_t size)
{
    (void)start;
    (void)size;
}

void os_populate_huge(void *start, size_t size)
{
    os_populate(start, size);
}

const char *os_trusted_variable(const char *name)
{
    bool has_users_rights = getuid() == geteuid() && getgid() == getegid();
    return has_users_rights ? getenv(name) : NULL;
}

/* tmpfile() removes the file's name before it returns. */
int os_nameless_file(void)
{
    FILE *file = tmpfile();
    if (!file)
        return -1;
    int fd = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    fclose(file);
    return fd;
}

bool os_pipe(int ends[2])
{
    if (pipe(ends) < 0)
        return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
}

/* objcctl's own descriptors are all closed on exec, so a child gets only those that objcctl itself was given. */
int os_spawn_close_from(posix_spawn_file_actions_t *actions, int first)
{
    (void)actions;
    (void)first;
    return 0;
}

/* A scanner whose parent has gone ends by itself, at the latest when its time is up. */
void os_end_with_parent(void)
{
}

/* A name with no slash means that the program was found on PATH, where the caller looks next anyway. */
bool os_program_path(char path[PATH_MAX])
{
    static const char anchor;
    Dl_info info;
    return dladdr(&anchor, &info) && strchr(info.dli_fname, '/') && realpath(info.dli_fname, path);
}

bool os_library_path(char path[PATH_MAX])
{
    path[0] = '\0';
    return false;
}
