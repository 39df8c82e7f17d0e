/*
 * Explains an "unrecognized selector": a row for each cause that the files bear out, the surest first, or else one row
 * that says why there is none. `other` may hold more images to look in, such as the archives that the app was built
 * from.
 */
#include "crash_line.h"
#include "map.h"
#include "query.h"
#include "resolution.h"
#include "survey.h"

#include <strings.h>

enum { MOST_GUESSES = 5, LONGEST_SPELLING = 256 };

typedef struct {
    Query *query;
    const Snapshot *world;
    Arena *arena;
    const char *cls, *selector;
    int side;
    Receiver receiver; /* 0 for a class that the files do not know */
    Map lineage;       /* the names of the receiver's class and its ancestors */
    const char *root;
    const char *unplaced; /* a class of the lineage whose real superclass is unknown, or NULL */
    uint32_t causes;
} Inquiry;

static void emit_row(Inquiry *inquiry, Status status, const char *cause, const char *message, const char *fix,
                     Value definition)
{
    query_emit(inquiry->query,
               MAP_OF({"status", value_text(status_name(status))}, {"cause", value_text(cause)},
                      {"message", value_text(message)}, {"fix", value_text(fix)}, {"definition", definition}));
}

/* `circumstance` continues a sentence that begins with the method and its place. */
static void emit_cause(Inquiry *inquiry, const char *cause, const Snapshot *snapshot, Definition definition,
                       const char *circumstance, const char *fix)
{
    Arena *arena = inquiry->arena;
    inquiry->causes++;
    emit_row(inquiry, STATUS_FOUND, cause,
             arena_printf(arena, "%s %s", definition_phrase(arena, snapshot, definition), circumstance), fix,
             definition_row(arena, snapshot, definition));
}

static void add_ancestor(Inquiry *inquiry, const char *name)
{
    map_add(inquiry->arena, &inquiry->lineage, name);
    inquiry->root = name;
}

static void find_receiver(Inquiry *inquiry)
{
    const Snapshot *world = inquiry->world;
    const char *name = inquiry->cls, *known_as = crash_line_public_class(name);
    if (!receiver_find(world, bytes_of(name), inquiry->side) && known_as)
        name = known_as;
    inquiry->receiver = receiver_find(world, bytes_of(name), inquiry->side);
    add_ancestor(inquiry, name);
    const Class *cls = receiver_class(world, inquiry->receiver);
    const SystemClass *system = cls ? NULL : system_class_find(world, bytes_of(name));
    for (; cls; cls = MAYBE(Class, world, cls->superclass)) {
        add_ancestor(inquiry, class_stored_name(world, cls));
        if (cls->flags & CLASS_PLACEHOLDER && cls->superclass && !system_class_find(world, bytes_of(inquiry->root)))
            inquiry->unplaced = inquiry->root;
    }
    for (; system; system = system_class_superclass(world, system))
        add_ancestor(inquiry, AT(char, world, system->name));
    if (inquiry->receiver)
        return;
    inquiry->unplaced = name;
    add_ancestor(inquiry, "NSObject");
}

static bool is_in_lineage(const Inquiry *inquiry, const Snapshot *snapshot, Definition definition)
{
    return map_get(&inquiry->lineage, definition_stored_class(snapshot, definition)).number;
}

/* Whether it would answer, going by its class's name. A class also answers its root's instance methods. */
static bool would_answer(const Inquiry *inquiry, const Snapshot *snapshot, Definition definition)
{
    if (definition.list->side == inquiry->side)
        return is_in_lineage(inquiry, snapshot, definition);
    return inquiry->side == SIDE_CLASS && text_equal(definition_stored_class(snapshot, definition), inquiry->root);
}

/* Where the lineage has a gap, a category on any class that the files do not define could fill it. */
static bool might_answer(const Inquiry *inquiry, const Snapshot *snapshot, Definition definition)
{
    return inquiry->unplaced && definition.list->body && definition.list->side == inquiry->side &&
           !class_find_named(inquiry->world, bytes_of(definition_stored_class(snapshot, definition)));
}

