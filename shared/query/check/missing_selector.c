/* The rule missing-selector: code sends a selector that nothing in the process defines or declares. */
#include "code/image_code.h"
#include "code/vocabulary.h"
#include "code_rules.h"
#include "finding.h"
#include "survey.h"
#include "world_system.h"

enum { MOST_SENDERS_NAMED = 3 };

/* What a function does with a selector, to judge by whom it hands it to. */
typedef enum { HANDED_ON, HANDED_AS_KEY, HANDED_TO_ASK, HANDED_TO_DEFINE } Handing;

static Handing handing_to(const char *callee)
{
    static const struct {
        const char *callee;
        Handing handing;
    } KNOWN[] = {
        {"_objc_getAssociatedObject", HANDED_AS_KEY},
        {"_objc_setAssociatedObject", HANDED_AS_KEY},
        {"_NSStringFromSelector", HANDED_AS_KEY},
        {"_sel_isEqual", HANDED_AS_KEY},
        {"_sel_getName", HANDED_AS_KEY},
        {"respondsToSelector:", HANDED_TO_ASK},
        {"instancesRespondToSelector:", HANDED_TO_ASK},
        {"_class_respondsToSelector", HANDED_TO_ASK},
        {"_objc_opt_respondsToSelector", HANDED_TO_ASK},
        {"_class_addMethod", HANDED_TO_DEFINE},
        {"_class_replaceMethod", HANDED_TO_DEFINE},
    };
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++)
        if (text_equal(KNOWN[i].callee, callee))
            return KNOWN[i].handing;
    return HANDED_ON;
}

/*
 * Three kinds of function name a selector that no method list needs to have. A direct method (objc_direct) names its
 * own wherever it uses _cmd. libarclite, which the linker adds for an old OS, names the private methods that it
 * patches. And Swift's #selector, which the compiler has checked, can name a method of a class that is laid out only at
 * run time.
 */
static bool names_it_harmlessly(Arena *arena, Site site, const char *selector)
{
    const char *name = site_function_name(arena, site) ?: "";
    const char *blank = strchr(name, ' ');
    bool is_own_selector = blank && text_equal(blank, arena_printf(arena, " %s]", selector));
    return is_own_selector || site_is_arclite(site) || text_starts_with(name, "_$s");
}

/* The functions of one image that need the selector. */
typedef struct {
    const char *selector;
    SiteList senders;
    bool is_sent;    /* and not only named, as an action is */
    bool is_guarded; /* each of them also asks whether it is answered */
    bool is_added;   /* the image seems to add the method at run time */
} Sending;

static Sending find_senders(Arena *arena, ImageCode *code, uint32_t target)
{
    Sending sending = {code_target_name(code, target), .is_guarded = true};
    SiteList users = {0};
    code_add_users(code, target, arena, &users);
    VEC_EACH (site, &users) {
        unsigned handings = 0;
        SelectorArguments arguments = site_arguments(*site);
        VEC_EACH (argument, &arguments)
            if (argument->selector == target)
                handings |= 1U << handing_to(code_target_name(code, argument->callee));
        sending.is_added |= (handings & 1U << HANDED_TO_DEFINE) != 0;

        /* A selector that is only asked about, or only used as a key, needs no method. */
        bool is_sent = site->use & USE_INVOKED || !site->function;
        if (!is_sent && handings && !(handings & 1U << HANDED_ON))
            continue;
        if (!is_sent && names_it_harmlessly(arena, *site, sending.selector))
            continue;
        sending.is_sent |= is_sent;
        sending.is_guarded &= (handings & 1U << HANDED_TO_ASK) != 0;
        VEC_PUSH(arena, &sending.senders, *site);
    }
    return sending;
}

