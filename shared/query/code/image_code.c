/* Indexes an image's references by target and by function, and names its functions. */
#include "image_code.h"

#include "facts.h"
#include "pack_image.h"
#include "survey.h"

#include <inttypes.h>

typedef struct CodeUser {
    uint32_t function;
    uint32_t use;
} CodeUser;

bool code_is_known(const Snapshot *world)
{
    CHAIN_EACH (Image, image, world, world->commit->images.head)
        if (!(image->flags & IMAGE_UNLINKED) && !image_has_fact(world, image, &FACT_REFERENCES))
            return false;
    return true;
}

bool code_is_decoded(const Snapshot *world)
{
    const char *arch = text_at(world, world->commit->arch);
    return arch && (pack_arch_compatible(arch, "arm64") || pack_arch_compatible(arch, "x86_64"));
}

static const char ACCEPTS_BRIEF_KEY;

void code_accept_brief(Query *query)
{
    map_add_number(query->memo.arena, &query->memo.values, (uintptr_t)&ACCEPTS_BRIEF_KEY);
}

int code_of_image(Query *query, const Snapshot *world, const Image *image, ImageCode **code)
{
    bool is_brief = map_get_number(&query->memo.values, (uintptr_t)&ACCEPTS_BRIEF_KEY).number &&
                    image_has_fact(world, image, &FACT_BRIEF_REFERENCES);
    const void *facts;
    int r = query_read_fact(query, world, image, is_brief ? &FACT_BRIEF_REFERENCES : &FACT_REFERENCES, &facts);
    if (r < 0)
        return r;
    Memo *memo = query_memo(query, world, ref_of(world, image));
    MapValue *known = map_at_number(memo->arena, &memo->values, (uintptr_t)facts);
    if (!known->pointer)
        known->pointer = ARENA_NEW(memo->arena, ImageCode);

    /* A host's code is kept for its next plug-in, whose query has a snapshot of its own. */
    *code = known->pointer;
    (*code)->world = world;
    (*code)->image = image;
    (*code)->facts = facts;
    (*code)->arena = memo->arena;
    return 0;
}

int code_of_loaded_images(Query *query, const Snapshot *world, ImageCodes *codes)
{
    static const char memo_keys[2];
    uint64_t key = (uintptr_t)&memo_keys[world != query->world];
    const ImageCodes *known = map_get_number(&query->memo.values, key).pointer;
    *codes = known ? *known : (ImageCodes){0};
    if (known)
        return 0;
    RefList images = CHAIN_IN_ORDER(Image, query->arena, world, world->commit->images.head);
    VEC_EACH (ref, &images) {
        const Image *image = AT(Image, world, *ref);
        if (image->flags & IMAGE_UNLINKED)
            continue;
        ImageCode *code;
        int r = code_of_image(query, world, image, &code);
        if (r < 0)
            return r;
        VEC_PUSH(query->arena, codes, code);
    }
    map_at_number(query->arena, &query->memo.values, key)->pointer = arena_copy(query->arena, codes, sizeof *codes);
    return 0;
}

int64_t code_find_target(ImageCode *code, TargetKind kind, const char *name)
{
    if (!code->targets_are_mapped[kind]) {
        for (uint32_t i = 0; i < code->facts->targets.count; i++)
            if (code->facts->targets.items[i].kind == kind)
                map_at(code->arena, &code->targets[kind], code_target_name(code, i))->number = i + 1;
        code->targets_are_mapped[kind] = true;
    }
    return (int64_t)map_get(&code->targets[kind], name).number - 1;
}

int64_t code_target_of_function(ImageCode *code, const CodeFunction *function)
{
    const References *facts = code->facts;
    if (!code->function_targets) {
        code->function_targets = ARENA_ARRAY(code->arena, uint32_t, facts->functions.count);
        for (uint32_t i = 0; i < facts->targets.count; i++)
            if (facts->targets.items[i].function)
                code->function_targets[facts->targets.items[i].function - 1] = i + 1;
    }
    return (int64_t)code->function_targets[function - facts->functions.items] - 1;
}

CodeReferences site_references(Site site)
{
    if (!site.function || !site.function->references.count)
        return (CodeReferences){0};
    PackRange range = site.function->references;
    return (CodeReferences){site.code->facts->references.items + range.first, range.count};
}

SelectorArguments site_arguments(Site site)
{
    if (!site.function || !site.function->arguments.count)
        return (SelectorArguments){0};
    PackRange range = site.function->arguments;
    return (SelectorArguments){site.code->facts->arguments.items + range.first, range.count};
}

