/* Walks the links of one process in dyld's order, and gives each placement the record of its search. */
#include "process.h"

#include "bundle.h"
#include "near_miss.h"

#include <assert.h>

typedef struct {
    Process *process;
    Arena *arena;
    Dyld dyld;
    Map loaded; /* Units by install name, as the walk reaches them */
    Map walked; /* Walked by key */
} Walk;

static void keep_first(Arena *arena, Map *map, const char *name, Unit *unit)
{
    MapValue *first = map_at(arena, map, name);
    if (!first->pointer)
        first->pointer = unit;
}

void given_names_add(Arena *arena, GivenNames *given, Unit *unit)
{
    if (unit->description.kind != PACK_KIND_DYLIB)
        return;
    keep_first(arena, &given->by_install_name, unit->description.install_name, unit);
    keep_first(arena, &given->by_leaf, text_leaf(unit->key), unit);
}

bool process_has(const Process *process, const char *key)
{
    return map_get(&process->indexes, key).number;
}

static PackPlacement *placement_of(const Process *process, const char *key)
{
    uint64_t number = map_get(&process->indexes, key).number;
    assert(number > 0);
    return &process->placed.placements.items[number - 1];
}

PackPlacement *process_place(Process *process, Unit *unit, const char *key, PackRole role)
{
    Catalog *catalog = process->catalog;
    if (!process_has(process, key)) {
        VEC_PUSH(catalog->arena, &process->placed.placements, {key, role, catalog_place(catalog, unit)});
        map_at(catalog->arena, &process->indexes, key)->number = process->placed.placements.count;
    }
    PackPlacement *placement = placement_of(process, key);
    if (role < placement->role)
        placement->role = role;
    if (role == PACK_ROLE_GIVEN && unit->description.kind == PACK_KIND_EXECUTABLE && !process->executable)
        process->executable = unit;
    return placement;
}

void process_give(Process *process, Unit *unit)
{
    process_place(process, unit, unit->key, PACK_ROLE_GIVEN);
    VEC_PUSH(process->catalog->arena, &process->roots, unit);
}

static Unit *find_given(const Process *process, const char *name)
{
    Unit *unit = map_get(&process->given->by_install_name, name).pointer;
    if (!unit && !pack_is_system_library(name))
        unit = map_get(&process->given->by_leaf, text_leaf(name)).pointer;
    return unit && pack_arch_compatible(unit->description.arch, process->arch) ? unit : NULL;
}

/* `*by_name` is set for a given image that only its name matches. Which one of that name it is, the loader decides. */
static int find_library(Walk *walk, const Chain *chain, LinkResult *link, bool *by_name)
{
    const Process *process = walk->process;
    bool searches = !process->catalog->options->no_deps;
    *by_name = false;
    if (link->flags & PACK_LIBRARY_LAZY)
        return 0;
    if (searches) {
        link->found = map_get(&walk->loaded, link->name).pointer;
        int r = link->found ? 0 : dyld_search(&walk->dyld, chain, link);
        if (r < 0 || link->found)
            return r;
    }

    Unit *given = find_given(process, link->name);
    if (given) {
        *link = (LinkResult){link->name, link->flags, given};
        *by_name = true;
        return 0;
    }
    if (!link_is_missing(link->outcome))
        return 0;
    if (!process->executable)
        return dyld_search_beside(&walk->dyld, chain, link);
    if (link->outcome == LINK_ABSENT)
        near_miss_explain(&walk->dyld, chain, link);
    return 0;
}

/* From now on its install name satisfies any load command, whatever that one's run paths are. */
static void load(Walk *walk, Unit *library)
{
    process_place(walk->process, library, library->key, PACK_ROLE_DEPENDENCY);
    if (library->description.install_name[0])
        keep_first(walk->arena, &walk->loaded, library->description.install_name, library);
}

