/*
 * Code names nothing directly. It loads a selector, a class or an imported symbol from a slot that dyld or the runtime
 * fills, or it calls a stub that does. So what an address means follows from the section that it lies in.
 */
#include "targets.h"

#include "exports.h"
#include "functions.h"

#define STUB_PREFIX "_objc_msgSend$"
#define CLASS_STUB_PREFIX "_objc_msgSendClass$"

/* A reference has room for this many targets. No real image comes near it. */
enum { MOST_TARGETS = 1 << (32 - USE_BITS) };

/* No two slots or stubs start this close together. */
enum { SMALLEST_ENTRY = 4 };

typedef enum {
    AREA_OTHER,
    AREA_STUBS,         /* each jumps to an imported function */
    AREA_MESSAGE_STUBS, /* each loads a selector, and jumps to objc_msgSend */
    AREA_POINTERS,      /* the GOT and the lazy pointers */
    AREA_SELECTORS,
    AREA_MESSAGES, /* pairs of a function and a selector, in old code for x86_64 */
    AREA_CLASSES,
} AreaKind;

struct Area {
    const Section *section;
    const MachO *macho;
    AreaKind kind;
    uint64_t size; /* as far as the file has bytes for it */
    Place *places; /* for each SMALLEST_ENTRY bytes, once they are looked up; made on first use */
};

/* __objc_superrefs is left out: a method that calls super does not thereby use its own class. */
static AreaKind kind_of_section(const Section *section)
{
    uint32_t type = section->flags & SECTION_TYPE;
    if (type == S_SYMBOL_STUBS)
        return AREA_STUBS;
    if (type == S_NON_LAZY_SYMBOL_POINTERS || type == S_LAZY_SYMBOL_POINTERS)
        return AREA_POINTERS;
    if (text_equal(section->name, "__objc_stubs"))
        return AREA_MESSAGE_STUBS;
    if (section_is_objc(section, "__objc_selrefs"))
        return AREA_SELECTORS;
    if (section_is_objc(section, "__objc_msgrefs"))
        return AREA_MESSAGES;
    return section_is_objc(section, "__objc_classrefs") ? AREA_CLASSES : AREA_OTHER;
}

static int compare_areas(const void *a, const void *b)
{
    uint64_t left = ((const Area *)a)->section->address;
    uint64_t right = ((const Area *)b)->section->address;
    return (left > right) - (left < right);
}

void targets_prepare(CodeReader *reader)
{
    MappedImage *image = reader->image;
    VEC_EACH (macho, &image->files) {
        VEC_EACH (section, &macho->sections) {
            AreaKind kind = kind_of_section(section);
            uint64_t size = kind == AREA_OTHER ? 0 : code_at(image, section->address, section->size).size;
            guard_spend(image->guard, size);
            if (size && !(reader->brief && kind == AREA_CLASSES))
                VEC_PUSH(reader->arena, &reader->areas, {section, macho, kind, size});
        }
    }
    VEC_SORT(&reader->areas, compare_areas);
    reader->recent = ARENA_ARRAY(reader->arena, RecentPlace, RECENT_PLACES);
    reader->function_targets = ARENA_ARRAY(reader->arena, TargetId, reader->facts.functions.count);
    if (reader->brief)
        return;
    VEC_EACH (cls, &image->pack.classes)
        map_at_number(reader->arena, &reader->classes, cls->address)->number = cls->name;
    reader->class_names = class_name_strings(image);
}

static Area *area_at(const CodeReader *reader, uint64_t address)
{
    uint32_t low = 0;
    uint32_t high = reader->areas.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        Area *area = &reader->areas.items[middle];
        if (address < area->section->address)
            high = middle;
        else if (address - area->section->address >= area->size)
            low = middle + 1;
        else
            return area;
    }
    return NULL;
}

static Role role_of_symbol(const char *symbol)
{
    if (text_starts_with(symbol, "_objc_msgSend"))
        return text_ends_with(symbol, "_stret") ? ROLE_SENDS_STRUCT : ROLE_SENDS;
    if (text_equal(symbol, "_sel_registerName") || text_equal(symbol, "_sel_getUid"))
        return ROLE_SPELLS_CSTRING;
    return text_equal(symbol, "_NSSelectorFromString") ? ROLE_SPELLS_NSSTRING : ROLE_OTHER;
}

