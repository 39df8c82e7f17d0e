/*
 * Binding is dyld's part: which image a load command means, and which class a pointer to another image leads to.
 *
 * A pointer names a symbol and a library, and gets the class that this very library exports. The runtime's table of
 * names plays no part, so a subclass can descend from a class that has lost its name to a duplicate. Where no image has
 * the symbol, the pointer gets a placeholder.
 */
#include "linkage.h"
#include "steps.h"

/* A class that an image exports, or a symbol that it forwards to another library. */
typedef struct Export {
    struct Export *next; /* of the same symbol */
    LoadedImage *image;
    const char *forward_symbol;
    Ref cls;
    uint32_t forward_ordinal;
    bool weak;
} Export;

_Static_assert((int)LIBRARY_DELAY_INIT == PACK_LIBRARY_DELAY_INIT && (int)LIBRARY_LAZY == PACK_LIBRARY_LAZY,
               "a library's flags are copied from its pack");

/* A *horizon* is the last batch that a search may see. A bind looks first among those that dyld would have had. */
enum { MAX_FORWARDS = 64, ANY_BATCH = INT32_MAX };

const char *class_name_of_symbol(const char *symbol)
{
    return text_starts_with(symbol, CLASS_SYMBOL_PREFIX) ? symbol + strlen(CLASS_SYMBOL_PREFIX) : symbol;
}

static Ref local_class(const LoadedImage *image, PackLink link)
{
    return link ? image->classes + pack_link_index(link) * (Ref)sizeof(Class) : 0;
}

/* Adds the text to a set that outlives the pack. */
static void remember(Loader *loader, Map *set, const char *text)
{
    if (!map_get(set, text).number)
        map_add(&loader->arena, set, arena_strdup(&loader->arena, text));
}

static bool is_among(const Map *file_names, const LoadedImage *image)
{
    return map_get(file_names, text_leaf(image->link.key)).number ||
           map_get(file_names, text_leaf(image->link.install_name)).number;
}

/* What an earlier image looked for in vain changes that image, so its arrival takes a replay. */
int bind_add_exports(Loader *loader, LoadedImage *image)
{
    Arena *arena = &loader->arena;
    const PackImage *pack = image->pack;
    image->has_link_facts = pack_find_fact(pack, &FACT_EXPORTS).size > 0;
    if (is_among(&loader->missing_libraries, image) ||
        (image->link.given && is_among(&loader->settled_libraries, image)))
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
        const char *forward_symbol = symbol;
        if (source->forward_symbol)
            forward_symbol = arena_strdup(arena, pack_string(pack, source->forward_symbol));
        exports[i] = (Export){
            .next = head->pointer,
            .image = image,
            .forward_symbol = forward_symbol,
            .cls = local_class(image, source->target),
            .forward_ordinal = source->forward_ordinal,
            .weak = source->flags & PACK_EXPORT_WEAK,
        };
        head->pointer = &exports[i];
    }
    return 0;
}

/* With or without slashes at its end. */
static bool has_run_path(const LoadedImage *image, const char *folder)
{
    VEC_EACH (path, &image->pack->run_paths) {
        const char *text = pack_string(image->pack, *path);
        if (!text_starts_with(text, folder))
            continue;
        const char *rest = text + strlen(folder);
        if (!rest[strspn(rest, "/")])
            return true;
    }
    return false;
}

/*
 * For an image whose search left no record, as in a world that an older release stored: the system is taken to have
 * the Swift runtime, and whatever a run path seeks in /usr/lib.
 */
static bool is_presumed_system(const Loader *loader, const LoadedImage *image, const char *name)
{
    if (text_starts_with(name, "@rpath/libswift"))
        return true;
    if (!text_starts_with(name, "@rpath/lib"))
        return false;
    const LoadedImage *executable = loader->executable;
    bool inherits = executable && executable->sequence == image->sequence;
    return has_run_path(image, "/usr/lib") || (inherits && has_run_path(executable, "/usr/lib"));
}

/* What to say of load command `index`, which leads to no linked image. */
static uint32_t flags_of_absent(const Loader *loader, const LoadedImage *image, uint32_t index, const char *name)
{
    if (!image->search_record)
        return is_presumed_system(loader, image, name) ? LIBRARY_SYSTEM : 0;
    switch (search_record_link(image->search_record, index).outcome) {
    case LINK_SYSTEM:
        return LIBRARY_SYSTEM;
    case LINK_DELAYED:
        return LIBRARY_DORMANT;
    default:
        return 0;
    }
}

