/*
 * Causes that lie in what the process lacks: a method, or a nib's class, that is in a static library which the linker
 * passed over, in a framework that nothing links, or in a library that is no part of the program.
 */
#include "class_search.h"
#include "inquiry.h"
#include "survey.h"
#include "swift_names.h"
#include "world_system.h"

#define FIX_ARCHIVE "add -ObjC to Other Linker Flags, or -force_load the archive"
#define IN_AN_ARCHIVE \
    "is in a static library, and without -ObjC the linker leaves out a member that no symbol refers to"

/* ---- The images ---- */

/* `seen` has the digests of the images so far, so that a searched copy of a loaded library is not blamed. */
static void add_absent_images(Query *query, const Snapshot *world, bool searched, Map *seen, Evidence *evidence)
{
    RefList images = CHAIN_IN_ORDER(Image, query->arena, world, world->commit->images.head);
    VEC_EACH (ref, &images) {
        const Image *image = AT(Image, world, *ref);
        bool is_searched = world != query->world || image->flags & IMAGE_SEARCHED;
        if (is_searched != searched || text_equal(text_at(world, image->kind), "symbols"))
            continue;
        evidence->has_searched |= searched;
        bool is_new = map_add(query->arena, seen, AT(char, world, image->digest));
        bool is_loaded = world == query->world && !(image->flags & IMAGE_UNLINKED);
        if (is_new && !is_loaded && !(image->flags & IMAGE_EXECUTABLE))
            VEC_PUSH(query->arena, &evidence->absent, {world, image});
    }
}

void evidence_find_absent_images(Query *query, Evidence *evidence)
{
    Map seen = {0};
    add_absent_images(query, query->world, false, &seen, evidence);
    add_absent_images(query, query->world, true, &seen, evidence);
    if (query->other)
        add_absent_images(query, query->other, true, &seen, evidence);
}

static bool is_archived(const Snapshot *world, const Image *image, const char *member_name)
{
    for (uint32_t i = 0; image && i < image->members.count; i++) {
        const Member *member = ITEMS(Member, world, image->members) + i;
        if (text_equal(text_at(world, member->name), member_name))
            return member->flags & MEMBER_ARCHIVED;
    }
    return false;
}

/* The bundle that a person would link, where there is one: Kit.framework for .../Kit.framework/Versions/A/Kit. */
static const char *library_name(Arena *arena, const AbsentImage *absent)
{
    const char *file = image_file_name(absent->world, ref_of(absent->world, absent->image));
    const char *bundle = arena_printf(arena, "%s.framework", file);
    return strstr(AT(char, absent->world, absent->image->key), bundle) ? bundle : file;
}

static bool is_embedded(const Inquiry *inquiry, const AbsentImage *absent)
{
    return absent->world == inquiry->world && !(absent->image->flags & IMAGE_SEARCHED);
}

/* Why something of this image, and perhaps of this archive member, is missing. The message has yet to get a subject. */
static Cause cause_of_absence(const Inquiry *inquiry, const AbsentImage *absent, const char *member)
{
    Arena *arena = inquiry->arena;
    const char *library = library_name(arena, absent);
    if (is_embedded(inquiry, absent))
        return (Cause){RANK_ABSENT, "never-loaded",
                       arena_printf(arena, "is never loaded: %s is embedded, but nothing links it", library),
                       "link it, with -needed_framework if the linker strips unused libraries"};
    if (is_archived(absent->world, absent->image, member))
        return (Cause){RANK_ABSENT, "needs-objc-flag", IN_AN_ARCHIVE, FIX_ARCHIVE};
    return (Cause){RANK_ABSENT, "not-linked", "is not part of this program", arena_printf(arena, "link %s", library)};
}

/* ---- Methods ---- */

static DefinitionList definitions_in(Inquiry *inquiry, const AbsentImage *absent)
{
    DefinitionList found = {0};
    Ref selector = selector_find(absent->world, bytes_of(inquiry->selector));
    if (!selector)
        return found;
    RefList lists = image_method_lists(inquiry->query->scratch, absent->world, absent->image);
    VEC_EACH (list, &lists) {
        Definition definition = list_find(AT(MethodList, absent->world, *list), selector, 0);
        if (definition.list)
            VEC_PUSH(inquiry->arena, &found, definition);
    }
    arena_reset(inquiry->query->scratch);
    return found;
}

static void blame_absent_method(Inquiry *inquiry, const AbsentImage *absent, Definition definition)
{
    Arena *arena = inquiry->arena;
    const Snapshot *world = absent->world;
    const char *cls = definition_stored_class(world, definition);
    bool is_category = definition.list->body;
    bool class_is_absent = definition.list->side == inquiry->side && !class_find_named(inquiry->world, bytes_of(cls));
    Cause cause = cause_of_absence(inquiry, absent, definition_member(world, definition));

    if (inquiry_would_answer(inquiry, world, definition)) {
        if (!is_category && !is_embedded(inquiry, absent))
            cause = (Cause){RANK_ABSENT, "other-version", "belongs to another build of the class",
                            "link the build that the caller was compiled against"};
    } else if (class_is_absent && map_get(&inquiry->evidence->dropped_classes, swift_readable(arena, cls)).number) {
        cause.message =
            arena_printf(arena, "%s, so the nib made a %s in place of a %s", cause.message, inquiry->cls, cls);
    } else if (class_is_absent && is_category && inquiry->lineage.unplaced) {
        /* Where the lineage has a gap, a category on any class that the files do not define could fill it. */
        cause.rank = RANK_PERHAPS_ABSENT;
        cause.message = arena_printf(arena, "would answer if %s inherits from %s, and %s", inquiry->lineage.unplaced,
                                     cls, cause.message);
    } else {
        return;
    }
    inquiry_blame(inquiry, cause.rank, cause.name, world, definition, cause.message, cause.fix);
}

