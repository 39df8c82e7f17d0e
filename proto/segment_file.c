#include "segment_file.h"

#include "arena.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE | F_SEAL_SEAL };

/* A free address at which the kernel can map huge pages. As a hint, it does no harm if it has been taken since. */
static void *aligned_address(size_t size)
{
    char *room = mmap(NULL, size + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    munmap(room, size + HUGE_PAGE);
    return room + -(uintptr_t)room % HUGE_PAGE;
}

static int map(int fd, size_t size, int protection, Mapping *mapping)
{
    void *base = mmap(size < HUGE_PAGE ? NULL : aligned_address(size), size, protection, MAP_SHARED, fd, 0);
    if (base == MAP_FAILED)
        return -1;
    *mapping = (Mapping){base, size};
    return 0;
}

int sealed_memory_reopen(int fd)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int sealed_memory_create(const char *name, size_t size, Mapping *mapping, Error *error)
{
    *mapping = (Mapping){0};
    int result = -1, fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && ftruncate(fd, (off_t)size) == 0 && map(fd, size, PROT_READ | PROT_WRITE, mapping) == 0 &&
        fcntl(fd, F_ADD_SEALS, SEALS) == 0 && fchmod(fd, 0400) == 0)
        result = sealed_memory_reopen(fd);
    if (result < 0) {
        result = error_set_errno(error, ERROR_SYSTEM, "cannot make %zu bytes of shared memory", size);
        mapping_close(mapping);
    }
    if (fd >= 0)
        close(fd);
    return result;
}

int sealed_memory_map(int fd, size_t least, Mapping *mapping, Error *error)
{
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || (seals & SEALS) != SEALS || fstat(fd, &status) < 0 || (size_t)status.st_size < least)
        return error_set(error, ERROR_CONNECTION, "objcd passed memory that is not sealed, or is too small");
    if (map(fd, (size_t)status.st_size, PROT_READ, mapping) < 0)
        return error_set_errno(error, ERROR_SYSTEM, "cannot map %zu bytes of shared memory", (size_t)status.st_size);
    return 0;
}

void mapping_close(Mapping *mapping)
{
    if (mapping->base)
        munmap(mapping->base, mapping->size);
    *mapping = (Mapping){0};
}

int segment_map(int fd, Mapping *mapping, Error *error)
{
    int r = sealed_memory_map(fd, sizeof(SegmentHeader), mapping, error);
    if (r < 0)
        return r;
    const SegmentHeader *header = (const SegmentHeader *)mapping->base;
    if (header->magic != SEGMENT_MAGIC || header->layout != SEGMENT_LAYOUT)
        r = error_set(error, ERROR_VERSION,
                      "objcd's shared memory has layout %u and this library reads layout %d; use the library that came "
                      "with the running objcd, or restart objcd after an upgrade",
                      header->layout, SEGMENT_LAYOUT);
    else if (header->size != mapping->size)
        r = error_set(error, ERROR_CONNECTION, "objcd passed a segment of the wrong size");
    if (r < 0)
        mapping_close(mapping);
    return r;
}
