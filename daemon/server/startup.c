/* Takes the state folder's lock and the socket, from a dead daemon if need be, and notices when either is lost. */
#include "startup.h"

#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum { RETRY_MS = 10 };
/* How long a daemon that has been killed may seem to hold its socket, or its lock. */
enum { DYING_SOCKET_MS = 100, DYING_MS = 1000 };
/* How long one that is starting or stopping may take. */
enum { PATIENCE_MS = 30000 };

static int adopt_listener(Startup *startup, int count, Error *error)
{
    int fd = SD_LISTEN_FDS_START;
    char name[sizeof startup->address + 1] = {0};
    if (count != 1 || sd_is_socket(fd, AF_UNIX, SOCK_STREAM, true) <= 0)
        return error_set(error, ERROR_INVALID, "socket activation must pass one listening Unix stream socket");
    if (getsockname(fd, (struct sockaddr *)name, &(socklen_t){sizeof startup->address}) < 0 ||
        fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
        return error_set_errno(error, ERROR_SYSTEM, "cannot use the socket that was passed");
    startup->listener = fd;
    startup->activated = true;
    return path_absolute(&startup->socket, name + offsetof(struct sockaddr_un, sun_path), error);
}

int startup_locate(Startup *startup, const char *socket, const char *state_dir, Error *error)
{
    *startup = (Startup){.lock = -1, .listener = -1};
    int r = location_state_dir(state_dir, &startup->state_dir, error);
    if (r < 0)
        return r;
    int passed = sd_listen_fds(true);
    if (passed > 0)
        return adopt_listener(startup, passed, error);

    Path given;
    r = location_socket(socket, &given, &startup->origin, error);
    if (r == 0)
        r = location_address(given.text, &startup->address, error);
    if (r == 0)
        r = path_absolute(&startup->socket, given.text, error);
    if (r < 0)
        return r;
    /* Clients that follow the lock use the absolute path, so that is the one that has to fit. */
    return location_address(startup->socket.text, &startup->address, error);
}

/* Makes the folder that holds `file`, and those above it, private to the user. */
static int make_parents(const char *file, Error *error)
{
    Path path;
    int r = path_format(&path, error, "%s", file);
    if (r < 0)
        return r;
    for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(path.text, F_OK) < 0 && mkdir(path.text, 0700) < 0 && errno != EEXIST)
            return error_set_errno(error, ERROR_SYSTEM, "cannot make the folder %s", path.text);
        *slash = '/';
    }
    return 0;
}

/* 0 if something listens there, even with a full backlog; else an errno. */
static int probe(const struct sockaddr_un *address)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    int cause = connect(fd, (const struct sockaddr *)address, sizeof *address) < 0 ? errno : 0;
    close(fd);
    return cause == EAGAIN ? 0 : cause;
}

static bool holder_is_live(const Startup *startup, Path *socket)
{
    struct sockaddr_un address;
    Error ignored;
    return state_lock_read(startup->state_dir.text, socket) &&
           location_address(socket->text, &address, &ignored) == 0 && probe(&address) == 0;
}

/* A daemon that has just been killed can seem alive for a moment. A client would try again; a person should not. */
static int take_lock(Startup *startup, bool on_demand, Error *error)
{
    for (int waited = 0;; waited += RETRY_MS) {
        int r = state_lock_take(startup->state_dir.text, error);
        if (r >= 0) {
            startup->lock = r;
            return 0;
        }
        if (r != -ERROR_REFUSED)
            return r;
        Path socket;
        if ((on_demand || waited >= DYING_MS) && holder_is_live(startup, &socket)) {
            startup->socket = socket;
            return error_set(error, ERROR_REFUSED, "%s; it listens on %s", error->message, socket.text);
        }
        if (waited >= PATIENCE_MS)
            return error_set(error, ERROR_STORE, "%s, but does not answer", error->message);
        usleep(RETRY_MS * 1000);
    }
}

