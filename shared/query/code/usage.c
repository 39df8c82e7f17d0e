/*
 * The rules that keep a class or a method. Each errs towards keeping, since a list with false entries is not read.
 * A reference counts even from code that is itself unused, so removing what is listed can bring more to light.
 */
#include "usage.h"

#include "declared.h"
#include "facts.h"
#include "linkage.h"
#include "mentions.h"
#include "pack_image.h"
#include "survey.h"
#include "vocabulary.h"
#include "world_system.h"

#include <ctype.h>

/* ---- Classes ---- */

static bool class_is_swift(const Class *cls)
{
    return cls->flags & (CLASS_SWIFT_STABLE | CLASS_SWIFT_LEGACY | CLASS_STUB);
}

static void add_with_superclasses(Arena *arena, const Snapshot *world, Map *set, const Class *cls)
{
    while (cls && map_add_number(arena, set, ref_of(world, cls)))
        cls = MAYBE(Class, world, cls->superclass);
}

/* [Cart new] in +[Cart shared] does not make Cart used. */
static bool is_own_method(Site site, const char *class_name)
{
    const FunctionMethod *method = site_methods(site);
    if (!method || method->next || site.function->flags & FUNCTION_END_IS_GUESSED)
        return false;
    return text_equal(definition_stored_class(site.code->world, method->definition), class_name);
}

static bool is_used_by_others(Arena *arena, ImageCode *code, uint32_t target)
{
    SiteList users = {0};
    code_add_users(code, target, arena, &users);
    VEC_EACH (site, &users)
        if (!is_own_method(*site, code_target_name(code, target)))
            return true;
    return false;
}

static int gather_image(Usage *usage, ImageCode *code, Map *class_names)
{
    Query *query = usage->query;
    for (uint32_t target = 0; target < code->facts->targets.count; target++) {
        TargetKind kind = code->facts->targets.items[target].kind;
        if (target_kind_is_selector(kind))
            map_add(query->arena, &usage->selectors, code_target_name(code, target));
        else if ((kind == TARGET_CLASS || kind == TARGET_SPELLED_CLASS) &&
                 is_used_by_others(query->per_item, code, target))
            map_add(query->arena, class_names, code_target_name(code, target));
    }
    arena_reset(query->per_item);

    const void *holder;
    int r = query_read_fact(query, usage->world, code->image, &FACT_MENTIONS, &holder);
    if (r < 0)
        return r;
    const Mentions *mentions = holder;
    VEC_EACH (word, &mentions->words)
        map_add(query->arena, &usage->words, *word);
    return 0;
}

/* Adds the classes that a type encoding names: @"Address", or @"NSArray<Item>" as JSON mappers have it written. */
static void add_classes_of_type(Arena *arena, const char *type, const char *but, Map *class_names)
{
    for (const char *at = strstr(type ?: "", "@\""); at; at = strstr(at, "@\"")) {
        at += strlen("@\"");
        while (*at && *at != '"') {
            size_t length = strcspn(at, "<>\"");
            const char *name = arena_copy(arena, at, length);
            if (length && !text_equal(name, but))
                map_add(arena, class_names, name);
            at += length + strspn(at + length, "<>");
        }
    }
}

/* A JSON mapper reads a property's type at run time, and makes an object of that class. No code need name it. */
static void gather_property_types(Usage *usage, const Class *cls, Map *class_names)
{
    const Snapshot *world = usage->world;
    Query *query = usage->query;
    RefList bodies = class_bodies(query->per_item, world, cls);
    VEC_EACH (body, &bodies) {
        Array properties = AT(Body, world, *body)->properties[SIDE_INSTANCE];
        for (uint32_t i = 0; i < properties.count; i++) {
            const char *attributes = text_at(world, ITEMS(Property, world, properties)[i].attributes);
            add_classes_of_type(query->arena, attributes, class_stored_name(world, cls), class_names);
        }
    }
    arena_reset(query->per_item);
}

/* XPC does the same with the arguments of a protocol's methods. */
static int gather_protocol_types(Usage *usage, const Image *image, Map *class_names)
{
    const ProtocolFact *protocols;
    int r = declared_in_image(usage->query, usage->world, image, &protocols);
    if (r < 0)
        return r;
    VEC_EACH (method, &protocols->methods)
        add_classes_of_type(usage->query->arena, protocol_text(protocols, method->types), NULL, class_names);
    return 0;
}

