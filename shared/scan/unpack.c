#include "unpack.h"

#include "bounds.h"
#include "code/resources.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* A small block keeps libarchive from inflating much of an asset to show us its first bytes. */
enum { BLOCK_SIZE = 8 * KIB };

/* libarchive brings in libxml2, ICU and libstdc++, which take longer to load than most binaries take to scan. */
#define LIBARCHIVE "libarchive.so.13"
/* clang-format off */
#define CALLS(X) \
    X(entry_filetype) X(entry_hardlink) X(entry_pathname) X(entry_size) X(entry_symlink) X(error_string) X(read_data) \
    X(read_free) X(read_new) X(read_next_header) X(read_open_fd) X(read_open_memory) X(read_support_filter_bzip2) \
    X(read_support_filter_gzip) X(read_support_filter_xz) X(read_support_filter_zstd) X(read_support_format_tar) \
    X(read_support_format_zip_seekable)
/* clang-format on */
#define DECLARE(name) __typeof__(archive_##name) *name; /* NOLINT(*-macro-parentheses) */
#define LOOK_UP(name) found = found && (lib.name = (__typeof__(lib.name))dlsym(library, "archive_" #name));

static struct {
    CALLS(DECLARE)
} lib;

typedef struct {
    Arena *arena;
    Error *error;
    File *container, *top;
    File *wanted; /* if set, the pass only fills in this entry's content */
    bool keeps_resources;
    const char *shown;
    struct archive *archive;
    int fd;
    uint64_t size, entry, nodes, bytes, code_bytes;
} Pass;

static int load_libarchive(const char *shown, Error *error)
{
    static bool loaded;
    if (loaded)
        return 0;
    void *library = dlopen(LIBARCHIVE, RTLD_LAZY);
    bool found = library;
    CALLS(LOOK_UP)
    if (!found)
        return error_set(error, ERROR_SYSTEM, "cannot open %s without libarchive: %s", shown, dlerror());
    setlocale(LC_CTYPE, "C.UTF-8"); /* the encoding that libarchive gives names in */
    loaded = true;
    return 0;
}

static int unreadable(const Pass *pass)
{
    const char *cause = lib.error_string(pass->archive);
    if (cause && strcasestr(cause, "passphrase"))
        return error_set(pass->error, ERROR_INPUT, "%s is encrypted with a password; unpack it first", pass->shown);
    return error_set(pass->error, ERROR_INPUT,
                     "%s is truncated or damaged, or is no zip or tar archive (%.*s); copy or download it again",
                     pass->shown, cause ? (int)strcspn(cause, "\n") : 0, cause ? cause : "");
}

static int over_limit(const Pass *pass, uint64_t limit, const char *unit)
{
    return error_set(pass->error, ERROR_LIMIT,
                     "%s is over the limit of %" PRIu64 " %s; unpack it yourself if you trust it", pass->shown, limit,
                     unit);
}

/* Charged from the sizes that the archive declares, so a bomb is refused before it is inflated. */
static int charge(Pass *pass, uint64_t *used, uint64_t size, uint64_t least, uint64_t most, const char *unit)
{
    uint64_t limit = pass->size * LIMIT_ARCHIVE_RATIO;
    limit = limit < least ? least : limit;
    limit = limit > most ? most : limit;
    if (size > limit - *used)
        return over_limit(pass, limit / MIB, unit);
    *used += size;
    return 0;
}

static int read_fully(const Pass *pass, char *buffer, uint64_t size)
{
    for (la_ssize_t count; size; buffer += count, size -= (uint64_t)count)
        if ((count = lib.read_data(pass->archive, buffer, size)) <= 0)
            return unreadable(pass);
    return 0;
}