/* From each selector's Ref to a DefinitionList: the methods of the images that are not loaded. */
static const Map *unloaded_methods(Query *query)
{
    static const char memo_key;
    const Snapshot *world = query->world;
    /* The libraries that were searched are the host's, and so is the index. */
    Memo *memo = query->host ? &query->host->memo : &query->memo;
    Map *methods = map_get_number(&memo->values, (uintptr_t)&memo_key).pointer;
    if (methods)
        return methods;

    methods = ARENA_NEW(memo->arena, Map);
    RefList images = CHAIN_IN_ORDER(Image, query->arena, world, world->commit->images.head);
    VEC_EACH (image, &images) {
        if (!(AT(Image, world, *image)->flags & IMAGE_UNLINKED) || query_memo(query, world, *image) != memo)
            continue;
        RefList lists = image_method_lists(query->arena, world, AT(Image, world, *image));
        VEC_EACH (ref, &lists) {
            const MethodList *list = AT(MethodList, world, *ref);
            for (uint32_t i = 0; i < list->count; i++) {
                MapValue *entry = map_at_number(memo->arena, methods, list->selectors[i]);
                if (!entry->pointer)
                    entry->pointer = ARENA_NEW(memo->arena, DefinitionList);
                VEC_PUSH(memo->arena, (DefinitionList *)entry->pointer, {list, i});
            }
        }
    }
    map_at_number(memo->arena, &memo->values, (uintptr_t)&memo_key)->pointer = methods;
    return methods;
}

/* A placeholder is a class that the process links, from the system or from a library that is not among the files. */
static bool class_is_present(const Snapshot *world, const char *name)
{
    Bytes wanted = bytes_of(name);
    return class_find_named(world, wanted) || class_find_placeholder(world, wanted) ||
           world_find_system_class(world, wanted);
}

/* A method that was left out. One of a class that is not there either belongs to an unrelated library. */
static Definition find_left_out(Query *query, const char *selector)
{
    const Snapshot *world = query->world;
    const DefinitionList *found =
        map_get_number(unloaded_methods(query), selector_find(world, bytes_of(selector))).pointer;
    Definition best = {0};
    for (uint32_t i = 0; found && i < found->count; i++) {
        Definition each = found->items[i];
        if (!class_is_present(world, definition_stored_class(world, each)))
            continue;
        if (AT(Image, world, definition_image(world, each))->flags & IMAGE_SEARCHED)
            return each;
        if (!best.list)
            best = each;
    }
    return best;
}

static const char *fix_for(Arena *arena, const Snapshot *world, Definition left_out, const char *file)
{
    const char *member = definition_member(world, left_out);
    if (!left_out.list->body)
        return arena_printf(
            arena, "link the version of the class that %s has, or build the sender against the one that is linked",
            file);
    if (member && text_ends_with(member, ")"))
        return arena_printf(arena, "link %s with -ObjC, or -force_load it", file);
    return arena_printf(arena, "link %s", file);
}

/* Where else the method may be: in what the image links that is neither among the files nor the system's. Or NULL. */
static const char *absent_libraries(Arena *arena, const Snapshot *world, const Image *image)
{
    const char *name = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < image->libraries.count; i++) {
        const Library *library = ITEMS(Library, world, image->libraries) + i;
        if (library->image || library->flags & LIBRARY_SYSTEM)
            continue;
        name = text_leaf(text_at(world, library->name) ?: "");
        count++;
    }
    if (count > 1)
        return arena_printf(arena, "one of the %u linked libraries that are not among the files", count);
    return name ? arena_printf(arena, "%s, which is not among the files", name) : NULL;
}

/* How sure the finding is. */
static const char *doubt_about(Arena *arena, const Snapshot *world, const Sending *sending)
{
    const char *absent = absent_libraries(arena, world, sending->senders.items->code->image);
    if (sending->is_guarded)
        return "; the code asks respondsToSelector: too, so this is likely meant";
    if (absent)
        return arena_printf(arena, "; it may be in %s", absent);
    if (system_is_complete(&world->system))
        return ", not even the system's libraries, whose private methods are known";
    return "; it may be private API, or be added at run time";
}

static const char *name_senders(Arena *arena, const SiteList *senders, ValueList *all)
{
    uint32_t named = senders->count > MOST_SENDERS_NAMED ? MOST_SENDERS_NAMED : senders->count;
    uint32_t parts = named + (senders->count > named);
    TextBuilder names = {0};
    for (uint32_t i = 0; i < senders->count; i++) {
        const char *name = site_name(arena, senders->items[i]);
        VEC_PUSH(arena, all, value_text(name));
        if (i < named)
            series_add(arena, &names, i, parts, name);
    }
    if (parts > named)
        series_add(arena, &names, named, parts, arena_printf(arena, "%u more", senders->count - named));
    return text_of(&names);
}

