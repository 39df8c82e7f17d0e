/* The scanner's limits on time and memory, and the signal handler that turns a crash into an error about one file. */
#include "sandbox.h"

#include "bounds.h"
#include "errand.h"
#include "files.h"
#include "filter.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define QUOTED(number) #number
#define NUMBER_TEXT(number) QUOTED(number)

static volatile sig_atomic_t time_out_status = EXIT_REFUSED;

void sandbox_set_time_out_status(int status)
{
    time_out_status = status;
}

static void say(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        _exit(EXIT_REFUSED);
}

/* Before _exit() on the signal stack, ASan would make system calls that the filter refuses. */
__attribute__((no_sanitize("address"))) static void blame_file(int signal)
{
    const char *name = file_in_hand;
    bool timed_out = signal == SIGALRM || signal == SIGXCPU;
    say(name ? name : "an input");
    if (timed_out)
        say(" took longer to scan than the limit of " NUMBER_TEXT(LIMIT_SCANNER_SECONDS) " seconds\n");
    else if (signal == SIGBUS)
        say(" was truncated while it was being read; try again when nothing is writing it\n");
    else
        say(" crashed the scanner; it is probably damaged, so build or fetch it again\n");
    _exit(timed_out ? time_out_status : EXIT_REFUSED);
}

static void catch_fatal_signals(void)
{
    static const int SIGNALS[] = {SIGBUS, SIGSYS, SIGXCPU, SIGALRM, SIGABRT, SIGILL, SIGFPE, SIGSEGV};
    static char stack[64 * KIB]; /* for when the fault is that the stack ran out */
    struct sigaction action = {.sa_handler = blame_file, .sa_flags = SA_ONSTACK};
    sigset_t caught;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigfillset(&action.sa_mask);
    sigemptyset(&caught);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        sigaction(SIGNALS[i], &action, NULL);
        sigaddset(&caught, SIGNALS[i]);
    }
    sigprocmask(SIG_UNBLOCK, &caught, NULL);
}

static void lower_limit(int resource, rlim_t soft, rlim_t hard)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) < 0)
        return;
    limit.rlim_cur = soft < limit.rlim_cur ? soft : limit.rlim_cur;
    limit.rlim_max = hard < limit.rlim_max ? hard : limit.rlim_max;
    setrlimit(resource, &limit);
}

bool sandbox_enter(void)
{
    catch_fatal_signals();
    errands_enable(); /* now, since the filter allows no new thread */
    lower_limit(RLIMIT_CORE, 0, 0);
    lower_limit(RLIMIT_CPU, LIMIT_SCANNER_SECONDS, LIMIT_SCANNER_SECONDS + 1);
#ifndef OBJCD_SANITIZED /* their shadow memory is far larger */
    /* This counts only private memory, so a shared cache of any size can be mapped. */
    lower_limit(RLIMIT_DATA, LIMIT_SCANNER_MEMORY, LIMIT_SCANNER_MEMORY);
#endif
    alarm(LIMIT_SCANNER_SECONDS);
    return filter_system_calls();
}

bool sandbox_end_with(pid_t parent)
{
    os_end_with_parent();
    return getppid() == parent;
}
