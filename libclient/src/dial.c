/* Tries the socket that was asked for, then the one that the state folder's lock names, and then starts objcd. */
#include "dial.h"

#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { START_SECONDS = 120, START_ATTEMPTS = 3 };

#define ON_DEMAND "--on-demand"

static bool find_peer(int fd, struct ucred *peer)
{
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof *peer}) == 0;
}

/* Nobody chose a default socket, so another user's daemon there is an impostor. */
static int check_peer(const Destination *destination, int fd, const char *path, Error *error)
{
    if (destination->origin != SOCKET_RUNTIME && destination->origin != SOCKET_TMP)
        return 0;
    struct ucred peer;
    if (!find_peer(fd, &peer))
        return error_set_errno(error, ERROR_SYSTEM, "cannot tell who listens on %s", path);
    if (peer.uid != geteuid())
        return error_set(error, ERROR_DENIED, "%s belongs to uid %u, not to you; set OBJCD_SOCKET to it to trust it",
                         path, peer.uid);
    return 0;
}

static int explain_failure_to_connect(const char *path, Error *error)
{
    if (errno == ENOENT || errno == ECONNREFUSED)
        return error_set(error, ERROR_CONNECTION, "objcd is not running on %s", path);
    ErrorCode code = errno == EACCES ? ERROR_DENIED : ERROR_CONNECTION;
    return error_set_errno(error, code, "cannot connect to %s", path);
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
    if (TEMP_FAILURE_RETRY(connect(fd, (const struct sockaddr *)&address, sizeof address)) < 0)
        r = explain_failure_to_connect(path, error);
    else
        r = check_peer(destination, fd, path, error);
    if (r < 0) {
        close(fd);
        return r;
    }
    return fd;
}

/* The daemon reads this environment, and so arrives at the same socket and state folder. It prints its socket. */
static int start_daemon(Path *socket, Error *error)
{
    Child child = {.argv = (const char *[]){"objcd", ON_DEMAND, NULL}, .seconds = START_SECONDS};
    ChildResult result;
    if (child_run(&child, &result, error) < 0)
        return error_set(error, ERROR_CONNECTION, "cannot start objcd: %s", error->message);
    const char *line = result.output.data;
    const char *end = line ? memchr(line, '\n', result.output.size) : NULL;
    int r;
    if (end) {
        r = path_format(socket, error, "%.*s", (int)(end - line), line);
    } else {
        const char *cause = result.message;
        if (text_starts_with(cause, "objcd: "))
            cause += strlen("objcd: ");
        r = error_set(error, ERROR_CONNECTION, "cannot start objcd: %s", *cause ? cause : "it did not answer");
    }
    child_output_free(&result.output);
    return r;
}

/* cron and a login shell have different default sockets, but one state folder. */
static bool follow_lock(Path *socket)
{
    Path folder;
    Path named;
    Error ignored;
    if (location_state_dir(NULL, &folder, &ignored) < 0 || !state_lock_read(folder.text, &named))
        return false;
    *socket = named;
    return true;
}

/* A socket that was given, or the system's, means that daemon and no other. */
static bool means_one_daemon(const Destination *destination)
{
    return destination->origin == SOCKET_GIVEN || text_equal(destination->socket.text, SYSTEM_SOCKET);
}

static bool may_start(const Destination *destination)
{
    bool is_setuid = getauxval(AT_SECURE);
    return !means_one_daemon(destination) && !(destination->flags & CONNECTION_NO_START) && !is_setuid;
}

int dial(const Destination *destination, Path *reached, Error *error)
{
    int r = destination->origin == SOCKET_TMP ? location_check_private(destination->socket.text, error) : 0;
    if (r < 0)
        return r;
    *reached = destination->socket;
    r = connect_to(destination, reached->text, error);
    if (r == -ERROR_CONNECTION && !means_one_daemon(destination) && follow_lock(reached))
        r = connect_to(destination, reached->text, error);
    if (!may_start(destination))
        return r;
    /* The socket that comes back can be that of a daemon on its way out. */
    for (int attempt = 0; r == -ERROR_CONNECTION && attempt < START_ATTEMPTS; attempt++) {
        r = start_daemon(reached, error);
        if (r < 0)
            return r;
        r = connect_to(destination, reached->text, error);
    }
    return r;
}

/* A client gives one option and no other. Whoever gave more has chosen something that a new daemon would lack. */
static bool was_started_by_a_client(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char words[sizeof(Path) + sizeof ON_DEMAND + 1];
    ssize_t size = read(fd, words, sizeof words);
    close(fd);
    if (size <= 0)
        return false;
    size_t options_start = strnlen(words, (size_t)size) + 1;
    return (size_t)size == options_start + sizeof ON_DEMAND &&
           memcmp(words + options_start, ON_DEMAND, sizeof ON_DEMAND) == 0;
}

static bool runs_another_program(pid_t pid)
{
    Path ours;
    Error ignored;
    struct stat installed;
    if (location_program("objcd", &ours, &ignored) < 0 || stat(ours.text, &installed) < 0)
        return false;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    struct stat running;
    if (stat(path, &running) < 0)
        return false;
    return running.st_dev != installed.st_dev || running.st_ino != installed.st_ino;
}

bool dial_could_replace(const Destination *destination, int fd)
{
    struct ucred peer;
    if (!may_start(destination) || !find_peer(fd, &peer) || peer.uid != geteuid())
        return false;
    return was_started_by_a_client(peer.pid) && runs_another_program(peer.pid);
}
