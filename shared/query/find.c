/*
 * The question `find`: the classes, protocols, selectors, properties and ivars whose names hold all of some words, in
 * any case, best first. It searches every image, loaded or not, and of the system only the classes that they use.
 */
#include "declared.h"
#include "method_names.h"
#include "survey.h"
#include "swift_names.h"
#include "table_walk.h"

#include <ctype.h>
#include <strings.h>

/* In the order in which equally good matches are listed. */
typedef enum { KIND_CLASS, KIND_PROTOCOL, KIND_SELECTOR, KIND_PROPERTY, KIND_IVAR, KIND_COUNT } Kind;

static const char *const KIND_NAMES[KIND_COUNT] = {"class", "protocol", "selector", "property", "ivar"};

/* How well a name matches, best first. */
typedef enum {
    FIT_WHOLE_NAME,  /* the words are all that there is to it */
    FIT_WHOLE_WORDS, /* each is a word of it: "view" in loadViewIfNeeded */
    FIT_WORD_STARTS, /* each starts a word of it */
    FIT_ANYWHERE,    /* "view" in preview */
    FIT_NONE,
} Fit;

typedef struct {
    Kind kind;
    Fit fit;
    const char *name;     /* as stored; a class's label */
    const char *readable; /* what was matched */
    const char *cls;      /* the class that it belongs to; for a selector, the first that implements it */
    const char *protocol; /* the protocol that declares it, where no class has it */
    const char *image;
    Definition method;        /* a selector's first implementation */
    uint32_t implementations; /* of a selector */
    uint32_t order;
} Found;

typedef struct {
    Query *query;
    const Snapshot *world;
    VEC(const char *) words;
    size_t letters; /* in all the words */
    unsigned kinds; /* a bit for each Kind that is wanted */
    VEC(Found) found;
    Map selectors; /* 1 + an index into `found`, by text */
    Map protocols; /* the names so far, since many images have a copy of one */
} Finder;

static bool is_alphanumeric(char character)
{
    return isalnum((unsigned char)character) || character & 0x80;
}

/* Words part at punctuation, between letters and digits, and where capitals start: URL|Session|2|_|task. */
static bool is_word_boundary(const char *name, const char *at)
{
    if (at == name || !is_alphanumeric(at[-1]) || !is_alphanumeric(*at))
        return true;
    unsigned char before = (unsigned char)at[-1];
    unsigned char here = (unsigned char)*at;
    if (!isdigit(before) != !isdigit(here))
        return true;
    return isupper(here) && (!isupper(before) || islower((unsigned char)at[1]));
}

static Fit fit_of_word(const char *name, const char *word)
{
    size_t length = strlen(word);
    int initial = tolower((unsigned char)*word);
    Fit best = FIT_NONE;
    for (const char *at = name; *at; at++) {
        if (tolower((unsigned char)*at) != initial || strncasecmp(at, word, length) != 0)
            continue;
        Fit fit = FIT_ANYWHERE;
        if (is_word_boundary(name, at))
            fit = is_word_boundary(name, at + length) ? FIT_WHOLE_WORDS : FIT_WORD_STARTS;
        if (fit < best)
            best = fit;
    }
    return best;
}

static size_t count_letters(const char *text)
{
    size_t letters = 0;
    for (; *text; text++)
        letters += is_alphanumeric(*text);
    return letters;
}

/* A name fits as well as its worst word. A Swift class's own name, without its module, counts as a whole name too. */
static Fit fit_of(const Finder *finder, const char *name)
{
    Fit worst = FIT_WHOLE_WORDS;
    VEC_EACH (word, &finder->words) {
        Fit fit = fit_of_word(name, *word);
        if (fit == FIT_NONE)
            return FIT_NONE;
        if (fit > worst)
            worst = fit;
    }
    const char *dot = strrchr(name, '.');
    bool is_all = count_letters(name) == finder->letters || (dot && fit_of(finder, dot + 1) == FIT_WHOLE_NAME);
    return is_all && worst == FIT_WHOLE_WORDS ? FIT_WHOLE_NAME : worst;
}

/* Adds it if its name matches, and gives it to be filled in; else NULL. The pointer lasts until the next is added. */
static Found *consider(Finder *finder, Kind kind, const char *name)
{
    if (!name || !(finder->kinds & 1U << kind))
        return NULL;
    Query *query = finder->query;
    const char *readable = kind == KIND_CLASS || kind == KIND_PROTOCOL ? swift_readable(query->arena, name) : name;
    Fit fit = fit_of(finder, readable);
    /* Every mangled name has letters that nobody means, so only a piece of one that starts it is looked for. */
    if (fit == FIT_NONE && readable != name && text_starts_with(finder->words.items[0], "_Tt"))
        fit = fit_of(finder, name);
    if (fit == FIT_NONE)
        return NULL;
    VEC_PUSH(query->arena, &finder->found, {kind, fit, name, readable, .order = finder->found.count});
    return &finder->found.items[finder->found.count - 1];
}

