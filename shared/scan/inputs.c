/*
 * Turns a path into inputs. A file of code is one, and so is a pack, or a bundle's executable. A folder or an archive
 * stands for the inputs inside it.
 *
 * Whatever is no code is passed over on the way. If nothing is left, the best reason why becomes the error.
 */
#include "inputs.h"

#include "bounds.h"
#include "bundle.h"
#include "unpack.h"
#include "xcframework.h"

typedef struct {
    Catalog *catalog;
    const File *source;
    Inputs *inputs;
    bool searching;      /* for --search, where finding nothing is no error */
    Map visited;         /* folders, which links can lead to twice */
    Files containers;    /* met in folders, and opened only if there is nothing else */
    const char *excuse;  /* why the first file that was passed over would not do */
    bool excuse_is_weak; /* that file was not worth a warning */
} Collector;

static int collect_folder(Collector *collector, File *folder, int depth);

const char *input_pack_arch(const Input *input)
{
    const PackPlacement *first = &input->pack->processes.items[0].placements.items[0];
    return input->units[first->image].description.arch;
}

static int refuse(Collector *collector, const File *file, const char *reason)
{
    Catalog *catalog = collector->catalog;
    return error_set(catalog->error, ERROR_REFUSED, "%s %s", file_shown(catalog->arena, file), reason);
}

/* A folder can hold anything, so a file of the wrong kind is no error. Damaged code is, unless we are searching. */
static int tolerate(Collector *collector, int r, bool warn)
{
    Catalog *catalog = collector->catalog;
    if (r == 0 || (r != -ERROR_REFUSED && !collector->searching))
        return r;
    if (!collector->excuse || (warn && collector->excuse_is_weak)) {
        collector->excuse = arena_strdup(catalog->arena, catalog->error->message);
        collector->excuse_is_weak = !warn;
    }
    if (warn)
        catalog_pass_over(catalog);
    return 0;
}

static int add_code(Collector *collector, File *file, File *bundle)
{
    const Slices *slices;
    int r = catalog_slices(collector->catalog, file, &slices);
    if (r == 0)
        VEC_PUSH(collector->catalog->arena, collector->inputs, {file, bundle, collector->source});
    return r;
}

/* The images are copied, since they must outlast the file's mapping. */
static int read_pack(Catalog *catalog, Bytes content, Input *input)
{
    Arena *arena = catalog->arena;
    Pack *pack = ARENA_NEW(arena, Pack);
    int r = pack_decode(arena, content, pack, catalog->error);
    if (r < 0)
        return r;
    input->pack = pack;
    input->units = ARENA_ARRAY(arena, Unit, pack->images.count);
    for (uint32_t i = 0; i < pack->images.count; i++) {
        Bytes encoded = pack->images.items[i];
        encoded.data = arena_copy(arena, encoded.data, encoded.size);
        PackImage image;
        r = pack_image_decode(arena, encoded, &image, catalog->error);
        if (r < 0)
            return r;
        describe_pack_image(arena, &image, encoded, &input->units[i].description);
    }
    VEC_EACH (process, &pack->processes)
        VEC_EACH (placement, &process->placements)
            if (placement->search.size)
                placement->search.data = arena_copy(arena, placement->search.data, placement->search.size);
    return 0;
}

static int add_pack(Collector *collector, File *file)
{
    Catalog *catalog = collector->catalog;
    Bytes content;
    int r = file_load(catalog->arena, file, &content, catalog->error);
    if (r < 0)
        return r;
    Input input = {.file = file, .source = collector->source};
    r = read_pack(catalog, content, &input);
    file_release(file, content);
    if (r < 0)
        return error_set(catalog->error, -r, "%s: %s", file_shown(catalog->arena, file), catalog->error->message);
    VEC_PUSH(catalog->arena, collector->inputs, input);
    return 0;
}

static bool is_named_as_code(const File *file)
{
    return file_has_extension(file, "a") || file_has_extension(file, "o") || file_has_extension(file, "dylib") ||
           file_has_extension(file, "so");
}

