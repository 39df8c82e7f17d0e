/* The rule needs-objc-flag: a member of a static library has only categories, so a plain link leaves it out. */
#include "finding.h"

static void check_members(const Inspection *inspection, Ref ref)
{
    const Snapshot *world = inspection->world;
    Array members = AT(Image, world, ref)->members;
    for (uint32_t i = 0; i < members.count; i++) {
        const Member *member = ITEMS(Member, world, members) + i;
        if (!(member->flags & MEMBER_ARCHIVED) || !(member->flags & MEMBER_ONLY_CATEGORIES))
            continue;
        const char *name = text_at(world, member->name) ?: "?";
        Arena *arena = inspection->query->arena;
        Party party = {ref, name};
        Parties parties = {&party, 1};
        Finding finding = {
            .rule = &RULE_NEEDS_OBJC_FLAG,
            .subject = name,
            .parties = parties,
            .message = arena_printf(arena, "%s has only categories, so no symbol makes the linker take it",
                                    party_name(arena, world, party)),
            .fix = "link with -ObjC, or -force_load the archive",
            .cause = arena_printf(arena, "members of %s have only categories, so no symbol makes the linker take them",
                                  parties_places(arena, world, parties)),
        };
        finding_report(inspection, &finding);
    }
}

static int find_category_members(const Inspection *inspection)
{
    VEC_EACH (ref, &inspection->images)
        if (!(AT(Image, inspection->world, *ref)->flags & IMAGE_UNLINKED))
            check_members(inspection, *ref);
    return 0;
}

const Rule RULE_NEEDS_OBJC_FLAG = {
    .name = "needs-objc-flag",
    .level = LEVEL_NOTE,
    .summary = "An archive member with only categories needs -ObjC",
    .explanation = "A linker takes a member of a static library only for a symbol that it needs, and a category "
                   "defines none. The app then links, and crashes with \"unrecognized selector\".",
    .fix = "Add -ObjC to the linker flags of each app that uses the library, or -force_load it.",
    .run = find_category_members,
};
