/* From the paths that were given to the images that they stand for, all of one architecture. */
#include "selection.h"

#include "read_ahead.h"

/* No real set of files has more, and a made-up one must not make the choice slow. */
enum { MOST_ARCHS = 64 };

bool selection_claim(Arena *arena, Selection *selection, const File *file)
{
    return map_add(arena, &selection->handled, file->key);
}

/* A pack counts as one slice. */
static Slices slices_of(Catalog *catalog, const Input *input)
{
    Slices slices = {0};
    const Slices *known;
    if (input->pack)
        VEC_PUSH(catalog->arena, &slices, {input_pack_arch(input)});
    else if (catalog_slices(catalog, input->file, &known) == 0)
        slices = *known;
    return slices;
}

static PackTexts list_archs(Catalog *catalog, const Inputs *inputs)
{
    PackTexts archs = {0};
    Map seen = {0};
    VEC_EACH (input, inputs) {
        Slices slices = slices_of(catalog, input);
        VEC_EACH (slice, &slices)
            if (archs.count < MOST_ARCHS && map_add(catalog->arena, &seen, slice->arch))
                VEC_PUSH(catalog->arena, &archs, slice->arch);
    }
    return archs;
}

static uint32_t count_inputs_with(Catalog *catalog, const Inputs *inputs, const char *arch)
{
    uint32_t count = 0;
    VEC_EACH (input, inputs) {
        Slices slices = slices_of(catalog, input);
        count += slices_find(&slices, arch) != NULL;
    }
    return count;
}

static int refuse_to_choose(Catalog *catalog, const Inputs *inputs, const PackTexts *archs)
{
    TextBuilder present = {0};
    VEC_EACH (arch, archs)
        text_add_item(catalog->arena, &present, ", ", *arch);
    const File *first = inputs->items[0].source;
    bool several = inputs->items[inputs->count - 1].source != first;
    return error_set(catalog->error, ERROR_INPUT, "there is code for %s in %s%s; choose an architecture with --arch",
                     text_of(&present), file_shown(catalog->arena, first), several ? " and the other inputs" : "");
}

/* The architecture that most inputs have; among equals, the best ranked. Between two that have no rank, none. */
static int choose_arch(Catalog *catalog, const Inputs *inputs)
{
    PackTexts archs = list_archs(catalog, inputs);
    uint32_t most = 0;
    bool tied = false;
    VEC_EACH (arch, &archs) {
        uint32_t count = count_inputs_with(catalog, inputs, *arch);
        if (count > most || (count == most && arch_rank(*arch) < arch_rank(catalog->arch))) {
            catalog->arch = *arch;
            most = count;
            tied = false;
        } else if (count == most && arch_rank(catalog->arch) == ARCH_RANK_OTHER) {
            tied |= !pack_arch_compatible(*arch, catalog->arch);
        }
    }
    return tied ? refuse_to_choose(catalog, inputs, &archs) : 0;
}

static int check_arch(Catalog *catalog, const Input *input)
{
    const Slice *slice;
    if (!input->pack)
        return catalog_slice(catalog, input->file, catalog->arch, &slice);
    const char *arch = input_pack_arch(input);
    if (pack_arch_compatible(arch, catalog->arch))
        return 0;
    const ScanOptions *options = catalog->options;
    const char *reason = !options->arch && options->world_arch ? ", which the world holds" : "";
    const char *other_way = options->world_arch ? "another world (-w)" : "its own";
    return error_set(catalog->error, ERROR_INPUT,
                     "%s is an image pack of %s code, not %s%s; make a pack for that architecture, or use %s",
                     file_shown(catalog->arena, input->file), arch, catalog->arch, reason, other_way);
}

/* A folder can mix architectures, but each path that was given must have something to offer. */
static int keep_usable_inputs(Catalog *catalog, Selection *selection, const Inputs *of_one_path)
{
    bool usable = false;
    VEC_EACH (input, of_one_path)
        usable = usable || check_arch(catalog, input) == 0;
    if (!usable)
        return check_arch(catalog, &of_one_path->items[0]);

    VEC_EACH (input, of_one_path) {
        if (check_arch(catalog, input) < 0)
            catalog_pass_over(catalog);
        else if (selection_claim(catalog->arena, selection, input->file))
            VEC_PUSH(catalog->arena, &selection->inputs, *input);
    }
    return 0;
}

