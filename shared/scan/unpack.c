/*
 * Reads an archive once from start to end, and builds a tree of the entries that matter.
 *
 * Each entry's first bytes tell what it is. Code and Info.plist files are kept in memory, and an asset is skipped. What
 * goes wrong with one entry, such as a name or a compression that cannot be read, is an error only if that entry is
 * needed.
 */
#include "unpack.h"

#include "bounds.h"
#include "code/resources.h"
#include "libarchive.h"

#include <fcntl.h>
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

/* A small block keeps libarchive from inflating much of an asset to show us its first bytes. */
enum { BLOCK_SIZE = 8 * KIB };

/* A zip file ends with this record, and then a comment whose size is the record's last field. */
#define ZIP_END_MAGIC "PK\5\6"
enum { ZIP_END_SIZE = 22, ZIP_MOST_COMMENT = 0xffff };

/* One reading of an archive. */
typedef struct {
    Arena *arena;
    Error *error;
    File *container, *top;
    File *wanted; /* if set, the pass only fills in this entry's content */
    bool keeps_resources;

    const char *shown;
    struct archive *archive;
    int fd;
    Bytes mapped;  /* the container's content, if the pass has loaded it */
    uint64_t size; /* of the container */
    bool is_zip;

    uint64_t entry;                    /* the position of the one at hand */
    uint64_t nodes, bytes, held_bytes; /* what has been charged against the limits */
    bool holds_code;
    const char *first_problem; /* as File.problem */
} Pass;

/* libarchive's last error, up to the end of its first line. */
static const char *cause_of(const Pass *pass)
{
    const char *cause = libarchive.error_string(pass->archive) ?: "";
    return arena_copy(pass->arena, cause, strcspn(cause, "\n"));
}

static int damaged(const Pass *pass)
{
    return error_set(pass->error, ERROR_INPUT,
                     "%s is truncated or damaged, or is no zip or tar archive (%s); copy or download it again",
                     pass->shown, cause_of(pass));
}

/* Why the entry at hand could not be read. It goes on from a name. */
static const char *problem_of_entry(const Pass *pass)
{
    const char *cause = cause_of(pass);
    if (strcasestr(cause, "passphrase") || strcasestr(cause, "encrypt"))
        return "is encrypted with a password; unpack it first";
    if (strcasestr(cause, "unsupported"))
        return arena_printf(pass->arena, "is compressed in a way that cannot be read here (%s); unpack it first",
                            cause);
    return arena_printf(pass->arena, "is truncated or damaged (%s); copy or download it again", cause);
}

static int over_limit(const Pass *pass, uint64_t limit, const char *unit)
{
    return error_set(pass->error, ERROR_LIMIT,
                     "%s is over the limit of %" PRIu64 " %s; unpack it yourself if you trust it", pass->shown, limit,
                     unit);
}

/* The limit grows with the archive's size, from `least` up to `most`. */
static int charge(Pass *pass, uint64_t *used, uint64_t size, uint64_t least, uint64_t most, const char *unit)
{
    uint64_t limit = pass->size * LIMIT_ARCHIVE_RATIO;
    if (limit < least)
        limit = least;
    if (limit > most)
        limit = most;
    if (size > limit - *used)
        return over_limit(pass, limit / MIB, unit);
    *used += size;
    return 0;
}

/* An entry is charged by the size that it declares, so a bomb is refused before it is inflated. */
static int charge_held(Pass *pass, uint64_t size)
{
    return charge(pass, &pass->held_bytes, size, LIMIT_ARCHIVE_FREE_CODE_BYTES, LIMIT_ARCHIVE_CODE_BYTES,
                  "MiB of unpacked code for an archive of its size, as a zip bomb would be");
}

/* To skip an entry of a compressed tar file is to inflate it. In a zip file it costs nothing. */
static int charge_skipped(Pass *pass, uint64_t size)
{
    if (pass->is_zip)
        return 0;
    return charge(pass, &pass->bytes, size, LIMIT_ARCHIVE_FREE_BYTES, UINT64_MAX,
                  "MiB unpacked for an archive of its size, as a zip bomb would be");
}

