/* proto/segment_file and lifeline: what a client that holds a descriptor can and cannot do. */
#include "unit.h"

#include "lifeline.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 8192 };

static Mapping written;

static int create(void)
{
    int fd = sealed_memory_create("test", SIZE, &written, &failure);
    assert_ok(fd);
    return fd;
}

TEST(a_reader_sees_later_writes_but_cannot_make_its_mapping_writable)
{
    int fd = create();
    Mapping read;
    assert_ok(sealed_memory_map(fd, SIZE, &read, &failure));
    written.base[SIZE - 1] = 'x';
    ck_assert_int_eq(read.base[SIZE - 1], 'x');
    ck_assert_int_lt(mprotect(read.base, SIZE, PROT_READ | PROT_WRITE), 0);
    mapping_close(&read);
    close(fd);
}

/* Root, and the daemon's own user after a chmod, can get this far. */
TEST(even_a_writable_descriptor_cannot_write_resize_or_seal)
{
    int fd = create();
    ck_assert_int_eq(fchmod(fd, 0600), 0);
    int writable = open(arena_printf(&scratch, "/proc/self/fd/%d", fd), O_RDWR | O_CLOEXEC);
    ck_assert_int_ge(writable, 0);
    ck_assert_int_lt(write(writable, "x", 1), 0);
    ck_assert_int_lt(ftruncate(writable, SIZE - 1), 0);
    ck_assert_int_lt(ftruncate(writable, SIZE + 1), 0);
    ck_assert_int_lt(fallocate(writable, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, SIZE), 0);
    ck_assert_int_lt(fcntl(writable, F_ADD_SEALS, F_SEAL_WRITE), 0);
    ck_assert_ptr_eq(mmap(NULL, SIZE, PROT_WRITE, MAP_SHARED, writable, 0), MAP_FAILED);
    close(writable);
    close(fd);
}

TEST(each_client_gets_a_read_only_description_of_its_own)
{
    int fd = create(), handed = sealed_memory_reopen(fd);
    ck_assert_int_eq(fcntl(handed, F_GETFL) & O_ACCMODE, O_RDONLY);
    ck_assert_int_eq(fcntl(handed, F_GETFD), FD_CLOEXEC);
    ck_assert_int_eq(lseek(handed, 100, SEEK_SET), 100);
    ck_assert_int_eq(lseek(fd, 0, SEEK_CUR), 0);
    close(handed);
    close(fd);
}

TEST(memory_that_could_shrink_or_is_too_small_is_not_mapped)
{
    int sealed = create(), unsealed = memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    Mapping read;
    ck_assert_int_eq(ftruncate(unsealed, SIZE), 0);
    ck_assert_int_eq(fcntl(unsealed, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_FUTURE_WRITE | F_SEAL_SEAL), 0);
    assert_fails(sealed_memory_map(unsealed, SIZE, &read, &failure), ERROR_CONNECTION, "not sealed");
    assert_fails(sealed_memory_map(sealed, SIZE + 1, &read, &failure), ERROR_CONNECTION, "too small");
    close(unsealed);
    close(sealed);
}

TEST(a_segment_must_have_this_layout_and_the_size_that_it_claims)
{
    int fd = create();
    Mapping read;
    SegmentHeader *header = (SegmentHeader *)written.base;
    *header = (SegmentHeader){SEGMENT_MAGIC, 99, .size = SIZE};
    assert_fails(segment_map(fd, &read, &failure), ERROR_VERSION, "layout 99");
    *header = (SegmentHeader){SEGMENT_MAGIC, SEGMENT_LAYOUT, .size = SIZE + 1};
    assert_fails(segment_map(fd, &read, &failure), ERROR_CONNECTION, "wrong size");
    header->size = SIZE;
    assert_ok(segment_map(fd, &read, &failure));
    mapping_close(&read);
    close(fd);
}

static _Noreturn void hold_a_lifeline(int parent)
{
    int fd = lifeline_create(&written, &failure);
    if (write(parent, &fd, sizeof fd) == sizeof fd)
        _exit(read(parent, &fd, 1) != 0); /* until the test ends, should it fail before it kills */
    _exit(1);
}

TEST(the_lifeline_is_cut_when_its_holder_is_killed)
{
    int pair[2], theirs = -1;
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    pid_t holder = fork();
    ck_assert_int_ge(holder, 0);
    close(pair[holder != 0]);
    if (!holder)
        hold_a_lifeline(pair[1]);
    ck_assert_int_eq(read(pair[0], &theirs, sizeof theirs), sizeof theirs);
    int fd = open(arena_printf(&scratch, "/proc/%d/fd/%d", holder, theirs), O_RDONLY | O_CLOEXEC);
    Mapping lifeline;
    assert_ok(lifeline_map(fd, &lifeline, &failure));
    ck_assert(!lifeline_is_cut(&lifeline));
    kill(holder, SIGKILL);
    ck_assert_int_eq(waitpid(holder, NULL, 0), holder);
    ck_assert(lifeline_is_cut(&lifeline));
    mapping_close(&lifeline);
    close(fd);
    close(pair[0]);
}