static int remove_dead_socket(const Startup *startup, Error *error)
{
    const char *path = startup->socket.text;
    struct stat status;
    if (lstat(path, &status) < 0)
        return 0;
    if (!S_ISSOCK(status.st_mode))
        return error_set(error, ERROR_INVALID, "%s exists and is not a socket", path);
    int cause = probe(&startup->address);
    for (int waited = 0; !cause && waited < DYING_SOCKET_MS; waited += RETRY_MS) {
        usleep(RETRY_MS * 1000);
        cause = probe(&startup->address);
    }
    if (!cause)
        return error_set(error, ERROR_REFUSED, "another daemon is listening on %s", path);
    if (cause == ECONNREFUSED)
        cause = unlink(path) < 0 ? errno : 0;
    if (!cause || cause == ENOENT)
        return 0;
    errno = cause;
    return error_set_errno(error, ERROR_SYSTEM, "cannot replace the socket %s", path);
}

/* Whoever can reach the socket may connect: its folder decides who can, and SO_PEERCRED what they may do. */
int startup_listen(Startup *startup, Error *error)
{
    const char *path = startup->socket.text;
    int r = make_parents(path, error);
    if (r == 0 && startup->origin == SOCKET_TMP)
        r = location_check_private(path, error);
    if (r == 0)
        r = remove_dead_socket(startup, error);
    if (r < 0)
        return r;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return error_set_errno(error, ERROR_SYSTEM, "cannot listen on %s", path);
    mode_t mask = umask(0111);
    bool bound = bind(fd, (const struct sockaddr *)&startup->address, sizeof startup->address) == 0;
    umask(mask);
    struct stat status;
    if (!bound || listen(fd, SOMAXCONN) < 0 || lstat(path, &status) < 0) {
        r = error_set_errno(error, ERROR_SYSTEM, "cannot listen on %s", path);
        close(fd);
        return r;
    }
    startup->listener = fd;
    startup->socket_inode = status.st_ino;
    return 0;
}

int startup_claim(Startup *startup, bool on_demand, Error *error)
{
    Path inside;
    int r = path_format(&inside, error, "%s/", startup->state_dir.text);
    if (r < 0)
        return r;
    if (make_parents(inside.text, error) < 0)
        return error_set(error, ERROR_STORE, "%s; set OBJCD_STATE_DIR to a folder that you can write", error->message);
    r = take_lock(startup, on_demand, error);
    if (r == 0 && !startup->activated)
        r = startup_listen(startup, error);
    if (r < 0)
        return r;
    /* On a full disk objcd must still start, or no world could be dropped. */
    if (state_lock_publish(startup->lock, startup->socket.text, error) < 0)
        log_line(LOG_WARNING, "%s; only clients that use this socket will find objcd", error->message);
    return 0;
}

static bool leads_elsewhere(const char *path, ino_t inode)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return errno == ENOENT || errno == ENOTDIR;
    return status.st_ino != inode;
}

bool startup_lost_socket(const Startup *startup)
{
    return startup->socket_inode && leads_elsewhere(startup->socket.text, startup->socket_inode);
}

bool startup_lost_state_dir(const Startup *startup)
{
    Path lock;
    Error ignored;
    struct stat held;
    return state_lock_path(startup->state_dir.text, &lock, &ignored) == 0 && fstat(startup->lock, &held) == 0 &&
           leads_elsewhere(lock.text, held.st_ino);
}

void startup_withdraw(Startup *startup)
{
    struct stat status;
    if (startup->socket_inode && lstat(startup->socket.text, &status) == 0 && status.st_ino == startup->socket_inode)
        unlink(startup->socket.text);
    startup->socket_inode = 0;
}

void startup_release(Startup *startup)
{
    startup_withdraw(startup);
    if (startup->listener >= 0)
        close(startup->listener);
    if (startup->lock >= 0)
        close(startup->lock);
    startup->listener = -1;
    startup->lock = -1;
}
