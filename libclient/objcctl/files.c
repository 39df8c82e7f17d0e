/* Writes the files that commands make, so that a failure or Ctrl-C never leaves half of one in place of the old. */
#include "files.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_standard_output(const char *path)
{
    return text_equal(path, "-") || text_equal(path, "/dev/stdout");
}

Bytes file_start(Arena *arena, const char *path)
{
    char start[4096] = "";
    FILE *file = file_is_regular(path) && !file_is_standard_output(path) ? fopen(path, "re") : NULL;
    size_t size = file ? fread(start, 1, sizeof start, file) : 0;
    if (file)
        fclose(file);
    return (Bytes){arena_copy(arena, start, size), size};
}

static bool write_and_close(FILE *file, Bytes content, bool durable)
{
    if (!file)
        return false;
    bool written = fwrite(content.data, 1, content.size, file) == content.size && fflush(file) == 0 &&
                   (!durable || fsync(fileno(file)) == 0);
    return fclose(file) == 0 && written;
}

/* Signals wait meanwhile, so Ctrl-C leaves the old file or the new one, and nothing beside it. */
static int replace_file(Context *context, const char *path, Bytes content)
{
    char real[PATH_MAX];
    const char *target = realpath(path, real) ?: path;
    char *temporary = arena_printf(context->arena, "%s.%d.tmp", target, (int)getpid());
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    FILE *file = fopen(temporary, "wxe");
    bool created = file;
    int r = 0;
    if (!write_and_close(file, content, true) || rename(temporary, target) < 0)
        r = error_set_errno(context->error, ERROR_SYSTEM, "cannot write %s", path);
    if (r < 0 && created)
        unlink(temporary);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return r;
}

int file_write(Context *context, const char *path, Bytes content)
{
    if (file_is_standard_output(path))
        print_binary(content);
    else if (access(path, F_OK) < 0 || file_is_regular(path))
        return replace_file(context, path, content);
    else if (!write_and_close(fopen(path, "we"), content, false))
        return error_set_errno(context->error, ERROR_SYSTEM, "cannot write %s", path);
    return 0;
}

int folder_make(Arena *arena, const char *path, Error *error)
{
    size_t size = 0;
    do {
        size += strspn(path + size, "/");
        size += strcspn(path + size, "/");
        if (mkdir(arena_copy(arena, path, size), 0777) < 0 && errno != EEXIST)
            return error_set_errno(error, ERROR_SYSTEM, "cannot make the folder %s", path);
    } while (path[size]);
    return 0;
}
