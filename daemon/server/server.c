#include "server.h"

#include "lifeline.h"
#include "log.h"
#include "worlds.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum { TICK_MS = 1000, ACCEPTS_IN_A_TURN = 64, HURRY_MS = 2000 };

/* What it serves is then stored nowhere. The next client starts a daemon on what is there now. */
static bool stop_if_state_is_gone(Server *server)
{
    if (startup_lost_state_dir(server->startup))
        server_stop(server, "since its state folder was moved or removed");
    return server->stopping;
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
            connection_accept(server, fd);
        } else if (errno != ECONNABORTED) {
            if (errno != EAGAIN) {
                log_line(LOG_WARNING, "cannot accept a connection, and will try again in a second: %m");
                uv_poll_stop(poll);
            }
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

static void on_tick(uv_timer_t *timer)
{
    Server *server = timer->data;
    Connection *connection;
    TAILQ_FOREACH (connection, &server->connections, link)
        connection_check(connection);
    if (server->refusals > 1)
        log_line(LOG_WARNING, "refused %u more connections", server->refusals - 1);
    server->refusals = 0;
    worlds_sweep(server);
    if (server->has_garbage)
        malloc_trim(0);
    server->has_garbage = false;
    if (server->detached)
        detached_trim_log();
    uint64_t idle_seconds = (uv_now(&server->loop) - server->last_active) / 1000;
    if (stop_if_state_is_gone(server))
        return;
    if (server->idle_seconds && !server->connection_count && idle_seconds >= server->idle_seconds)
        stop_unless_wanted(server);
    else if (startup_lost_socket(server->startup))
        listen_again(server);
    if (!server->stopping)
        uv_poll_start(&server->listening, UV_READABLE, on_listener);
}

static void on_signal(uv_signal_t *handle, int number)
{
    server_stop(handle->data, number == SIGINT ? "on SIGINT" : "on SIGTERM");
}

int server_open(Server *server, Error *error)
{
    static const int signals[COUNT_OF(server->signals)] = {SIGTERM, SIGINT};
    TAILQ_INIT(&server->users);
    TAILQ_INIT(&server->connections);
    TAILQ_INIT(&server->worlds);
    lanes_open(server->lanes);
    server->request.limit = LIMIT_REQUEST_MEMORY;
    /* A client that outlives a daemon must not find its old temporary world's name on a new one. */
    uv_timeval64_t now;
    uv_gettimeofday(&now);
    server->temporary_count = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_usec;
    int r = uv_loop_init(&server->loop);
    if (r < 0)
        return error_set(error, ERROR_SYSTEM, "cannot start the event loop: %s", uv_strerror(r));
    pins_open(&server->pins, &server->loop);

    if ((r = server->lifeline_fd = lifeline_create(&server->lifeline, error)) < 0 ||
        (r = store_open(server->startup->state_dir.text, &server->store, error)) < 0 ||
        (r = worlds_restore(server, error)) < 0)
        return r;

    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        uv_signal_init(&server->loop, &server->signals[i]);
        server->signals[i].data = server;
        uv_signal_start(&server->signals[i], on_signal, signals[i]);
    }
    uv_update_time(&server->loop);
    server->started = server->last_active = uv_now(&server->loop);
    uv_timer_init(&server->loop, &server->tick);
    server->tick.data = server;
    uv_timer_start(&server->tick, on_tick, TICK_MS, TICK_MS);
    watch_listener(server);
    server->has_garbage = true;
    return 0;
}

static void do_nothing(uv_timer_t *timer)
{
    (void)timer;
}

void server_stop(Server *server, const char *reason)
{
    if (server->stopping)
        return;
    server->stopping = true;
    log_line(LOG_INFO, "stopping %s", reason);
    sd_notify(false, "STOPPING=1");
    startup_withdraw(server->startup);
    uv_poll_stop(&server->listening);
    uv_timer_start(&server->tick, do_nothing, HURRY_MS / 10, HURRY_MS / 10);
    lanes_cancel(server);
    uv_stop(&server->loop);
}

static bool has_jobs(const Server *server)
{
    return server->lanes[LANE_REPORTS].running_count || server->lanes[LANE_SCANS].running_count;
}

static void close_connections(Server *server)
{
    Connection *connection;
    TAILQ_FOREACH (connection, &server->connections, link) {
        output_flush(connection);
        connection_close(connection);
    }
}

/* `stop` is answered last, so that whoever asked can start another daemon at once. */
bool server_run(Server *server)
{
    log_line(LOG_INFO, "version " OBJCD_VERSION " is listening on %s, with its state in %s",
             server->startup->socket.text, server->startup->state_dir.text);
    sd_notify(false, "READY=1");
    uv_run(&server->loop, UV_RUN_DEFAULT);

    uint64_t deadline = uv_now(&server->loop) + HURRY_MS;
    while (server->lanes[LANE_WRITES].running_count || (has_jobs(server) && uv_now(&server->loop) < deadline))
        uv_run(&server->loop, UV_RUN_ONCE);
    const Hosted *hosted;
    TAILQ_FOREACH (hosted, &server->worlds, link)
        if (hosted->segment)
            segment_retire(hosted->segment);
    store_close(server->store);
    server->store = NULL;
    startup_release(server->startup);
    close_connections(server);
    return !has_jobs(server);
}
