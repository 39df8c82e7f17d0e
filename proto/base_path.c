/* Turns the path of a base into the bytes of a system file. */
#include "base_path.h"

#include "pack.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const char *base_path_in(Value options)
{
    const char *base = value_get_text(options, "base");
    return text_equal(base, "builtin") || text_equal(base, "none") ? NULL : base;
}

Value base_path_replace(Arena *arena, Value options, Bytes system)
{
    return value_merge(arena, options, MAP_OF({"base", NIL}, {"system", value_bytes(system)}));
}

/*
 * A saved system is mapped and not read, so that a command pays only for the pages that it touches. Any other file is
 * left to the scanner, which also says what is wrong with one that cannot be opened.
 */
static bool map_if_saved(const char *path, size_t size, Bytes *system)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return false;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (data == MAP_FAILED)
        return false;
    if (!system_is_file((Bytes){data, size})) {
        munmap(data, size);
        return false;
    }
    *system = (Bytes){data, size};
    return true;
}

/* NULL for a pack that is empty or damaged; the load that follows says which. */
static const char *arch_of_pack(Arena *arena, Bytes encoded)
{
    Error ignored;
    Pack pack;
    if (pack_decode(arena, encoded, &pack, &ignored) < 0 || !pack.processes.items[0].placements.count)
        return NULL;
    PackImage image;
    uint32_t first = pack.processes.items[0].placements.items[0].image;
    return pack_image_decode(arena, pack.images.items[first], &image, &ignored) < 0 ? NULL : image.arch;
}

static int scan_for_system(Arena *arena, BasePath *base, bool is_folder, Bytes *system, Error *error)
{
    const char *arch = base->arch;
    if (!arch && is_folder && base->pack.size)
        arch = arch_of_pack(arena, base->pack);
    Value path = value_text(base->path);
    Scan scan = {
        .paths = {&path, 1},
        .options = MAP_OF({"arch", value_text(arch)}),
        .tick = base->tick,
        .context = base->context,
        .shares_descriptors = base->shares_descriptors,
        .system = true,
        .progress = base->progress,
        .warnings = &base->warnings,
    };
    return scanner_run(arena, &scan, system, error);
}

int base_path_read(Arena *arena, BasePath *base, Bytes *system, Error *error)
{
    *system = (Bytes){0};
    struct stat status = {0};
    if (stat(base->path, &status) < 0 && errno == ENOENT)
        return error_set(error, ERROR_INVALID,
                         "the base must be builtin or none, or the path of a shared cache, a root folder or a saved "
                         "system; there is no %s",
                         base->path);

    bool is_saved = S_ISREG(status.st_mode) && map_if_saved(base->path, (size_t)status.st_size, system);
    int r = is_saved ? 0 : scan_for_system(arena, base, S_ISDIR(status.st_mode), system, error);
    if (r < 0)
        return r;

    System opened;
    r = system_open(&opened, *system, error);
    if (r < 0) {
        scanner_free(system);
        return error_set(error, -r, "%s: %s", base->path, error->message);
    }
    return 0;
}
