/* Facts that the runtime never needs but people do. A stripped file lacks some, and its pack says which. */
#include "metadata.h"

#include "hash.h"

/* What a symbol such as -[Class(Category) selector] says. A linker can fold equal functions, so an address has many. */
typedef struct Origin {
    uint64_t address;
    char side;
    Bytes class, category, selector;
    struct Origin *next; /* with the same origin_key() */
    bool taken;
} Origin;

typedef struct {
    MappedImage *image;
    Map origins; /* by origin_key() */
    VEC(const Origin *) noted;
    Map unnamed; /* symbols, by the address of an initializer or stub; UNNAMED until one is seen */
} Annotator;

static char UNNAMED[] = "";

static uint64_t origin_key(const Origin *origin)
{
    uint64_t seed = XXH3_64bits_withSeed(origin->class.data, origin->class.size, origin->address);
    return XXH3_64bits_withSeed(origin->selector.data, origin->selector.size, seed);
}

static bool is_same(Bytes a, Bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static void note_method_symbol(Annotator *annotator, uint64_t address, const char *name)
{
    Arena *arena = annotator->image->arena;
    const char *open = name[1] == '[' ? strchr(name, '(') : NULL, *close = open ? strchr(open, ')') : NULL;
    if (!close || close[1] != ' ' || !text_ends_with(close, "]"))
        return;
    Origin *origin = ARENA_NEW(arena, Origin);
    *origin = (Origin){address,
                       name[0],
                       {name + 2, (size_t)(open - name - 2)},
                       {open + 1, (size_t)(close - open - 1)},
                       {close + 2, strlen(close) - 3}};
    MapValue *first = map_at_number(arena, &annotator->origins, origin_key(origin));
    origin->next = first->pointer;
    first->pointer = origin;
    VEC_PUSH(arena, &annotator->noted, origin);
}

/* Embedded bitcode gives every member _llvm.cmdline and _llvm.embedded.module, which no code refers to. */
static bool can_pull_in_member(const MachO *macho, Symbol symbol)
{
    return !(symbol.flags & N_WEAK_DEF) && !text_starts_with(macho_symbol_name(macho, symbol), "_llvm.");
}

static void read_symbols(Annotator *annotator, const MachO *macho, PackMember *member)
{
    MappedImage *image = annotator->image;
    image->guard->subject = macho->name;
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        if (!symbol_is_defined(symbol))
            continue;
        if (!(symbol.type & N_EXT))
            image->pack.facts |= PACK_FACT_SYMBOLS;
        else if (member && can_pull_in_member(macho, symbol))
            member->flags &= ~(uint32_t)PACK_MEMBER_ONLY_CATEGORIES;
        uint8_t first = view_u8(&macho->symbol_names, symbol.name);
        if (first == '-' || first == '+') {
            note_method_symbol(annotator, symbol.address, macho_symbol_name(macho, symbol));
        } else if (first == '_' && map_get_number(&annotator->unnamed, symbol.address).pointer) {
            MapValue *known = map_at_number(image->arena, &annotator->unnamed, symbol.address);
            if (!text_starts_with(known->pointer, CLASS_SYMBOL_PREFIX))
                known->pointer = (void *)macho_symbol_name(macho, symbol);
        }
    }
}

/* Each symbol speaks for one method: that of its own category if there is one, else the first that asks. */
static Origin *take_origin(Annotator *annotator, const Origin *method)
{
    Origin *chosen = NULL;
    for (Origin *origin = map_get_number(&annotator->origins, origin_key(method)).pointer; origin;
         origin = origin->next) {
        guard_spend(annotator->image->guard, 1 + method->class.size + method->selector.size);
        if (!origin->taken && origin->address == method->address && origin->side == method->side &&
            is_same(origin->class, method->class) && is_same(origin->selector, method->selector) &&
            (!chosen || is_same(origin->category, method->category)))
            chosen = origin;
    }
    if (chosen)
        chosen->taken = true;
    return chosen;
}

static void set_origins(Annotator *annotator, const PackBody *body, const char *class, const char *stored_name)
{
    MappedImage *image = annotator->image;
    Origin wanted = {.class = {class, strlen(class)}, .category = {stored_name, strlen(stored_name)}};
    for (int side = 0; side < 2; side++)
        for (uint32_t i = 0; i < body->methods[side].count; i++) {
            PackMethod *method = &image->pack.methods.items[body->methods[side].first + i];
            const char *selector = pack_string(&image->pack, method->selector);
            wanted.address = method->address;
            wanted.side = side ? '+' : '-';
            wanted.selector = (Bytes){selector, strlen(selector)};
            guard_spend(image->guard, wanted.class.size + wanted.selector.size);
            const Origin *origin = take_origin(annotator, &wanted);
            if (origin && !is_same(origin->category, wanted.category))
                method->origin =
                    image_name(image, arena_copy(image->arena, origin->category.data, origin->category.size));
        }
}

