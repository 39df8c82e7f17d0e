/* The first half of stopping, which any part of the daemon may ask for. loop.c has the second. */
#include "server.h"

#include "log.h"

#include <systemd/sd-daemon.h>

void server_stop(Server *server, const char *reason)
{
    if (server->stopping)
        return;
    server->stopping = true;
    log_line(LOG_INFO, "stopping %s", reason);
    sd_notify(false, "STOPPING=1");
    startup_withdraw(server->startup);
    uv_poll_stop(&server->listening);
    uv_timer_stop(&server->tick);
    lanes_close(&server->lanes);
    uv_stop(&server->loop);
}