static DefinitionList definitions_in(Inquiry *inquiry, const Snapshot *snapshot, const Image *image)
{
    Ref selector = selector_find(snapshot, bytes_of(inquiry->selector));
    RefList lists = selector ? image_method_lists(inquiry->query->per_item, snapshot, image) : (RefList){0};
    DefinitionList found = {0};
    VEC_EACH (list, &lists) {
        Definition definition = list_find(AT(MethodList, snapshot, *list), selector, 0);
        if (definition.list)
            VEC_PUSH(inquiry->arena, &found, definition);
    }
    arena_reset(inquiry->query->per_item);
    return found;
}

static bool has_member_flags(const Snapshot *snapshot, Definition definition, uint32_t flags)
{
    const Image *image = MAYBE(Image, snapshot, definition_image(snapshot, definition));
    for (uint32_t i = 0; image && i < image->members.count; i++) {
        const Member *member = ITEMS(Member, snapshot, image->members) + i;
        if (text_equal(text_at(snapshot, member->name), definition_member(snapshot, definition)))
            return (member->flags & flags) == flags;
    }
    return false;
}

static void blame_archive(Inquiry *inquiry, const Snapshot *snapshot, Definition definition, const char *proviso)
{
    emit_cause(
        inquiry, "needs-objc-flag", snapshot, definition,
        arena_printf(
            inquiry->arena,
            "%sis in a static library, and without -ObjC the linker leaves out a member that no symbol refers to",
            proviso),
        "add -ObjC to Other Linker Flags, or -force_load the archive");
}

/* The bundle that a person would link, where there is one: Kit.framework for .../Kit.framework/Versions/A/Kit. */
static const char *library_name(Arena *arena, const Snapshot *snapshot, const Image *image)
{
    const char *file = image_file_name(snapshot, ref_of(snapshot, image));
    const char *bundle = arena_printf(arena, "%s.framework", file);
    return strstr(AT(char, snapshot, image->key), bundle) ? bundle : file;
}

static void blame_absent(Inquiry *inquiry, const Snapshot *snapshot, const Image *image, Definition definition)
{
    Arena *arena = inquiry->arena;
    const char *library = library_name(arena, snapshot, image);
    const char *proviso = would_answer(inquiry, snapshot, definition)
                              ? ""
                              : arena_printf(arena, "would answer if %s inherits from %s, and ", inquiry->unplaced,
                                             definition_stored_class(snapshot, definition));
    if (snapshot == inquiry->world && !(image->flags & IMAGE_SEARCHED))
        emit_cause(inquiry, "never-loaded", snapshot, definition,
                   arena_printf(arena, "%sis never loaded: %s is embedded, but nothing links it", proviso, library),
                   "link it, with -needed_framework if the linker strips unused libraries");
    else if (!definition.list->body)
        emit_cause(inquiry, "other-version", snapshot, definition, "belongs to another build of the class",
                   "link the build that the caller was compiled against");
    else if (has_member_flags(snapshot, definition, MEMBER_ARCHIVED))
        blame_archive(inquiry, snapshot, definition, proviso);
    else
        emit_cause(inquiry, "not-linked", snapshot, definition,
                   arena_printf(arena, "%sis not part of this program", proviso),
                   arena_printf(arena, "link %s", library));
}

/* Looks in the images that the process does not load. `seen` has the digests of those already looked in. */
static void search_absent_images(Inquiry *inquiry, const Snapshot *snapshot, bool searched, Map *seen)
{
    RefList images = CHAIN_IN_ORDER(Image, inquiry->arena, snapshot, snapshot->commit->images.head);
    VEC_EACH (ref, &images) {
        const Image *image = AT(Image, snapshot, *ref);
        bool own = snapshot == inquiry->world;
        if (searched != (!own || image->flags & IMAGE_SEARCHED) ||
            !map_add(inquiry->arena, seen, AT(char, snapshot, image->digest)) ||
            (own && !(image->flags & IMAGE_UNLINKED)) || image->flags & IMAGE_EXECUTABLE)
            continue;
        DefinitionList found = definitions_in(inquiry, snapshot, image);
        VEC_EACH (definition, &found)
            if (would_answer(inquiry, snapshot, *definition) || might_answer(inquiry, snapshot, *definition))
                blame_absent(inquiry, snapshot, image, *definition);
    }
}