void blame_absent_methods(Inquiry *inquiry)
{
    VEC_EACH (absent, &inquiry->evidence->absent) {
        DefinitionList found = definitions_in(inquiry, absent);
        VEC_EACH (definition, &found)
            blame_absent_method(inquiry, absent, *definition);
    }
}

void blame_archived_method(Inquiry *inquiry, Definition definition)
{
    const Snapshot *world = inquiry->world;
    const Image *image = MAYBE(Image, world, definition_image(world, definition));
    if (definition.list->body && is_archived(world, image, definition_member(world, definition)))
        inquiry_blame(inquiry, RANK_ABSENT, "needs-objc-flag", world, definition, IN_AN_ARCHIVE, FIX_ARCHIVE);
}

/* ---- A nib's class ---- */

static void blame_absent_class(Inquiry *inquiry, const AbsentImage *absent, const char *display_name)
{
    const Snapshot *world = absent->world;
    for (uint32_t i = 0; i < absent->image->classes.count; i++) {
        const Class *cls = ITEMS(Class, world, absent->image->classes) + i;
        const char *name = class_stored_name(world, cls);
        if (!text_equal(name, display_name) && !swift_name_displays_as(name, bytes_of(display_name)))
            continue;
        const char *member = text_at(world, cls->source);
        Cause cause = cause_of_absence(inquiry, absent, member);
        cause.message = arena_printf(inquiry->arena, "the nib's class %s in %s %s", name,
                                     member ?: image_label(world, ref_of(world, absent->image)), cause.message);
        inquiry_add(inquiry, cause);
    }
}

static const char *without_module(const char *display_name)
{
    const char *dot = strchr(display_name, '.');
    return dot ? dot + 1 : display_name;
}

/* A nib names a Swift class together with its module, which is easily left out, or left behind by a move. */
static void blame_other_module(Inquiry *inquiry, const char *display_name)
{
    const Snapshot *world = inquiry->world;
    Arena *arena = inquiry->arena;
    RefList classes = snapshot_classes(arena, world);
    VEC_EACH (ref, &classes) {
        const Class *cls = AT(Class, world, *ref);
        const char *name = swift_readable(arena, class_stored_name(world, cls));
        if (!cls->image || !text_equal(without_module(name), without_module(display_name)))
            continue;
        const char *message = arena_printf(arena, "the nib asks for %s, but the class in %s is named %s", display_name,
                                           class_image_label(world, cls), name);
        inquiry_add(inquiry, (Cause){RANK_SWIFT, "swift", message, "correct the class's Module in Interface Builder"});
    }
}

/* No code needs a class that only a nib names, so nothing makes the linker add its framework. */
static void blame_system_class(Inquiry *inquiry, const char *name)
{
    const Snapshot *world = inquiry->world;
    Arena *arena = inquiry->arena;
    SystemClassId cls = world_find_system_class(world, bytes_of(name));
    if (!cls)
        return;
    SystemClassInfo info = system_class(&world->system, cls);
    const char *library = system_library(&world->system, info.library).name;
    const char *older = inquiry_older_os(inquiry, info.since);
    if (!world_has_loaded(world, info.library)) {
        const char *message =
            arena_printf(arena, "the nib's class %s is in the system's %s, which nothing links", name, library);
        inquiry_add(inquiry, (Cause){RANK_ABSENT, "not-linked", message, arena_printf(arena, "link %s", library)});
    }
    if (older) {
        const char *message = arena_printf(arena, "the nib's class %s came with version %s of the OS, but %s", name,
                                           system_version_text(arena, info.since), older);
        inquiry_add(inquiry, (Cause){RANK_NEWER_OS, "newer-os", message, "raise the minimum OS, or make it in code"});
    }
}

void explain_nib_class(Inquiry *inquiry)
{
    const Snapshot *world = inquiry->world;
    Arena *arena = inquiry->arena;
    const char *name = swift_readable(arena, inquiry->crash->failure.subject);
    const Class *loaded = class_find_named(world, bytes_of(inquiry->crash->failure.subject));
    if (loaded && is_archived(world, MAYBE(Image, world, loaded->image), text_at(world, loaded->source))) {
        const char *message =
            arena_printf(arena, "the nib's class %s in %s " IN_AN_ARCHIVE, name, text_at(world, loaded->source));
        inquiry_add(inquiry, (Cause){RANK_ABSENT, "needs-objc-flag", message, FIX_ARCHIVE});
        return;
    }
    if (loaded) {
        inquiry_give_up(inquiry, arena_printf(arena, "here %s is in %s", name, class_image_label(world, loaded)),
                        "check that this is the build that crashed, and that the image was loaded by then");
        return;
    }

    VEC_EACH (absent, &inquiry->evidence->absent)
        blame_absent_class(inquiry, absent, name);
    blame_system_class(inquiry, name);
    blame_other_module(inquiry, name);
    if (inquiry->causes.count)
        return;
    const char *similar = query_similar_class(arena, world, name);
    if (similar)
        inquiry_add(inquiry,
                    (Cause){RANK_SPELLING, "spelling",
                            arena_printf(arena, "the nib asks for %s, and %s has nearly that name", name, similar),
                            "correct the class in Interface Builder"});
    else if (inquiry->evidence->has_searched)
        inquiry_give_up(inquiry, arena_printf(arena, "none of them has a class %s", name),
                        "if the class was removed or renamed, correct the nib");
    else
        inquiry_give_up(inquiry, arena_printf(arena, "none of them has a class %s", name),
                        "search the libraries that the program was built from (--search DIR)");
}