/* A set of object files is a program if it has a main(). */
static bool is_program(const ImageCode *code)
{
    if (code->image->flags & IMAGE_EXECUTABLE)
        return true;
    if (!text_equal(text_at(code->world, code->image->kind), pack_kind_name(PACK_KIND_OBJECTS)))
        return false;
    VEC_EACH (function, &code->facts->functions)
        if (text_equal(pack_strings_at(&code->facts->strings, function->symbol), "_main"))
            return true;
    return false;
}

/* Object files have no list of exports, and the linker can take any of their classes. */
static int is_exported(const Usage *usage, const Class *cls, bool *exported)
{
    const Snapshot *world = usage->world;
    const Image *image = AT(Image, world, cls->image);
    *exported = true;
    if (!image_has_fact(world, image, &FACT_EXPORTS))
        return 0;
    const void *exports;
    int r = query_read_fact(usage->query, world, image, &FACT_EXPORTS, &exports);
    if (r < 0)
        return r;
    const char *symbol = arena_printf(usage->query->arena, CLASS_SYMBOL_PREFIX "%s", class_stored_name(world, cls));
    *exported = exports_find(exports, symbol).found;
    return 0;
}

static bool has_class_method(const Snapshot *world, const Class *cls, const char *name)
{
    Ref selector = selector_find(world, bytes_of(name));
    return selector && side_find(world, &cls->sides[SIDE_CLASS], selector).list;
}

/*
 * Some frameworks find a class and its methods by reflection: XCTest its test cases, and Cordova, Capacitor and React
 * Native whatever JavaScript calls. React Native's modules have no common superclass, but each has +moduleName.
 */
static bool is_found_by_reflection(const Snapshot *world, const Class *cls)
{
    static const char *const BASES[] = {"XCTestCase", "CDVPlugin", "CAPPlugin", "RCTConvert"};
    for (; cls; cls = MAYBE(Class, world, cls->superclass)) {
        if (has_class_method(world, cls, "moduleName"))
            return true;
        for (size_t i = 0; i < COUNT_OF(BASES); i++)
            if (text_equal(class_stored_name(world, cls), BASES[i]))
                return true;
    }
    return false;
}

static int judge_class(Usage *usage, const Class *cls, const Map *class_names)
{
    const Snapshot *world = usage->world;
    Arena *arena = usage->query->arena;
    bool is_exposed = usage->is_library && !cls->image;
    if (usage->is_library && cls->image) {
        int r = is_exported(usage, cls, &is_exposed);
        if (r < 0)
            return r;
    }
    if (is_exposed)
        add_with_superclasses(arena, world, &usage->exposed, cls);
    else if (class_is_swift(cls) || is_found_by_reflection(world, cls))
        map_add_number(arena, &usage->exposed, ref_of(world, cls));

    const char *name = class_stored_name(world, cls);
    bool is_named = map_get(class_names, name).number || map_get(&usage->words, name).number;
    bool has_load = has_class_method(world, cls, "load");
    if (is_named || has_load || !cls->image || map_get_number(&usage->exposed, ref_of(world, cls)).number)
        add_with_superclasses(arena, world, &usage->classes, cls);
    return 0;
}

int usage_gather(Query *query, Usage *usage)
{
    const Snapshot *world = query->world;
    *usage = (Usage){query, world, .is_library = true};
    int r = code_of_loaded_images(query, world, &usage->images);
    Map class_names = {0};
    for (uint32_t i = 0; r == 0 && i < usage->images.count; i++) {
        usage->is_library &= !is_program(usage->images.items[i]);
        r = gather_image(usage, usage->images.items[i], &class_names);
        if (r == 0)
            r = gather_protocol_types(usage, usage->images.items[i]->image, &class_names);
    }
    RefList classes = snapshot_classes(query->arena, world);
    VEC_EACH (cls, &classes)
        gather_property_types(usage, AT(Class, world, *cls), &class_names);
    for (uint32_t i = 0; r == 0 && i < classes.count; i++)
        r = judge_class(usage, AT(Class, world, classes.items[i]), &class_names);
    return r;
}

bool usage_has_class(const Usage *usage, const Class *cls)
{
    return map_get_number(&usage->classes, ref_of(usage->world, cls)).number;
}

/* ---- Methods ---- */