/* A log gives only the class's name, so the object may be of a copy that lacks the method. */
static void explain_present(Inquiry *inquiry, Definition winner, Ref selector)
{
    const Snapshot *world = inquiry->world;
    Arena *arena = inquiry->arena;
    const Class *holder = receiver_class(world, inquiry->receiver);
    RefList copies = holder ? class_copies(arena, world, holder) : (RefList){0};
    VEC_EACH (copy, &copies)
        if (!resolve(world, receiver_of(*copy, inquiry->side), selector).winner.list)
            emit_cause(inquiry, "duplicate-class", world, winner,
                       arena_printf(arena, "does not answer for the second class named %s, in %s", inquiry->cls,
                                    class_image_label(world, AT(Class, world, *copy))),
                       "link the class into one image only, or rename one of them");
    if (winner.list->body && has_member_flags(world, winner, MEMBER_ARCHIVED))
        blame_archive(inquiry, world, winner, "");
    if (!inquiry->causes)
        emit_row(inquiry, STATUS_UNKNOWN, "present",
                 arena_printf(arena, "the files cannot tell: here the message reaches %s",
                              definition_phrase(arena, world, winner)),
                 "check that this is the build that crashed, and that the image was loaded by then",
                 definition_row(arena, world, winner));
}

static DefinitionList loaded_definitions(Inquiry *inquiry, Ref selector)
{
    const Snapshot *world = inquiry->world;
    RefList classes = selector ? snapshot_classes(inquiry->arena, world) : (RefList){0};
    DefinitionList found = {0};
    VEC_EACH (cls, &classes)
        for (int side = SIDE_INSTANCE; side <= SIDE_CLASS; side++) {
            Definition definition = side_find(world, &AT(Class, world, *cls)->sides[side], selector);
            if (definition.list && !definition_is_implicit(world, definition))
                VEC_PUSH(inquiry->arena, &found, definition);
        }
    return found;
}

static void blame_relative(Inquiry *inquiry, Definition definition)
{
    const Snapshot *world = inquiry->world;
    Arena *arena = inquiry->arena;
    if (would_answer(inquiry, world, definition)) {
        const Class *owner = AT(Class, world, definition.list->owner);
        emit_cause(inquiry, "duplicate-class", world, definition,
                   arena_printf(arena, "is on a duplicate: the receiver's %s is not the one in %s",
                                class_stored_name(world, owner),
                                class_image_label(world, owner) ?: text_at(world, owner->source) ?: "?"),
                   "link the class into one image only, or rename one of them");
    } else if (inquiry->side == SIDE_CLASS) {
        emit_cause(inquiry, "other-side", world, definition, "is an instance method, but the message went to the class",
                   "send it to an instance");
    } else {
        emit_cause(inquiry, "other-side", world, definition, "is a class method, but the message went to an instance",
                   "send it to the class");
    }
}

static void blame_strangers(Inquiry *inquiry, const DefinitionList *strangers)
{
    for (uint32_t i = 0; i < strangers->count && i < MOST_GUESSES; i++) {
        const char *more = i + 1 == MOST_GUESSES && strangers->count > MOST_GUESSES
                               ? arena_printf(inquiry->arena, "; so are %u more", strangers->count - MOST_GUESSES)
                               : "";
        emit_cause(inquiry, "other-class", inquiry->world, strangers->items[i],
                   arena_printf(inquiry->arena, "is on a class that %s %s inherit from%s", inquiry->cls,
                                inquiry->unplaced ? "is not known to" : "does not", more),
                   "look for a wrong cast, a wrong class in a nib, or an object that was freed");
    }
}

static bool is_near(Arena *arena, const char *wanted, const char *selector)
{
    size_t a = strlen(wanted), b = strlen(selector), allowed = a < 8 ? 1 : 2;
    if (a > LONGEST_SPELLING || a > b + allowed || b > a + allowed || text_equal(wanted, selector))
        return false;
    return strcasecmp(wanted, selector) == 0 || text_distance(arena, wanted, selector) <= allowed;
}

