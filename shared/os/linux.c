/* os.h on Linux. Where the C library is older than the kernel's features, this supplies their numbers. */
#include "os.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A kernel that is too old for one of these refuses it, and since it is only advice, nothing is lost. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14 */
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1 */
#endif

bool os_map_private(size_t size, Mapping *mapping)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *base = mmap(os_address_for_huge_pages(size), size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (base == MAP_FAILED)
        return false;
    *mapping = (Mapping){base, size};
    return true;
}

void os_prefer_huge_pages(void *start, size_t size)
{
    madvise(start, size, MADV_HUGEPAGE);
}

void os_tune_heap_for_short_run(void)
{
#if defined __GLIBC__ && !defined OBJCD_SANITIZED
    enum { HEAP_BYTES = 32 << 20 }; /* the highest threshold that glibc takes; larger blocks are still mapped apart */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, HEAP_BYTES);
    mallopt(M_TRIM_THRESHOLD, 4 * HEAP_BYTES);

    /* Growing the heap by one block and freeing that leaves it at the top, untouched, for all that follows. */
    void *block = NULL;
    size_t size = HEAP_BYTES - 2 * HUGE_PAGE;
    if (posix_memalign(&block, HUGE_PAGE, size) != 0)
        return;
    os_prefer_huge_pages(block, size);
    free(block);
#endif
}

void os_populate(void *start, size_t size)
{
    madvise(start, size, MADV_POPULATE_WRITE);
}

/* Few systems give shared memory huge pages by default, but Linux collapses a range that has one small page in it. */
void os_populate_huge(void *start, size_t size)
{
    for (size_t at = 0; at + HUGE_PAGE <= size; at += HUGE_PAGE)
        os_populate((char *)start + at, 1);
    madvise(start, size, MADV_COLLAPSE);
    os_populate(start, size);
}

const char *os_trusted_variable(const char *name)
{
    return secure_getenv(name);
}

int os_nameless_file(void)
{
    return memfd_create("objcd-child", MFD_CLOEXEC);
}

bool os_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC) == 0;
}

/* Before glibc 2.34 there is no such action. objcd's own descriptors are all closed on exec in any case. */
int os_spawn_close_from(posix_spawn_file_actions_t *actions, int first)
{
#if defined __GLIBC__ && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 34)
    return posix_spawn_file_actions_addclosefrom_np(actions, first);
#else
    (void)actions;
    (void)first;
    return 0;
#endif
}

void os_end_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
}

bool os_program_path(char path[PATH_MAX])
{
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    if (length <= 0)
        return false;
    path[length] = '\0';
    return true;
}

/* The dynamic linker's list has an empty name for the program itself. */
bool os_library_path(char path[PATH_MAX])
{
    static const char anchor;
    Dl_info info;
    struct link_map *object = NULL;
    if (!dladdr1(&anchor, &info, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    return *object->l_name && realpath(object->l_name, path);
}
