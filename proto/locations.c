/* The default places of the socket and the state folder, and the lock that ties one to the other. */
#include "locations.h"

#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *variable(const char *name)
{
    const char *value = os_trusted_variable(name);
    return value && *value ? value : NULL;
}

/* The XDG specification says to ignore a relative path. */
static const char *folder_variable(const char *name)
{
    const char *value = variable(name);
    return value && *value == '/' ? value : NULL;
}

/* After su or sudo the variable can still name the first user's folder. */
static const char *runtime_folder(void)
{
    const char *folder = folder_variable("XDG_RUNTIME_DIR");
    struct stat status;
    return folder && stat(folder, &status) == 0 && status.st_uid == geteuid() ? folder : NULL;
}

int location_socket(const char *given, Path *socket, SocketOrigin *origin, Error *error)
{
    const char *named = given ? given : variable("OBJCD_SOCKET");
    if (named) {
        *origin = given ? SOCKET_GIVEN : SOCKET_ENVIRONMENT;
        return path_format(socket, error, "%s", named);
    }
    const char *runtime = runtime_folder();
    *origin = runtime ? SOCKET_RUNTIME : SOCKET_TMP;
    return runtime ? path_format(socket, error, "%s/objcd/socket", runtime)
                   : path_format(socket, error, "/tmp/objcd-%u/socket", geteuid());
}

int location_address(const char *socket, struct sockaddr_un *address, Error *error)
{
    size_t length = strlen(socket);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (!length)
        return error_set(error, ERROR_INVALID, "the socket's path is empty");
    if (length >= sizeof address->sun_path)
        return error_set(error, ERROR_INVALID, "the socket path %s is too long: it has %zu bytes, and the limit is %zu",
                         socket, length, sizeof address->sun_path - 1);
    memcpy(address->sun_path, socket, length + 1);
    return 0;
}

int location_check_private(const char *socket, Error *error)
{
    Path copy;
    struct stat status;
    int r = path_format(&copy, error, "%s", socket);
    if (r < 0)
        return r;
    const char *folder = dirname(copy.text);
    if (lstat(folder, &status) < 0)
        return errno == ENOENT ? 0 : error_set_errno(error, ERROR_SYSTEM, "%s", folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || status.st_mode & 077)
        return error_set(error, ERROR_DENIED,
                         "%s must be a folder of uid %u with mode 700; remove it, or set OBJCD_SOCKET", folder,
                         geteuid());
    return 0;
}

int location_state_dir(const char *given, Path *folder, Error *error)
{
    const char *named = given ? given : variable("OBJCD_STATE_DIR");
    const char *state = folder_variable("XDG_STATE_HOME");
    const char *home = folder_variable("HOME");
    if (named)
        return path_absolute(folder, named, error);
    if (state)
        return path_format(folder, error, "%s/objcd", state);
    char strings[4096];
    struct passwd entry, *user = NULL;
    if (!home && getpwuid_r(geteuid(), &entry, strings, sizeof strings, &user) == 0 && user)
        home = user->pw_dir;
    if (!home)
        return error_set(error, ERROR_STORE, "uid %u has no home folder; set OBJCD_STATE_DIR", geteuid());
    return path_format(folder, error, "%s/.local/state/objcd", home);
}

int state_lock_path(const char *folder, Path *lock, Error *error)
{
    return path_format(lock, error, "%s/lock", folder);
}

int state_lock_take(const char *folder, Error *error)
{
    Path path;
    int r = state_lock_path(folder, &path, error);
    if (r < 0)
        return r;
    int fd = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_set(error, ERROR_STORE, "%s: %s; set OBJCD_STATE_DIR to a folder that you can write", path.text,
                         strerror(errno));
    if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 && ftruncate(fd, 0) == 0)
        return fd;
    r = errno == EAGAIN ? error_set(error, ERROR_REFUSED, "another objcd is using the state folder %s", folder)
                        : error_set_errno(error, ERROR_STORE, "cannot lock %s", path.text);
    close(fd);
    return r;
}

int state_lock_publish(int fd, const char *socket, Error *error)
{
    Path path;
    int r = path_absolute(&path, socket, error);
    if (r == 0 && dprintf(fd, "%s\n", path.text) < 0)
        return error_set_errno(error, ERROR_STORE, "cannot write the state folder's lock");
    return r;
}

bool state_lock_read(const char *folder, Path *socket)
{
    Path path;
    Error ignored;
    int fd = state_lock_path(folder, &path, &ignored) < 0 ? -1 : open(path.text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct flock holder = {.l_type = F_RDLCK};
    bool held = fcntl(fd, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    ssize_t size = held ? read(fd, socket->text, sizeof socket->text) : 0;
    close(fd);
    if (size < 2 || socket->text[size - 1] != '\n')
        return false;
    socket->text[size - 1] = '\0';
    return true;
}
