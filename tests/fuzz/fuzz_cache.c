/*
 * Shared caches and root folders. An input is a folder of files: each follows a separator, and starts with its path
 * and a NUL. A content that starts with "->" makes a symbolic link.
 */
#include "fuzz.h"

#include "bounds.h"
#include "system.h"
#include "system/scan_system.h"

#define SEPARATOR "\n--file--"
#define LINK "->"

typedef struct {
    Arena arena;
    Error error;
    Bytes input;
} Run;

/* NULL if the path cannot be made. */
static File *add_path(Arena *arena, File *folder, char *path, FileType type)
{
    char *slash = strchr(path, '/');
    if (slash)
        *slash = '\0';
    if (!*path || text_equal(path, ".") || text_equal(path, ".."))
        return NULL;
    File *child = map_get(&folder->children_by_name, path).pointer;
    if (!slash)
        return child ? NULL : file_add(arena, folder, path, type);
    if (!child)
        child = file_add(arena, folder, path, FILE_FOLDER);
    return child->type == FILE_FOLDER ? add_path(arena, child, slash + 1, type) : NULL;
}

static void add_file(Arena *arena, File *root, const char *part, size_t size)
{
    size_t path_length = strnlen(part, size);
    if (path_length == size || path_length > 200)
        return;
    Bytes content = {part + path_length + 1, size - path_length - 1};
    bool is_link = content.size > strlen(LINK) && memcmp(content.data, LINK, strlen(LINK)) == 0;
    File *file = add_path(arena, root, arena_strdup(arena, part), is_link ? FILE_LINK : FILE_REGULAR);
    if (!file)
        return;
    if (is_link) {
        file->link = (const char *)arena_copy(arena, content.data, content.size) + strlen(LINK);
        return;
    }
    file->content = content;
    file->format = format_of(content);
    file->sniffed = true;
}

static File *make_root(Arena *arena, Bytes input)
{
    File *root = file_new_stream(arena, "root", (Bytes){0});
    root->type = FILE_FOLDER;
    root->content = (Bytes){0};
    const char *part = input.data;
    const char *end = part + input.size;
    for (;;) {
        const char *next = memmem(part, (size_t)(end - part), SEPARATOR, strlen(SEPARATOR));
        add_file(arena, root, part, (size_t)((next ? next : end) - part));
        if (!next)
            return root;
        part = next + strlen(SEPARATOR);
    }
}

/* Whatever the scanner writes must be a sound system. */
static int scan_and_open(void *context)
{
    Run *run = context;
    SystemScan scan = {make_root(&run->arena, run->input)};
    Bytes file;
    int r = scan_system(&run->arena, &scan, &file, &run->error);
    if (r < 0) {
        REQUIRE(run->error.message[0]);
        return r;
    }
    System system;
    REQUIRE(system_open(&system, file, &run->error) == 0);
    REQUIRE(system_verify(&system, &run->error) == 0);
    REQUIRE(system_is_complete(&system));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return -1;
    Run run = {.arena.limit = 512 * MIB, .input = {data, size}};
    arena_run(&run.arena, scan_and_open, &run, &run.error);
    arena_free(&run.arena);
    file_in_hand = NULL;
    return 0;
}