static LoadedImage *find_library(Loader *loader, const LoadedImage *image, uint32_t index, const char *name)
{
    const char *resolved = index < image->resolved.count ? image->resolved.items[index] : NULL;
    LibrarySearch search = {&image->link, name, resolved};
    library_search(&loader->libraries, &search);
    if (!search.best) {
        Map *awaited =
            link_is_settled_at_launch(&image->link, name) ? &loader->settled_libraries : &loader->missing_libraries;
        remember(loader, awaited, text_leaf(name));
        if (resolved && *resolved)
            remember(loader, awaited, text_leaf(resolved));
    }
    return (LoadedImage *)search.best;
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
        const char *name = pack_string(pack, source->name);
        LoadedImage *found = source->flags & PACK_LIBRARY_LAZY ? NULL : find_library(loader, image, i, name);
        image->libraries[i] = found;
        image->library_flags[i] = source->flags;

        Library library = {
            .name = define_string(loader, image, source->name),
            .image = found ? found->ref : 0,
            .flags = source->flags & ~(uint32_t)(LIBRARY_SYSTEM | LIBRARY_DORMANT),
        };
        if (pack_is_system_library(name))
            library.flags |= LIBRARY_SYSTEM;
        else if (!found)
            library.flags |= flags_of_absent(loader, image, i, name);
        EDIT(Library, &loader->writer, libraries.items)[i] = library;
    }
}

static const Export *export_of(Loader *loader, const LoadedImage *image, const char *symbol)
{
    const Export *export = map_get(&loader->exports, symbol).pointer;
    while (export && export->image != image)
        export = export->next;
    return export;
}

/* The last is pushed first, so that the first is searched next. An absent one is pushed as NULL. */
static void push_reexports(Loader *loader, const LoadedImage *image, ImageList *stack)
{
    for (uint32_t i = image->library_count; i-- > 0;)
        if (image->library_flags[i] & PACK_LIBRARY_REEXPORT)
            VEC_PUSH(&loader->temp, stack, image->libraries[i]);
}

/* The library's own exports, then what it re-exports, depth-first. The library may be NULL. */
static const Export *search_library(Loader *loader, LoadedImage *library, const char *symbol, uint32_t horizon)
{
    ImageList stack = {0};
    uint64_t search = ++loader->searches;
    LoadedImage *image = library;
    for (;;) {
        if (image && image->visited != search && image->link.batch <= horizon) {
            const Export *export = export_of(loader, image, symbol);
            if (export)
                return export;
            image->visited = search;
            push_reexports(loader, image, &stack);
        }
        if (!stack.count)
            return NULL;
        image = stack.items[--stack.count];
    }
}

/* The first that was loaded wins, but where definitions are coalesced a strong one beats every weak one. */
static bool wins_over(const Export *export, const Export *other, bool coalescing)
{
    if (coalescing && export->weak != other->weak)
        return other->weak;
    if (export->image->link.batch != other->image->link.batch)
        return export->image->link.batch < other->image->link.batch;
    return export->image->load_position < other->image->load_position;
}

/* For a flat bind, among all images. For one that is coalesced, among those that have weak definitions. */
static const Export *search_everywhere(Loader *loader, const char *symbol, bool coalescing, uint32_t horizon)
{
    const Export *best = NULL;
    for (const Export *export = map_get(&loader->exports, symbol).pointer; export; export = export->next) {
        if (export->image->link.batch > horizon || (coalescing && !export->image->weak_defines))
            continue;
        if (!best || wins_over(export, best, coalescing))
            best = export;
    }
    return best;
}

/* From an export, which may be NULL or may forward to another library, to its class. */
static Ref follow(Loader *loader, const Export *export, uint32_t horizon)
{
    for (int hops = 0; export && export->forward_ordinal && hops < MAX_FORWARDS; hops++)
        export = search_library(loader, export->image->libraries[export->forward_ordinal - 1], export->forward_symbol,
                                horizon);
    return export ? export->cls : 0;
}

