/*
 * The seals are what lets readers trust shared memory. With them nobody can shrink the file under a reader, and nobody
 * can ever map it for writing again: only the mapping that objcd made before sealing can write.
 */
#include "segment_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE | F_SEAL_SEAL };

static int map(int fd, size_t size, int protection, Mapping *mapping)
{
    void *base = mmap(os_address_for_huge_pages(size), size, protection, MAP_SHARED, fd, 0);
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

/* Gives a read-only descriptor; or -1, with errno. */
static int map_and_seal(int fd, size_t size, Mapping *mapping)
{
    if (ftruncate(fd, (off_t)size) < 0)
        return -1;
    if (map(fd, size, PROT_READ | PROT_WRITE, mapping) < 0)
        return -1;
    if (fcntl(fd, F_ADD_SEALS, SEALS) < 0 || fchmod(fd, 0400) < 0)
        return -1;
    return sealed_memory_reopen(fd);
}

int sealed_memory_create(const char *name, size_t size, Mapping *mapping, Error *error)
{
    *mapping = (Mapping){0};
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int result = fd < 0 ? -1 : map_and_seal(fd, size, mapping);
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