static int collect_loose_file(Collector *collector, File *file)
{
    Format format = file_format(file);
    if (format_is_code(format))
        return tolerate(collector, add_code(collector, file, NULL), true);
    if (format == FORMAT_CONTAINER) {
        VEC_PUSH(collector->catalog->arena, &collector->containers, file);
        return 0;
    }
    if (format == FORMAT_PACK)
        return tolerate(collector, refuse(collector, file, "is an image pack; give that file itself"), false);

    /* Code that was meant to be there is worth a warning. Code for other systems only explains an empty result. */
    bool lost = is_named_as_code(file) && (format == FORMAT_BITCODE || format_is_lost_code(format));
    if (format == FORMAT_UNREADABLE && !strchr(file->name, '.'))
        lost = true;
    if (lost || format == FORMAT_ELF || format == FORMAT_TEXT_STUB || format == FORMAT_WINDOWS)
        return tolerate(collector, refuse(collector, file, file_refusal(file)), lost);
    return 0;
}

/* A link to a folder is followed only to a bundle, so that a stray link cannot bring in the whole disk. */
static int collect_child(Collector *collector, File *entry, int depth)
{
    bool linked = entry->type == FILE_LINK;
    File *child = linked ? file_find(collector->catalog->arena, entry->parent, entry->name) : entry;
    if (!child)
        return 0;
    if (child->type != FILE_FOLDER)
        return collect_loose_file(collector, child);
    if (linked && !bundle_is_named(child) && !file_has_extension(child, "xcframework"))
        return 0;
    return tolerate(collector, collect_folder(collector, child, depth + 1), !file_has_extension(child, "dSYM"));
}

static int collect_children(Collector *collector, File *folder, int depth)
{
    Catalog *catalog = collector->catalog;
    int r = file_list(catalog->arena, folder, catalog->error);
    if (r < 0)
        return tolerate(collector, r, true);
    for (uint32_t i = 0; r == 0 && i < folder->children.count; i++)
        r = collect_child(collector, folder->children.items[i], depth);
    return r;
}

static int collect_xcframework(Collector *collector, File *folder, int depth)
{
    Catalog *catalog = collector->catalog;
    File *variant;
    int r = xcframework_choose_variant(catalog->arena, folder, catalog->arch, catalog->options->platform, &variant,
                                       catalog->error);
    if (r < 0)
        return r;
    return variant->type == FILE_FOLDER ? collect_folder(collector, variant, depth + 1)
                                        : add_code(collector, variant, NULL);
}

/* The apps of an .ipa or .xcarchive, without the copies of Swift's libraries and the like that lie beside them. */
static File *products_of(Arena *arena, File *folder)
{
    File *products = file_find(arena, folder, "Products");
    if (products && (file_has_extension(folder, "xcarchive") || file_find(arena, products, "Applications")))
        return products->type == FILE_FOLDER ? products : NULL;

    File *payload = file_find(arena, folder, "Payload");
    Error ignored;
    if (!payload || payload->type != FILE_FOLDER || file_list(arena, payload, &ignored) < 0)
        return NULL;
    VEC_EACH (child, &payload->children)
        if (file_has_extension(*child, "app"))
            return payload;
    return NULL;
}

static int collect_bundle(Collector *collector, File *bundle, File *executable)
{
    Arena *arena = collector->catalog->arena;
    const File *plist = collector->searching ? NULL : bundle_unreadable_plist(arena, bundle);
    if (plist)
        catalog_warn(
            collector->catalog,
            arena_printf(arena,
                         "%s is neither a binary nor a UTF-8 XML property list, so %s was taken as the executable",
                         file_shown(arena, plist), executable->name));
    int r = add_code(collector, executable, bundle);
    /* A folder may hold bundles of other kinds, but one whose code is lost must not be passed over. */
    Error *error = collector->catalog->error;
    if (r == -ERROR_REFUSED && format_is_lost_code(file_format(executable)))
        return error_set(error, ERROR_INPUT, "%s", error->message);
    return r;
}

