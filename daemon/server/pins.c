/* Watches retired segments with inotify, and keeps the count of each user's pinned bytes. */
#include "pins.h"

#include "log.h"

#include <search.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

typedef struct {
    int watch;
    uint64_t bytes;
    Holding *holdings;
} Pin;

int holding_add(Holding **holdings, User *user, Error *error)
{
    for (const Holding *holding = *holdings; holding; holding = holding->next)
        if (holding->user == user)
            return 0;
    if (user->pinned_bytes > user->quotas->limit[QUOTA_PINNED_BYTES]) {
        quota_refuse(user->quotas, QUOTA_PINNED_BYTES, error);
        return error_set(error, ERROR_LIMIT, "%s; release old snapshots", error->message);
    }
    Holding *holding = malloc(sizeof *holding);
    if (!holding)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    *holding = (Holding){*holdings, user};
    *holdings = holding;
    user->holdings++;
    return 0;
}

static void release_holdings(Holding *holding, uint64_t bytes)
{
    while (holding) {
        Holding *next = holding->next;
        holding->user->pinned_bytes -= bytes;
        holding->user->holdings--;
        free(holding);
        holding = next;
    }
}

static void pin_free(void *item)
{
    Pin *pin = item;
    release_holdings(pin->holdings, pin->bytes);
    free(pin);
}

static int compare_watches(const void *a, const void *b)
{
    int first = ((const Pin *)a)->watch;
    int second = ((const Pin *)b)->watch;
    return (first > second) - (first < second);
}

/* A watch gives IN_DELETE_SELF and then IN_IGNORED, neither with a name; the first will do. */
void pins_update(Pins *pins)
{
    struct inotify_event event;
    while (pins->inotify >= 0 && read(pins->inotify, &event, sizeof event) == sizeof event) {
        Pin *const *found = tfind(&(Pin){event.wd}, &pins->by_watch, compare_watches);
        Pin *pin = found ? *found : NULL;
        if (pin) {
            tdelete(pin, &pins->by_watch, compare_watches);
            pin_free(pin);
        }
    }
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    pins_update(poll->data);
}

void pins_open(Pins *pins, uv_loop_t *loop)
{
    *pins = (Pins){.loop = loop, .inotify = -1};
}

static int add_watch(Pins *pins, int segment_fd)
{
    if (pins->inotify < 0) {
        pins->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        if (pins->inotify < 0)
            return -1;
        uv_poll_init(pins->loop, &pins->poll, pins->inotify);
        pins->poll.data = pins;
        uv_poll_start(&pins->poll, UV_READABLE, on_readable);
        uv_unref((uv_handle_t *)&pins->poll);
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", segment_fd);
    return inotify_add_watch(pins->inotify, path, IN_DELETE_SELF);
}

void pins_watch(Pins *pins, int segment_fd, uint64_t bytes, Holding *holdings)
{
    if (!holdings)
        return;
    Pin *pin = malloc(sizeof *pin);
    if (pin)
        *pin = (Pin){add_watch(pins, segment_fd), bytes, holdings};
    if (!pin || pin->watch < 0 || !tsearch(pin, &pins->by_watch, compare_watches)) {
        log_line(LOG_WARNING, "cannot watch a replaced segment, which is not counted as pinned: %m");
        release_holdings(holdings, 0);
        free(pin);
        return;
    }
    for (const Holding *holding = holdings; holding; holding = holding->next)
        holding->user->pinned_bytes += bytes;
}
