/*
 * A library can lie unused in an app because nothing links it, or because dyld fails to find it for an image that
 * does. The second is already reported as a missing library, and one cause should give one finding. So each unused
 * library is marked here with what the searches know of it.
 */
#include "unlinked.h"

#include "bundle.h"

typedef struct {
    Catalog *catalog;
    Map found;          /* the identities of the libraries that some process loads */
    Map passed_over;    /* a LinkResult by the identity of the file that it meant */
    Map left_to_system; /* a LinkResult by file name */
    Map blamed_names;   /* the file names of what the blamed libraries link, directly or not */
} Survey;

/* A framework is linked even if the run paths led to another copy of its library, where a link used to be. */
static const char *identity_of(const File *file)
{
    const File *framework = bundle_framework_of(file);
    return (framework ? framework : file)->key;
}

static bool is_required(const LinkResult *link)
{
    return !(link->flags & PACK_LIBRARY_WEAK);
}

static void note_links(Survey *survey, const LinkResults *links)
{
    Arena *arena = survey->catalog->arena;
    VEC_EACH (link, links) {
        if (link->found) {
            map_add(arena, &survey->found, identity_of(link->found->file));
        } else if (link->file) {
            MapValue *known = map_at(arena, &survey->passed_over, identity_of(link->file));
            if (!known->pointer || is_required(link))
                known->pointer = link;
        } else if (link->outcome == LINK_SYSTEM || pack_is_system_library(link->name)) {
            map_at(arena, &survey->left_to_system, text_leaf(link->name))->pointer = link;
        }
    }
}

static bool is_blamed(const Survey *survey, const File *file)
{
    const LinkResult *link = map_get(&survey->passed_over, identity_of(file)).pointer;
    return link ? is_required(link) : map_get(&survey->blamed_names, file->name).number > 0;
}

/* Returns whether a name was new. The library may be of any architecture, since that may be what is wrong with it. */
static bool blame_libraries_of(Survey *survey, const Carried *carried)
{
    Catalog *catalog = survey->catalog;
    const Slices *slices;
    if (catalog_slices(catalog, carried->file, &slices) < 0)
        return false;
    const Slice *slice = slices_find(slices, carried->process->arch) ?: &slices->items[0];
    Unit *unit;
    if (catalog_unit(catalog, carried->file, slice->arch, &unit) < 0)
        return false;
    bool grew = false;
    VEC_EACH (library, &unit->description.libraries)
        grew |= map_add(catalog->arena, &survey->blamed_names, text_leaf(library->name));
    return grew;
}

/* What a blamed library links would be loaded too, once the fault is mended. */
static void spread_blame(Survey *survey, const CarriedList *unused)
{
    bool grew = true;
    while (grew) {
        grew = false;
        VEC_EACH (carried, unused)
            if (is_blamed(survey, carried->file))
                grew |= blame_libraries_of(survey, carried);
    }
}

/* No data if there is nothing to say but that it is unused. */
static Bytes encode_record(const Survey *survey, const File *file)
{
    Arena *arena = survey->catalog->arena;
    const LinkResult *passed_over = map_get(&survey->passed_over, identity_of(file)).pointer;
    const LinkResult *system = map_get(&survey->left_to_system, file->name).pointer;
    SearchRecord record = {0};
    if (is_blamed(survey, file))
        VEC_PUSH(arena, &record.flags, SEARCH_BLAMED);
    else if (passed_over)
        VEC_PUSH(arena, &record.missed, process_record_link(arena, &record, passed_over));
    else if (system)
        VEC_PUSH(arena, &record.missed,
                 process_record_link(arena, &record, &(LinkResult){system->name, .outcome = LINK_SYSTEM}));
    else
        return (Bytes){0};
    return fact_encode(arena, &FACT_SEARCH_RECORD, &record).encoded;
}

void unlinked_place(Catalog *catalog, const Processes *processes, const CarriedList *carried)
{
    Survey survey = {catalog};
    VEC_EACH (process, processes) {
        note_links(&survey, &(*process)->inserted);
        VEC_EACH (walked, &(*process)->walked)
            note_links(&survey, &(*walked)->links);
    }
    CarriedList unused = {0};
    VEC_EACH (library, carried)
        if (!map_get(&survey.found, identity_of(library->file)).number)
            VEC_PUSH(catalog->arena, &unused, *library);
    spread_blame(&survey, &unused);

    VEC_EACH (library, &unused) {
        Unit *unit;
        if (catalog_unit(catalog, library->file, library->process->arch, &unit) < 0) {
            catalog_pass_over(catalog);
            continue;
        }
        if (process_has(library->process, unit->key))
            continue;
        PackPlacement *placement = process_place(library->process, unit, unit->key, PACK_ROLE_UNLINKED);
        placement->search = encode_record(&survey, library->file);
    }
}
