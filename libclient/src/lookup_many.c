/* Look-ups in groups, whose waits for memory overlap. */
#include "reader.h"

static void look_up_group(const Snapshot *world, const objcd_message *asked, size_t count, objcd_imp *imps)
{
    Message messages[RESOLVE_GROUP];
    Resolution resolutions[RESOLVE_GROUP];
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(asked[i].class_name);
        __builtin_prefetch(asked[i].selector);
    }
    for (size_t i = 0; i < count; i++)
        messages[i] =
            (Message){asked[i].side == OBJCD_CLASS, bytes_of(asked[i].class_name), bytes_of(asked[i].selector)};
    resolve_group(world, messages, count, resolutions);
    for (size_t i = 0; i < count; i++)
        imps[i] = imp_of(world, resolutions[i]);
}

void objcd_lookup_many(objcd_snapshot *snapshot, const objcd_message *messages, size_t count, objcd_imp *imps)
{
    for (size_t done = 0; done < count; done += RESOLVE_GROUP)
        look_up_group(&snapshot->world, messages + done, count - done < RESOLVE_GROUP ? count - done : RESOLVE_GROUP,
                      imps + done);
}