/* The runtime sends these itself, or Foundation does for every key that is observed. */
static bool is_sent_by_runtime(const char *selector)
{
    static const char *const WHOLE[] = {"load", "initialize", "dealloc", "alloc",  "allocWithZone:", "new",
                                        "init", "class",      "self",    "retain", "release",        "autorelease"};
    static const char *const STARTS[] = {".cxx_", "keyPathsForValuesAffecting", "automaticallyNotifiesObserversOf"};
    for (size_t i = 0; i < COUNT_OF(WHOLE); i++)
        if (text_equal(selector, WHOLE[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        if (text_starts_with(selector, STARTS[i]))
            return true;
    return false;
}

/* Whether key-value coding would send the selector for a key that some string has. */
static bool is_accessor_of_key(const Usage *usage, const char *selector)
{
    static const struct {
        const char *before, *after;
    } FORMS[] = {
        {"set", ":"},
        {"_set", ":"},
        {"is", ""},
        {"get", ""},
        {"_", ""},
        {"validate", ":error:"},
        {"countOf", ""},
        {"objectIn", "AtIndex:"},
        {"", "AtIndexes:"},
        {"get", ":range:"},
        {"enumeratorOf", ""},
        {"memberOf", ":"},
        {"insertObject:in", "AtIndex:"},
        {"insert", ":atIndexes:"},
        {"removeObjectFrom", "AtIndex:"},
        {"remove", "AtIndexes:"},
        {"replaceObjectIn", "AtIndex:withObject:"},
        {"add", "Object:"},
        {"remove", "Object:"},
        {"", ":userData:error:"}, /* not an accessor, but a service that an Info.plist names in the same way */
    };
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        size_t affixes = strlen(FORMS[i].before) + strlen(FORMS[i].after);
        if (strlen(selector) <= affixes || !text_starts_with(selector, FORMS[i].before) ||
            !text_ends_with(selector, FORMS[i].after))
            continue;
        char *key = arena_copy(usage->query->per_item, selector + strlen(FORMS[i].before), strlen(selector) - affixes);
        if (map_get(&usage->words, key).number)
            return true;
        *key = (char)tolower((unsigned char)*key);
        if (map_get(&usage->words, key).number)
            return true;
    }
    return false;
}

/* A class may be made a delegate without saying that it conforms, so which protocols it adopts is not asked. */
static bool is_in_system_protocol(const Snapshot *world, const char *selector)
{
    const System *system = &world->system;
    SystemRange methods = system_selector(system, system_find_selector(system, bytes_of(selector))).methods;
    return methods.first < methods.end && system_body(system, system_method(system, methods.end - 1).body).protocol;
}

/* Whether the first class at or above `cls` that is not among the files has the method, or may have it. */
static bool may_override_absent_class(const Snapshot *world, const Class *cls, int side, const char *selector)
{
    while (cls && !(cls->flags & CLASS_PLACEHOLDER))
        cls = MAYBE(Class, world, cls->superclass);
    if (!cls)
        return false;
    SystemClassId known = class_system_class(world, cls);
    if (!known || !vocabulary_knows_system(world) ||
        world_inherited_system_method(world, known, side, bytes_of(selector)))
        return true;

    /* Apple's private methods start with an underscore, and the built-in system does not list them. */
    return *selector == '_' && !system_is_complete(&world->system) && system_class(&world->system, known).superclass;
}

static bool overrides(const Snapshot *world, Definition method, const char *selector)
{
    const Class *cls = AT(Class, world, method.list->owner);
    int side = method.list->side;
    Ref above = cls->sides[side].next;
    if (above && resolve(world, above, method.list->selectors[method.index]).winner.list)
        return true;

    /* A category on a system's class may serve one of the system's subclasses, as an informal protocol does. */
    if (cls->flags & CLASS_PLACEHOLDER && world_system_has_selector(world, bytes_of(selector)))
        return true;
    return may_override_absent_class(world, cls, side, selector);
}

int usage_has_method(const Usage *usage, Definition method, const Map *accessors, bool *used)
{
    const Snapshot *world = usage->world;
    const char *selector = definition_selector(world, method);
    *used = map_get(&usage->selectors, selector).number || map_get(&usage->words, selector).number ||
            map_get(accessors, selector).number || map_get_number(&usage->exposed, method.list->owner).number ||
            is_sent_by_runtime(selector) || is_accessor_of_key(usage, selector) ||
            is_in_system_protocol(world, selector) || overrides(world, method, selector);
    if (*used)
        return 0;
    DeclaredMethod declared;
    int r = declared_by_any_protocol(usage->query, world, selector, &declared);
    *used = r == 0 && declared.protocol;
    return r;
}
