/* Matches methods with their symbols. A linker can fold equal functions, so one address can have many of each. */
#include "method_origins.h"

#include "hash.h"

/* What a symbol such as -[Class(Category) selector] says. */
typedef struct Origin {
    uint64_t address;
    char side;
    Bytes class_name, category, selector;
    struct Origin *next; /* with the same origin_key() */
    bool taken;
} Origin;

static uint64_t origin_key(const Origin *origin)
{
    uint64_t seed = XXH3_64bits_withSeed(origin->class_name.data, origin->class_name.size, origin->address);
    return XXH3_64bits_withSeed(origin->selector.data, origin->selector.size, seed);
}

static bool is_same(Bytes a, Bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static Bytes between(const char *start, const char *end)
{
    return (Bytes){start, (size_t)(end - start)};
}

void origins_note_symbol(Origins *origins, uint64_t address, const char *name)
{
    const char *open = name[1] == '[' ? strchr(name, '(') : NULL;
    const char *close = open ? strchr(open, ')') : NULL;
    if (!close || close[1] != ' ' || !text_ends_with(close, "]"))
        return;

    Arena *arena = origins->image->arena;
    Origin *origin = ARENA_NEW(arena, Origin);
    *origin = (Origin){
        .address = address,
        .side = name[0],
        .class_name = between(name + 2, open),
        .category = between(open + 1, close),
        .selector = between(close + 2, close + strlen(close) - 1),
    };
    MapValue *first = map_at_number(arena, &origins->by_key, origin_key(origin));
    origin->next = first->pointer;
    first->pointer = origin;
    VEC_PUSH(arena, &origins->all, origin);
}

static bool may_name_method(const Origin *origin, const Origin *method)
{
    return !origin->taken && origin->address == method->address && origin->side == method->side &&
           is_same(origin->class_name, method->class_name) && is_same(origin->selector, method->selector);
}

/* Each symbol speaks for one method: that of its own category if there is one, else the first that asks. */
static const Origin *take_origin(Origins *origins, const Origin *method)
{
    Origin *chosen = NULL;
    Origin *first = map_get_number(&origins->by_key, origin_key(method)).pointer;
    for (Origin *origin = first; origin; origin = origin->next) {
        guard_spend(origins->image->guard, 1 + method->class_name.size + method->selector.size);
        if (may_name_method(origin, method) && (!chosen || is_same(origin->category, method->category)))
            chosen = origin;
    }
    if (chosen)
        chosen->taken = true;
    return chosen;
}

/* `stored_name` is the category's, or "" for a class's own body. */
static void set_origins(Origins *origins, const PackBody *body, const char *class_name, const char *stored_name)
{
    MappedImage *image = origins->image;
    Origin wanted = {.class_name = {class_name, strlen(class_name)}, .category = {stored_name, strlen(stored_name)}};
    for (int side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < body->methods[side].count; i++) {
            PackMethod *method = &image->pack.methods.items[body->methods[side].first + i];
            const char *selector = pack_string(&image->pack, method->selector);
            wanted.address = method->address;
            wanted.side = side ? '+' : '-';
            wanted.selector = (Bytes){selector, strlen(selector)};
            guard_spend(image->guard, wanted.class_name.size + wanted.selector.size);
            const Origin *origin = take_origin(origins, &wanted);
            if (origin && !is_same(origin->category, wanted.category))
                method->origin =
                    image_name(image, arena_copy(image->arena, origin->category.data, origin->category.size));
        }
    }
}

/* The symbols that no category took are of categories that the linker merged into their class. */
static void set_origins_in_classes(Origins *origins)
{
    MappedImage *image = origins->image;
    Map merged_into = {0};
    VEC_EACH (each, &origins->all) {
        const Origin *origin = *each;
        if (!origin->taken)
            map_add(image->arena, &merged_into,
                    arena_copy(image->arena, origin->class_name.data, origin->class_name.size));
    }
    VEC_EACH (cls, &image->pack.classes) {
        const char *name = pack_string(&image->pack, cls->name);
        if (map_get(&merged_into, name).number)
            set_origins(origins, &cls->body, name, "");
    }
}

const char *class_in_symbol(const char *symbol)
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

void origins_apply(Origins *origins)
{
    if (!origins->all.count)
        return;
    const PackImage *pack = &origins->image->pack;
    VEC_EACH (category, &pack->categories)
        set_origins(origins, &category->body, target_name(pack, category->target), pack_string(pack, category->name));
    set_origins_in_classes(origins);
}