static int hold_content(Pass *pass, File *file, Bytes head, uint64_t size)
{
    int r = charge(pass, &pass->code_bytes, size, LIMIT_ARCHIVE_FREE_CODE_BYTES, LIMIT_ARCHIVE_CODE_BYTES,
                   "MiB of unpacked code for an archive of its size, as a zip bomb would be");
    if (r < 0)
        return r;
    char *content = arena_alloc(pass->arena, size + 1, 1);
    memcpy(content, head.data, head.size);
    if ((r = read_fully(pass, content + head.size, size - head.size)) < 0)
        return r;
    file->content = (Bytes){content, size};
    /* libarchive compares the checksum when it meets the end. */
    return lib.read_data(pass->archive, content + size, 1) == 0 ? 0 : unreadable(pass);
}

/* NULL for a path that is of no interest, that leaves the archive, or that goes through a file or link. */
static int make_node(Pass *pass, const char *path, FileType type, File **node)
{
    char *names = arena_strdup(pass->arena, path), *rest;
    File *file = pass->top;
    int depth = 0;
    *node = NULL;
    for (const char *name = strtok_r(names, "/", &rest), *next; name; name = next) {
        next = strtok_r(NULL, "/", &rest);
        if (file->type != FILE_FOLDER || text_equal(name, "..") || file_is_litter(name))
            return 0;
        if (text_equal(name, "."))
            continue;
        if (++depth > LIMIT_FOLDER_DEPTH)
            return over_limit(pass, LIMIT_FOLDER_DEPTH, "folders deep");
        File *child = map_get(&file->children_by_name, name).pointer;
        if (!child && ++pass->nodes > LIMIT_ARCHIVE_ENTRIES)
            return over_limit(pass, LIMIT_ARCHIVE_ENTRIES, "entries");
        file = child ? child : file_add(pass->arena, file, name, next ? FILE_FOLDER : type);
    }
    *node = file->type == type ? file : NULL;
    return 0;
}

static int add_link(Pass *pass, const char *path, const char *target)
{
    File *file;
    int r = make_node(pass, path, FILE_LINK, &file);
    if (file)
        file->link = arena_strdup(pass->arena, target);
    return r;
}

static int add_hard_link(Pass *pass, const char *path, const char *target)
{
    File *original = file_find(pass->arena, pass->top, target + strspn(target, "/")), *file = NULL;
    int r = original && original->type == FILE_REGULAR ? make_node(pass, path, FILE_REGULAR, &file) : 0;
    if (file) {
        file->sniffed = true;
        file->format = original->format;
        file->content = original->content;
        file->entry = original->entry;
    }
    return r;
}

static int add_file(Pass *pass, const char *path, uint64_t size)
{
    char head[FORMAT_HEAD_BYTES];
    Bytes start = {head, size < sizeof head ? size : sizeof head};
    int r = read_fully(pass, head, start.size);
    if (r < 0)
        return r;
    Format format = format_of(start);
    bool plist = text_equal(text_leaf(path), "Info.plist") && size <= LIMIT_PLIST_BYTES;
    plist = plist || (pass->keeps_resources && resource_may_name_code(path));
    File *file = NULL;
    if ((format == FORMAT_OTHER && !plist) || (r = make_node(pass, path, FILE_REGULAR, &file)) < 0 || !file)
        return r;
    file->sniffed = true;
    file->format = format;
    file->entry = pass->entry;
    file->content = (Bytes){0};
    return plist || (format_is_code(format) && !strcasestr(path, ".dSYM/")) ? hold_content(pass, file, start, size) : 0;
}

static int read_entry(Pass *pass, struct archive_entry *entry)
{
    const char *path = lib.entry_pathname(entry), *target;
    uint64_t size = (uint64_t)lib.entry_size(entry);
    int r = charge(pass, &pass->bytes, size, LIMIT_ARCHIVE_FREE_BYTES, UINT64_MAX,
                   "MiB unpacked for an archive of its size, as a zip bomb would be");
    if (r < 0)
        return r;
    if (pass->wanted)
        return pass->entry == pass->wanted->entry ? hold_content(pass, pass->wanted, (Bytes){"", 0}, size) : 0;
    if (!path)
        return unreadable(pass);
    if ((target = lib.entry_symlink(entry)))
        return add_link(pass, path, target);
    if ((target = lib.entry_hardlink(entry)))
        return add_hard_link(pass, path, target);
    return lib.entry_filetype(entry) == AE_IFREG ? add_file(pass, path, size) : 0;
}