/* Of a bind that names one image: a library, the image itself or the executable. NULL if that is absent. */
static LoadedImage *named_library(Loader *loader, LoadedImage *image, const PackBind *bind)
{
    if (bind->ordinal > 0)
        return image->libraries[bind->ordinal - 1];
    return bind->ordinal == PACK_ORDINAL_SELF ? image : loader->executable;
}

/* dyld's resolveSymbol. 0 if no image has it. */
static Ref resolve_symbol(Loader *loader, LoadedImage *image, const PackBind *bind, uint32_t horizon)
{
    const char *symbol = pack_string(image->pack, bind->symbol);
    if (bind->ordinal == PACK_ORDINAL_WEAK || bind->flags & PACK_BIND_COALESCE) {
        Ref shared = follow(loader, search_everywhere(loader, symbol, true, horizon), horizon);
        if (shared)
            return shared;
    }
    if (bind->fallback || bind->ordinal == PACK_ORDINAL_WEAK)
        return local_class(image, bind->fallback);
    if (bind->ordinal == PACK_ORDINAL_FLAT)
        return follow(loader, search_everywhere(loader, symbol, false, horizon), horizon);
    return follow(loader, search_library(loader, named_library(loader, image, bind), symbol, horizon), horizon);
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
        if (image->visited != search)
            push_reexports(loader, image, &stack);
        image->visited = search;
    }
    return true;
}

/* Whether the rule missing-symbol has the facts to judge this import, as it has unless an older release read them. */
static bool is_left_to_rule(const LoadedImage *image, const LoadedImage *library)
{
    return image->has_link_facts && library->has_link_facts;
}

/* dyld's "Symbol not found". The batch goes on with a placeholder, as it does for a missing library. */
static void check_exported(Loader *loader, LoadedImage *image, LoadedImage *library, const char *symbol)
{
    if (!library || is_left_to_rule(image, library) || !text_starts_with(symbol, CLASS_SYMBOL_PREFIX))
        return;
    if (!exports_are_known(loader, library) || search_library(loader, library, symbol, ANY_BATCH))
        return;
    const char *name = class_name_of_symbol(symbol);
    loader_add_fault(loader, image, name,
                     arena_printf(&loader->temp,
                                  "it needs the class %s, which %s does not export, so dyld stops the launch with "
                                  "\"Symbol not found\"; use the build of that library which it was linked with",
                                  name, text_leaf(library->link.key)));
}

/* The class that dyld would bind; else one that a later batch brings; else a placeholder, or null. */
static Ref bind_symbol(Loader *loader, LoadedImage *image, const PackBind *bind)
{
    Ref cls = resolve_symbol(loader, image, bind, image->link.batch);
    if (cls)
        return cls;

    const char *symbol = pack_string(image->pack, bind->symbol);
    const char *name = class_name_of_symbol(symbol);
    const PackLibrary *library = bind->ordinal > 0 ? &image->pack->libraries.items[bind->ordinal - 1] : NULL;
    /* Such a bind could be answered by any image that is yet to come. */
    if (!library || bind->flags & PACK_BIND_COALESCE)
        remember(loader, &loader->missing_symbols, symbol);
    cls = resolve_symbol(loader, image, bind, ANY_BATCH);
    if (cls) {
        map_at(&loader->arena, &loader->filled, arena_strdup(&loader->arena, name))->number = cls;
        return cls;
    }

    bool weak = bind->flags & PACK_BIND_WEAK_IMPORT || (library && library->flags & PACK_LIBRARY_WEAK);
    if ((weak && image->no_weak_imports) || !*name)
        return 0;
    if (library && !weak)
        check_exported(loader, image, named_library(loader, image, bind), symbol);
    return placeholder_for_symbol(loader, symbol, library ? pack_string(image->pack, library->name) : NULL, weak);
}

Ref bind_link(Loader *loader, LoadedImage *image, PackLink link)
{
    if (!pack_link_is_bind(link))
        return local_class(image, link);
    /* Each bind is looked up once. One is added to the result, since null is a result too. */
    uint32_t index = pack_link_index(link);
    if (!image->bound[index])
        image->bound[index] = 1 + bind_symbol(loader, image, &image->pack->binds.items[index]);
    return image->bound[index] - 1;
}