static bool read_fully(const Pass *pass, char *buffer, uint64_t size)
{
    while (size) {
        la_ssize_t count = libarchive.read_data(pass->archive, buffer, size);
        if (count <= 0)
            return false;
        buffer += count;
        size -= (uint64_t)count;
    }
    return true;
}

/* `head` is what has been read of the entry already. */
static int hold_content(Pass *pass, File *file, Bytes head, uint64_t size)
{
    int r = charge_held(pass, size);
    if (r < 0)
        return r;
    char *content = arena_alloc(pass->arena, size + 1, 1);
    memcpy(content, head.data, head.size);
    if (!read_fully(pass, content + head.size, size - head.size))
        return damaged(pass);
    /* libarchive compares the checksum when it meets the end. */
    if (libarchive.read_data(pass->archive, content + size, 1) != 0)
        return damaged(pass);
    file->content = (Bytes){content, size};
    return 0;
}

/* `*node` is NULL for a path that is of no interest, that leaves the archive, or that goes through a file or link. */
static int make_node(Pass *pass, const char *path, FileType type, File **node)
{
    *node = NULL;
    File *file = pass->top;
    int depth = 0;
    char *rest;
    const char *next = strtok_r(arena_strdup(pass->arena, path), "/", &rest);
    while (next) {
        const char *name = next;
        next = strtok_r(NULL, "/", &rest);
        if (file->type != FILE_FOLDER || text_equal(name, "..") || file_is_litter(name))
            return 0;
        if (text_equal(name, "."))
            continue;
        depth++;
        if (depth > LIMIT_FOLDER_DEPTH)
            return over_limit(pass, LIMIT_FOLDER_DEPTH, "folders deep");

        File *child = map_get(&file->children_by_name, name).pointer;
        if (!child) {
            pass->nodes++;
            if (pass->nodes > LIMIT_ARCHIVE_ENTRIES)
                return over_limit(pass, LIMIT_ARCHIVE_ENTRIES, "entries");
            child = file_add(pass->arena, file, name, next ? FILE_FOLDER : type);
        }
        file = child;
    }
    if (file->type == type)
        *node = file;
    return 0;
}

/* A later entry of the same path takes an earlier one's place, as it would on disk. */
static int make_file(Pass *pass, const char *path, Format format, File **node)
{
    int r = make_node(pass, path, FILE_REGULAR, node);
    File *file = *node;
    if (file) {
        file->sniffed = true;
        file->format = format;
        file->entry = pass->entry;
        file->content = (Bytes){0};
        file->problem = NULL;
    }
    return r;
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
    const File *found = file_find(pass->arena, pass->top, target + strspn(target, "/"));
    if (!found || found->type != FILE_REGULAR)
        return 0;
    File original = *found; /* the link may be to its own path */
    File *file;
    int r = make_file(pass, path, original.format, &file);
    if (file) {
        file->entry = original.entry;
        file->content = original.content;
        file->problem = original.problem;
    }
    return r;
}

/* Nothing tells whether it is code, so it gets a node that says why it cannot be read, should anyone try. */
static int add_unreadable(Pass *pass, const char *path)
{
    const char *problem = problem_of_entry(pass);
    if (!pass->first_problem)
        pass->first_problem = problem;
    if (!path)
        return 0;
    File *file;
    int r = make_file(pass, path, FORMAT_UNREADABLE, &file);
    if (file)
        file->problem = problem;
    return r;
}

static bool is_needed_resource(const Pass *pass, const char *path, uint64_t size)
{
    if (text_equal(text_leaf(path), "Info.plist") && size <= LIMIT_PLIST_BYTES)
        return true;
    return pass->keeps_resources && resource_may_name_code(path);
}

static bool is_too_deep(const char *path)
{
    int depth = 1;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        depth++;
    return depth > LIMIT_FOLDER_DEPTH;
}