static void consider_member(Finder *finder, Kind kind, Ref name, const char *cls, const char *image)
{
    Found *found = consider(finder, kind, text_at(finder->world, name));
    if (found) {
        found->cls = cls;
        found->image = image;
    }
}

static Found *consider_selector(Finder *finder, const char *selector)
{
    Found *found = consider(finder, KIND_SELECTOR, selector);
    if (found)
        map_at(finder->query->arena, &finder->selectors, selector)->number = finder->found.count;
    return found;
}

/* The table has every selector that an image implements or sends, once. */
static void search_selector_table(Finder *finder)
{
    const Table *table = &finder->world->commit->selectors;
    for (uint32_t slot = 0; slot < table->capacity; slot++)
        consider_selector(finder, text_at(finder->world, table_entry(finder->world, table, slot)));
}

static void count_implementations(Finder *finder, Ref ref)
{
    const Snapshot *world = finder->world;
    const MethodList *list = finder->selectors.count ? MAYBE(MethodList, world, ref) : NULL;
    for (uint32_t i = 0; list && i < list->count; i++) {
        Definition method = {list, i};
        uint64_t number = map_get(&finder->selectors, definition_selector(world, method)).number;
        if (!number)
            continue;
        Found *found = &finder->found.items[number - 1];
        if (!found->implementations) {
            found->method = method;
            found->cls = definition_stored_class(world, method);
            found->image = definition_image_label(world, method);
        }
        found->implementations++;
    }
}

static void search_body(Finder *finder, const Body *body, const char *cls, const char *image)
{
    const Snapshot *world = finder->world;
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
        count_implementations(finder, body->methods[side]);
        for (uint32_t i = 0; i < body->properties[side].count; i++)
            consider_member(finder, KIND_PROPERTY, ITEMS(Property, world, body->properties[side])[i].name, cls, image);
    }
    for (uint32_t i = 0; i < body->ivars.count; i++)
        consider_member(finder, KIND_IVAR, ITEMS(Ivar, world, body->ivars)[i].name, cls, image);
}

/* All but its categories, which are searched with their images. */
static void search_class(Finder *finder, const Class *cls)
{
    const Snapshot *world = finder->world;
    if (!cls->name)
        return;
    const char *stored = text_at(world, cls->name);
    const char *label = cls->flags & CLASS_KNOWN ? class_label(finder->query->arena, world, cls) : stored;
    const char *image = cls->flags & CLASS_PLACEHOLDER ? text_at(world, cls->source) : class_image_label(world, cls);
    Found *found = consider(finder, KIND_CLASS, stored);
    if (found) {
        found->name = label;
        found->cls = label;
        found->image = image;
    }
    for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++)
        count_implementations(finder, cls->sides[side].methods);
    if (cls->own)
        search_body(finder, AT(Body, world, cls->own), label, image);
    CHAIN_EACH (Body, body, world, chain_head(world, &cls->bodies))
        if (body->kind == BODY_DYNAMIC)
            search_body(finder, body, label, IMAGE_LABEL_DYNAMIC);
}

static void search_image(Finder *finder, const Image *image)
{
    const Snapshot *world = finder->world;
    for (uint32_t i = 0; i < image->classes.count; i++)
        search_class(finder, ITEMS(Class, world, image->classes) + i);
    for (uint32_t i = 0; i < image->categories.count; i++) {
        const Body *category = ITEMS(Body, world, image->categories) + i;
        search_body(finder, category, text_at(world, category->owner_name), image_label(world, category->image));
    }
}

static void credit_protocol(Found *found, const char *protocol, const char *image)
{
    if (found && !found->image) {
        found->protocol = protocol;
        found->image = image;
    }
}

static void search_protocol(Finder *finder, const DeclaredProtocol *protocol)
{
    const ProtocolFact *fact = protocol->fact;
    const ProtocolDeclaration *declaration = protocol->declaration;
    const char *name = protocol_text(fact, declaration->name);
    const char *image = image_label(finder->world, ref_of(finder->world, protocol->image));
    if (!map_add(finder->query->arena, &finder->protocols, name))
        return;
    credit_protocol(consider(finder, KIND_PROTOCOL, name), name, image);
    for (uint32_t i = 0; i < declaration->properties.count; i++) {
        const char *property = protocol_text(fact, fact->properties.items[declaration->properties.first + i].name);
        credit_protocol(consider(finder, KIND_PROPERTY, property), name, image);
    }
    for (uint32_t i = 0; i < declaration->methods.count; i++) {
        const char *selector = protocol_text(fact, fact->methods.items[declaration->methods.first + i].name);
        uint64_t number = map_get(&finder->selectors, selector).number;
        credit_protocol(number ? &finder->found.items[number - 1] : consider_selector(finder, selector), name, image);
    }
}

