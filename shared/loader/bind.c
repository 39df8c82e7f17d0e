/*
 * Binding is dyld's part: which image a load command means, and which class a pointer to another image leads to.
 *
 * A pointer names a symbol and a library, and gets the class that this very library exports. The runtime's table of
 * names plays no part, so a subclass can descend from a class that has lost its name to a duplicate. Where no image has
 * the symbol, the pointer gets a placeholder.
 */
#include "steps.h"

typedef struct Export {
    struct Export *next; /* of the same symbol */
    LoadedImage *image;
    const char *forward_symbol;
    Ref cls;
    uint32_t forward_ordinal;
    bool weak;
} Export;

enum { MAX_FORWARDS = 64, ANY_BATCH = INT32_MAX };

const char *class_name_of_symbol(const char *symbol)
{
    return text_starts_with(symbol, CLASS_SYMBOL_PREFIX) ? symbol + strlen(CLASS_SYMBOL_PREFIX) : symbol;
}

static Ref local_class(const LoadedImage *image, PackLink link)
{
    return link ? image->classes + pack_link_index(link) * (Ref)sizeof(Class) : 0;
}

static void remember(Loader *loader, Map *set, const char *text)
{
    if (!map_get(set, text).number)
        map_add(&loader->arena, set, arena_strdup(&loader->arena, text));
}

/* What an earlier image looked for in vain changes that image, so its arrival takes a replay. */
int bind_add_exports(Loader *loader, LoadedImage *image)
{
    Arena *arena = &loader->arena;
    const PackImage *pack = image->pack;
    if (map_get(&loader->missing_libraries, text_leaf(image->link.key)).number ||
        map_get(&loader->missing_libraries, text_leaf(image->link.install_name)).number)
        return STEP_NEEDS_REPLAY;
    Export *exports = ARENA_ARRAY(arena, Export, pack->exports.count);
    for (uint32_t i = 0; i < pack->exports.count; i++) {
        const PackExport *source = &pack->exports.items[i];
        const char *symbol = arena_strdup(arena, pack_string(pack, source->symbol));
        if (map_get(&loader->missing_symbols, symbol).number)
            return STEP_NEEDS_REPLAY;
        MapValue *head = map_at(arena, &loader->exports, symbol);
        const Export *newest = head->pointer;
        if (newest && newest->image == image)
            continue;
        exports[i] = (Export){
            .next = head->pointer,
            .image = image,
            .forward_symbol =
                source->forward_symbol ? arena_strdup(arena, pack_string(pack, source->forward_symbol)) : symbol,
            .cls = local_class(image, source->target),
            .forward_ordinal = source->forward_ordinal,
            .weak = source->flags & PACK_EXPORT_WEAK,
        };
        head->pointer = &exports[i];
    }
    return 0;
}

static bool has_run_path(const LoadedImage *image, const char *folder)
{
    VEC_EACH (path, &image->pack->run_paths) {
        const char *text = pack_string(image->pack, *path);
        if (text_starts_with(text, folder) && !text[strlen(folder) + strspn(text + strlen(folder), "/")])
            return true;
    }
    return false;
}

/* Of a library that is absent. The system has the Swift runtime, and may have what a run path seeks in /usr/lib. */
static bool is_left_to_system(const Loader *loader, const LoadedImage *image, const char *name)
{
    const LoadedImage *executable = loader->executable;
    bool inherits = executable && executable->sequence == image->sequence;
    return text_starts_with(name, "@rpath/libswift") ||
           (text_starts_with(name, "@rpath/lib") &&
            (has_run_path(image, "/usr/lib") || (inherits && has_run_path(executable, "/usr/lib"))));
}

void bind_libraries(Loader *loader, LoadedImage *image)
{
    const PackImage *pack = image->pack;
    Array libraries = WRITER_ARRAY(Library, &loader->writer, pack->libraries.count);
    EDIT(Image, &loader->writer, image->ref)->libraries = libraries;
    image->library_count = libraries.count;
    image->libraries = ARENA_ARRAY(&loader->arena, LoadedImage *, libraries.count);
    image->library_flags = ARENA_ARRAY(&loader->arena, uint32_t, libraries.count);
    for (uint32_t i = 0; i < libraries.count; i++) {
        const PackLibrary *source = &pack->libraries.items[i];
        LibrarySearch search = {&image->link, pack_string(pack, source->name),
                                i < image->resolved.count ? image->resolved.items[i] : NULL};
        library_search(&loader->libraries, &search);
        LoadedImage *found = image->libraries[i] = (LoadedImage *)search.best;
        bool system = pack_is_system_library(search.name) || (!found && is_left_to_system(loader, image, search.name));
        image->library_flags[i] = source->flags;
        Library library = {define_string(loader, image, source->name), found ? found->ref : 0,
                           (source->flags & ~(uint32_t)LIBRARY_SYSTEM) | (system ? LIBRARY_SYSTEM : 0)};
        EDIT(Library, &loader->writer, libraries.items)[i] = library;
        if (found)
            continue;
        remember(loader, &loader->missing_libraries, text_leaf(search.name));
        if (search.resolved && *search.resolved)
            remember(loader, &loader->missing_libraries, text_leaf(search.resolved));
    }
}

static const Export *export_of(Loader *loader, const LoadedImage *image, const char *symbol)
{
    const Export *export = map_get(&loader->exports, symbol).pointer;
    while (export && export->image != image)
        export = export->next;
    return export;
}

/* The library's own exports, then what it re-exports, depth-first. Images of batches after `horizon` are not there yet.
 */
