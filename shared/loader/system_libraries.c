/*
 * Gives a world its system, and works out which of that system's libraries each batch loads.
 *
 * A system library never links one of the app's images. So it cannot change their order, which was planned without it
 * (plan.h). To find its own place, dyld's walk is made once more here, through the images and the libraries together.
 */
#include "builtin.h"
#include "platform.h"
#include "steps.h"
#include "system_tables.h"
#include "world_system.h"

/* ---- Choosing the system ---- */

static bool serves_platform(const char *system, const char *app)
{
    return !system || platform_can_load(app, system);
}

static bool serves_arch(const char *system, const char *app)
{
    if (!system || text_equal(system, app))
        return true;
    return (text_equal(system, "arm64e") && text_equal(app, "arm64")) ||
           (text_equal(system, "x86_64h") && text_equal(app, "x86_64"));
}

static int use_real_system(Loader *loader, const char *digest, const PackImage *leader)
{
    const LoadRequest *request = loader->request;
    if (!request->open_system)
        return error_set(loader->error, ERROR_INVALID, "the system %s is not at hand", digest);
    System system;
    int r = request->open_system(request->context, digest, &system, loader->error);
    if (r < 0)
        return r;
    SystemInfo info = system_info(&system);
    if (!serves_platform(info.platform, leader->platform))
        return error_set(loader->error, ERROR_INPUT,
                         "the base is a system for the platform %s, but the images are built for %s; give --base a "
                         "system for %s",
                         info.platform, leader->platform, leader->platform);
    if (!serves_arch(info.arch, leader->arch))
        return error_set(loader->error, ERROR_INPUT,
                         "the base is a system for the architecture %s, but the images are %s; give --base a system "
                         "for %s, or choose another slice with --arch",
                         info.arch, leader->arch, leader->arch);
    loader->writer.mapped_system = system;
    DRAFT(loader)->system_digest = writer_text(&loader->writer, digest);
    return 0;
}

/* No reader has this table, and it is small. So this one kind of system is kept in the segment. */
static int use_stored_table(Loader *loader, const char *digest)
{
    const LoadRequest *request = loader->request;
    Bytes table;
    int r = request->fetch(request->context, &loader->temp, digest, &table, loader->error);
    if (r < 0)
        return r;
    Bytes file;
    r = system_from_hierarchy(&loader->temp, table, &file, loader->error);
    if (r < 0)
        return r;
    Ref copy = writer_add(&loader->writer, file.data, file.size, alignof(uint64_t));
    DRAFT(loader)->system_file = (Array){copy, (uint32_t)file.size};
    return 0;
}

int choose_system(Loader *loader, const Batch *batch, const PackImage *leader)
{
    const char *base = "builtin";
    int r = 0;
    if (!batch->knows_system) {
        base = "none";
    } else if (batch->system_digest) {
        base = "system";
        r = use_real_system(loader, batch->system_digest, leader);
    } else if (batch->system_table) {
        r = use_stored_table(loader, batch->system_table);
    } else {
        DRAFT(loader)->builtin = builtin_for_platform(leader->platform);
    }
    DRAFT(loader)->base = writer_text(&loader->writer, base);
    writer_update_system(&loader->writer);
    return r;
}

/* ---- The load list ---- */

/* Something in the load list: one of the two is set. */
typedef struct {
    const LoadedImage *image;
    SystemLibraryId library;
} Loadable;

typedef VEC(Loadable) LoadableList;

typedef struct {
    SystemLibraryId library;
    uint32_t images_before;
} ListedLibrary;

typedef struct {
    Loader *loader;
    Map images; /* the set of the batch's linked images, by Ref */
    Map listed;
    Map visited;
    uint32_t images_before;
    VEC(ListedLibrary) libraries; /* in load order */
    LoadableList to_visit;        /* a stack */
} Walk;

static uint64_t key_of(Loadable loadable)
{
    return loadable.image ? (uint64_t)loadable.image->ref << 32 : loadable.library;
}

/* What an earlier batch has loaded is passed over, along with all that it links. */
static void add_if_new(Walk *walk, LoadableList *links, Loadable loadable)
{
    bool is_new = loadable.image ? map_get_number(&walk->images, loadable.image->ref).number
                                 : loadable.library && !world_has_loaded(VIEW(walk->loader), loadable.library);
    if (is_new)
        VEC_PUSH(&walk->loader->temp, links, loadable);
}