/* A counting sort of the references by target. */
static void index_users(ImageCode *code)
{
    const References *facts = code->facts;
    uint32_t *first = ARENA_ARRAY(code->arena, uint32_t, (size_t)facts->targets.count + 2);
    VEC_EACH (function, &facts->functions) {
        CodeReferences references = site_references((Site){code, function});
        VEC_EACH (reference, &references)
            first[reference_target(*reference) + 2]++;
    }
    for (uint32_t i = 0; i < facts->targets.count; i++)
        first[i + 2] += first[i + 1];

    /* Each run's start lies one place too far, and is moved up to the next run's start as the run is filled. */
    code->users = arena_reserve(code->arena, facts->references.count, sizeof(CodeUser));
    for (uint32_t i = 0; i < facts->functions.count; i++) {
        CodeReferences references = site_references((Site){code, &facts->functions.items[i]});
        VEC_EACH (reference, &references)
            code->users[first[reference_target(*reference) + 1]++] = (CodeUser){i, reference_use(*reference)};
    }
    code->first_user = first;
}

void code_add_users(ImageCode *code, int64_t target, Arena *arena, SiteList *sites)
{
    if (target == NO_TARGET)
        return;
    if (!code->first_user)
        index_users(code);
    uint32_t first = code->first_user[target];
    uint32_t end = code->first_user[target + 1];
    if (first == end)
        VEC_PUSH(arena, sites, {code});
    for (uint32_t i = first; i < end; i++)
        VEC_PUSH(arena, sites, {code, &code->facts->functions.items[code->users[i].function], code->users[i].use});
}

/* The compiler turns a few common messages into calls of the runtime. */
static const struct {
    const char *selector, *symbol;
} SHORT_CUTS[] = {
    {"alloc", "_objc_alloc"},
    {"alloc", "_objc_alloc_init"},
    {"allocWithZone:", "_objc_allocWithZone"},
    {"class", "_objc_opt_class"},
    {"init", "_objc_alloc_init"},
    {"isKindOfClass:", "_objc_opt_isKindOfClass"},
    {"new", "_objc_opt_new"},
    {"respondsToSelector:", "_objc_opt_respondsToSelector"},
    {"self", "_objc_opt_self"},
};

static void add_users_of(ImageCode *code, TargetKind kind, const char *name, Arena *arena, SiteList *sites)
{
    code_add_users(code, code_find_target(code, kind, name), arena, sites);
}

/* Code reaches a selector or a symbol in several ways, so a function can be added more than once. */
static void add_users_by_any_way(ImageCode *code, TargetKind kind, const char *name, Arena *arena, SiteList *sites)
{
    add_users_of(code, kind, name, arena, sites);
    if (kind == TARGET_SELECTOR) {
        add_users_of(code, TARGET_SPELLED_SELECTOR, name, arena, sites);
        for (size_t i = 0; i < COUNT_OF(SHORT_CUTS); i++)
            if (text_equal(SHORT_CUTS[i].selector, name))
                add_users_of(code, TARGET_SYMBOL, SHORT_CUTS[i].symbol, arena, sites);
    } else if (kind == TARGET_SYMBOL) {
        VEC_EACH (function, &code->facts->functions)
            if (function->symbol && text_equal(pack_strings_at(&code->facts->strings, function->symbol), name))
                code_add_users(code, code_target_of_function(code, function), arena, sites);
    }
}

static int compare_sites(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const Site *)a)->function;
    uintptr_t right = (uintptr_t)((const Site *)b)->function;
    return (left > right) - (left < right);
}

/* Puts an image's sites in address order, each once. The image alone stays only if no function is known. */
static void merge_sites(SiteList *sites, uint32_t first)
{
    if (sites->count - first < 2)
        return;
    vec_sort(sites->items + first, sites->count - first, sizeof(Site), compare_sites);
    Site *kept = sites->items + first;
    for (const Site *site = kept + 1; site != sites->items + sites->count; site++) {
        if (site->function == kept->function)
            kept->use |= site->use;
        else if (!kept->function)
            *kept = *site;
        else
            *++kept = *site;
    }
    sites->count = (uint32_t)(kept - sites->items) + 1;
}

