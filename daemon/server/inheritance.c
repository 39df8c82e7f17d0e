/* Puts back what a process inherits, as far as its user may. Whatever the kernel refuses stays as it is. */
#include "inheritance.h"

#include "bounds.h"
#include "locations.h"
#include "log.h"
#include "text.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's own default. No limit at all would change the layout of memory and the size of threads' stacks. */
#define STACK_BYTES (8 * MIB)

/* The starts of the variables that are kept: those that find its files and programs, and those of the sanitizers. */
static const char *const KEPT_VARIABLES[] = {
    "HOME=",         "OBJCD_",        "PATH=",         "XDG_RUNTIME_DIR=", "XDG_STATE_HOME=", "LD_LIBRARY_PATH=",
    "ASAN_OPTIONS=", "LSAN_OPTIONS=", "TSAN_OPTIONS=", "UBSAN_OPTIONS=",
};

static rlim_t wanted_limit(int resource, rlim_t hard)
{
    if (resource == RLIMIT_CORE)
        return 0; /* a core would hold every job's binaries */
    if (resource == RLIMIT_STACK && hard > STACK_BYTES)
        return STACK_BYTES;
    return hard;
}

static void reset_soft_limits(void)
{
    for (int resource = 0; resource < RLIMIT_NLIMITS; resource++) {
        struct rlimit limit;
        if (getrlimit(resource, &limit) < 0)
            continue;
        limit.rlim_cur = wanted_limit(resource, limit.rlim_max);
        setrlimit(resource, &limit);
    }
}

static void reset_scheduling(void)
{
    enum { IOPRIO_WHO_PROCESS = 1, IOPRIO_DEFAULT = 0 };
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    setpriority(PRIO_PROCESS, 0, 0);
    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_DEFAULT);
    cpu_set_t every_cpu;
    memset(&every_cpu, 0xff, sizeof every_cpu);
    sched_setaffinity(0, sizeof every_cpu, &every_cpu);
}

static void reset_memory_policy(void)
{
    prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
    /* A CI runner marks its jobs as the first to be killed when memory runs out. */
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    (void)!write(fd, "0", 1);
    close(fd);
}

static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool is_kept(const char *assignment)
{
    for (size_t i = 0; i < COUNT_OF(KEPT_VARIABLES); i++)
        if (text_starts_with(assignment, KEPT_VARIABLES[i]))
            return true;
    return false;
}

/* Says whether anything was removed. */
static bool filter_environment(void)
{
    size_t kept = 0;
    size_t count = 0;
    for (; environ[count]; count++)
        if (is_kept(environ[count]))
            environ[kept++] = environ[count];
    environ[kept] = NULL;
    return kept < count;
}

void inheritance_shed(char **argv)
{
    reset_soft_limits();
    reset_scheduling();
    reset_memory_policy();
    reset_signals();
    /*
     * Removing variables is not enough. Some have taken effect already, as LD_PRELOAD has. And /proc would still show
     * them all: the job's secrets, and the mark by which a CI runner finds and kills what its job has left behind.
     */
    Path program = {0};
    if (filter_environment() && readlink("/proc/self/exe", program.text, sizeof program.text - 1) > 0)
        execv(program.text, argv);
}

void inheritance_log_remains(void)
{
    static const struct {
        int resource;
        const char *name;
    } harmful[] = {{RLIMIT_FSIZE, "file size (ulimit -f)"},
                   {RLIMIT_AS, "address space (ulimit -v)"},
                   {RLIMIT_DATA, "data size (ulimit -d)"},
                   {RLIMIT_CPU, "CPU time (ulimit -t)"}};
    for (size_t i = 0; i < COUNT_OF(harmful); i++) {
        struct rlimit limit;
        if (getrlimit(harmful[i].resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
            log_line(LOG_WARNING, "its starter has a hard limit on %s, which now binds every client's work",
                     harmful[i].name);
    }
}