static void blame_spelling(Inquiry *inquiry)
{
    const Snapshot *world = inquiry->world;
    RefList classes = snapshot_classes(inquiry->arena, world);
    uint32_t most = inquiry->causes + MOST_GUESSES;
    VEC_EACH (ref, &classes) {
        const Class *cls = AT(Class, world, *ref);
        if (!map_get(&inquiry->lineage, class_stored_name(world, cls)).number)
            continue;
        RefList selectors = side_selectors(inquiry->arena, world, cls, inquiry->side);
        VEC_EACH (selector, &selectors) {
            const char *spelling = AT(char, world, *selector);
            if (inquiry->causes < most && is_near(inquiry->query->per_item, inquiry->selector, spelling))
                emit_cause(inquiry, "spelling", world, side_find(world, &cls->sides[inquiry->side], *selector),
                           "has nearly that spelling", "check the selector's letters and colons where it is sent");
            arena_reset(inquiry->query->per_item);
        }
    }
}

static void explain_nothing(Inquiry *inquiry, Resolution resolution)
{
    Arena *arena = inquiry->arena;
    const char *fix = "search the libraries that the program was built from (--search DIR)";
    const char *library = receiver_library(inquiry->world, resolution.via);
    if (!inquiry->receiver)
        emit_row(inquiry, STATUS_UNKNOWN, "unknown",
                 arena_printf(arena, "the files cannot tell: they have no class %s, and load no method %s",
                              inquiry->cls, inquiry->selector),
                 arena_printf(arena, "%s; for a crash in an extension, give its .appex", fix), NIL);
    else if (resolution.via)
        emit_row(inquiry, STATUS_UNKNOWN, "unknown",
                 arena_printf(arena,
                              "the files cannot tell: no loaded image implements %s, and %s in %s is not a file here; "
                              "another version of that library may have it",
                              inquiry->selector, receiver_name(inquiry->world, resolution.via),
                              library ?: "the system"),
                 fix, NIL);
    else
        emit_row(inquiry, STATUS_NOT_FOUND, "unknown",
                 arena_printf(arena, "the files cannot tell: no loaded image implements %s", inquiry->selector), fix,
                 NIL);
}

static int query_why(Query *query)
{
    const Snapshot *world = query->world;
    Arena *arena = query->arena;
    Message message;
    int r = crash_line_parse(arena, value_get_text(query->arguments, "line"), &message, query->error);
    if (r < 0)
        return r;
    Inquiry inquiry = {query,
                       world,
                       arena,
                       arena_copy(arena, message.class_name.data, message.class_name.size),
                       arena_copy(arena, message.selector.data, message.selector.size),
                       message.side};
    find_receiver(&inquiry);
    Ref selector = selector_find(world, message.selector);
    Receiver start = inquiry.receiver ?: receiver_find(world, bytes_of(inquiry.root), message.side);
    Resolution resolution = resolve(world, start, selector);
    if (resolution.winner.list) {
        explain_present(&inquiry, resolution.winner, selector);
        return 0;
    }

    Map seen = {0};
    search_absent_images(&inquiry, world, false, &seen);
    search_absent_images(&inquiry, world, true, &seen);
    if (query->other)
        search_absent_images(&inquiry, query->other, true, &seen);
    DefinitionList loaded = loaded_definitions(&inquiry, selector), strangers = {0};
    VEC_EACH (definition, &loaded)
        if (is_in_lineage(&inquiry, world, *definition))
            blame_relative(&inquiry, *definition);
        else
            VEC_PUSH(arena, &strangers, *definition);
    blame_spelling(&inquiry);
    blame_strangers(&inquiry, &strangers);
    if (!inquiry.causes)
        explain_nothing(&inquiry, resolution);
    return 0;
}

const Question QUESTION_WHY = {
    {"why",
     "The causes of an unrecognized selector; `other` is a world of more images to look in",
     {WORLD_PARAM, {"line", PARAM_TEXT}},
     {{"other", PARAM_TEXT}, PAGING_OPTIONS}},
    query_why,
};