/* dyld finds all of an image's libraries, and then each of theirs. That decides whose run paths a library inherits. */
static int visit(Walk *walk, Unit *unit, const Chain *parent)
{
    Arena *arena = walk->arena;
    if (map_get(&walk->walked, unit->key).pointer)
        return 0;
    Walked *walked = ARENA_NEW(arena, Walked);
    walked->unit = unit;
    map_at(arena, &walk->walked, unit->key)->pointer = walked;
    VEC_PUSH(arena, &walk->process->walked, walked);

    Chain chain = {unit, parent};
    PackTexts resolved = {0};
    VEC_EACH (library, &unit->description.libraries) {
        LinkResult link = {library->name, library->flags};
        bool by_name;
        int r = find_library(walk, &chain, &link, &by_name);
        if (r < 0)
            return r;
        VEC_PUSH(arena, &walked->links, link);
        VEC_PUSH(arena, &resolved, link.found && !by_name ? link.found->key : "");
        if (link.found)
            load(walk, link.found);
    }
    while (resolved.count && !resolved.items[resolved.count - 1][0])
        resolved.count--;
    placement_of(walk->process, unit->key)->resolved = resolved;

    VEC_EACH (link, &walked->links) {
        int r = link->found ? visit(walk, link->found, &chain) : 0;
        if (r < 0)
            return r;
    }
    return 0;
}

/* The inserted libraries are loaded before the executable's own, but their libraries are loaded after. */
static int visit_executable(Walk *walk, Unit *executable)
{
    Process *process = walk->process;
    Chain chain = {executable};
    VEC_EACH (path, &walk->dyld.environment.insert_libraries) {
        LinkResult link = {*path};
        bool by_name;
        int r = find_library(walk, &chain, &link, &by_name);
        if (r < 0)
            return r;
        VEC_PUSH(walk->arena, &process->inserted, link);
        if (link.found)
            load(walk, link.found);
    }

    int r = visit(walk, executable, NULL);
    VEC_EACH (link, &process->inserted)
        if (r == 0 && link->found)
            r = visit(walk, link->found, &chain);
    return r;
}

/* Whose run paths a given image inherits. A plug-in that is given alone has those of the app that it lies in. */
static const Unit *host_of(Process *process, const Unit *unit)
{
    Catalog *catalog = process->catalog;
    if (process->executable)
        return process->executable->file ? process->executable : NULL;
    if (unit->description.kind != PACK_KIND_BUNDLE || catalog->options->no_deps)
        return NULL;
    for (File *folder = unit->file->parent; folder; folder = folder->parent) {
        File *file = bundle_is_named(folder) ? bundle_executable(catalog->arena, folder) : NULL;
        Unit *host;
        if (!file || catalog_unit(catalog, file, process->arch, &host) < 0)
            continue;
        if (host->description.kind == PACK_KIND_EXECUTABLE)
            return host;
    }
    return NULL;
}

static int visit_given(Walk *walk, Unit *unit)
{
    Chain host = {host_of(walk->process, unit)};
    return visit(walk, unit, host.unit ? &host : NULL);
}

/* The executable, then what no other given image links, then the rest: so run paths are handed down. */
static int visit_roots(Walk *walk)
{
    const Process *process = walk->process;
    Map linked = {0};
    VEC_EACH (root, &process->roots)
        VEC_EACH (library, &(*root)->description.libraries)
            map_add(walk->arena, &linked, text_leaf(library->name));

    int r = 0;
    VEC_EACH (root, &process->roots)
        if (process->executable && *root == process->executable)
            r = visit_executable(walk, *root);
    VEC_EACH (root, &process->roots)
        if (r == 0 && !map_get(&linked, text_leaf((*root)->key)).number)
            r = visit_given(walk, *root);
    VEC_EACH (root, &process->roots)
        if (r == 0)
            r = visit_given(walk, *root);
    return r;
}

static Walked *walked_of(const Walk *walk, const Unit *unit)
{
    Walked *walked = map_get(&walk->walked, unit->key).pointer;
    assert(walked);
    return walked;
}

static void mark_running(const Walk *walk, const Unit *unit)
{
    Walked *walked = walked_of(walk, unit);
    if (walked->runs)
        return;
    walked->runs = true;
    VEC_EACH (link, &walked->links)
        if (link->found && !(link->flags & PACK_LIBRARY_DELAY_INIT))
            mark_running(walk, link->found);
}

