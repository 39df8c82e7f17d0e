/* Opens a client's descriptor, and makes sure that it is the memory that was meant and that it can never change. */
#include "lent_pack.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The pack is checked once and read afterwards, and a file that shrank would make a read fault. */
enum { NEEDED_SEALS = F_SEAL_WRITE | F_SEAL_SHRINK };

bool pack_is_lent(Value arguments)
{
    Value source = value_get(arguments, "source");
    return source.count == 2 && value_get(source, "descriptor").type == VALUE_NUMBER &&
           value_get(source, "inode").type == VALUE_NUMBER;
}

/* Gives -1 for anything else, since opening a pipe or a remote file could hold up the loop. */
static int open_memfd(pid_t pid, uint64_t descriptor)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%" PRIu64, pid, descriptor);
    char target[sizeof "/memfd:"] = {0};
    if (readlink(path, target, sizeof target - 1) < 0 || !text_equal(target, "/memfd:"))
        return -1;
    return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* After a fork the process that connected is not the one that asks, and its descriptor may be another file. */
static bool map_if_sealed(int fd, uint64_t inode, Mapping *pack)
{
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || (seals & NEEDED_SEALS) != NEEDED_SEALS)
        return false;
    struct stat status;
    if (fstat(fd, &status) < 0 || status.st_ino != inode || (uint64_t)status.st_size > LIMIT_PACK_BYTES)
        return false;
    void *base = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (base == MAP_FAILED)
        return false;
    *pack = (Mapping){base, (size_t)status.st_size};
    return true;
}

int lent_pack_map(const Request *request, Mapping *pack)
{
    const Connection *connection = request->connection;
    Value source = value_get(request->arguments, "source");
    bool is_own_user = connection->user->uid == geteuid();
    int fd = is_own_user ? open_memfd(connection->pid, value_get_number(source, "descriptor")) : -1;
    bool mapped = fd >= 0 && map_if_sealed(fd, value_get_number(source, "inode"), pack);
    if (fd >= 0)
        close(fd);
    if (!mapped)
        return error_set(request->error, ERROR_DENIED,
                         "objcd cannot map that descriptor as a sealed memfd of its own user; send {pack: bin}");
    return 0;
}