/* The inputs of one path lie next to each other. */
static int keep_all_usable_inputs(Catalog *catalog, Selection *selection, const Inputs *all)
{
    uint32_t first = 0;
    while (first < all->count) {
        uint32_t count = 1;
        while (first + count < all->count && all->items[first + count].source == all->items[first].source)
            count++;
        int r = keep_usable_inputs(catalog, selection, &(Inputs){all->items + first, count});
        if (r < 0)
            return r;
        first += count;
    }
    return 0;
}

/*
 * The object files share one image, which stands where the first of them does. It has that one's key, unless that is
 * one of several in a folder or archive, which then names them all.
 */
static int read_objects(Catalog *catalog, Input *const *objects, uint32_t count)
{
    Input *first = objects[0];
    Files files = {0};
    for (uint32_t i = 0; i < count; i++)
        VEC_PUSH(catalog->arena, &files, objects[i]->file);
    int r = catalog_objects(catalog, &files, catalog->arch, &first->units);
    if (r < 0)
        return r;
    bool has_siblings = count > 1 && objects[1]->source == first->source;
    if (has_siblings && first->source->name[0])
        first->units->key = first->source->key;
    return 0;
}

static int read_inputs(Catalog *catalog, Selection *selection)
{
    VEC(Input *) objects = {0};
    VEC_EACH (input, &selection->inputs) {
        if (input->pack)
            continue;
        const Slice *slice;
        int r = catalog_slice(catalog, input->file, catalog->arch, &slice);
        if (r < 0)
            return r;
        if (slice->kind == PACK_KIND_OBJECTS) {
            VEC_PUSH(catalog->arena, &objects, input);
            continue;
        }
        r = catalog_unit(catalog, input->file, catalog->arch, &input->units);
        if (r < 0)
            return r;
        given_names_add(catalog->arena, &selection->given, input->units);
    }
    return objects.count ? read_objects(catalog, objects.items, objects.count) : 0;
}

/* A pack stands for the paths that it was made from, and brings the warnings of its scan. */
static void note_source(Catalog *catalog, const File *source, const Pack *pack)
{
    if (!pack) {
        VEC_PUSH(catalog->arena, &catalog->pack->inputs, source->key);
        return;
    }
    VEC_EACH (path, &pack->inputs)
        VEC_PUSH(catalog->arena, &catalog->pack->inputs, *path);
    VEC_EACH (warning, &pack->warnings)
        catalog_warn(catalog, *warning);
}

static int collect_inputs(Catalog *catalog, Inputs *inputs)
{
    Map sources = {0};
    VEC_EACH (source, &catalog->options->inputs) {
        if (!map_add(catalog->arena, &sources, (*source)->key))
            continue;
        int r = inputs_collect(catalog, *source, inputs);
        if (r < 0)
            return r;
        note_source(catalog, *source, inputs->items[inputs->count - 1].pack);
    }
    return catalog->arch ? 0 : choose_arch(catalog, inputs);
}

/* What is searched decides the architecture only where there are no inputs. */
static int collect_searched(Catalog *catalog, Inputs *searched)
{
    VEC_EACH (source, &catalog->options->search) {
        int r = inputs_search(catalog, *source, searched);
        if (r < 0)
            return r;
    }
    return catalog->arch ? 0 : choose_arch(catalog, searched);
}

int selection_make(Catalog *catalog, Selection *selection)
{
    const ScanOptions *options = catalog->options;
    if (options->arch && options->world_arch && !pack_arch_compatible(options->arch, options->world_arch))
        return error_set(catalog->error, ERROR_INVALID,
                         "the world holds %s, not %s; use another world (-w) for that architecture",
                         options->world_arch, options->arch);
    catalog->arch = options->arch ? options->arch : options->world_arch;

    Inputs all = {0};
    int r = collect_inputs(catalog, &all);
    if (r < 0)
        return r;
    r = collect_searched(catalog, &selection->searched);
    if (r < 0)
        return r;
    r = keep_all_usable_inputs(catalog, selection, &all);
    if (r < 0)
        return r;
    read_ahead(catalog, &selection->inputs);
    return read_inputs(catalog, selection);
}