static LoadableList links_of(Walk *walk, Loadable loadable)
{
    const Snapshot *view = VIEW(walk->loader);
    LoadableList links = {0};
    SYSTEM_EACH(number, system_library(&view->system, loadable.library).links)
    {
        SystemLink link = system_link(&view->system, number);
        if (!(link.flags & SYSTEM_LINK_DELAYED))
            add_if_new(walk, &links, (Loadable){.library = link.library});
    }
    if (!loadable.image)
        return links;
    const Library *libraries = ITEMS(Library, view, AT(Image, view, loadable.image->ref)->libraries);
    for (uint32_t i = 0; i < loadable.image->library_count; i++) {
        if (libraries[i].flags & (PACK_LIBRARY_DELAY_INIT | PACK_LIBRARY_LAZY))
            continue;
        Loadable linked = {loadable.image->libraries[i]};
        if (!linked.image && libraries[i].flags & LIBRARY_SYSTEM)
            linked.library = world_find_system_library(view, text_at(view, libraries[i].name) ?: "");
        add_if_new(walk, &links, linked);
    }
    return links;
}

static void list(Walk *walk, Loadable loadable)
{
    Arena *arena = &walk->loader->temp;
    if (!map_add_number(arena, &walk->listed, key_of(loadable)))
        return;
    if (!loadable.image)
        VEC_PUSH(arena, &walk->libraries, {loadable.library, walk->images_before});
    else if (loadable.image->load_position >= walk->images_before)
        walk->images_before = loadable.image->load_position + 1;
}

/* As in dyld, all of an image's direct libraries are listed before any of them is visited. */
static void list_links(Walk *walk, LoadableList links)
{
    VEC_EACH (link, &links)
        list(walk, *link);
    for (uint32_t i = links.count; i > 0; i--)
        VEC_PUSH(&walk->loader->temp, &walk->to_visit, links.items[i - 1]);
}

/* With a stack of its own, since a saved system can have chains of any length. */
static void load_dependents(Walk *walk, LoadableList links)
{
    list_links(walk, links);
    while (walk->to_visit.count) {
        Loadable loadable = walk->to_visit.items[--walk->to_visit.count];
        if (map_add_number(&walk->loader->temp, &walk->visited, key_of(loadable)))
            list_links(walk, links_of(walk, loadable));
    }
}

/* The executable's links, if the batch has one. After them come the images that nothing before them links. */
static LoadableList links_of_root(Walk *walk, const ImageList *images)
{
    Arena *arena = &walk->loader->temp;
    LoadableList root_links = {0};
    Map linked = {0};
    for (uint32_t i = images->count; i > 0; i--) {
        Loadable loadable = {images->items[i - 1]};
        LoadableList links = links_of(walk, loadable);
        if (loadable.image->pack->kind == PACK_KIND_EXECUTABLE && i == images->count) {
            list(walk, loadable);
            map_add_number(arena, &walk->visited, key_of(loadable));
            root_links = links;
        } else if (!map_get_number(&linked, key_of(loadable)).number) {
            VEC_PUSH(arena, &root_links, loadable);
        }
        VEC_EACH (link, &links)
            map_add_number(arena, &linked, key_of(*link));
    }
    return root_links;
}

/* Readers may be using the old array, so a batch that loads anything new writes another. */
static void record_loads(const Walk *walk, uint32_t batch)
{
    Loader *loader = walk->loader;
    Writer *writer = &loader->writer;
    Array before = DRAFT(loader)->system_loads;
    Array array = WRITER_ARRAY(SystemLoad, writer, system_libraries(&VIEW(loader)->system).end);
    SystemLoad *loads = EDIT(SystemLoad, writer, array.items);
    uint32_t read_position = 0;
    for (uint32_t i = 0; i < before.count; i++) {
        loads[i] = ITEMS(SystemLoad, VIEW(loader), before)[i];
        read_position += loads[i].read_position != 0;
    }
    for (uint32_t i = walk->libraries.count; i > 0; i--) {
        ListedLibrary listed = walk->libraries.items[i - 1];
        assert(listed.library < array.count);
        read_position++;
        loads[listed.library] = (SystemLoad){read_position, batch, listed.images_before, array.items};
    }
    DRAFT(loader)->system_loads = array;
}

void load_system_libraries(Loader *loader, const ImageList *images)
{
    if (!images->count || !VIEW(loader)->system.file)
        return;
    Walk walk = {loader};
    VEC_EACH (image, images)
        map_add_number(&loader->temp, &walk.images, (*image)->ref);
    load_dependents(&walk, links_of_root(&walk, images));

    /* Objects and archives name no libraries, but no process with classes is without the runtime. */
    LoadableList runtime = {0};
    SystemLibraryId libobjc = world_find_system_library(VIEW(loader), "/usr/lib/libobjc.A.dylib");
    add_if_new(&walk, &runtime, (Loadable){.library = libobjc});
    load_dependents(&walk, runtime);

    if (walk.libraries.count)
        record_loads(&walk, images->items[0]->link.batch);
}
