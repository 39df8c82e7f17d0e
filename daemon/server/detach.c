/* Forks twice, and carries the daemon's report back through a pipe to the process that its starter waits for. */
#include "detach.h"

#include "bounds.h"
#include "locations.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG_BYTES (4 * MIB)

/* The first byte of a report is the exit status. */
enum { REPORT_FD = 3, SUCCESS = '0', FAILURE = '2' };

static _Noreturn void relay_report(int fd)
{
    char report[sizeof(Path) + 2] = {0};
    FILE *pipe = fdopen(fd, "r");
    size_t size = pipe ? fread(report, 1, sizeof report - 1, pipe) : 0;
    if (size && report[0] == SUCCESS) {
        printf("%s\n", report + 1);
        exit(fflush(stdout) ? 2 : 0);
    }
    fprintf(stderr, "objcd: %s\n", size ? report + 1 : "the daemon died while it was starting");
    exit(2);
}

/* Keeps no descriptor but the report's, and no folder. */
static bool leave_caller(int report)
{
    if (dup2(report, REPORT_FD) < 0)
        return false;
    closefrom(REPORT_FD + 1);
    int null = open("/dev/null", O_RDWR);
    if (null < 0)
        return false;
    for (int fd = 0; fd < REPORT_FD; fd++)
        dup2(null, fd);
    if (null > REPORT_FD)
        close(null);
    return chdir("/") == 0;
}

int detach(Error *error)
{
    int ends[2];
    if (pipe(ends) < 0)
        return error_set_errno(error, ERROR_SYSTEM, "cannot detach");
    pid_t child = fork();
    if (child < 0)
        return error_set_errno(error, ERROR_SYSTEM, "cannot detach");
    if (child > 0) {
        close(ends[1]);
        waitpid(child, NULL, 0);
        relay_report(ends[0]);
    }
    /* The child leads a new session. The daemon is its child, which can never be given a terminal. */
    if (setsid() < 0)
        _exit(0);
    bool is_daemon = fork() == 0;
    if (!is_daemon || !leave_caller(ends[1]))
        _exit(0);
    return REPORT_FD;
}

void detached_report(int fd, const char *socket, const Error *error)
{
    dprintf(fd, "%c%s", error ? FAILURE : SUCCESS, error ? error->message : socket);
    close(fd);
}

void detached_open_log(const char *state_dir)
{
    Path path;
    Error ignored;
    if (path_format(&path, &ignored, "%s/log", state_dir) < 0)
        return;
    int fd = open(path.text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    dup2(fd, STDERR_FILENO);
    close(fd);
}

void detached_trim_log(void)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) < 0 || (uint64_t)status.st_size <= LOG_BYTES)
        return;
    if (ftruncate(STDERR_FILENO, 0) == 0)
        fprintf(stderr, "objcd: emptied this log, which had grown large\n");
}
