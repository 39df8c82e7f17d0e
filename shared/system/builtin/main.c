/* objcd-make-system TABLE FILE: the step of the build that turns a table of declarations into a system file. */
#include "system_tables.h"

#include <stdio.h>

static int read_text(Arena *arena, const char *path, TextBuilder *text, Error *error)
{
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return error_set_errno(error, ERROR_SYSTEM, "cannot open %s", path);
    char block[BUFSIZ];
    while (!feof(stream) && !ferror(stream))
        text_add_bytes(arena, text, block, fread(block, 1, sizeof block, stream));
    int r = ferror(stream) ? error_set_errno(error, ERROR_SYSTEM, "cannot read %s", path) : 0;
    fclose(stream);
    return r;
}

static int write_bytes(const char *path, Bytes bytes, Error *error)
{
    FILE *stream = fopen(path, "wb");
    if (!stream)
        return error_set_errno(error, ERROR_SYSTEM, "cannot create %s", path);
    size_t written = fwrite(bytes.data, 1, bytes.size, stream);
    if (fclose(stream) != 0 || written != bytes.size)
        return error_set_errno(error, ERROR_SYSTEM, "cannot write %s", path);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: objcd-make-system TABLE FILE\n", stderr);
        return 2;
    }
    Arena arena = {0};
    Error error;
    TextBuilder table = {0};
    Bytes file = {0};
    int r = read_text(&arena, argv[1], &table, &error);
    if (r == 0)
        r = system_from_declarations(&arena, (Bytes){text_of(&table), table.count}, &file, &error);
    if (r == 0)
        r = write_bytes(argv[2], file, &error);
    if (r < 0)
        fprintf(stderr, "objcd-make-system: %s\n", error.message);
    arena_free(&arena);
    return r < 0;
}