/* `path` is NULL if the entry's name is not the UTF-8 that the archive says it is. */
static int add_file(Pass *pass, const char *path, uint64_t size)
{
    char first_bytes[FORMAT_HEAD_BYTES];
    Bytes head = {first_bytes, size < sizeof first_bytes ? size : sizeof first_bytes};
    /* A zip file's entries stand alone. In a tar file, whatever spoils one spoils the rest. */
    if (!read_fully(pass, first_bytes, head.size))
        return pass->is_zip ? add_unreadable(pass, path) : damaged(pass);

    Format format = format_of(head);
    if (!path && format_is_code(format))
        return error_set(pass->error, ERROR_INPUT,
                         "%s holds code under a name that is not valid UTF-8; unpack it first", pass->shown);
    bool resource = path && is_needed_resource(pass, path, size);
    if (!path || (format == FORMAT_OTHER && !resource))
        return 0;
    /* Only code is worth refusing the archive for. */
    if (!format_is_code(format) && is_too_deep(path))
        return 0;

    File *file;
    int r = make_file(pass, path, format, &file);
    if (!file)
        return r;
    pass->holds_code |= format_is_code(format) || format == FORMAT_CONTAINER;
    bool loadable = format_is_code(format) && !strcasestr(path, ".dSYM/");
    return loadable || resource ? hold_content(pass, file, head, size) : 0;
}

/* What gzip or its kin made of one file that is no tar archive. It does not say how large that is. */
static int add_only_file(Pass *pass)
{
    TextBuilder content = {0};
    char block[64 * KIB];
    for (;;) {
        la_ssize_t count = libarchive.read_data(pass->archive, block, sizeof block);
        if (count < 0)
            return damaged(pass);
        if (count == 0)
            break;
        if (content.count + (uint64_t)count > LIMIT_PIPE_BYTES)
            return over_limit(pass, LIMIT_PIPE_BYTES / MIB, "MiB for a compressed file");
        int r = charge_held(pass, (uint64_t)count);
        if (r < 0)
            return r;
        text_add_bytes(pass->arena, &content, block, (size_t)count);
    }

    /* Shop.ipa.gz holds Shop.ipa. */
    const char *outer = pass->container->name;
    const char *dot = strrchr(outer, '.');
    const char *name = dot && dot != outer ? arena_copy(pass->arena, outer, (size_t)(dot - outer)) : outer;
    Bytes bytes = {text_of(&content), content.count};
    File *file;
    int r = make_file(pass, name, format_of(bytes), &file);
    if (file)
        file->content = bytes;
    return r;
}

static int read_entry(Pass *pass, struct archive_entry *entry)
{
    if (libarchive.format(pass->archive) == ARCHIVE_FORMAT_RAW)
        return add_only_file(pass);
    uint64_t size = (uint64_t)libarchive.entry_size(entry);
    int r = charge_skipped(pass, size);
    if (r < 0)
        return r;
    if (pass->wanted)
        return pass->entry == pass->wanted->entry ? hold_content(pass, pass->wanted, (Bytes){"", 0}, size) : 0;

    const char *path = libarchive.entry_pathname(entry);
    const char *link = libarchive.entry_symlink(entry);
    const char *hard_link = libarchive.entry_hardlink(entry);
    if (link)
        return path ? add_link(pass, path, link) : 0;
    if (hard_link)
        return path ? add_hard_link(pass, path, hard_link) : 0;
    return libarchive.entry_filetype(entry) == AE_IFREG ? add_file(pass, path, size) : 0;
}

/* The size of the comment that ends a zip file; 0 if there is none, or if this is no zip file. */
static size_t zip_comment_size(Bytes content)
{
    for (size_t size = 0; size <= ZIP_MOST_COMMENT && size + ZIP_END_SIZE <= content.size; size++) {
        const uint8_t *end = (const uint8_t *)content.data + content.size - size - ZIP_END_SIZE;
        size_t stated = end[ZIP_END_SIZE - 2] | (size_t)end[ZIP_END_SIZE - 1] << 8;
        if (stated == size && memcmp(end, ZIP_END_MAGIC, strlen(ZIP_END_MAGIC)) == 0)
            return size;
    }
    return 0;
}