static const Export *search_library(Loader *loader, LoadedImage *library, const char *symbol, uint32_t horizon)
{
    ImageList stack = {0};
    uint64_t search = ++loader->searches;
    for (LoadedImage *image = library;; image = stack.items[--stack.count]) {
        if (image && image->visited != search && image->link.batch <= horizon) {
            const Export *export = export_of(loader, image, symbol);
            if (export)
                return export;
            image->visited = search;
            for (uint32_t i = image->library_count; i-- > 0;)
                if (image->library_flags[i] & PACK_LIBRARY_REEXPORT)
                    VEC_PUSH(&loader->temp, &stack, image->libraries[i]);
        }
        if (!stack.count)
            return NULL;
    }
}

static bool is_loaded_before(const LoadedImage *a, const LoadedImage *b)
{
    return a->link.batch != b->link.batch ? a->link.batch < b->link.batch : a->load_position < b->load_position;
}

/* Flat: the first exporter. Weak: among images with weak definitions, the first strong one, else the first. */
static const Export *search_everywhere(Loader *loader, const char *symbol, bool coalescing, uint32_t horizon)
{
    const Export *best = NULL;
    for (const Export *export = map_get(&loader->exports, symbol).pointer; export; export = export->next) {
        if (export->image->link.batch > horizon || (coalescing && !export->image->weak_defines))
            continue;
        if (!best ||
            (coalescing && export->weak != best->weak ? best->weak : is_loaded_before(export->image, best->image)))
            best = export;
    }
    return best;
}

static Ref follow(Loader *loader, const Export *export, uint32_t horizon)
{
    for (int hops = 0; export && export->forward_ordinal && hops < MAX_FORWARDS; hops++)
        export = search_library(loader, export->image->libraries[export->forward_ordinal - 1], export->forward_symbol,
                                horizon);
    return export ? export->cls : 0;
}

static Ref resolve_symbol(Loader *loader, LoadedImage *image, const PackBind *bind, uint32_t horizon)
{
    const char *symbol = pack_string(image->pack, bind->symbol);
    Ref cls = 0;
    if (bind->ordinal == PACK_ORDINAL_WEAK || bind->flags & PACK_BIND_COALESCE)
        cls = follow(loader, search_everywhere(loader, symbol, true, horizon), horizon);
    if (cls || (cls = local_class(image, bind->fallback)) || bind->ordinal == PACK_ORDINAL_WEAK)
        return cls;
    if (bind->ordinal == PACK_ORDINAL_FLAT)
        return follow(loader, search_everywhere(loader, symbol, false, horizon), horizon);
    LoadedImage *library = bind->ordinal > 0                    ? image->libraries[bind->ordinal - 1]
                           : bind->ordinal == PACK_ORDINAL_SELF ? image
                                                                : loader->executable;
    return follow(loader, search_library(loader, library, symbol, horizon), horizon);
}

/* Whether the library is there with all that it re-exports, so that a symbol not found in them is surely absent. */
static bool exports_are_known(Loader *loader, LoadedImage *library)
{
    ImageList stack = {0};
    uint64_t search = ++loader->searches;
    VEC_PUSH(&loader->temp, &stack, library);
    while (stack.count) {
        LoadedImage *image = stack.items[--stack.count];
        if (!image || !image->link.install_name[0])
            return false;
        for (uint32_t i = 0; image->visited != search && i < image->library_count; i++)
            if (image->library_flags[i] & PACK_LIBRARY_REEXPORT)
                VEC_PUSH(&loader->temp, &stack, image->libraries[i]);
        image->visited = search;
    }
    return true;
}

/* dyld's "Symbol not found". The batch goes on with a placeholder, as it does for a missing library. */
static void check_exported(Loader *loader, LoadedImage *image, LoadedImage *library, const char *symbol)
{
    if (!text_starts_with(symbol, CLASS_SYMBOL_PREFIX) || !exports_are_known(loader, library) ||
        search_library(loader, library, symbol, ANY_BATCH))
        return;
    const char *name = class_name_of_symbol(symbol);
    loader_add_fault(loader, image, name,
                     arena_printf(&loader->temp,
                                  "it needs the class %s, which %s does not export, so dyld stops the launch with "
                                  "\"Symbol not found\"; use the build of that library which it was linked with",
                                  name, text_leaf(library->link.key)));
}

static Ref bind_symbol(Loader *loader, LoadedImage *image, const PackBind *bind)
{
    Ref cls = resolve_symbol(loader, image, bind, image->link.batch);
    if (cls)
        return cls;
    const char *symbol = pack_string(image->pack, bind->symbol), *name = class_name_of_symbol(symbol);
    const PackLibrary *library = bind->ordinal > 0 ? &image->pack->libraries.items[bind->ordinal - 1] : NULL;
    if (!library || bind->flags & PACK_BIND_COALESCE)
        remember(loader, &loader->missing_symbols, symbol);
    if ((cls = resolve_symbol(loader, image, bind, ANY_BATCH))) {
        map_at(&loader->arena, &loader->filled, arena_strdup(&loader->arena, name))->number = cls;
        return cls;
    }
    bool weak = bind->flags & PACK_BIND_WEAK_IMPORT || (library && library->flags & PACK_LIBRARY_WEAK);
    if ((weak && image->no_weak_imports) || !*name)
        return 0;
    if (library && !weak)
        check_exported(loader, image, image->libraries[bind->ordinal - 1], symbol);
    return placeholder_for(loader, name, library ? text_leaf(pack_string(image->pack, library->name)) : NULL);
}

Ref bind_link(Loader *loader, LoadedImage *image, PackLink link)
{
    if (!pack_link_is_bind(link))
        return local_class(image, link);
    uint32_t index = pack_link_index(link);
    if (!image->bound[index])
        image->bound[index] = 1 + bind_symbol(loader, image, &image->pack->binds.items[index]);
    return image->bound[index] - 1;
}
