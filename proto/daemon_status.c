/* Compares a daemon's version with this program's, and words the warnings. */
#include "daemon_status.h"

#include <inttypes.h>
#include <stdlib.h>

/* Compares the numbers between the dots, from the left. */
static bool is_earlier_version(const char *version, const char *other)
{
    for (;;) {
        char *version_end;
        char *other_end;
        unsigned long number = strtoul(version, &version_end, 10);
        unsigned long other_number = strtoul(other, &other_end, 10);
        if (number != other_number)
            return number < other_number;
        if (*version_end != '.' || *other_end != '.')
            return false;
        version = version_end + 1;
        other = other_end + 1;
    }
}

bool daemon_is_older(Value status)
{
    const char *version = value_get_text(status, "version");
    return version && is_earlier_version(version, OBJCD_VERSION);
}

ValueList daemon_warnings(Arena *arena, Value status)
{
    ValueList warnings = {0};
    if (daemon_is_older(status)) {
        const char *warning = arena_printf(arena,
                                           "the running objcd, process %" PRIu64 ", is version %s and this program is "
                                           "version " OBJCD_VERSION ", so you get the older version's answers; restart "
                                           "objcd when its clients can spare it (objcctl stop, or systemctl restart)",
                                           value_get_number(status, "pid"), value_get_text(status, "version"));
        VEC_PUSH(arena, &warnings, value_text(warning));
    }
    if (value_get_text(status, "lost_writes"))
        VEC_PUSH(arena, &warnings, value_get(status, "lost_writes"));
    return warnings;
}