/* The other kinds of name are still worth having from an image that lacks its protocols. */
static void search_protocols(Finder *finder, const Image *image)
{
    const ProtocolFact *fact = declared_in_image_or_warn(finder->query, finder->world, image);
    VEC_EACH (declaration, &fact->protocols)
        search_protocol(finder, &(DeclaredProtocol){image, fact, declaration});
}

static void search_world(Finder *finder)
{
    const Snapshot *world = finder->world;
    Arena *arena = finder->query->arena;
    search_selector_table(finder);
    RefList images = CHAIN_IN_ORDER(Image, arena, world, world->commit->images.head);
    VEC_EACH (image, &images)
        search_image(finder, AT(Image, world, *image));
    RefList classes = snapshot_classes(arena, world);
    VEC_EACH (cls, &classes)
        if (!AT(Class, world, *cls)->image)
            search_class(finder, AT(Class, world, *cls));
    VEC_EACH (image, &images)
        search_protocols(finder, AT(Image, world, *image));
}

static int compare_numbers(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

/* After the fit and the kind, a shorter name is better, since more of it was asked for. */
static int compare_found(const void *left, const void *right)
{
    const Found *a = left;
    const Found *b = right;
    if (a->fit != b->fit)
        return compare_numbers(a->fit, b->fit);
    if (a->kind != b->kind)
        return compare_numbers(a->kind, b->kind);
    int order = compare_numbers(strlen(a->readable), strlen(b->readable));
    if (!order)
        order = strcmp(a->readable, b->readable);
    return order ? order : compare_numbers(a->order, b->order);
}

static void emit_found(Query *query, const Found *found)
{
    const char *method = found->method.list ? definition_name(query->scratch, query->world, found->method) : NULL;
    Value implementations = found->kind == KIND_SELECTOR ? value_number(found->implementations) : NIL;
    query_emit(query, MAP_OF({"kind", value_text(KIND_NAMES[found->kind])}, {"name", value_text(found->name)},
                             {"class", value_text(found->cls)}, {"protocol", value_text(found->protocol)},
                             {"image", value_text(found->image)}, {"method", value_text(method)},
                             {"implementations", implementations}));
}

static int read_words(Finder *finder)
{
    Query *query = finder->query;
    ValueList given = value_get_list(query->arguments, "words");
    VEC_EACH (value, &given) {
        char *rest = arena_strdup(query->arena, value_as_text(*value) ?: "");
        finder->letters += count_letters(rest);
        while (rest) {
            const char *word = strsep(&rest, " \t\r\n");
            if (*word)
                VEC_PUSH(query->arena, &finder->words, word);
        }
    }
    return finder->words.count ? 0 : error_set(query->error, ERROR_INVALID, "find needs a word to look for");
}

static int read_kinds(Finder *finder)
{
    ValueList given = value_get_list(finder->query->arguments, "kind");
    finder->kinds = given.count ? 0 : ~0U;
    VEC_EACH (value, &given) {
        unsigned kind = 0;
        while (kind < KIND_COUNT && !text_equal(value_as_text(*value), KIND_NAMES[kind]))
            kind++;
        if (kind == KIND_COUNT)
            return error_set(finder->query->error, ERROR_INVALID,
                             "no kind %s; there are class, protocol, selector, property and ivar",
                             value_as_text(*value) ?: "");
        finder->kinds |= 1U << kind;
    }
    return 0;
}

static int answer_find(Query *query)
{
    Finder finder = {query, query->world};
    int r = read_words(&finder);
    if (r == 0)
        r = read_kinds(&finder);
    if (r < 0)
        return r;
    search_world(&finder);
    VEC_SORT(&finder.found, compare_found);
    for (uint32_t i = 0; i < finder.found.count && !query->stopped; i++)
        emit_found(query, &finder.found.items[i]);
    return 0;
}

const Question QUESTION_FIND = {
    {"find",
     "The names that hold all of some words, best first",
     {WORLD_PARAM, {"words", PARAM_TEXTS}},
     {{"kind", PARAM_TEXTS}, PAGING_OPTIONS}},
    answer_find,
};
