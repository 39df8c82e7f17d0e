/* What differs between Apple's platforms, as far as loading a library goes. */
#include "platform.h"

#define SIMULATOR_SUFFIX "-simulator"

/* From version 26 on, every OS has the number of the year after its release. */
enum { FIRST_COMMON_VERSION = 26, FIRST_COMMON_YEAR = 2025 };

/* macOS counted in its minor version up to 10.15. */
enum { MACOS_TEN = 10, MACOS_TEN_YEAR = 2004 };

typedef struct {
    const char *platform;
    const char *name;
    unsigned year_zero; /* add a major version, and that is its year */
} Family;

static const Family FAMILIES[] = {
    {"ios", "iOS", 2006},         {"macos", "macOS", 2009},       {"tvos", "tvOS", 2006},
    {"watchos", "watchOS", 2013}, {"visionos", "visionOS", 2022},
};

static const Family *find_family(const char *platform)
{
    if (text_equal(platform, "maccatalyst"))
        platform = "ios";
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++)
        if (text_starts_with(platform, FAMILIES[i].platform))
            return &FAMILIES[i];
    return NULL;
}

const char *platform_family(const char *platform)
{
    const Family *family = find_family(platform);
    return family ? family->platform : platform;
}

const char *platform_os_name(const char *platform)
{
    if (text_equal(platform, "maccatalyst"))
        return "Mac Catalyst";
    const Family *family = find_family(platform);
    return family ? family->name : platform;
}

const char *platform_phrase(Arena *arena, const char *platform)
{
    const char *name = platform_os_name(platform);
    if (platform_is_simulator(platform))
        return arena_printf(arena, "the %s simulator", name);
    if (platform_runs_on_mac(platform) || !find_family(platform))
        return name;
    return arena_printf(arena, "%s devices", name);
}

bool platform_is_simulator(const char *platform)
{
    return text_ends_with(platform, SIMULATOR_SUFFIX);
}

bool platform_runs_on_mac(const char *platform)
{
    return text_equal(platform, "macos") || text_equal(platform, "maccatalyst") || platform_is_simulator(platform);
}

/* dyld's loadableIntoProcess. */
bool platform_can_load(const char *process, const char *library)
{
    static const struct {
        const char *process;
        const char *library;
    } ALSO_ALLOWED[] = {
        {"maccatalyst", "macos"},
        {"ios", "visionos"},
        {"ios-simulator", "visionos-simulator"},
    };
    if (!process[0] || !library[0] || text_equal(process, library))
        return true;
    for (size_t i = 0; i < COUNT_OF(ALSO_ALLOWED); i++)
        if (text_equal(process, ALSO_ALLOWED[i].process) && text_equal(library, ALSO_ALLOWED[i].library))
            return true;
    return false;
}

unsigned platform_release_year(const char *platform, uint32_t version)
{
    const Family *family = find_family(platform);
    unsigned major = version >> 16;
    unsigned minor = version >> 8 & 0xff;
    if (!family || !version)
        return 0;
    if (major >= FIRST_COMMON_VERSION)
        return FIRST_COMMON_YEAR + major - FIRST_COMMON_VERSION;

    unsigned year = family->year_zero + major;
    if (text_equal(family->platform, "macos") && major == MACOS_TEN)
        year = MACOS_TEN_YEAR + minor;
    /* The numbers that Apple skipped on the way to 26 count as the last release before it. */
    return year < FIRST_COMMON_YEAR ? year : FIRST_COMMON_YEAR - 1;
}
