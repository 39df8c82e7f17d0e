/* The line of progress. A thread draws it, so that it covers the wait for objcd as well as the scan. */
#include "progress.h"

#include "os.h"

#include <ctype.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define WRAPPING_OFF "\033[?7l"
#define WRAPPING_ON "\033[?7h"
#define CLEAR_TO_END "\033[K"

enum { MILLISECONDS_PER_DRAW = 1000 };

static struct {
    bool running;
    const char *activity;
    pthread_t thread;
    int done[2]; /* a pipe; closing its writing end stops the thread */

    pthread_mutex_t lock; /* for `step` */
    char step[64];
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Wrapping is off while it draws, or a narrow terminal would keep a line for each second. */
static void draw_line(int seconds)
{
    pthread_mutex_lock(&progress.lock);
    dprintf(STDERR_FILENO, "\r" WRAPPING_OFF "%s... %d s%s%s" CLEAR_TO_END WRAPPING_ON, progress.activity, seconds,
            progress.step[0] ? ", " : "", progress.step);
    pthread_mutex_unlock(&progress.lock);
}

static void *draw(void *unused)
{
    struct pollfd done = {progress.done[0], POLLIN};
    int seconds = 0;
    for (;;) {
        int ready = poll(&done, 1, MILLISECONDS_PER_DRAW);
        if (ready > 0)
            break;
        if (ready == 0) {
            seconds++;
            draw_line(seconds);
        }
    }
    if (seconds)
        dprintf(STDERR_FILENO, "\r" CLEAR_TO_END);
    return unused;
}

void progress_begin(const char *activity)
{
    if (!isatty(STDERR_FILENO) || !os_pipe(progress.done))
        return;
    progress.activity = activity;
    progress.step[0] = '\0';
    progress.running = pthread_create(&progress.thread, NULL, draw, NULL) == 0;
    if (!progress.running) {
        close(progress.done[0]);
        close(progress.done[1]);
    }
}

void progress_step(const char *step)
{
    int length = 0;
    while (isalnum((unsigned char)step[length]) || step[length] == ' ')
        length++;
    pthread_mutex_lock(&progress.lock);
    snprintf(progress.step, sizeof progress.step, "%.*s", length, step);
    pthread_mutex_unlock(&progress.lock);
}

void progress_end(void)
{
    if (!progress.running)
        return;
    close(progress.done[1]);
    pthread_join(progress.thread, NULL);
    close(progress.done[0]);
    progress.running = false;
}