static bool is_left_out(const CodeReader *reader, CodeTarget target)
{
    if (!reader->brief)
        return false;
    if (target.kind == TARGET_SYMBOL)
        return !map_get(&reader->brief->foreign_symbols, pack_strings_at(&reader->facts.strings, target.name)).number;
    return target.kind == TARGET_CLASS || target.kind == TARGET_SPELLED_CLASS;
}

static TargetId add_target(CodeReader *reader, CodeTarget target, Role role)
{
    if (reader->facts.targets.count == MOST_TARGETS)
        guard_damaged(reader->image->guard, "its code refers to more than any program does");
    VEC_PUSH(reader->arena, &reader->facts.targets, target);
    VEC_PUSH(reader->arena, &reader->notes,
             {(uint8_t)role, target_kind_is_selector(target.kind), is_left_out(reader, target)});
    return reader->facts.targets.count;
}

TargetId targets_named(CodeReader *reader, TargetKind kind, const char *name)
{
    if (!name || !*name)
        return 0;
    MapValue *known = map_at(reader->arena, &reader->by_name[kind], name);
    if (!known->number) {
        PackString string = pack_strings_add(reader->arena, &reader->facts.strings, name);
        Role role = kind == TARGET_SYMBOL ? role_of_symbol(name) : ROLE_OTHER;
        known->number = add_target(reader, (CodeTarget){kind, string}, role);
    }
    return (TargetId)known->number;
}

static TargetId import_named(CodeReader *reader, const char *symbol)
{
    guard_spend(reader->image->guard, strlen(symbol));
    if (text_starts_with(symbol, CLASS_SYMBOL_PREFIX))
        return targets_named(reader, TARGET_CLASS, symbol + strlen(CLASS_SYMBOL_PREFIX));
    return targets_named(reader, TARGET_SYMBOL, symbol);
}

Place targets_of_symbol(CodeReader *reader, const char *symbol)
{
    if (text_starts_with(symbol, STUB_PREFIX))
        return (Place){targets_named(reader, TARGET_SELECTOR, symbol + strlen(STUB_PREFIX))};

    /* _objc_msgSendClass$new$_OBJC_CLASS_$_Cart */
    const char *cls = text_starts_with(symbol, CLASS_STUB_PREFIX) ? strstr(symbol, "$" CLASS_SYMBOL_PREFIX) : NULL;
    if (!cls || cls < symbol + strlen(CLASS_STUB_PREFIX))
        return (Place){import_named(reader, symbol)};
    const char *start = symbol + strlen(CLASS_STUB_PREFIX);
    TargetId selector = targets_named(reader, TARGET_SELECTOR, arena_copy(reader->arena, start, (size_t)(cls - start)));
    return (Place){selector, import_named(reader, cls + 1)};
}

Pointer targets_pointer_at(const CodeReader *reader, uint64_t address)
{
    MappedImage *image = reader->image;
    if (code_at(image, address, image->word_size).size < image->word_size)
        return (Pointer){0};
    return image_pointer(image, address);
}

static TargetId own_class_at(CodeReader *reader, uint64_t address)
{
    PackString name = (PackString)map_get_number(&reader->classes, address).number;
    return targets_named(reader, TARGET_CLASS, pack_string(&reader->image->pack, name));
}

static TargetId class_name_at(CodeReader *reader, uint64_t address)
{
    const char *text = (const char *)code_at(reader->image, address, 1).bytes;
    if (!map_get_number(&reader->class_names, (uintptr_t)text).number)
        return 0;
    return targets_named(reader, TARGET_SPELLED_CLASS, text);
}

static TargetId selector_in_slot(CodeReader *reader, uint64_t slot)
{
    uint64_t name = targets_pointer_at(reader, slot).address;
    if (!name || !image_find_region(reader->image, name))
        return 0;
    return targets_named(reader, TARGET_SELECTOR, image_text(reader->image, name));
}

/* `number` is 1 + its index. */
static TargetId function_target(CodeReader *reader, uint32_t number)
{
    if (!reader->function_targets[number - 1])
        reader->function_targets[number - 1] =
            add_target(reader, (CodeTarget){TARGET_FUNCTION, .function = number}, ROLE_OTHER);
    return reader->function_targets[number - 1];
}

