#include "inputs.h"

#include "bounds.h"
#include "bundle.h"
#include "unpack.h"

typedef struct {
    Catalog *catalog;
    const File *source;
    Inputs *inputs;
    bool searching;
    Map visited;
    Files containers;   /* met in folders, and opened only if there is nothing else */
    const char *excuse; /* why the first file that was passed over would not do */
    bool excuse_is_weak;
} Collector;

static int collect_folder(Collector *collector, File *folder, int depth);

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

static int add_pack(Collector *collector, File *file)
{
    Catalog *catalog = collector->catalog;
    Arena *arena = catalog->arena;
    Pack *pack = ARENA_NEW(arena, Pack);
    Bytes content;
    int r = file_load(arena, file, &content, catalog->error);
    if (r < 0)
        return r;
    r = pack_decode(arena, content, pack, catalog->error);
    Unit *units = ARENA_ARRAY(arena, Unit, pack->images.count);
    for (uint32_t i = 0; r == 0 && i < pack->images.count; i++) {
        PackImage image;
        Bytes encoded = pack->images.items[i];
        encoded.data = arena_copy(arena, encoded.data, encoded.size);
        if ((r = pack_image_decode(arena, encoded, &image, catalog->error)) == 0)
            describe_pack_image(arena, &image, encoded, &units[i].description);
    }
    file_release(file, content);
    if (r < 0)
        return error_set(catalog->error, catalog->error->code, "%s: %s", file_shown(arena, file),
                         catalog->error->message);
    VEC_PUSH(arena, collector->inputs, {file, NULL, collector->source, pack, units});
    return 0;
}

static int collect_loose_file(Collector *collector, File *file)
{
    Format format = file_format(file);
    if (format_is_code(format))
        return tolerate(collector, add_code(collector, file, NULL), true);
    bool named_as_code = file_has_extension(file, "a") || file_has_extension(file, "o") ||
                         file_has_extension(file, "dylib") || file_has_extension(file, "so");
    bool lost = named_as_code && (format == FORMAT_BITCODE || format == FORMAT_LFS_POINTER || format == FORMAT_EMPTY);
    if (format == FORMAT_CONTAINER)
        VEC_PUSH(collector->catalog->arena, &collector->containers, file);
    else if (format == FORMAT_PACK)
        return tolerate(collector, refuse(collector, file, "is an image pack; give that file itself"), false);
    else if (lost || format == FORMAT_ELF || format == FORMAT_TEXT_STUB || format == FORMAT_WINDOWS)
        return tolerate(collector, refuse(collector, file, format_refusal(format)), lost);
    return 0;
}

static int collect_children(Collector *collector, File *folder, int depth)
{
    Catalog *catalog = collector->catalog;
    int r = tolerate(collector, file_list(catalog->arena, folder, catalog->error), true);
    for (uint32_t i = 0; r == 0 && folder->listed && i < folder->children.count; i++) {
        File *entry = folder->children.items[i];
        File *child = entry->type == FILE_LINK ? file_find(catalog->arena, folder, entry->name) : entry;
        if (child && child->type != FILE_FOLDER)
            r = collect_loose_file(collector, child);
        else if (child && (child == entry || bundle_is_named(child) || file_has_extension(child, "xcframework")))
            r = tolerate(collector, collect_folder(collector, child, depth + 1), !file_has_extension(child, "dSYM"));
    }
    return r;
}

static int collect_xcframework(Collector *collector, File *folder, int depth)
{
    Catalog *catalog = collector->catalog;
    File *variant;
    int r = bundle_choose_variant(catalog->arena, folder, catalog->arch, catalog->options->platform, &variant,
                                  catalog->error);
    if (r < 0)
        return r;
    return variant->type == FILE_FOLDER ? collect_folder(collector, variant, depth + 1)
                                        : add_code(collector, variant, NULL);
}

/* The apps of an .ipa or .xcarchive, without the copies of Swift's libraries and the like that lie beside them. */
static File *products_of(Arena *arena, File *folder)
{
    File *payload = file_find(arena, folder, "Payload"), *products = file_find(arena, folder, "Products");
    Error ignored;
    if (products && (file_has_extension(folder, "xcarchive") || file_find(arena, products, "Applications")))
        return products->type == FILE_FOLDER ? products : NULL;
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
    Format format = file_format(executable);
    if (r == -ERROR_REFUSED && (format == FORMAT_LFS_POINTER || format == FORMAT_EMPTY))
        return -(int)(collector->catalog->error->code = ERROR_INPUT); /* code that is lost, not of another kind */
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
        return refuse(collector, folder, "is a dSYM, with only debug symbols; use the binary that it describes");
    if (file_has_extension(folder, "xcframework"))
        return collect_xcframework(collector, folder, depth);
    if (collector->searching && !file_has_extension(folder, "framework"))
        return collect_children(collector, folder, depth);
    File *executable = bundle_executable(arena, folder), *products;
    if (executable)
        return collect_bundle(collector, folder, executable);
    if (file_has_extension(folder, "app") || file_has_extension(folder, "appex"))
        return refuse(collector, folder,
                      "lacks its executable, the Mach-O file that CFBundleExecutable names; build or copy it again");
    if ((products = products_of(arena, folder)))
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

static int collect(Collector *collector, File *file)
{
    Catalog *catalog = collector->catalog;
    Format format = file_format(file);
    if (format == FORMAT_PACK)
        return add_pack(collector, file);
    if (file->type != FILE_FOLDER && format != FORMAT_CONTAINER)
        return add_code(collector, file, NULL);
    uint32_t before = collector->inputs->count;
    File *folder = file;
    int r = format == FORMAT_CONTAINER
                ? unpack_keeping(catalog->arena, file, scan_wants_names(catalog->options), &folder, catalog->error)
                : 0;
    collector->containers.count = 0;
    if (r < 0 || (r = collect_folder(collector, folder, 0)) < 0)
        return r;
    const Files *containers = &collector->containers;
    const char *way_in = file->type == FILE_FOLDER ? "give" : "unpack it and give";
    if (collector->inputs->count > before || collector->searching) {
        if (containers->count)
            catalog_warn(catalog, arena_printf(catalog->arena,
                                               "passed over: the archives inside %s (%s); %s any that holds code",
                                               file_shown(catalog->arena, file), name_containers(collector), way_in));
        return 0;
    }
    const char *excuse = collector->excuse;
    if (containers->count == 1 && (!excuse || collector->excuse_is_weak)) {
        if (collect(collector, containers->items[0]) == 0)
            return 0;
        excuse = catalog->error->message;
    }
    if (excuse)
        return error_set(catalog->error, ERROR_INPUT, "%s holds no Mach-O file that can be used: %s",
                         file_shown(catalog->arena, file), excuse);
    if (containers->count)
        return refuse(collector, file,
                      arena_printf(catalog->arena,
                                   "holds no Mach-O files, but %u archives (%s); %s the one that you mean",
                                   containers->count, name_containers(collector), way_in));
    return refuse(collector, file, "holds no Mach-O files; use a built app, framework or library");
}

int inputs_collect(Catalog *catalog, File *source, Inputs *inputs)
{
    return collect(&(Collector){catalog, source, inputs}, source);
}

int inputs_search(Catalog *catalog, File *source, Inputs *inputs)
{
    return collect(&(Collector){catalog, source, inputs, .searching = true}, source);
}
