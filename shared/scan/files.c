/* The nodes of the tree of files: making them, following paths through them, and reading their content. */
#include "files.h"

#include "bounds.h"
#include "os.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, READ_FLAGS = O_RDONLY | O_CLOEXEC | O_NOCTTY };

_Thread_local const char *volatile file_in_hand;

File *file_new_disk(Arena *arena)
{
    File *top = ARENA_NEW(arena, File);
    *top = (File){.name = "", .key = "/", .type = FILE_FOLDER, .on_disk = true};
    return top;
}

File *file_new_stream(Arena *arena, const char *name, Bytes content)
{
    File *file = ARENA_NEW(arena, File);
    *file = (File){
        .name = text_leaf(name),
        .key = name,
        .given = name,
        .sniffed = true,
        .format = format_of(content),
        .content = {content.data ? content.data : "", content.size},
    };
    return file;
}

static const char *join(Arena *arena, const char *folder, const char *name)
{
    return arena_printf(arena, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

File *file_add(Arena *arena, File *folder, const char *name, FileType type)
{
    assert(folder->type == FILE_FOLDER);
    File *file = ARENA_NEW(arena, File);
    *file = (File){.key = join(arena, folder->key, name), .parent = folder, .type = type};
    file->name = text_leaf(file->key);
    file->on_disk = folder->on_disk;
    file->container = folder->container;
    map_at(arena, &folder->children_by_name, file->name)->pointer = file;
    VEC_PUSH(arena, &folder->children, file);
    return file;
}

static FileType type_of(mode_t mode)
{
    if (S_ISREG(mode))
        return FILE_REGULAR;
    if (S_ISDIR(mode))
        return FILE_FOLDER;
    return S_ISLNK(mode) ? FILE_LINK : FILE_SPECIAL;
}

static File *child_of(Arena *arena, File *folder, const char *name)
{
    File *child = map_get(&folder->children_by_name, name).pointer;
    if (child || !folder->on_disk || folder->listed)
        return child;
    struct stat status;
    if (lstat(join(arena, folder->key, name), &status) < 0)
        return NULL;
    return file_add(arena, folder, name, type_of(status.st_mode));
}

static File *child_in_any_case(Arena *arena, File *folder, const char *name)
{
    Error ignored;
    if (file_list(arena, folder, &ignored) < 0)
        return NULL;
    VEC_EACH (child, &folder->children)
        if (strcasecmp((*child)->name, name) == 0)
            return *child;
    return NULL;
}

static const char *link_of(Arena *arena, File *file)
{
    if (file->link || !file->on_disk)
        return file->link;
    char target[PATH_MAX];
    ssize_t length = readlink(file->key, target, sizeof target);
    if (length > 0)
        file->link = arena_copy(arena, target, (size_t)length);
    return file->link;
}

/* The following of one path, and of the links on its way. */
typedef struct {
    Arena *arena;
    File *root; /* what stands for "/", or NULL for the disk's own */
    bool any_case;
    int links_left;
} Walk;

/* NULL in an archive, which has no place on the disk that an absolute path could start from. */
static File *root_of(const Walk *walk, File *file)
{
    if (walk->root || !file->on_disk)
        return walk->root;
    while (file->parent)
        file = file->parent;
    return file;
}

static File *step(const Walk *walk, File *folder, const char *name)
{
    if (text_equal(name, "."))
        return folder;
    if (text_equal(name, "..")) {
        bool is_root = folder == walk->root || (folder->on_disk && !folder->parent);
        return is_root ? folder : folder->parent;
    }
    File *child = child_of(walk->arena, folder, name);
    if (!child && walk->any_case)
        child = child_in_any_case(walk->arena, folder, name);
    return child;
}

static File *follow(Walk *walk, File *file, const char *path)
{
    if (!file || !path)
        return NULL;
    if (path[0] == '/')
        file = root_of(walk, file);
    path += strspn(path, "/");
    while (file && *path) {
        char name[PATH_MAX];
        size_t length = strcspn(path, "/");
        if (file->type != FILE_FOLDER || length >= sizeof name)
            return NULL;
        memcpy(name, path, length);
        name[length] = '\0';
        path += length;
        path += strspn(path, "/");

        file = step(walk, file, name);
        if (file && file->type == FILE_LINK) {
            if (walk->links_left == 0)
                return NULL;
            walk->links_left--;
            file = follow(walk, file->parent, link_of(walk->arena, file));
        }
    }
    return file;
}

File *file_find(Arena *arena, File *folder, const char *path)
{
    return follow(&(Walk){arena, .links_left = MOST_LINKS}, folder, path);
}

File *file_find_in_any_case(Arena *arena, File *folder, const char *path)
{
    return follow(&(Walk){arena, .any_case = true, .links_left = MOST_LINKS}, folder, path);
}

File *file_find_in_root(Arena *arena, File *root, File *folder, const char *path)
{
    return follow(&(Walk){arena, root, .links_left = MOST_LINKS}, folder, path);
}

bool file_is_litter(const char *name)
{
    return text_starts_with(name, "._") || text_equal(name, "__MACOSX");
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(File *const *)a)->name, (*(File *const *)b)->name);
}