static int collect_folder(Collector *collector, File *folder, int depth)
{
    Arena *arena = collector->catalog->arena;
    if (!map_add_number(arena, &collector->visited, (uintptr_t)folder))
        return 0;
    if (depth > LIMIT_FOLDER_DEPTH)
        return error_set(collector->catalog->error, ERROR_LIMIT, "%s is over the limit of %d folders deep",
                         file_shown(arena, collector->source), LIMIT_FOLDER_DEPTH);
    if (file_has_extension(folder, "dSYM"))
        return refuse(collector, folder, DSYM_REFUSAL);
    if (file_has_extension(folder, "xcframework"))
        return collect_xcframework(collector, folder, depth);
    if (collector->searching && !file_has_extension(folder, "framework"))
        return collect_children(collector, folder, depth);

    File *executable = bundle_executable(arena, folder);
    if (executable)
        return collect_bundle(collector, folder, executable);
    if (file_has_extension(folder, "app") || file_has_extension(folder, "appex"))
        return refuse(collector, folder,
                      "lacks its executable, the Mach-O file that CFBundleExecutable names; build or copy it again");
    File *products = products_of(arena, folder);
    if (products)
        return collect_folder(collector, products, depth + 1);
    return collect_children(collector, folder, depth);
}

static const char *name_containers(const Collector *collector)
{
    enum { MOST_NAMED = 10 };
    const Files *containers = &collector->containers;
    TextBuilder names = {0};
    for (uint32_t i = 0; i < containers->count && i <= MOST_NAMED; i++)
        text_add_item(collector->catalog->arena, &names, ", ", i < MOST_NAMED ? containers->items[i]->name : "...");
    return text_of(&names);
}

static int collect(Collector *collector, File *file);

/* How to get at an archive that lies inside this folder or archive. */
static const char *way_into(const File *file)
{
    return file->type == FILE_FOLDER ? "give" : "unpack it and give";
}

/* A folder or archive with no code in it may be a wrapper around one archive, as a CI job's artifact often is. */
static int collect_last_resort(Collector *collector, const File *file)
{
    Catalog *catalog = collector->catalog;
    const Files *containers = &collector->containers;
    const char *excuse = collector->excuse;
    if (containers->count == 1 && (!excuse || collector->excuse_is_weak)) {
        int r = collect(collector, containers->items[0]);
        if (r == 0)
            return 0;
        return error_set(catalog->error, -r, "%s holds no Mach-O file that can be used: %s",
                         file_shown(catalog->arena, file), catalog->error->message);
    }
    if (excuse)
        return error_set(catalog->error, ERROR_INPUT, "%s holds no Mach-O file that can be used: %s",
                         file_shown(catalog->arena, file), excuse);
    if (containers->count)
        return refuse(collector, file,
                      arena_printf(catalog->arena,
                                   "holds no Mach-O files, but %u archives (%s); %s the one that you mean",
                                   containers->count, name_containers(collector), way_into(file)));
    return refuse(collector, file, "holds no Mach-O files; use a built app, framework or library");
}

static int collect(Collector *collector, File *file)
{
    Catalog *catalog = collector->catalog;
    Format format = file_format(file);
    if (format == FORMAT_PACK)
        return add_pack(collector, file);
    if (file->type != FILE_FOLDER && format != FORMAT_CONTAINER)
        return add_code(collector, file, NULL);

    File *folder = file;
    if (format == FORMAT_CONTAINER) {
        int r = unpack_keeping(catalog->arena, file, scan_wants_names(catalog->options), &folder, catalog->error);
        if (r < 0)
            return r;
    }
    uint32_t before = collector->inputs->count;
    collector->containers.count = 0;
    int r = collect_folder(collector, folder, 0);
    if (r < 0)
        return r;
    if (collector->inputs->count == before && !collector->searching)
        return collect_last_resort(collector, file);

    if (collector->containers.count)
        catalog_warn(catalog,
                     arena_printf(catalog->arena, "passed over: the archives inside %s (%s); %s any that holds code",
                                  file_shown(catalog->arena, file), name_containers(collector), way_into(file)));
    return 0;
}

int inputs_collect(Catalog *catalog, File *source, Inputs *inputs)
{
    return collect(&(Collector){catalog, source, inputs}, source);
}

int inputs_search(Catalog *catalog, File *source, Inputs *inputs)
{
    return collect(&(Collector){catalog, source, inputs, .searching = true}, source);
}
