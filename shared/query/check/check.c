/*
 * What is wrong with one process, with the cause and the cure.
 *
 * A finding is known by its rule, its `subject` and its `files`. Those hold no address and no folder, so they are the
 * same in the next build and on another machine.
 */
#include "map.h"
#include "query.h"
#include "resolution.h"
#include "rules.h"
#include "survey.h"

#include <inttypes.h>

const Rule RULES[RULE_COUNT] = {
    [RULE_DUPLICATE_CLASS] = {"duplicate-class", "error", "Two images define a class of one name"},
    [RULE_MISSING_LIBRARY] = {"missing-library", "error",
                              "A linked library is not the system's, not weak and not there"},
    [RULE_FATAL_LOAD] = {"fatal-load", "error", "Apple's runtime would abort at launch"},
    [RULE_CATEGORY_CONFLICT] = {"category-conflict", "warning", "Two categories define one selector"},
    [RULE_CATEGORY_OVERRIDE] = {"category-override", "warning", "A category hides a method of the class itself"},
    [RULE_NEVER_LOADED] = {"never-loaded", "note", "Nothing links an embedded library"},
    [RULE_NEEDS_OBJC_FLAG] = {"needs-objc-flag", "note", "An archive member with only categories needs -ObjC"},
};

typedef struct {
    Ref image;
    const char *member; /* libKit.a(Cart.o) or Cart.o; NULL in a linked image */
} Party;

typedef VEC(Party) Parties;

typedef struct {
    RuleId rule;
    const char *level; /* NULL for the rule's own */
    const char *subject;
    Parties parties; /* the first is where the finding is reported */
    const char *message, *winner, *why, *fix;
} Finding;

static int compare_texts(const void *a, const void *b)
{
    return strcmp(((const Value *)a)->text, ((const Value *)b)->text);
}

/* An image of objects takes its name from a folder or from the order of the inputs, so the member's own file counts. */
static const char *party_file(Arena *arena, const Snapshot *world, Party party)
{
    if (!party.member)
        return image_file_name(world, party.image);
    const char *inner = text_ends_with(party.member, ")") ? strrchr(party.member, '(') : NULL;
    return inner ? arena_copy(arena, party.member, (size_t)(inner - party.member)) : party.member;
}

static Party party_of(const Snapshot *world, Definition definition)
{
    return (Party){definition_image(world, definition), definition_member(world, definition)};
}

static void report(Query *query, const Finding *finding)
{
    const Snapshot *world = query->world;
    Arena *arena = query->scratch;
    const Rule *rule = &RULES[finding->rule];
    ValueList labels = {0}, files = {0};
    VEC_EACH (party, &finding->parties) {
        VEC_PUSH(arena, &labels, value_text(image_label(world, party->image)));
        VEC_PUSH(arena, &files, value_text(party_file(arena, world, *party)));
    }
    VEC_SORT(&files, compare_texts);
    Ref first = finding->parties.count ? finding->parties.items->image : 0;
    query_emit(query, MAP_OF({"rule", value_text(rule->name)}, {"level", value_text(finding->level ?: rule->level)},
                             {"image", value_text(image_label(world, first))},
                             {"key", first ? value_at(world, AT(Image, world, first)->key) : NIL},
                             {"subject", value_text(finding->subject)}, {"images", value_list(labels)},
                             {"files", value_list(files)}, {"message", value_text(finding->message)},
                             {"winner", value_text(finding->winner)}, {"why", value_text(finding->why)},
                             {"fix", value_text(finding->fix)}));
}

/* Adds item `index` of `count`, to give "a, b and c". */
static void add_to_series(Arena *arena, TextBuilder *series, uint32_t index, uint32_t count, const char *text)
{
    text_add_item(arena, series, index + 1 == count ? " and " : ", ", text);
}

static const char *class_place(const Snapshot *world, const Class *cls)
{
    return text_at(world, cls->source) ?: class_image_label(world, cls);
}

