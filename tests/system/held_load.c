/*
 * Preloaded into objcd, to hold up the loading of one world. If the file that $HOLD_LOAD names exists, the next thread
 * to make a segment renames it to what $LOAD_IS_HELD names, and waits until that file is removed.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int memfd_create(const char *name, unsigned flags);

int memfd_create(const char *name, unsigned flags)
{
    const char *wanted = getenv("HOLD_LOAD");
    const char *held = getenv("LOAD_IS_HELD");
    if (wanted && held && rename(wanted, held) == 0)
        while (access(held, F_OK) == 0)
            usleep(1000);
    return (int)syscall(SYS_memfd_create, name, flags);
}