/* The runtime is not told of an image that only delay-init links reach, so to the loader that one is not linked. */
static void set_delayed_aside(const Walk *walk)
{
    const Process *process = walk->process;
    VEC_EACH (walked, &process->walked)
        if (placement_of(process, (*walked)->unit->key)->role == PACK_ROLE_GIVEN)
            mark_running(walk, (*walked)->unit);
    VEC_EACH (link, &process->inserted)
        if (link->found)
            mark_running(walk, link->found);

    VEC_EACH (walked, &process->walked) {
        if (!(*walked)->runs)
            placement_of(process, (*walked)->unit->key)->role = PACK_ROLE_UNLINKED;
        VEC_EACH (link, &(*walked)->links)
            if (link->found && !walked_of(walk, link->found)->runs)
                link->outcome = LINK_DELAYED;
    }
}

/* A path inside the app is short, and the same wherever the app lies. */
static const char *path_for_people(Arena *arena, const File *file)
{
    const File *app = bundle_outermost(file);
    return app ? file_path_from(arena, app, file) : file_shown(arena, file);
}

SearchedLink process_record_link(Arena *arena, SearchRecord *record, const LinkResult *link)
{
    PackStrings *strings = &record->strings;
    return (SearchedLink){
        .outcome = link->outcome,
        .name = pack_strings_intern(arena, strings, link->name),
        .key = pack_strings_intern(arena, strings, link->found ? link->found->key : NULL),
        .file = pack_strings_intern(arena, strings, link->file ? path_for_people(arena, link->file) : NULL),
        .detail = pack_strings_intern(arena, strings, link->detail),
    };
}

/* Most records hold only their flags. A host's libraries are walked again for each plug-in, so those are shared. */
static Bytes encode_shared(Catalog *catalog, const SearchRecord *record)
{
    MapValue *known = map_at_number(catalog->arena, &catalog->bare_records, search_record_flags(record));
    if (!known->pointer) {
        Bytes *encoded = ARENA_NEW(catalog->arena, Bytes);
        *encoded = fact_encode(catalog->arena, &FACT_SEARCH_RECORD, record).encoded;
        known->pointer = encoded;
    }
    return *(const Bytes *)known->pointer;
}

static Bytes encode_record(const Walk *walk, const Walked *walked)
{
    const Process *process = walk->process;
    Arena *arena = walk->arena;
    SearchRecord record = {0};
    uint32_t flags = walked->runs ? 0 : SEARCH_DELAYED;
    if (process->executable)
        flags |= SEARCH_IN_LAUNCH;
    VEC_PUSH(arena, &record.flags, flags);

    uint32_t count = walked->links.count;
    while (count && walked->links.items[count - 1].outcome == LINK_PLAIN)
        count--;
    for (uint32_t i = 0; i < count; i++) {
        const LinkResult *link = &walked->links.items[i];
        SearchedLink stored = {LINK_PLAIN};
        if (link->outcome != LINK_PLAIN)
            stored = process_record_link(arena, &record, link);
        VEC_PUSH(arena, &record.links, stored);
    }
    if (walked->unit == process->executable)
        VEC_EACH (link, &process->inserted)
            VEC_PUSH(arena, &record.inserted, process_record_link(arena, &record, link));

    if (!record.links.count && !record.inserted.count)
        return encode_shared(process->catalog, &record);
    return fact_encode(arena, &FACT_SEARCH_RECORD, &record).encoded;
}

int process_follow_libraries(Process *process)
{
    Catalog *catalog = process->catalog;
    const Unit *executable = process->executable;
    Walk walk = {process, catalog->arena, {catalog, process->arch, executable}};
    if (executable && executable->file && !catalog->options->no_deps) {
        walk.dyld.environment = dyld_read_environment(catalog->arena, &executable->description);
        /* Of a fat library that has both, it needs this slice and not arm64. */
        if (text_equal(executable->description.arch, "arm64e"))
            walk.dyld.arch = "arm64e";
    }
    int r = visit_roots(&walk);
    if (r < 0 || catalog->options->no_deps)
        return r;

    set_delayed_aside(&walk);
    VEC_EACH (walked, &process->walked)
        placement_of(process, (*walked)->unit->key)->search = encode_record(&walk, *walked);
    return 0;
}