static void report(const Inspection *inspection, const Sending *sending, Definition left_out)
{
    const Snapshot *world = inspection->world;
    Arena *arena = inspection->query->per_item;
    Site first = *sending->senders.items;
    Party sender = site_party(first);
    Finding finding = {&RULE_MISSING_SELECTOR, .subject = sending->selector, .parties = {&sender, 1}};
    const char *place = parties_places(arena, world, finding.parties);

    ValueList senders = {0};
    const char *names = name_senders(arena, &sending->senders, &senders);
    const char *start = arena_printf(arena, "%s is %s by %s in %s", sending->selector,
                                     sending->is_sent ? "sent" : "named", names, party_name(arena, world, sender));
    const char *defined_in = NULL;
    if (left_out.list) {
        Party library = party_of(world, left_out);
        const char *file = parties_places(arena, world, (Parties){&library, 1});
        const char *method = definition_symbol(arena, world, left_out, definition_source_category(world, left_out));
        defined_in = party_name(arena, world, library);
        if (AT(Image, world, library.image)->flags & IMAGE_SEARCHED)
            finding.level = LEVEL_ERROR;
        finding.message =
            arena_printf(arena, "%s, but %s is only in %s, which is not linked", start, method, defined_in);
        finding.cause = arena_printf(arena, "selectors that %s sends are defined only in %s", place, file);
        finding.fix = fix_for(arena, world, left_out, file);
    } else {
        finding.message = arena_printf(arena, "%s, and nothing loaded defines or declares it%s", start,
                                       doubt_about(arena, world, sending));
        finding.cause = arena_printf(arena, "selectors that %s sends are defined nowhere", place);
    }
    finding.details = MAP_NEW(arena, {"senders", value_list(senders)}, {"defined_in", value_text(defined_in)});
    finding_report(inspection, &finding);
}

static int check_selector(const Inspection *inspection, ImageCode *code, uint32_t target)
{
    Query *query = inspection->query;
    /* Swift's own library for Foundation sends these, and Foundation has them in private. */
    if (text_starts_with(code_target_name(code, target), "__swift_"))
        return 0;
    bool is_known;
    int r = vocabulary_has(query, code_target_name(code, target), &is_known);
    if (r < 0 || is_known)
        return r;
    Definition left_out = find_left_out(query, code_target_name(code, target));

    /* Without the system's methods nearly every selector would seem missing. */
    if (!left_out.list && !vocabulary_knows_system(inspection->world))
        return 0;
    Sending sending = find_senders(query->per_item, code, target);
    if (sending.senders.count && !sending.is_added)
        report(inspection, &sending, left_out);
    arena_reset(query->per_item);
    return 0;
}

static int check_image(const Inspection *inspection, const Image *image)
{
    ImageCode *code;
    int r = code_of_image(inspection->query, inspection->world, image, &code);
    for (uint32_t target = 0; r == 0 && target < code->facts->targets.count; target++)
        if (code->facts->targets.items[target].kind == TARGET_SELECTOR)
            r = check_selector(inspection, code, target);
    return r;
}

static bool sends_anything(const Inspection *inspection)
{
    VEC_EACH (ref, &inspection->images)
        if (AT(Image, inspection->world, *ref)->selector_ref_count)
            return true;
    return false;
}

static int find_missing_selectors(const Inspection *inspection)
{
    Query *query = inspection->query;
    if (!vocabulary_knows_system(inspection->world) && sends_anything(inspection))
        query_warn(
            query,
            "missing-selector reports only what --search finds, since this world knows none of the system's methods");
    VEC_EACH (ref, &inspection->images) {
        const Image *image = AT(Image, inspection->world, *ref);
        int r = image->flags & IMAGE_UNLINKED ? 0 : check_image(inspection, image);
        if (r < 0)
            return r;
    }
    return 0;
}

static int run(const Inspection *inspection)
{
    return code_rule_run(inspection, &RULE_MISSING_SELECTOR, find_missing_selectors);
}

const Rule RULE_MISSING_SELECTOR = {
    .name = "missing-selector",
    .level = LEVEL_NOTE,
    .summary = "Code sends a selector that nothing defines",
    .explanation = "No loaded method has the selector, and no protocol, property or system declares it. If the message "
                   "is sent, the app crashes with \"unrecognized selector\". It is a note, since a guarded call to "
                   "private API is legal. It is an error where a library under --search defines the method for a class "
                   "that is loaded: that is a category which the linker left out.",
    .fix = "Link the library that has the method with -ObjC, correct the selector, or guard the call with "
           "respondsToSelector:.",
    .run = run,
};
