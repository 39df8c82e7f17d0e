#include "child.h"

#include "locations.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 100, STANDARD_STREAMS = 3, EXIT_REFUSED = 2 };

static int memory_file(Bytes content)
{
    int fd = memfd_create("objcd-child", MFD_CLOEXEC);
    for (size_t done = 0; fd >= 0 && done < content.size;) {
        ssize_t size = pwrite(fd, (const char *)content.data + done, content.size - done, (off_t)done);
        if (size < 0) {
            close(fd);
            return -1;
        }
        done += (size_t)size;
    }
    return fd;
}

/*
 * Returns an errno. The streams were opened in order, so even where the caller's own are closed none is numbered below
 * its place, and no dup2() overwrites a later one.
 */
static int spawn(const char *program, const char *const *argv, const int *streams, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    int r = 0;
    for (int i = 0; r == 0 && i < STANDARD_STREAMS; i++)
        r = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (r == 0 && (r = posix_spawn_file_actions_addclosefrom_np(&actions, STANDARD_STREAMS)) == 0)
        r = posix_spawn(pid, program, &actions, &attributes, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return r;
}

/* Keeps what fits. False at the end of the stream. */
static bool read_message(int fd, ChildResult *result)
{
    char text[4096];
    size_t kept = strlen(result->message);
    ssize_t size = read(fd, text, sizeof text);
    if (size > 0)
        snprintf(result->message + kept, sizeof result->message - kept, "%.*s", (int)size, text);
    return size > 0 || (size < 0 && errno == EINTR);
}

static time_t seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static bool has_ended(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

/* Its stderr closes as it ends, unless a fork holds a copy; so each tick also asks. */
static ChildEnd watch(const Child *child, pid_t pid, int messages, ChildResult *result)
{
    for (time_t deadline = seconds_now() + child->seconds; seconds_now() <= deadline;) {
        struct pollfd stream = {messages, POLLIN};
        bool ended = has_ended(pid);
        if (poll(&stream, 1, ended ? 0 : TICK_MILLISECONDS) > 0 ? !read_message(messages, result) : ended)
            return CHILD_SUCCEEDED;
        if (child->tick && !child->tick(child->context))
            return CHILD_CANCELLED;
    }
    return CHILD_TIMED_OUT;
}

static void reap(pid_t pid, ChildResult *result)
{
    int status;
    if (result->end != CHILD_SUCCEEDED)
        kill(pid, SIGKILL);
    /* A program that ignores SIGCHLD, or reaps every child itself, leaves only the message to judge by. */
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        status = W_EXITCODE(*result->message ? EXIT_REFUSED : 0, 0);
    for (size_t size = strlen(result->message); size && result->message[size - 1] == '\n';)
        result->message[--size] = '\0';
    if (result->end != CHILD_SUCCEEDED || status == 0)
        return;
    result->end = status == W_EXITCODE(EXIT_REFUSED, 0) && *result->message ? CHILD_REFUSED : CHILD_CRASHED;
    if (WIFSIGNALED(status))
        snprintf(result->message, sizeof result->message, "%s", sigdescr_np(WTERMSIG(status)) ?: "a signal");
    else if (!*result->message)
        snprintf(result->message, sizeof result->message, "exit status %d", WEXITSTATUS(status));
}

static bool map_output(int fd, Bytes *output)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    void *data = status.st_size ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, fd, 0) : NULL;
    if (data != MAP_FAILED)
        *output = (Bytes){data, (size_t)status.st_size};
    return data != MAP_FAILED;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

int child_run(const Child *child, ChildResult *result, Error *error)
{
    Path program;
    *result = (ChildResult){0};
    int r = location_program(child->argv[0], &program, error);
    if (r < 0)
        return r;
    pid_t pid = 0;
    int input = memory_file(child->input), output = input < 0 ? -1 : memory_file((Bytes){0}), messages[2] = {-1, -1};
    bool started = output >= 0 && pipe2(messages, O_CLOEXEC) == 0 &&
                   (errno = spawn(program.text, child->argv, (int[]){input, output, messages[1]}, &pid)) == 0;
    if (!started)
        r = error_set_errno(error, ERROR_SYSTEM, "cannot run %s", program.text);
    close_if_open(input);
    close_if_open(messages[1]);
    if (started) {
        result->end = watch(child, pid, messages[0], result);
        reap(pid, result);
        if (result->end == CHILD_SUCCEEDED && !map_output(output, &result->output))
            r = error_set_errno(error, ERROR_SYSTEM, "cannot read what %s wrote", child->argv[0]);
    }
    close_if_open(output);
    close_if_open(messages[0]);
    return r;
}

void child_output_free(Bytes *output)
{
    if (output->data)
        munmap((void *)output->data, output->size);
    *output = (Bytes){0};
}