int code_find_users(Query *query, const Snapshot *world, TargetKind kind, const char *name, Arena *arena,
                    SiteList *sites)
{
    ImageCodes codes;
    int r = code_of_loaded_images(query, world, &codes);
    if (r < 0)
        return r;
    VEC_EACH (code, &codes) {
        uint32_t first = sites->count;
        add_users_by_any_way(*code, kind, name, arena, sites);
        merge_sites(sites, first);
    }
    return 0;
}

Site code_site_at(ImageCode *code, uint64_t address)
{
    return (Site){code, references_function_at(code->facts, address)};
}

TargetNames site_targets(Arena *arena, Site site, TargetKind kind)
{
    TargetNames names = {0};
    CodeReferences references = site_references(site);
    VEC_EACH (reference, &references)
        if (site.code->facts->targets.items[reference_target(*reference)].kind == kind)
            VEC_PUSH(arena, &names, code_target_name(site.code, reference_target(*reference)));
    return names;
}

bool site_refers_to(Site site, TargetKind kind, const char *name)
{
    CodeReferences references = site_references(site);
    VEC_EACH (reference, &references) {
        uint32_t target = reference_target(*reference);
        TargetKind found = site.code->facts->targets.items[target].kind;
        if (found == TARGET_SPELLED_SELECTOR)
            found = TARGET_SELECTOR;
        if (found == kind && text_equal(code_target_name(site.code, target), name))
            return true;
    }
    return false;
}

bool site_is_arclite(Site site)
{
    const FunctionMethod *method = site_methods(site);
    return method && text_equal(definition_stored_class(site.code->world, method->definition), "__ARCLite__");
}

/* From the last method to the first, so that each function's chain starts with its first. */
static void index_methods(ImageCode *code)
{
    const References *facts = code->facts;
    code->methods = ARENA_ARRAY(code->arena, FunctionMethod *, facts->functions.count);
    RefList lists = image_method_lists(code->arena, code->world, code->image);
    const CodeFunction *function = NULL;
    for (uint32_t i = lists.count; i-- > 0;) {
        const MethodList *list = AT(MethodList, code->world, lists.items[i]);
        FunctionMethod *entries = ARENA_ARRAY(code->arena, FunctionMethod, list->count);
        for (uint32_t j = list->count; j-- > 0;) {
            uint64_t address = list_methods(list)[j].address;
            /* A list is mostly in the order of the code, so the function before the last one is tried first. */
            bool is_next = function && function != facts->functions.items && function[-1].address == address;
            function = is_next ? function - 1 : references_function_at(facts, address);
            if (!function || function->address != address)
                continue;
            FunctionMethod **head = &code->methods[function - facts->functions.items];
            entries[j] = (FunctionMethod){{list, j}, *head};
            *head = &entries[j];
        }
    }
}

const FunctionMethod *site_methods(Site site)
{
    if (!site.function)
        return NULL;
    if (!site.code->methods)
        index_methods(site.code);
    return site.code->methods[site.function - site.code->facts->functions.items];
}

const char *site_function_name(Arena *arena, Site site)
{
    const Snapshot *world = site.code->world;
    const FunctionMethod *method = site_methods(site);
    if (method)
        return definition_symbol(arena, world, method->definition,
                                 definition_source_category(world, method->definition));
    if (!site.function || !site.function->symbol)
        return NULL;
    return pack_strings_at(&site.code->facts->strings, site.function->symbol);
}

const char *site_name(Arena *arena, Site site)
{
    if (!site.function)
        return "code";
    return site_function_name(arena, site) ?: arena_printf(arena, "0x%" PRIx64, site.function->address);
}

const char *site_member(Site site)
{
    Array members = site.code->image->members;
    uint32_t member = site.function ? site.function->member : 0;
    if (!member || member > members.count)
        return NULL;
    return text_at(site.code->world, ITEMS(Member, site.code->world, members)[member - 1].name);
}

Party site_party(Site site)
{
    return (Party){ref_of(site.code->world, site.code->image), site_member(site)};
}

const char *site_phrase(Arena *arena, Site site)
{
    return arena_printf(arena, "%s in %s", site_name(arena, site),
                        party_name(arena, site.code->world, site_party(site)));
}

Value site_row(Arena *arena, Site site)
{
    const Snapshot *world = site.code->world;
    Party party = site_party(site);
    return MAP_NEW(arena, {"function", value_text(site_function_name(arena, site))},
                   {"address", site.function ? value_address(site.function->address) : NIL},
                   {"image", value_text(image_label(world, party.image))}, {"member", value_text(party.member)},
                   {"place", value_text(party_name(arena, world, party))});
}