static void support_formats(const Pass *pass, Bytes content)
{
    struct archive *archive = pass->archive;
    libarchive.read_support_format_tar(archive);
    if (pass->is_zip) {
        libarchive.read_support_format_zip_seekable(archive);
    } else if (format_is_compressed(content)) {
        libarchive.read_support_filter_gzip(archive);
        libarchive.read_support_filter_bzip2(archive);
        libarchive.read_support_filter_xz(archive);
        libarchive.read_support_filter_zstd(archive);
        libarchive.read_support_format_raw(archive);
    }
}

static int open_archive(Pass *pass)
{
    File *container = pass->container;
    Bytes content;
    int r = file_load(pass->arena, container, &content, pass->error);
    if (r < 0)
        return r;
    pass->mapped = content;
    pass->size = content.size;
    pass->is_zip = format_is_zip(content);
    support_formats(pass, content);

    /* libarchive looks for the end record only in the last 16 KiB, so it is not shown a comment. */
    size_t comment = pass->is_zip ? zip_comment_size(content) : 0;
    int status;
    if (comment || container->content.data) {
        status = libarchive.read_open_memory(pass->archive, content.data, content.size - comment);
    } else {
        /* A file on disk is read, and not taken from the mapping, so that its assets never become resident. */
        pass->fd = open(container->key, O_RDONLY | O_CLOEXEC);
        if (pass->fd < 0)
            return error_set_errno(pass->error, ERROR_INPUT, "cannot read %s", pass->shown);
        status = libarchive.read_open_fd(pass->archive, pass->fd, BLOCK_SIZE);
    }
    return status < ARCHIVE_WARN ? damaged(pass) : 0;
}

static int read_entries(void *context)
{
    Pass *pass = context;
    int r = open_archive(pass);
    if (r < 0)
        return r;
    for (; !pass->wanted || !pass->wanted->content.data; pass->entry++) {
        struct archive_entry *entry;
        int status = libarchive.read_next_header(pass->archive, &entry);
        if (status == ARCHIVE_EOF && !pass->wanted)
            break;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_FAILED)
            return damaged(pass);
        if (pass->entry >= LIMIT_ARCHIVE_ENTRIES)
            return over_limit(pass, LIMIT_ARCHIVE_ENTRIES, "entries");
        /* libarchive reads a link's target with its header, and fails there if it is compressed in an unusual way. */
        if (status == ARCHIVE_FAILED && !pass->wanted)
            r = add_unreadable(pass, libarchive.entry_pathname(entry));
        else if (status != ARCHIVE_FAILED)
            r = read_entry(pass, entry);
        if (r < 0)
            return r;
    }
    /* Where no code could be read, the problem is the whole archive's, as a password is. */
    if (pass->first_problem && !pass->holds_code)
        return error_set(pass->error, ERROR_INPUT, "%s %s", pass->shown, pass->first_problem);
    return 0;
}

static int run_pass(Pass pass)
{
    pass.shown = file_shown(pass.arena, pass.container);
    pass.fd = -1;
    file_in_hand = pass.shown;
    int r = libarchive_load(pass.shown, pass.error);
    if (r < 0)
        return r;
    pass.archive = libarchive.read_new();
    if (!pass.archive)
        arena_unwind(pass.arena);

    /* Running out of memory stops here first, so that what the pass has opened is closed. */
    r = arena_run(pass.arena, read_entries, &pass, pass.error);
    libarchive.read_free(pass.archive);
    file_release(pass.container, pass.mapped);
    if (pass.fd >= 0)
        close(pass.fd);
    if (r == -ERROR_SYSTEM)
        arena_unwind(pass.arena);
    return r;
}

int unpack_hold(Arena *arena, File *file, Error *error)
{
    if (!file->container || file->content.data || file->problem)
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
    if (r < 0)
        return r;

    *top = ARENA_NEW(arena, File);
    **top = (File){
        .name = container->name,
        .key = container->key,
        .given = file_shown(arena, container),
        .type = FILE_FOLDER,
        .container = container,
    };
    return run_pass((Pass){arena, error, container, *top, .keeps_resources = resources});
}

int unpack(Arena *arena, File *container, File **top, Error *error)
{
    return unpack_keeping(arena, container, false, top, error);
}