static void check_duplicates(Query *query, const Class *holder)
{
    const Snapshot *world = query->world;
    Arena *arena = query->per_item;
    RefList copies = class_copies(arena, world, holder);
    if (copies.count < 2)
        return;
    TextBuilder places = {0};
    Parties parties = {0};
    for (uint32_t i = 0; i < copies.count; i++) {
        const Class *copy = AT(Class, world, copies.items[i]);
        add_to_series(arena, &places, i, copies.count, class_place(world, copy));
        /* The finding is reported at a copy that loses. */
        const Class *party = AT(Class, world, copies.items[copies.count - 1 - i]);
        if (party->image)
            VEC_PUSH(arena, &parties, {party->image, text_at(world, party->source)});
    }
    Ref loser = AT(Class, world, copies.items[1])->image;
    const char *order = !holder->image           ? "it was made before the image was registered"
                        : holder->image == loser ? "it comes first by link order"
                                                 : image_why_later(arena, world, loser, holder->image);
    const char *name = class_stored_name(world, holder);
    report(query, &(Finding){RULE_DUPLICATE_CLASS, NULL, name, parties,
                             arena_printf(arena, "class %s is defined in %s", name, text_of(&places)),
                             arena_printf(arena, "the one in %s", class_place(world, holder)),
                             arena_printf(arena, "the first class read keeps the name, and %s", order),
                             "link its code into one image only, or rename one of the classes"});
}

/* The test runner puts these on the search path, so a test bundle and its frameworks need not carry them. */
static bool comes_with_xcode(const char *library)
{
    static const char *const prefixes[] = {"@rpath/XCTest", "@rpath/libXCTest", "@rpath/XCUIAutomation.framework/",
                                           "@rpath/Testing.framework/", "@rpath/StoreKitTest.framework/"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(library, prefixes[i]))
            return true;
    return false;
}

typedef struct {
    const char *name;
    Parties linkers;
} MissingLibrary;

static void report_missing_library(Query *query, const MissingLibrary *library, bool has_executable, bool has_plug_in)
{
    Arena *arena = query->arena;
    TextBuilder linkers = {0};
    for (uint32_t i = 0; i < library->linkers.count; i++)
        add_to_series(arena, &linkers, i, library->linkers.count,
                      image_label(query->world, library->linkers.items[i].image));
    const char *supplier = has_plug_in && comes_with_xcode(library->name) ? "Xcode's test runner"
                           : !has_executable                              ? "the host program"
                                                                          : NULL;
    report(query,
           &(Finding){RULE_MISSING_LIBRARY, supplier ? "note" : NULL, library->name, library->linkers,
                      arena_printf(
                          arena, "%s is linked by %s but is not there, so %s", library->name, text_of(&linkers),
                          supplier ? arena_printf(arena, "%s must supply it", supplier) : "dyld would stop the launch"),
                      .fix = "embed it where the run paths lead, or link it weakly"});
}

static void check_libraries(Query *query, const RefList *images)
{
    const Snapshot *world = query->world;
    VEC(MissingLibrary *) missing = {0};
    Map by_name = {0};
    bool has_executable = false, has_plug_in = false;
    VEC_EACH (ref, images) {
        const Image *image = AT(Image, world, *ref);
        if (image->flags & IMAGE_UNLINKED)
            continue;
        has_executable |= image->flags & IMAGE_EXECUTABLE;
        has_plug_in |= text_equal(text_at(world, image->kind), "bundle");
        for (uint32_t i = 0; i < image->libraries.count; i++) {
            const Library *library = ITEMS(Library, world, image->libraries) + i;
            if (library->image || !library->name || library->flags & (LIBRARY_WEAK | LIBRARY_SYSTEM))
                continue;
            MapValue *known = map_at_number(query->arena, &by_name, library->name);
            if (!known->pointer) {
                MissingLibrary *added = known->pointer = ARENA_NEW(query->arena, MissingLibrary);
                *added = (MissingLibrary){AT(char, world, library->name)};
                VEC_PUSH(query->arena, &missing, added);
            }
            MissingLibrary *entry = known->pointer;
            VEC_PUSH(query->arena, &entry->linkers, {*ref});
        }
    }
    VEC_EACH (library, &missing)
        report_missing_library(query, *library, has_executable, has_plug_in);
}