static int cannot_read(const char *name, Error *error)
{
    return error_set_errno(error, ERROR_INPUT, "cannot read %s", name);
}

static int read_folder(Arena *arena, File *folder, Error *error)
{
    const char *shown = file_shown(arena, folder);
    DIR *stream = opendir(folder->key);
    if (!stream)
        return cannot_read(shown, error);
    for (const struct dirent *entry = readdir(stream); entry; entry = readdir(stream)) {
        const char *name = entry->d_name;
        if (text_equal(name, ".") || text_equal(name, "..") || file_is_litter(name))
            continue;
        /* Most file systems tell the type here, which spares a stat of each of an app's assets. */
        if (entry->d_type != DT_UNKNOWN && !map_get(&folder->children_by_name, name).pointer)
            file_add(arena, folder, name, type_of(DTTOIF(entry->d_type)));
        else
            child_of(arena, folder, name);
    }
    closedir(stream);
    return 0;
}

int file_list(Arena *arena, File *folder, Error *error)
{
    if (folder->listed)
        return 0;
    int r = folder->on_disk ? read_folder(arena, folder, error) : 0;
    if (r < 0)
        return r;
    folder->listed = true;
    VEC_SORT(&folder->children, compare_names);
    return 0;
}

static int map_descriptor(int fd, const char *name, Bytes *content, Error *error)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return cannot_read(name, error);
    *content = (Bytes){"", (size_t)status.st_size};
    if (!content->size)
        return 0;
    content->data = mmap(NULL, content->size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (content->data != MAP_FAILED)
        return 0;
    if (errno == ENOMEM)
        return error_set(error, ERROR_LIMIT, "%s needs more than the scanner's limit of %d GiB of memory", name,
                         (int)(LIMIT_SCANNER_MEMORY / GIB));
    return cannot_read(name, error);
}

static int read_pipe(Arena *arena, int fd, const char *name, Bytes *content, Error *error)
{
    TextBuilder bytes = {0};
    char block[64 * KIB];
    for (;;) {
        ssize_t size = os_read(fd, block, sizeof block);
        if (size < 0)
            return cannot_read(name, error);
        if (size == 0)
            break;
        if (bytes.count + (uint64_t)size > LIMIT_PIPE_BYTES)
            return error_set(error, ERROR_LIMIT, "%s is over the limit of %d GiB for a pipe; save it as a file", name,
                             (int)(LIMIT_PIPE_BYTES / GIB));
        text_add_bytes(arena, &bytes, block, (size_t)size);
    }
    *content = (Bytes){bytes.items, bytes.count};
    return 0;
}

int file_open_descriptor(Arena *arena, int fd, const char *name, File **file, Error *error)
{
    struct stat status;
    Bytes content;
    file_in_hand = name;
    if (fstat(fd, &status) < 0)
        return cannot_read(name, error);
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
        return error_set(error, ERROR_INPUT, "%s is a device; give a file, a folder or a pipe", name);
    int r = S_ISREG(status.st_mode) ? map_descriptor(fd, name, &content, error)
                                    : read_pipe(arena, fd, name, &content, error);
    if (r == 0)
        *file = file_new_stream(arena, name, content);
    return r;
}

