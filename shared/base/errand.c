/* The one thread that runs errands. It holds one at a time, and has no queue. */
#include "errand.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_running;
    Errand *errand; /* from when it is sent until it is done */
    bool has_begun;
} runner = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static _Noreturn void *run_errands(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&runner.lock);
    for (;;) {
        while (!runner.errand)
            pthread_cond_wait(&runner.changed, &runner.lock);
        const Errand *errand = runner.errand;
        runner.has_begun = true;
        pthread_mutex_unlock(&runner.lock);
        errand->run(errand->context);
        pthread_mutex_lock(&runner.lock);
        runner.errand = NULL;
        runner.has_begun = false;
        pthread_cond_broadcast(&runner.changed);
    }
}

/* A signal from outside is for the first thread, whose mask says when it is welcome. The thread's own faults are not.
 */
static sigset_t signals_from_outside(void)
{
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS, SIGABRT};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < sizeof FAULTS / sizeof *FAULTS; i++)
        sigdelset(&signals, FAULTS[i]);
    return signals;
}

void errands_enable(void)
{
    enum { STACK_BYTES = 8 << 20 }; /* as the first thread has; macOS would give half a megabyte */
    assert(!runner.is_running);
    if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
        return;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    sigset_t blocked = signals_from_outside();
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    runner.is_running = pthread_create(&thread, &attributes, run_errands, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

void errand_start(Errand *errand)
{
    assert(errand->state == ERRAND_NONE);
    pthread_mutex_lock(&runner.lock);
    bool is_free = runner.is_running && !runner.errand;
    errand->state = is_free ? ERRAND_SENT : ERRAND_KEPT;
    if (is_free)
        runner.errand = errand;
    pthread_mutex_unlock(&runner.lock);
    if (is_free)
        pthread_cond_broadcast(&runner.changed);
}

/* On a busy machine the thread may not have had a turn yet. The errand is then taken back, and not waited for. */
static bool wait_or_take_back(const Errand *errand)
{
    pthread_mutex_lock(&runner.lock);
    bool is_taken_back = runner.errand == errand && !runner.has_begun;
    if (is_taken_back)
        runner.errand = NULL;
    while (runner.errand == errand)
        pthread_cond_wait(&runner.changed, &runner.lock);
    pthread_mutex_unlock(&runner.lock);
    return is_taken_back;
}

void errand_finish(Errand *errand)
{
    bool is_left_to_do = errand->state == ERRAND_KEPT;
    if (errand->state == ERRAND_SENT)
        is_left_to_do = wait_or_take_back(errand);
    errand->state = ERRAND_NONE;
    if (is_left_to_do)
        errand->run(errand->context);
}