static void check_faults(Query *query)
{
    const Snapshot *world = query->world;
    RefList faults = CHAIN_IN_ORDER(Fault, query->arena, world, world->commit->faults.head);
    VEC_EACH (ref, &faults) {
        const Fault *fault = AT(Fault, world, *ref);
        Party party = {fault->image};
        report(query, &(Finding){RULE_FATAL_LOAD,
                                 NULL,
                                 text_at(world, fault->subject) ?: "?",
                                 {&party, 1},
                                 text_at(world, fault->message)});
    }
}

/* One selector's definitions on one side of a class. */
typedef struct {
    DefinitionList categories; /* in search order */
    Definition own;
    bool own_is_guessed; /* it ends a merged list in a stripped file, so it may be one more category's */
} Contest;

static bool runs_same_code(const Snapshot *world, Definition a, Definition b)
{
    uint64_t address = definition_method(a)->address;
    return address && address == definition_method(b)->address &&
           definition_image(world, a) == definition_image(world, b);
}

/* A linker puts merged categories in front of the class's own methods, so only a list's last entry can be its own. */
static Contest contest_of(Arena *arena, const Snapshot *world, const Side *side, Ref selector)
{
    DefinitionList all = {0};
    Contest contest = {0};
    side_collect(arena, world, side, selector, &all);
    for (uint32_t i = 0; i < all.count; i++) {
        Definition entry = all.items[i];
        Ref image = definition_image(world, entry);
        bool last = i + 1 == all.count;
        if (!image || (!last && runs_same_code(world, entry, all.items[i + 1])))
            continue;
        if (entry.list->body || !last || definition_origin(world, entry)) {
            VEC_PUSH(arena, &contest.categories, entry);
            continue;
        }
        contest.own = entry;
        contest.own_is_guessed =
            i && all.items[i - 1].list == entry.list && !(AT(Image, world, image)->flags & IMAGE_HAS_SYMBOLS);
    }
    return contest;
}

/* NULL where a stripped list repeats the selector, since its stored name can speak for only one of the entries. */
static const char *written_category(const Snapshot *world, Definition entry)
{
    Ref selector = entry.list->selectors[entry.index];
    bool repeated = list_find(entry.list, selector, 0).index != entry.index ||
                    list_find(entry.list, selector, entry.index + 1).list;
    bool has_symbols = AT(Image, world, definition_image(world, entry))->flags & IMAGE_HAS_SYMBOLS;
    return repeated && !has_symbols ? NULL : definition_source_category(world, entry);
}

static const char *category_phrase(Arena *arena, const Snapshot *world, Definition entry)
{
    const char *name = written_category(world, entry), *place = definition_place(world, entry);
    return name ? arena_printf(arena, "%s(%s) in %s", definition_stored_class(world, entry), name, place)
                : arena_printf(arena, "a merged category in %s", place);
}

static void report_conflict(Query *query, const DefinitionList *categories)
{
    const Snapshot *world = query->world;
    Arena *arena = query->per_item;
    Definition winner = categories->items[0], second = categories->items[1];
    const char *subject = definition_symbol(arena, world, winner, NULL), *winners_phrase = NULL;
    Map namesakes = {0};
    VEC_EACH (entry, categories)
        map_at(arena, &namesakes, category_phrase(arena, world, *entry))->number++;
    TextBuilder phrases = {0};
    Parties parties = {0};
    VEC_EACH (entry, categories) {
        const char *phrase = category_phrase(arena, world, *entry);
        if (map_get(&namesakes, phrase).number > 1)
            phrase = arena_printf(arena, "%s at 0x%" PRIx64, phrase, definition_method(*entry)->address);
        winners_phrase = winners_phrase ?: phrase;
        add_to_series(arena, &phrases, parties.count, categories->count, phrase);
        VEC_PUSH(arena, &parties, party_of(world, *entry));
    }
    bool linked_twice = text_equal(written_category(world, winner), written_category(world, second));
    report(query, &(Finding){RULE_CATEGORY_CONFLICT, NULL, subject, parties,
                             arena_printf(arena, "%s is defined by %s", subject, text_of(&phrases)), winners_phrase,
                             definition_why(arena, world, winner, second),
                             linked_twice ? "link that category only once"
                                          : "give each selector a prefix, or remove one of the methods"});
}