/* The descriptor that a path such as /dev/stdin or /dev/fd/63 names, or -1. */
static int descriptor_named(const char *path)
{
    uint64_t number;
    if (text_equal(path, "/dev/stdin"))
        return STDIN_FILENO;
    if (text_starts_with(path, "/dev/fd/") && text_to_number(text_leaf(path), &number) && number <= INT_MAX)
        return (int)number;
    return -1;
}

/* For what has no node on the disk: a pipe, a socket, or a file that has been deleted. */
static int open_stream(Arena *arena, const char *path, File **file, Error *error)
{
    file_in_hand = path;
    /* A socket, which is what Node gives a child for its stdin, cannot be opened by its path. */
    int inherited = descriptor_named(path);
    if (inherited >= 0)
        return file_open_descriptor(arena, inherited, path, file, error);

    int fd = open(path, READ_FLAGS);
    if (fd < 0 && errno == ENOENT)
        return error_set(error, ERROR_INPUT, "%s: no such file or folder", path);
    if (fd < 0)
        return cannot_read(path, error);
    int r = file_open_descriptor(arena, fd, path, file, error);
    close(fd);
    return r;
}

int file_open_given(Arena *arena, File *disk, const char *path, File **file, Error *error)
{
    char real[PATH_MAX];
    File *node = realpath(path, real) ? file_find(arena, disk, real) : NULL;
    if (node && node->type != FILE_SPECIAL) {
        node->given = path;
        *file = node;
        return 0;
    }
    int r = open_stream(arena, path, file, error);
    if (r == 0 && node)
        (*file)->key = node->key;
    return r;
}

Format file_format(File *file)
{
    if (file->type != FILE_REGULAR)
        return FORMAT_OTHER;
    if (!file->sniffed) {
        char head[FORMAT_HEAD_BYTES];
        int fd = open(file->key, READ_FLAGS | O_NONBLOCK);
        ssize_t size = fd < 0 ? -1 : read(fd, head, sizeof head);
        if (fd >= 0)
            close(fd);
        file->format = size < 0 ? FORMAT_MACHO : format_of((Bytes){head, (size_t)size});
        file->sniffed = true;
    }
    return file->format;
}

const char *file_refusal(File *file)
{
    return file->problem ? file->problem : format_refusal(file_format(file));
}

int file_load(Arena *arena, File *file, Bytes *content, Error *error)
{
    const char *shown = file_shown(arena, file);
    file_in_hand = shown;
    *content = file->content;
    if (content->data)
        return 0;
    if (!file->on_disk)
        return error_set(error, ERROR_REFUSED, "%s %s", shown, file_refusal(file));
    int fd = open(file->key, READ_FLAGS | O_NONBLOCK);
    if (fd < 0)
        return cannot_read(shown, error);
    int r = map_descriptor(fd, shown, content, error);
    close(fd);
    return r;
}

void file_release(const File *file, Bytes content)
{
    if (content.size && content.data != file->content.data)
        munmap((void *)content.data, content.size);
}

const char *file_shown(Arena *arena, const File *file)
{
    if (file->given)
        return file->given;
    const File *named = file->parent;
    while (named && !named->given)
        named = named->parent;
    if (!named)
        return file->key;
    const char *rest = file->key + strlen(named->key);
    return join(arena, named->given, rest + (rest[0] == '/'));
}

static bool is_within(const File *file, const File *folder)
{
    while (file && file != folder)
        file = file->parent;
    return file;
}

const char *file_path_from(Arena *arena, const File *folder, const File *file)
{
    TextBuilder path = {0};
    for (; !is_within(file, folder); folder = folder->parent) {
        assert(folder->parent);
        text_add_item(arena, &path, "/", "..");
    }
    const char *rest = file->key + strlen(folder->key);
    rest += strspn(rest, "/");
    if (*rest)
        text_add_item(arena, &path, "/", rest);
    return text_of(&path);
}

bool file_has_extension(const File *file, const char *extension)
{
    const char *dot = strrchr(file->name, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}