/* The indirect symbol table names each stub and each pointer to an import, lazy ones too. */
static TargetId indirect_symbol_at(CodeReader *reader, const Area *area, uint64_t address, uint64_t entry_size)
{
    uint64_t offset = address - area->section->address;
    if (!entry_size || offset % entry_size)
        return 0;
    const MachO *macho = area->macho;
    uint64_t entry = area->section->first_indirect_symbol + offset / entry_size;
    if (entry >= macho->indirect_symbols.size / sizeof(uint32_t))
        return 0;
    /* The marks of local and absolute entries are high bits, which put them out of range. */
    uint32_t index = view_u32(&macho->indirect_symbols, entry * sizeof(uint32_t));
    if (index >= macho->symbol_count)
        return 0;
    return import_named(reader, macho_symbol_name(macho, macho_symbol(macho, index)));
}

/* A slot that is bound to an import, or that points to one of the image's own classes. */
static TargetId target_in_slot(CodeReader *reader, uint64_t slot)
{
    Pointer pointer = targets_pointer_at(reader, slot);
    TargetId own = own_class_at(reader, exports_local_target(reader->image, pointer));
    if (own || !pointer.import)
        return own;
    return import_named(reader, pointer.import->symbol);
}

static TargetId target_in_area(CodeReader *reader, const Area *area, uint64_t address)
{
    uint64_t word = reader->image->word_size;
    uint64_t offset = address - area->section->address;
    if (area->kind == AREA_STUBS)
        return indirect_symbol_at(reader, area, address, area->section->stub_size);

    uint64_t slot_size = area->kind == AREA_MESSAGES ? 2 * word : word;
    if (offset % slot_size)
        return 0;
    if (area->kind == AREA_SELECTORS || area->kind == AREA_MESSAGES)
        return selector_in_slot(reader, address + slot_size - word);
    TargetId target = target_in_slot(reader, address);
    if (!target && area->kind == AREA_POINTERS)
        target = indirect_symbol_at(reader, area, address, word);
    return target;
}

void targets_define(CodeReader *reader, uint64_t address, Place place)
{
    map_at_number(reader->arena, &reader->imports, address)->pointer = arena_copy(reader->arena, &place, sizeof place);
}

static Place place_in_area(CodeReader *reader, Area *area, uint64_t address, StubDecoder *decode, void *context)
{
    if (!area->places)
        area->places = ARENA_ARRAY(reader->arena, Place, area->size / SMALLEST_ENTRY + 1);
    Place *place = &area->places[(address - area->section->address) / SMALLEST_ENTRY];
    if (place->target)
        return *place;
    if (area->kind != AREA_MESSAGE_STUBS)
        place->target = target_in_area(reader, area, address);
    else if (decode)
        *place = decode(context, address);
    return *place;
}

Place targets_look_up(CodeReader *reader, uint64_t address, StubDecoder *decode, void *context)
{
    Area *area = area_at(reader, address);
    if (area)
        return place_in_area(reader, area, address, decode, context);
    uint32_t function = functions_starting_at(reader, address);
    if (function)
        return (Place){function_target(reader, function)};
    if (reader->brief)
        return (Place){0};
    const Place *import = map_get_number(&reader->imports, address).pointer;
    if (import)
        return *import;

    /* Swift, and code whose loads the linker has relaxed, takes a class's address without a slot. */
    return (Place){own_class_at(reader, address) ?: class_name_at(reader, address)};
}

static void add_slots(CodeReader *reader, Area *area)
{
    for (uint64_t offset = 0; offset < area->size; offset += reader->image->word_size)
        place_in_area(reader, area, area->section->address + offset, NULL, NULL);
}

/* The symbols of classes are left out. Most are superclasses, and those that code uses have a slot. */
static void add_imports(CodeReader *reader, const MachO *macho)
{
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        if (symbol.type & (N_STAB | N_TYPE))
            continue;
        const char *name = macho_symbol_name(macho, symbol);
        if (!text_starts_with(name, "_OBJC_"))
            targets_of_symbol(reader, name);
    }
}

/*
 * Where the code was decoded, a selector's slot that it does not load is no reference: relative method lists name
 * their methods through such slots.
 */
void targets_add_unplaced(CodeReader *reader)
{
    bool is_decoded = reader->facts.functions.count;
    VEC_EACH (area, &reader->areas) {
        bool has_selectors = area->kind == AREA_SELECTORS || area->kind == AREA_MESSAGES;
        if (area->kind == AREA_CLASSES || (has_selectors && !is_decoded))
            add_slots(reader, area);
    }
    VEC_EACH (macho, &reader->image->files)
        add_imports(reader, macho);
}
