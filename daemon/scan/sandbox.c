#include "sandbox.h"

#include "bounds.h"
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define QUOTED(number) #number
#define NUMBER_TEXT(number) QUOTED(number)

static void say(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        _exit(EXIT_REFUSED);
}

/* Before _exit() on the signal stack, ASan would make system calls that the filter refuses. */
__attribute__((no_sanitize("address"))) static void blame_file(int signal)
{
    const char *name = file_in_hand;
    say(name ? name : "an input");
    if (signal == SIGALRM || signal == SIGXCPU)
        say(" took longer to scan than the limit of " NUMBER_TEXT(LIMIT_SCANNER_SECONDS) " seconds\n");
    else if (signal == SIGBUS)
        say(" was truncated while it was being read; try again when nothing is writing it\n");
    else
        say(" crashed the scanner; it is probably damaged, so build or fetch it again\n");
    _exit(EXIT_REFUSED);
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

/* Any other call fails, and does not kill: libc tries many that it can do without. */
static bool filter_system_calls(void)
{
    static const int ALLOWED[] = {
        SCMP_SYS(read),           SCMP_SYS(pread64),      SCMP_SYS(lseek),
        SCMP_SYS(close),          SCMP_SYS(fstat),        SCMP_SYS(newfstatat),
        SCMP_SYS(stat),           SCMP_SYS(lstat),        SCMP_SYS(statx),
        SCMP_SYS(readlink),       SCMP_SYS(readlinkat),   SCMP_SYS(getcwd),
        SCMP_SYS(getdents64),     SCMP_SYS(faccessat),    SCMP_SYS(faccessat2),
        SCMP_SYS(mmap),           SCMP_SYS(mremap),       SCMP_SYS(munmap),
        SCMP_SYS(mprotect),       SCMP_SYS(madvise),      SCMP_SYS(brk),
        SCMP_SYS(futex),          SCMP_SYS(sysinfo),      SCMP_SYS(getrandom),
        SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn), SCMP_SYS(sigaltstack),
        SCMP_SYS(getpid),         SCMP_SYS(gettid),       SCMP_SYS(restart_syscall),
        SCMP_SYS(exit_group),
    };
    const scmp_datum_t writing = O_ACCMODE | O_CREAT | O_TRUNC;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    bool ok = filter;
    for (size_t i = 0; ok && i < COUNT_OF(ALLOWED); i++)
        ok = seccomp_rule_add(filter, SCMP_ACT_ALLOW, ALLOWED[i], 0) == 0;
    ok = ok &&
         seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1, SCMP_A2(SCMP_CMP_MASKED_EQ, writing, 0)) == 0 &&
         seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(write), 1, SCMP_A0(SCMP_CMP_EQ, STDOUT_FILENO)) == 0 &&
         seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(write), 1, SCMP_A0(SCMP_CMP_EQ, STDERR_FILENO)) == 0 &&
         seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1, SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid())) ==
             0 &&
         seccomp_load(filter) == 0;
    seccomp_release(filter);
    return ok;
}

bool sandbox_enter(void)
{
    catch_fatal_signals();
    lower_limit(RLIMIT_CORE, 0, 0);
    lower_limit(RLIMIT_CPU, LIMIT_SCANNER_SECONDS, LIMIT_SCANNER_SECONDS + 1);
#ifndef OBJCD_SANITIZED /* their shadow memory is far larger */
    lower_limit(RLIMIT_AS, LIMIT_SCANNER_MEMORY, LIMIT_SCANNER_MEMORY);
#endif
    alarm(LIMIT_SCANNER_SECONDS);
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && filter_system_calls();
}

bool sandbox_end_with(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    return getppid() == parent;
}
