/* What every kind of cause needs of an inquiry. */
#include "inquiry.h"

#include "platform.h"
#include "resolution.h"
#include "survey.h"

void inquiry_add(Inquiry *inquiry, Cause cause)
{
    VEC_PUSH(inquiry->arena, &inquiry->causes, cause);
}

void inquiry_blame(Inquiry *inquiry, Rank rank, const char *name, const Snapshot *world, Definition definition,
                   const char *circumstance, const char *fix)
{
    Arena *arena = inquiry->arena;
    const char *message = arena_printf(arena, "%s %s", definition_phrase(arena, world, definition), circumstance);
    inquiry_add(inquiry, (Cause){rank, name, message, fix, definition_row(arena, world, definition)});
}

void inquiry_give_up(Inquiry *inquiry, const char *reason, const char *fix)
{
    const char *message = arena_printf(inquiry->arena, "the files cannot tell: %s", reason);
    inquiry_add(inquiry, (Cause){.name = "unknown", .message = message, .fix = fix, .status = STATUS_UNKNOWN});
}

bool inquiry_has_surer(const Inquiry *inquiry, Rank rank)
{
    VEC_EACH (cause, &inquiry->causes)
        if (cause->rank < rank)
            return true;
    return false;
}

bool inquiry_would_answer(const Inquiry *inquiry, const Snapshot *world, Definition definition)
{
    const char *cls = definition_stored_class(world, definition);
    if (definition.list->side == inquiry->side)
        return lineage_has(&inquiry->lineage, cls);
    return inquiry->side == SIDE_CLASS && text_equal(cls, lineage_root(&inquiry->lineage));
}

const char *inquiry_system_phrase(const Inquiry *inquiry, SystemMethodId method)
{
    const System *system = &inquiry->world->system;
    SystemMethodInfo info = system_method(system, method);
    SystemBodyInfo body = system_body(system, info.body);

    /* The built-in system may have only a guess at where a selector's colons go, but the crash spells it rightly. */
    return arena_printf(inquiry->arena, "%s[%s %s] in %s", side_sign(info.side), system_class(system, body.cls).name,
                        inquiry->selector, system_library(system, body.library).name);
}

/* The executable's. An image's own counts only where there is no executable. */
static uint32_t minimum_os(const Snapshot *world)
{
    uint32_t highest = 0;
    CHAIN_EACH (Image, image, world, world->commit->images.head) {
        if (image->flags & IMAGE_UNLINKED)
            continue;
        if (image->flags & IMAGE_EXECUTABLE)
            return image->minimum_os;
        if (image->minimum_os > highest)
            highest = image->minimum_os;
    }
    return highest;
}

/* A simulator's report gives the Mac's version, which says nothing of the app's platform. */
static uint32_t reported_os(const Inquiry *inquiry)
{
    const CrashedProcess *process = &inquiry->crash->process;
    const char *platform = text_at(inquiry->world, inquiry->world->commit->platform) ?: "";
    return !process->platform || text_equal(platform_family(platform), process->platform) ? process->os_version : 0;
}

const char *inquiry_older_os(const Inquiry *inquiry, uint32_t since)
{
    Arena *arena = inquiry->arena;
    uint32_t reported = reported_os(inquiry);
    uint32_t minimum = minimum_os(inquiry->world);
    if (reported >= since)
        return NULL;
    const char *allowed = NULL;
    if (minimum && minimum < since)
        allowed = arena_printf(arena, "the app's minimum OS is %s", system_version_text(arena, minimum));
    if (!reported)
        return allowed;
    const char *report = arena_printf(arena, "the report is from %s", system_version_text(arena, reported));
    return allowed ? arena_printf(arena, "%s, and %s", report, allowed) : report;
}