/* A file on disk is read, not mapped, so that its assets never become resident. */
static int open_archive(Pass *pass)
{
    const File *container = pass->container;
    struct stat status;
    lib.read_support_format_zip_seekable(pass->archive);
    lib.read_support_format_tar(pass->archive);
    lib.read_support_filter_gzip(pass->archive);
    lib.read_support_filter_bzip2(pass->archive);
    lib.read_support_filter_xz(pass->archive);
    lib.read_support_filter_zstd(pass->archive);
    if (container->content.data) {
        pass->size = container->content.size;
        return lib.read_open_memory(pass->archive, container->content.data, pass->size) < ARCHIVE_WARN
                   ? unreadable(pass)
                   : 0;
    }
    if ((pass->fd = open(container->key, O_RDONLY | O_CLOEXEC)) < 0 || fstat(pass->fd, &status) < 0)
        return error_set_errno(pass->error, ERROR_INPUT, "cannot read %s", pass->shown);
    pass->size = (uint64_t)status.st_size;
    return lib.read_open_fd(pass->archive, pass->fd, BLOCK_SIZE) < ARCHIVE_WARN ? unreadable(pass) : 0;
}

static int read_entries(void *context)
{
    Pass *pass = context;
    int r = open_archive(pass);
    for (; r == 0 && !(pass->wanted && pass->wanted->content.data); pass->entry++) {
        struct archive_entry *entry;
        int status = lib.read_next_header(pass->archive, &entry);
        if (status == ARCHIVE_EOF && !pass->wanted)
            break;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return unreadable(pass);
        r = pass->entry < LIMIT_ARCHIVE_ENTRIES ? read_entry(pass, entry)
                                                : over_limit(pass, LIMIT_ARCHIVE_ENTRIES, "entries");
    }
    return r;
}

static int run_pass(Pass pass)
{
    file_in_hand = pass.shown = file_shown(pass.arena, pass.container);
    pass.fd = -1;
    int r = load_libarchive(pass.shown, pass.error);
    if (r < 0)
        return r;
    if (!(pass.archive = lib.read_new()))
        arena_unwind(pass.arena);
    r = arena_run(pass.arena, read_entries, &pass, pass.error);
    lib.read_free(pass.archive);
    if (pass.fd >= 0)
        close(pass.fd);
    if (r == -ERROR_SYSTEM)
        arena_unwind(pass.arena);
    return r;
}

int unpack_hold(Arena *arena, File *file, Error *error)
{
    if (!file->container || file->content.data)
        return 0;
    return run_pass((Pass){arena, error, file->container, .wanted = file});
}

int unpack_keeping(Arena *arena, File *container, bool resources, File **top, Error *error)
{
    int depth = 1;
    for (const File *file = container->container; file; file = file->container)
        depth++;
    if (depth > LIMIT_ARCHIVE_NESTING)
        return error_set(error, ERROR_LIMIT, "%s is over the limit of %d nested archives; unpack the outer ones",
                         file_shown(arena, container), LIMIT_ARCHIVE_NESTING);
    int r = unpack_hold(arena, container, error);
    *top = ARENA_NEW(arena, File);
    **top = (File){container->name, container->key, file_shown(arena, container), .type = FILE_FOLDER,
                   .container = container};
    return r < 0 ? r : run_pass((Pass){arena, error, container, *top, .keeps_resources = resources});
}

int unpack(Arena *arena, File *container, File **top, Error *error)
{
    return unpack_keeping(arena, container, false, top, error);
}