static void report_override(Query *query, Definition winner, const Contest *contest)
{
    const Snapshot *world = query->world;
    Arena *arena = query->per_item;
    const char *subject = definition_symbol(arena, world, winner, NULL), *by = category_phrase(arena, world, winner);
    Party parties[] = {party_of(world, winner), party_of(world, contest->own)};
    const char *hidden = contest->own_is_guessed ? "the class's own or another merged category's" : "the class's own";
    report(query, &(Finding){RULE_CATEGORY_OVERRIDE,
                             NULL,
                             subject,
                             {parties, COUNT_OF(parties)},
                             arena_printf(arena, "%s hides %s %s in %s", by, hidden, subject,
                                          definition_place(world, contest->own)),
                             "the category",
                             definition_why(arena, world, winner, contest->own),
                             "rename the category's method, or override it in a subclass"});
}

static void check_categories(Query *query, const Class *cls, int side)
{
    const Snapshot *world = query->world;
    RefList selectors = side_selectors(query->per_item, world, cls, side);
    VEC_EACH (selector, &selectors) {
        Contest contest = contest_of(query->per_item, world, &cls->sides[side], *selector);
        if (!contest.categories.count || definition_is_load(world, contest.categories.items[0]))
            continue;
        bool conflict = contest.categories.count > 1;
        if (conflict)
            report_conflict(query, &contest.categories);
        if (contest.own.list && !(conflict && contest.own_is_guessed))
            report_override(query, contest.categories.items[0], &contest);
    }
}

static void check_image(Query *query, Ref ref)
{
    const Snapshot *world = query->world;
    const Image *image = AT(Image, world, ref);
    if (image->flags & IMAGE_SEARCHED)
        return;
    if (image->flags & IMAGE_UNLINKED) {
        const char *name = image_file_name(world, ref);
        report(query, &(Finding){RULE_NEVER_LOADED,
                                 NULL,
                                 name,
                                 {&(Party){ref}, 1},
                                 arena_printf(query->arena,
                                              "%s is embedded but nothing links it, so only dlopen or NSBundle can "
                                              "load its code",
                                              name),
                                 .fix = "link it, or stop embedding it"});
        return;
    }
    for (uint32_t i = 0; i < image->members.count; i++) {
        const Member *member = ITEMS(Member, world, image->members) + i;
        const char *name = text_at(world, member->name) ?: "?";
        if (member->flags & MEMBER_ARCHIVED && member->flags & MEMBER_ONLY_CATEGORIES)
            report(query,
                   &(Finding){RULE_NEEDS_OBJC_FLAG,
                              NULL,
                              name,
                              {&(Party){ref, name}, 1},
                              arena_printf(query->arena,
                                           "%s has only categories, so no symbol makes the linker take it", name),
                              .fix = "link with -ObjC, or -force_load the archive"});
    }
}

int query_check(Query *query)
{
    const Snapshot *world = query->world;
    RefList classes = snapshot_classes(query->arena, world);
    RefList images = CHAIN_IN_ORDER(Image, query->arena, world, world->commit->images.head);
    VEC_EACH (cls, &classes) {
        check_duplicates(query, AT(Class, world, *cls));
        arena_reset(query->per_item);
    }
    check_libraries(query, &images);
    check_faults(query);
    for (uint32_t i = 0; i < classes.count && !query->stopped; i++) {
        check_categories(query, AT(Class, world, classes.items[i]), SIDE_INSTANCE);
        check_categories(query, AT(Class, world, classes.items[i]), SIDE_CLASS);
        arena_reset(query->per_item);
    }
    VEC_EACH (image, &images)
        check_image(query, *image);
    return 0;
}
