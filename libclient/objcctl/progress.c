/* A thread draws it, so that it covers the wait for objcd as well as the scan. */
#include "progress.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static struct {
    bool running;
    const char *activity;
    pthread_t thread;
    sem_t done;
} progress;

/* Wrapping is off while it draws, or a narrow terminal would keep a line for each second. */
static void *draw(void *unused)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    int seconds = 0;
    for (deadline.tv_sec++; sem_clockwait(&progress.done, CLOCK_MONOTONIC, &deadline) < 0;) {
        if (errno != ETIMEDOUT)
            continue;
        dprintf(STDERR_FILENO, "\r\033[?7l%s... %d s\033[K\033[?7h", progress.activity, ++seconds);
        deadline.tv_sec++;
    }
    if (seconds)
        dprintf(STDERR_FILENO, "\r\033[K");
    return unused;
}

void progress_begin(const char *activity)
{
    progress.activity = activity;
    progress.running = isatty(STDERR_FILENO) && sem_init(&progress.done, 0, 0) == 0 &&
                       pthread_create(&progress.thread, NULL, draw, NULL) == 0;
}

void progress_end(void)
{
    if (!progress.running)
        return;
    sem_post(&progress.done);
    pthread_join(progress.thread, NULL);
    sem_destroy(&progress.done);
    progress.running = false;
}
