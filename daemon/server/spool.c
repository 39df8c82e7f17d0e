/* Grows a spool's buffer within the daemon's budget, and moves its bytes to a file once that is spent. */
#include "spool.h"

#include "wire.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

/* A spool may always have FREE_CAPACITY, so that ordinary requests never touch the disk. */
enum { FIRST_CAPACITY = 1024, FREE_CAPACITY = 16 * 1024 };
/* A failure that is no errno. */
enum { OVER_QUOTA = -1 };

static bool charge(_Atomic uint64_t *used, uint64_t amount, uint64_t limit)
{
    if (atomic_fetch_add(used, amount) + amount <= limit)
        return true;
    atomic_fetch_sub(used, amount);
    return false;
}

static size_t charged_part(size_t capacity)
{
    return capacity > FREE_CAPACITY ? capacity - FREE_CAPACITY : 0;
}

/* A large pack arrives several times as fast in huge pages. */
static char *reallocate(const Spool *spool, size_t capacity)
{
    if (capacity < HUGE_PAGE)
        return realloc(spool->data, capacity);
    char *data = huge_malloc(capacity);
    if (data && spool->data) {
        memcpy(data, spool->data, spool->buffered);
        free(spool->data);
    }
    return data;
}

static bool resize(Spool *spool, size_t capacity)
{
    Quotas *quotas = spool->user->quotas;
    size_t before = charged_part(spool->capacity);
    size_t after = charged_part(capacity);
    size_t growth = after > before ? after - before : 0;
    if (growth && !charge(&quotas->buffered, growth, quotas->limit[QUOTA_BUFFER_BYTES]))
        return false;
    char *data = reallocate(spool, capacity);
    if (!data) {
        atomic_fetch_sub(&quotas->buffered, growth);
        return false;
    }
    if (before > after)
        atomic_fetch_sub(&quotas->buffered, before - after);
    spool->data = data;
    spool->capacity = capacity;
    return true;
}

static bool make_room(Spool *spool, size_t size)
{
    size_t capacity = spool->capacity ? spool->capacity : FIRST_CAPACITY;
    while (capacity < spool->buffered + size)
        capacity *= 2;
    /* Once a spool has a file, its buffer only gathers small writes. */
    if (spool->filed && capacity > FREE_CAPACITY)
        return false;
    return resize(spool, capacity);
}

static int write_all(int fd, const char *data, size_t size, size_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, data + done, size - done, (off_t)(offset + done));
        if (written < 0)
            return errno;
        done += (size_t)written;
    }
    return 0;
}

static void add_to_file(Spool *spool, const void *data, size_t size)
{
    User *user = spool->user;
    if (!size || spool->failure)
        return;
    if (!charge(&user->spooled, size, user->quotas->limit[QUOTA_SPOOL_BYTES])) {
        spool->failure = OVER_QUOTA;
        return;
    }
    if (!spool->filed)
        spool->fd = open(user->quotas->spool_folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    spool->failure = spool->fd < 0 ? errno : write_all(spool->fd, data, size, spool->filed);
    if (!spool->failure) {
        spool->filed += size;
        return;
    }
    atomic_fetch_sub(&user->spooled, size);
    if (!spool->filed && spool->fd >= 0)
        close(spool->fd);
}

static void move_to_file(Spool *spool)
{
    add_to_file(spool, spool->data, spool->buffered);
    if (spool->failure)
        return;
    spool->buffered = 0;
    resize(spool, FREE_CAPACITY);
}

static void write_past_capacity(Spool *spool, const void *data, size_t size)
{
    if (!make_room(spool, size))
        move_to_file(spool);
    if (size > spool->capacity - spool->buffered)
        add_to_file(spool, data, size);
    else if (!spool->failure)
        spool_write(spool, data, size);
}

void spool_write(Spool *spool, const void *data, size_t size)
{
    if (spool->failure || !size)
        return;
    if (size > spool->capacity - spool->buffered) {
        write_past_capacity(spool, data, size);
        return;
    }
    memcpy(spool->data + spool->buffered, data, size);
    spool->buffered += size;
}

int spool_write_packed(void *spool, const char *data, size_t size)
{
    spool_write(spool, data, size);
    return 0;
}

void spool_pack(Spool *spool, Value value)
{
    wire_pack(&SPOOL_PACKER(spool), value);
}

void spool_pack_list_header(Spool *spool, uint32_t count)
{
    msgpack_pack_array(&SPOOL_PACKER(spool), count);
}

int spool_check(const Spool *spool, Error *error)
{
    if (!spool->failure)
        return 0;
    if (spool->failure == OVER_QUOTA)
        return quota_refuse(spool->user->quotas, QUOTA_SPOOL_BYTES, error);
    errno = spool->failure;
    return error_set_errno(error, ERROR_STORE, "cannot keep a large message in %s", spool->user->quotas->spool_folder);
}

void spool_forget_failure(Spool *spool)
{
    spool->failure = 0;
}

void spool_truncate(Spool *spool, size_t size)
{
    spool_forget_failure(spool);
    if (size >= spool->filed) {
        spool->buffered = size - spool->filed;
        return;
    }
    atomic_fetch_sub(&spool->user->spooled, spool->filed - size);
    if (!size)
        close(spool->fd);
    else if (ftruncate(spool->fd, (off_t)size) < 0)
        spool->failure = errno;
    spool->filed = size;
    spool->buffered = 0;
}

int spool_view(Spool *spool, Bytes *bytes, Error *error)
{
    if (spool->filed && !spool->mapping) {
        move_to_file(spool);
        void *mapping = spool->failure ? NULL : mmap(NULL, spool->filed, PROT_READ, MAP_SHARED, spool->fd, 0);
        if (mapping == MAP_FAILED)
            return error_set_errno(error, ERROR_SYSTEM, "cannot map a message of %zu bytes", spool->filed);
        spool->mapping = mapping;
    }
    *bytes = (Bytes){spool->filed ? spool->mapping : spool->data, spool_size(spool)};
    return spool_check(spool, error);
}

ssize_t spool_send(const Spool *spool, size_t offset, int socket)
{
    if (offset < spool->filed)
        return sendfile(socket, spool->fd, &(off_t){(off_t)offset}, spool->filed - offset);
    return send(socket, spool->data + (offset - spool->filed), spool_size(spool) - offset, 0);
}

Spool spool_take(Spool *spool)
{
    Spool taken = *spool;
    if (taken.mapping)
        madvise(taken.mapping, taken.filed, MADV_DONTNEED);
    *spool = SPOOL_OF(taken.user);
    return taken;
}

void spool_free(Spool *spool)
{
    if (spool->mapping)
        munmap(spool->mapping, spool->filed);
    spool_truncate(spool, 0);
    if (charged_part(spool->capacity))
        atomic_fetch_sub(&spool->user->quotas->buffered, charged_part(spool->capacity));
    free(spool->data);
    *spool = SPOOL_OF(spool->user);
}
