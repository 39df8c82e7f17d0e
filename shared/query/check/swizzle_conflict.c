/* The rule swizzle-conflict: two images, or two static libraries in one, appear to swizzle the same selector. */
#include "code/swizzle_search.h"
#include "code_rules.h"
#include "finding.h"
#include "member_files.h"

/* The first swizzle of a selector in each library that has one. */
typedef struct {
    const char *selector;
    SiteList sites;
} Rivals;

/* An image's own object files are one party, and each archive in it is another. */
static const char *archive_of(Arena *arena, Site site)
{
    const char *member = site_member(site);
    return member && text_ends_with(member, ")") ? member_file_name(arena, member) : "";
}

static void add_rival(Arena *arena, Rivals *rivals, Site site)
{
    VEC_EACH (other, &rivals->sites)
        if (other->code == site.code && text_equal(archive_of(arena, *other), archive_of(arena, site)))
            return;
    VEC_PUSH(arena, &rivals->sites, site);
}

static void report(const Inspection *inspection, const Rivals *rivals)
{
    Arena *arena = inspection->query->per_item;
    Parties parties = {0};
    TextBuilder phrases = {0};
    /* The finding is put on the last image that was read, which for a plug-in is its own. */
    for (uint32_t i = rivals->sites.count; i-- > 0;)
        VEC_PUSH(arena, &parties, site_party(rivals->sites.items[i]));
    for (uint32_t i = 0; i < rivals->sites.count; i++)
        series_add(arena, &phrases, i, rivals->sites.count, site_phrase(arena, rivals->sites.items[i]));

    const char *places = parties_places(arena, inspection->world, parties);
    Finding finding = {
        .rule = &RULE_SWIZZLE_CONFLICT,
        .subject = rivals->selector,
        .parties = parties,
        .message = arena_printf(arena, "%s appears to be swizzled by %s", rivals->selector, text_of(&phrases)),
        .fix = "see that each swizzle calls the implementation that it replaced, or turn one of them off",
        .cause = arena_printf(arena, "selectors appear to be swizzled by %s", places),
    };
    finding_report(inspection, &finding);
    arena_reset(arena);
}

static bool is_hosts_alone(const Query *query, const Rivals *rivals)
{
    return query->host && site_party(rivals->sites.items[rivals->sites.count - 1]).image < query->host->end;
}

static int find_conflicts(const Inspection *inspection)
{
    Query *query = inspection->query;
    SwizzleList swizzles;
    int r = swizzles_find(query, &swizzles);
    if (r < 0)
        return r;

    VEC(Rivals *) all = {0};
    Map by_selector = {0};
    VEC_EACH (swizzle, &swizzles) {
        VEC_EACH (selector, &swizzle->selectors) {
            Rivals *rivals = map_get(&by_selector, *selector).pointer;
            if (!rivals) {
                rivals = ARENA_NEW(query->arena, Rivals);
                rivals->selector = *selector;
                map_at(query->arena, &by_selector, *selector)->pointer = rivals;
                VEC_PUSH(query->arena, &all, rivals);
            }
            add_rival(query->arena, rivals, swizzle->site);
        }
    }
    VEC_EACH (rivals, &all)
        if ((*rivals)->sites.count > 1 && !is_hosts_alone(query, *rivals))
            report(inspection, *rivals);
    return 0;
}

static int run(const Inspection *inspection)
{
    return code_rule_run(inspection, &RULE_SWIZZLE_CONFLICT, find_conflicts);
}

const Rule RULE_SWIZZLE_CONFLICT = {
    .name = "swizzle-conflict",
    .level = LEVEL_NOTE,
    .summary = "Two libraries appear to swizzle one selector",
    .explanation = "Each swizzle wraps or replaces what the other left, so the result depends on which runs first, and "
                   "one that does not call the old implementation switches the other off. This is evidence, not proof: "
                   "the code may never run, and the two may change different classes.",
    .fix = "See that each swizzle calls the implementation that it replaced, or turn one of them off.",
    .run = run,
};
