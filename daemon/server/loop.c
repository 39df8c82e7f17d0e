/* Accepts clients, does the upkeep of each second, and winds everything down in order. */
#include "loop.h"

#include "detach.h"
#include "dispatch.h"
#include "lifeline.h"
#include "log.h"
#include "request.h"
#include "worlds.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum { TICK_MS = 1000, ACCEPTS_IN_A_TURN = 64 };
/* How long stopping waits for scans and queries. */
enum { HURRY_MS = 2000 };

/* What it serves is then stored nowhere. The next client starts a daemon on what is there now. */
static bool stop_if_state_is_gone(Server *server)
{
    if (startup_lost_state_dir(server->startup))
        server_stop(server, "since its state folder was moved or removed");
    return server->stopping;
}

static void admit(Server *server, int fd)
{
    Error error;
    if (connection_accept(server, fd, &RPC_HANDLERS, &error) == 0)
        return;
    /* The tick logs how many more there were. */
    if (!server->refusals)
        log_line(LOG_WARNING, "refused a connection: %s", error.message);
    server->refusals++;
    reply_to_stranger(fd, &error);
    close(fd);
}

static void on_listener(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    Server *server = poll->data;
    if (stop_if_state_is_gone(server))
        return;
    for (int i = 0; i < ACCEPTS_IN_A_TURN; i++) {
        int fd = accept4(server->startup->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd >= 0) {
            admit(server, fd);
        } else if (errno == EAGAIN) {
            return;
        } else if (errno != ECONNABORTED) {
            log_line(LOG_WARNING, "cannot accept a connection, and will try again in a second: %m");
            uv_poll_stop(poll);
            return;
        }
    }
}

static void watch_listener(Server *server)
{
    uv_poll_init(&server->loop, &server->listening, server->startup->listener);
    server->listening.data = server;
    uv_poll_start(&server->listening, UV_READABLE, on_listener);
}

/* For a socket that has lost its name. A daemon that nobody can reach must make way for another. */
static void listen_again(Server *server)
{
    Startup *startup = server->startup;
    Error error;
    int old = startup->listener;
    on_listener(&server->listening, 0, 0);
    if (startup->activated || server->stopping)
        return;
    if (startup_listen(startup, &error) < 0) {
        log_line(LOG_WARNING, "%s", error.message);
        server_stop(server, "since its socket is gone");
        return;
    }
    /* The new listener takes the old one's number, which the poll handle knows. */
    uv_poll_stop(&server->listening);
    dup3(startup->listener, old, O_CLOEXEC);
    close(startup->listener);
    startup->listener = old;
}

/* A client may have connected since the loop last looked. Once the name is gone no other can, so look again then. */
static void stop_unless_wanted(Server *server)
{
    startup_withdraw(server->startup);
    if (poll(&(struct pollfd){server->startup->listener, POLLIN}, 1, 0) > 0)
        listen_again(server);
    else
        server_stop(server, "when idle");
}

static void tidy_up(Server *server)
{
    Connection *connection;
    TAILQ_FOREACH (connection, &server->connections, link)
        connection_check(connection);
    if (server->refusals > 1)
        log_line(LOG_WARNING, "refused %u more connections", server->refusals - 1);
    server->refusals = 0;
    cursors_close_unused(&server->cursors, uv_now(&server->loop));
    worlds_sweep(server);
    if (server->has_garbage || server->lanes.have_run)
        malloc_trim(0);
    server->has_garbage = false;
    server->lanes.have_run = false;
    if (server->detached)
        detached_trim_log();
}

static bool has_idled_long_enough(Server *server)
{
    uint64_t seconds = (uv_now(&server->loop) - server->last_active) / 1000;
    return server->idle_seconds && !server->connection_count && seconds >= server->idle_seconds;
}

static void on_tick(uv_timer_t *timer)
{
    Server *server = timer->data;
    tidy_up(server);
    if (stop_if_state_is_gone(server))
        return;
    if (has_idled_long_enough(server))
        stop_unless_wanted(server);
    else if (startup_lost_socket(server->startup))
        listen_again(server);
    /* Accepting may have been paused. */
    if (!server->stopping)
        uv_poll_start(&server->listening, UV_READABLE, on_listener);
}