/* The symbols that no category took are of categories that the linker merged into their class. */
static void set_origins_in_classes(Annotator *annotator)
{
    MappedImage *image = annotator->image;
    Map merged_into = {0};
    VEC_EACH (origin, &annotator->noted)
        if (!(*origin)->taken)
            map_add(image->arena, &merged_into, arena_copy(image->arena, (*origin)->class.data, (*origin)->class.size));
    VEC_EACH (class, &image->pack.classes)
        if (map_get(&merged_into, pack_string(&image->pack, class->name)).number)
            set_origins(annotator, &class->body, pack_string(&image->pack, class->name), "");
}

static const char *class_in_symbol(const char *symbol)
{
    return text_starts_with(symbol, CLASS_SYMBOL_PREFIX) ? symbol + strlen(CLASS_SYMBOL_PREFIX) : "";
}

static const char *target_name(const PackImage *pack, PackLink link)
{
    if (!link)
        return "";
    if (pack_link_is_bind(link))
        return class_in_symbol(pack_string(pack, pack->binds.items[pack_link_index(link)].symbol));
    return pack_string(pack, pack->classes.items[pack_link_index(link)].name);
}

static void name_from_symbols(MappedImage *image)
{
    PackImage *pack = &image->pack;
    Annotator annotator = {image};
    VEC_EACH (initializer, &pack->initializers)
        map_at_number(image->arena, &annotator.unnamed, initializer->address)->pointer = UNNAMED;
    VEC_EACH (class, &pack->classes)
        if (class->body.flags & PACK_CLASS_STUB)
            map_at_number(image->arena, &annotator.unnamed, class->address)->pointer = UNNAMED;
    VEC_EACH (category, &pack->categories)
        if (category->body.member)
            pack->members.items[category->body.member - 1].flags |= PACK_MEMBER_ONLY_CATEGORIES;
    for (uint32_t i = 0; i < image->files.count; i++)
        read_symbols(&annotator, &image->files.items[i], pack->members.count ? &pack->members.items[i] : NULL);

    VEC_EACH (initializer, &pack->initializers)
        initializer->symbol =
            pack_intern(image->arena, pack, map_get_number(&annotator.unnamed, initializer->address).pointer);
    VEC_EACH (class, &pack->classes)
        if (class->body.flags & PACK_CLASS_STUB)
            class->name =
                image_name(image, class_in_symbol(map_get_number(&annotator.unnamed, class->address).pointer));
    if (!annotator.noted.count)
        return;
    VEC_EACH (category, &pack->categories)
        set_origins(&annotator, &category->body, target_name(pack, category->target),
                    pack_string(pack, category->name));
    set_origins_in_classes(&annotator);
}

typedef VEC(uint64_t) Addresses;

/* The index of the first boundary above the address. Methods mostly come in address order, so try `guess` first. */
static uint32_t boundary_after(const Addresses *boundaries, uint64_t address, uint32_t guess)
{
    uint32_t low = 0, high = boundaries->count;
    if (guess && guess < high && boundaries->items[guess - 1] <= address && address < boundaries->items[guess])
        return guess;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (boundaries->items[middle] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const Section *section_at(MappedImage *image, const MachO *macho, uint64_t address)
{
    guard_spend(image->guard, macho->sections.count);
    VEC_EACH (section, &macho->sections)
        if (address - section->address < section->size)
            return section;
    return NULL;
}

static void measure_methods(MappedImage *image, const MachO *macho)
{
    uint64_t mask = macho->cpu == CPU_ARM ? ~UINT64_C(1) : UINT64_MAX; /* the Thumb bit */
    Addresses starts = {0};
    View deltas = macho->function_starts;
    VEC_RESERVE(image->arena, &starts, macho_most_functions(macho));
    for (uint64_t address = macho->base_address, delta; deltas.size && (delta = view_take_uleb(&deltas));)
        VEC_PUSH(image->arena, &starts, (address += delta) & mask);
    if (!starts.count)
        return;
    image->pack.facts |= PACK_FACT_METHOD_SIZES;
    const Section *section = NULL;
    uint32_t next = 0;
    VEC_EACH (method, &image->pack.methods) {
        uint64_t address = method->address & mask;
        if (!section || address - section->address >= section->size)
            section = address ? section_at(image, macho, address) : NULL;
        if (!section)
            continue;
        uint64_t size = section->size - (address - section->address);
        next = boundary_after(&starts, address, next + 1);
        if (next < starts.count && starts.items[next] - address < size)
            size = starts.items[next] - address;
        method->size = size <= UINT32_MAX ? (uint32_t)size : 0;
    }
}

void metadata_annotate(MappedImage *image)
{
    name_from_symbols(image);
    if (image->pack.kind != PACK_KIND_OBJECTS)
        measure_methods(image, image->files.items);
}
