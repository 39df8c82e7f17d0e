/* Makes and maps the lifeline: a robust mutex that objcd holds for as long as it lives. */
#include "lifeline.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

_Static_assert(offsetof(pthread_mutex_t, __data.__lock) == 0, "lifeline_is_cut() reads the first word");

/* Gives an error number, as pthread's functions do. */
static int hold_robust_mutex(pthread_mutex_t *mutex)
{
    pthread_mutexattr_t attributes;
    int failure = pthread_mutexattr_init(&attributes);
    if (failure)
        return failure;
    failure = pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    if (!failure)
        failure = pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    if (!failure)
        failure = pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return failure ? failure : pthread_mutex_lock(mutex);
}

int lifeline_create(Mapping *mapping, Error *error)
{
    int fd = sealed_memory_create("objcd-lifeline", sizeof(pthread_mutex_t), mapping, error);
    if (fd < 0)
        return fd;
    errno = hold_robust_mutex((pthread_mutex_t *)mapping->base);
    if (errno) {
        int r = error_set_errno(error, ERROR_SYSTEM, "cannot hold a robust mutex");
        mapping_close(mapping);
        close(fd);
        return r;
    }
    return fd;
}

int lifeline_map(int fd, Mapping *mapping, Error *error)
{
    return sealed_memory_map(fd, sizeof(pthread_mutex_t), mapping, error);
}