static void on_signal(uv_signal_t *handle, int number)
{
    server_stop(handle->data, number == SIGINT ? "on SIGINT" : "on SIGTERM");
}

static int open_store(Server *server, Error *error)
{
    int r = store_open(server->startup->state_dir.text, &server->store, error);
    if (r < 0)
        return r;
    const char *loss = store_lost_writes(server->store);
    if (loss)
        log_line(LOG_ERR, "%s", loss);
    return worlds_open(server, error);
}

static void start_watching(Server *server)
{
    static const int signals[COUNT_OF(server->signals)] = {SIGTERM, SIGINT};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        uv_signal_init(&server->loop, &server->signals[i]);
        server->signals[i].data = server;
        uv_signal_start(&server->signals[i], on_signal, signals[i]);
    }
    uv_update_time(&server->loop);
    server->started = uv_now(&server->loop);
    server->last_active = server->started;
    uv_timer_init(&server->loop, &server->tick);
    server->tick.data = server;
    uv_timer_start(&server->tick, on_tick, TICK_MS, TICK_MS);
    watch_listener(server);
}

int loop_open(Server *server, Error *error)
{
    TAILQ_INIT(&server->users);
    TAILQ_INIT(&server->connections);
    TAILQ_INIT(&server->worlds);
    TAILQ_INIT(&server->cursors);
    server->request.limit = LIMIT_REQUEST_MEMORY;
    server->has_garbage = true;
    /* A client that outlives a daemon must not find its old temporary world's name on a new one. */
    uv_timeval64_t now;
    uv_gettimeofday(&now);
    server->last_temporary = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_usec;

    int r = uv_loop_init(&server->loop);
    if (r < 0)
        return error_set(error, ERROR_SYSTEM, "cannot start the event loop: %s", uv_strerror(r));
    lanes_open(&server->lanes, &server->loop);
    pins_open(&server->pins, &server->loop);
    server->lifeline_fd = lifeline_create(&server->lifeline, error);
    if (server->lifeline_fd < 0)
        return server->lifeline_fd;
    r = open_store(server, error);
    if (r < 0)
        return r;
    start_watching(server);
    return 0;
}

static bool store_is_in_use(const Server *server)
{
    return server->lanes.of[LANE_WRITES].running_count || server->lanes.of[LANE_LOADS].running_count;
}

static bool has_jobs(const Server *server)
{
    for (int i = 0; i < LANE_COUNT; i++)
        if (server->lanes.of[i].running_count)
            return true;
    return false;
}

static void do_nothing(uv_timer_t *timer)
{
    (void)timer;
}

/* The store's users are waited for however long they take, and the other jobs only for a while. */
static void wait_for_jobs(Server *server)
{
    uint64_t deadline = uv_now(&server->loop) + HURRY_MS;
    /* So that the loop wakes to look at the time. */
    uv_timer_start(&server->tick, do_nothing, HURRY_MS / 10, HURRY_MS / 10);
    while (store_is_in_use(server) || (has_jobs(server) && uv_now(&server->loop) < deadline))
        uv_run(&server->loop, UV_RUN_ONCE);
}

bool loop_run(Server *server)
{
    log_line(LOG_INFO, "version " OBJCD_VERSION " is listening on %s, with its state in %s",
             server->startup->socket.text, server->startup->state_dir.text);
    sd_notify(false, "READY=1");
    uv_run(&server->loop, UV_RUN_DEFAULT);

    wait_for_jobs(server);
    cursors_close_on(&server->cursors, NULL);
    const Hosted *hosted;
    TAILQ_FOREACH (hosted, &server->worlds, link)
        if (hosted->segment)
            segment_retire(hosted->segment);
    store_close(server->store);
    server->store = NULL;
    startup_release(server->startup);

    /* `stop` is answered last, so that whoever asked can start another daemon at once. */
    Connection *connection;
    TAILQ_FOREACH (connection, &server->connections, link) {
        output_flush(&connection->output);
        connection_close(connection);
    }
    return !has_jobs(server);
}
