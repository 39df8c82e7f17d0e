/* Preloaded into objcd: syncs fail while the file that $FAIL_SYNC names exists. What was written stays written. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int fd)
{
    const char *marker = getenv("FAIL_SYNC");
    if (!marker || access(marker, F_OK) != 0)
        return (int)syscall(SYS_fsync, fd);
    errno = EIO;
    return -1;
}

int fdatasync(int fd)
{
    return fsync(fd);
}
