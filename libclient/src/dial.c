#include "dial.h"

#include "child.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <unistd.h>

enum { START_SECONDS = 120, START_ATTEMPTS = 3 };

/* Nobody chose a default socket, so another user's daemon there is an impostor. */
static int check_peer(int fd, const char *path, Error *error)
{
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return error_set_errno(error, ERROR_SYSTEM, "cannot tell who listens on %s", path);
    if (peer.uid != geteuid())
        return error_set(error, ERROR_DENIED, "%s belongs to uid %u, not to you; set OBJCD_SOCKET to it to trust it",
                         path, peer.uid);
    return 0;
}

/* ERROR_CONNECTION means that nothing listens there. */
static int connect_to(const Destination *destination, const char *path, Error *error)
{
    struct sockaddr_un address;
    int r = location_address(path, &address, error);
    if (r < 0)
        return r;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return error_set_errno(error, ERROR_SYSTEM, "cannot make a socket");
    if (TEMP_FAILURE_RETRY(connect(fd, (const struct sockaddr *)&address, sizeof address)) < 0) {
        ErrorCode code = errno == EACCES ? ERROR_DENIED : ERROR_CONNECTION;
        r = errno == ENOENT || errno == ECONNREFUSED ? error_set(error, code, "objcd is not running on %s", path)
                                                     : error_set_errno(error, code, "cannot connect to %s", path);
    } else if (destination->origin == SOCKET_RUNTIME || destination->origin == SOCKET_TMP) {
        r = check_peer(fd, path, error);
    }
    if (r < 0)
        close(fd);
    return r < 0 ? r : fd;
}

/* The daemon inherits this environment, and so arrives at the same socket and state folder. */
static int start_daemon(Path *socket, Error *error)
{
    Child child = {.argv = (const char *[]){"objcd", "--on-demand", NULL}, .seconds = START_SECONDS};
    ChildResult result;
    if (child_run(&child, &result, error) < 0)
        return error_set(error, ERROR_CONNECTION, "cannot start objcd: %s", error->message);
    const char *line = result.output.data, *end = line ? memchr(line, '\n', result.output.size) : NULL;
    const char *cause = result.message + (text_starts_with(result.message, "objcd: ") ? strlen("objcd: ") : 0);
    int r = end ? path_format(socket, error, "%.*s", (int)(end - line), line)
                : error_set(error, ERROR_CONNECTION, "cannot start objcd: %s", *cause ? cause : "it did not answer");
    child_output_free(&result.output);
    return r;
}

/* cron and a login shell have different default sockets, but one state folder. */
static bool follow_lock(Path *socket)
{
    Path folder, named;
    Error ignored;
    if (location_state_dir(NULL, &folder, &ignored) < 0 || !state_lock_read(folder.text, &named))
        return false;
    *socket = named;
    return true;
}

int dial(const Destination *destination, Path *reached, Error *error)
{
    int r = destination->origin == SOCKET_TMP ? location_check_private(destination->socket.text, error) : 0;
    if (r < 0)
        return r;
    *reached = destination->socket;
    r = connect_to(destination, reached->text, error);
    if (destination->origin == SOCKET_GIVEN || text_equal(reached->text, SYSTEM_SOCKET))
        return r;
    if (r == -ERROR_CONNECTION && follow_lock(reached))
        r = connect_to(destination, reached->text, error);
    if (destination->flags & CONNECTION_NO_START || getauxval(AT_SECURE))
        return r;
    /* The socket that comes back can be that of a daemon on its way out. */
    for (int attempt = 0; r == -ERROR_CONNECTION && attempt < START_ATTEMPTS; attempt++) {
        if ((r = start_daemon(reached, error)) < 0)
            return r;
        r = connect_to(destination, reached->text, error);
    }
    return r;
}
