/*
 * Starts a child with posix_spawn(), which is safe whatever other threads are doing, and watches it to its end.
 *
 * Its stdin and stdout are files with no name, and not pipes. So neither side ever waits for the other, and the output,
 * which can be hundreds of megabytes, is mapped where it lies. Only its stderr is a pipe.
 */
#include "child.h"

#include "os.h"
#include "programs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only some C libraries declare it */

enum { TICK_MILLISECONDS = 100, STANDARD_STREAMS = 3, FIRST_REFUSAL = 2, LAST_REFUSAL = 63 };

/* A child that is being watched. */
typedef struct {
    const Child *child;
    ChildResult *result;
    pid_t pid;
    int streams[STANDARD_STREAMS]; /* its own; -1 for one that is inherited, or not open yet */
    int messages;                  /* our end of its stderr */
    bool in_progress_line;
    char progress[256];
} Running;

static int file_holding(Bytes content)
{
    int fd = os_nameless_file();
    if (fd < 0)
        return -1;
    if (!os_write_all(fd, content.data, content.size) || lseek(fd, 0, SEEK_SET) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/*
 * They are opened in order. So even where the caller's own standard streams are closed, none is numbered below its
 * place, and no dup2() in the child overwrites a later one.
 */
static bool open_streams(Running *running)
{
    const Child *child = running->child;
    if (!child->inherits || child->input.data) {
        running->streams[STDIN_FILENO] = file_holding(child->input);
        if (running->streams[STDIN_FILENO] < 0)
            return false;
    }
    running->streams[STDOUT_FILENO] =
        child->output_file ? fcntl(child->output_file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : os_nameless_file();
    int ends[2];
    if (running->streams[STDOUT_FILENO] < 0 || !os_pipe(ends))
        return false;
    running->messages = ends[0];
    running->streams[STDERR_FILENO] = ends[1];
    return true;
}

/* The child must not inherit what a stranger's program has done to its signals. */
static void reset_signals(posix_spawnattr_t *attributes)
{
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

/* On failure it sets errno. */
static bool spawn(Running *running, const char *program)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    reset_signals(&attributes);
    posix_spawn_file_actions_init(&actions);
    int failure = 0;
    for (int i = 0; !failure && i < STANDARD_STREAMS; i++)
        if (running->streams[i] >= 0)
            failure = posix_spawn_file_actions_adddup2(&actions, running->streams[i], i);
    if (!failure && !running->child->inherits)
        failure = os_spawn_close_from(&actions, STANDARD_STREAMS);
    if (!failure)
        failure =
            posix_spawn(&running->pid, program, &actions, &attributes, (char *const *)running->child->argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = failure;
    return !failure;
}

/* What does not fit is dropped. */
static void append(char *text, size_t capacity, char byte)
{
    size_t length = strlen(text);
    if (length + 1 < capacity) {
        text[length] = byte;
        text[length + 1] = '\0';
    }
}

static void take_byte(Running *running, char byte)
{
    const Child *child = running->child;
    char *message = running->result->message;
    if (running->in_progress_line && byte == '\n') {
        child->progress(child->context, running->progress);
        running->progress[0] = '\0';
        running->in_progress_line = false;
    } else if (running->in_progress_line) {
        append(running->progress, sizeof running->progress, byte);
    } else if (byte == '\r' && child->progress && (!*message || text_ends_with(message, "\n"))) {
        running->in_progress_line = true;
    } else {
        append(message, sizeof running->result->message, byte);
    }
}

/* False at the end of the stream. */
static bool read_messages(Running *running)
{
    char bytes[4096];
    ssize_t size = read(running->messages, bytes, sizeof bytes);
    for (ssize_t i = 0; i < size; i++)
        take_byte(running, bytes[i]);
    return size > 0 || (size < 0 && errno == EINTR);
}

static time_t seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

/* It leaves the child to be reaped. */
static bool has_ended(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

/* Its stderr closes as it ends, unless another thread's fork holds a copy; so each tick also asks. */
static ChildEnd watch(Running *running)
{
    const Child *child = running->child;
    time_t deadline = seconds_now() + child->seconds;
    while (seconds_now() <= deadline) {
        bool ended = has_ended(running->pid);
        struct pollfd stream = {running->messages, POLLIN};
        if (poll(&stream, 1, ended ? 0 : TICK_MILLISECONDS) > 0)
            ended = !read_messages(running);
        if (ended)
            return CHILD_SUCCEEDED;
        if (child->tick && !child->tick(child->context))
            return CHILD_CANCELLED;
    }
    return CHILD_TIMED_OUT;
}

static bool wait_for(pid_t pid, int *status)
{
    while (waitpid(pid, status, 0) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

static void reap(pid_t pid, ChildResult *result)
{
    if (result->end != CHILD_SUCCEEDED)
        kill(pid, SIGKILL);
    int status = 0;
    bool has_status = wait_for(pid, &status);
    while (text_ends_with(result->message, "\n"))
        result->message[strlen(result->message) - 1] = '\0';
    if (result->end != CHILD_SUCCEEDED)
        return;

    if (WIFSIGNALED(status)) {
        result->end = CHILD_CRASHED;
        snprintf(result->message, sizeof result->message, "%s", strsignal(WTERMSIG(status)));
        return;
    }
    result->status = WEXITSTATUS(status);
    /* A program that ignores SIGCHLD, or reaps every child itself, leaves only the message to judge by. */
    if (!has_status && *result->message)
        result->status = FIRST_REFUSAL;
    if (result->status == 0)
        return;
    bool refused = *result->message && result->status >= FIRST_REFUSAL && result->status <= LAST_REFUSAL;
    result->end = refused ? CHILD_REFUSED : CHILD_CRASHED;
    if (!*result->message)
        snprintf(result->message, sizeof result->message, "exit status %d", result->status);
}

/* A shared mapping would keep the file from being sealed against writing. */
static bool map_output(int fd, Bytes *output)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    if (status.st_size == 0)
        return true;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return false;
    *output = (Bytes){data, (size_t)status.st_size};
    return true;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

int child_run(const Child *child, ChildResult *result, Error *error)
{
    *result = (ChildResult){0};
    Path program;
    int r = location_program(child->argv[0], &program, error);
    if (r < 0)
        return r;
    Running running = {child, result, .streams = {-1, -1, -1}, .messages = -1};
    if (!open_streams(&running) || !spawn(&running, program.text))
        r = error_set_errno(error, ERROR_SYSTEM, "cannot run %s", program.text);
    close_if_open(running.streams[STDIN_FILENO]);
    close_if_open(running.streams[STDERR_FILENO]);

    if (r == 0) {
        result->end = watch(&running);
        reap(running.pid, result);
        if (result->end == CHILD_SUCCEEDED && !map_output(running.streams[STDOUT_FILENO], &result->output))
            r = error_set_errno(error, ERROR_SYSTEM, "cannot read what %s wrote", child->argv[0]);
    }
    close_if_open(running.streams[STDOUT_FILENO]);
    close_if_open(running.messages);
    return r;
}

void child_output_free(Bytes *output)
{
    mapping_close(&(Mapping){(char *)output->data, output->size});
    *output = (Bytes){0};
}
