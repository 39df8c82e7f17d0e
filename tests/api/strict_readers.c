/*
 * usage: strict_readers BATCHES
 *
 * Reader processes that may make no system call take snapshots while batches are registered. Batch NNN is the images
 * LNNN and RNNN: each has the classes _0 to _49 after its name, and a category that defines -[Root side_L] or side_R.
 */
#include <objcd/objcd.h>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READERS = 2 };
enum { SAW_HALF_A_BATCH = 10, NO_SNAPSHOT, ALLOCATED, WENT_BACK };

static objcd_error error;
static bool confined;

static _Noreturn void leave(int status)
{
    for (;;)
        syscall(SYS_exit, status);
}

static void require(bool truth, const char *what)
{
    if (truth)
        return;
    fprintf(stderr, "%s: %s\n", what, error.message);
    exit(1);
}

#ifdef OBJCD_SANITIZED
/* A sanitizer makes system calls of its own, and owns malloc. */
static void confine(void)
{
    confined = true;
}
#else
/* malloc usually needs no system call, so it is watched apart. */
/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

__attribute__((visibility("default"))) void *malloc(size_t size)
{
    if (confined)
        leave(ALLOCATED);
    return __libc_malloc(size);
}

__attribute__((visibility("default"))) void *calloc(size_t count, size_t size)
{
    if (confined)
        leave(ALLOCATED);
    return __libc_calloc(count, size);
}

/* Under a container's filter the kernel refuses strict mode; a further filter is stricter still. */
static void confine(void)
{
    struct sock_filter only_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {sizeof only_exit / sizeof *only_exit, only_exit};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0 ||
                                                            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0),
            "seccomp");
    confined = true;
}
#endif

/* Whether every way of asking finds the image's first and last class, or else none does. */
static bool has_image(objcd_snapshot *snapshot, char side, int batch, bool expected)
{
    char first[32], last[32];
    objcd_imp imps[4];
    snprintf(first, sizeof first, "%c%03d_0", side, batch);
    snprintf(last, sizeof last, "%c%03d_49", side, batch);
    objcd_lookup_many(snapshot, (objcd_message[]){{OBJCD_INSTANCE, first, "own"}, {OBJCD_CLASS, last, "root"}}, 2,
                      imps);
    imps[2] = objcd_lookup_name(snapshot, OBJCD_INSTANCE, last, "own");
    imps[3] = objcd_lookup(snapshot, objcd_class_find(snapshot, OBJCD_INSTANCE, first),
                           objcd_selector_find(snapshot, "root"));
    for (size_t i = 0; i < sizeof imps / sizeof *imps; i++)
        if (imps[i].status != (expected ? OBJCD_FOUND : OBJCD_NOT_FOUND))
            return false;
    return true;
}

static bool category_wins(const objcd_snapshot *snapshot, char side, int batch)
{
    char method[32], image[32];
    objcd_resolution found;
    snprintf(method, sizeof method, "-[Leaf side_%c]", side);
    snprintf(image, sizeof image, "%c%03d", side, batch);
    return objcd_resolve(snapshot, method, &found, sizeof found, NULL) == 0 &&
           (batch ? found.image && strcmp(found.image, image) == 0 : found.imp.status == OBJCD_NOT_FOUND);
}

/* Generation 1 is Roots, and generation N + 1 is batch N. */
static int check(objcd_snapshot *snapshot)
{
    int batch = (int)objcd_snapshot_generation(snapshot) - 1;
    for (const char *side = "LR"; *side; side++)
        if (!has_image(snapshot, *side, batch, batch > 0) || !has_image(snapshot, *side, batch + 1, false) ||
            !category_wins(snapshot, *side, batch))
            leave(SAW_HALF_A_BATCH);
    return batch;
}

/* The snapshot before each is checked again after it, so that some are held through a write. */
static _Noreturn void read_until(int last_batch, atomic_int *seen)
{
    objcd_client *client;
    objcd_reader *reader;
    objcd_snapshot *held = NULL, *snapshot;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    require(objcd_connect(NULL, OBJCD_NO_START, &client, &error) == 0 &&
                objcd_reader_open(client, NULL, &reader, &error) == 0,
            "reader");
    confine();
    for (int batch = 0; batch < last_batch; held = snapshot) {
        if (objcd_snapshot_take(reader, &snapshot, NULL) < 0)
            leave(NO_SNAPSHOT);
        batch = check(snapshot);
        if (held && check(held) > batch)
            leave(WENT_BACK);
        objcd_snapshot_release(held);
        atomic_store(seen, batch);
    }
    leave(0);
}

static void check_exit(int status)
{
    if (status == 0)
        return;
    fprintf(stderr, "a reader ended with signal %d, status %d\n", WTERMSIG(status), WEXITSTATUS(status));
    exit(1);
}

int main(int argc, char **argv)
{
    objcd_client *client;
    int status, batches = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    atomic_int *seen = mmap(NULL, READERS * sizeof *seen, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(batches > 0 && seen != MAP_FAILED, "usage: strict_readers BATCHES");
    require(objcd_connect(NULL, OBJCD_NO_START, &client, &error) == 0 &&
                objcd_register(client, NULL, (const char *[]){"Roots"}, 1, NULL, NULL, &error) == 0,
            "Roots");
    for (int i = 0; i < READERS; i++) {
        atomic_store(&seen[i], -1);
        pid_t pid = fork();
        require(pid >= 0, "fork");
        if (pid == 0)
            read_until(batches, &seen[i]);
    }
    for (int batch = 1; batch <= batches; batch++) {
        for (int i = 0; i < READERS; i++)
            for (; atomic_load(&seen[i]) < batch - 1; usleep(200))
                if (waitpid(-1, &status, WNOHANG) > 0)
                    check_exit(status);
        char left[32], right[32];
        snprintf(left, sizeof left, "L%03d", batch);
        snprintf(right, sizeof right, "R%03d", batch);
        require(objcd_register(client, NULL, (const char *[]){left, right}, 2, NULL, NULL, &error) == 0, left);
    }
    while (wait(&status) > 0)
        check_exit(status);
    objcd_disconnect(client);
    return 0;
}
