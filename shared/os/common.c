/* The parts of os.h that are the same on every system. */
#include "os.h"

#include <errno.h>
#include <poll.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

void mapping_close(Mapping *mapping)
{
    if (mapping->base)
        munmap(mapping->base, mapping->size);
    *mapping = (Mapping){0};
}

/* The address may be taken again before the caller uses it. That does no harm, since it is only a hint. */
void *os_address_for_huge_pages(size_t size)
{
    if (size < HUGE_PAGE)
        return NULL;
    char *room = mmap(NULL, size + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    munmap(room, size + HUGE_PAGE);
    size_t padding = -(uintptr_t)room % HUGE_PAGE;
    return room + padding;
}

bool os_random(void *bytes, size_t size)
{
    return getentropy(bytes, size) == 0;
}

/* After a call that failed: whether it should be made again, having waited for the descriptor if that is the cause. */
static bool wait_to_retry(int fd, short event)
{
    if (errno == EAGAIN)
        return poll(&(struct pollfd){fd, event}, 1, -1) > 0 || errno == EINTR;
    return errno == EINTR;
}

ssize_t os_read(int fd, void *bytes, size_t size)
{
    for (;;) {
        ssize_t count = read(fd, bytes, size);
        if (count >= 0 || !wait_to_retry(fd, POLLIN))
            return count;
    }
}

bool os_write_all(int fd, const void *bytes, size_t size)
{
    enum { MOST_AT_ONCE = 1 << 30 }; /* macOS refuses more than INT_MAX */
    size_t done = 0;
    while (done < size) {
        size_t rest = size - done;
        ssize_t count = write(fd, (const char *)bytes + done, rest < MOST_AT_ONCE ? rest : MOST_AT_ONCE);
        if (count >= 0)
            done += (size_t)count;
        else if (!wait_to_retry(fd, POLLOUT))
            return false;
    }
    return true;
}
