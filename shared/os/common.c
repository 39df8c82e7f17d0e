/* The parts of os.h that are the same on every system. */
#include "os.h"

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
