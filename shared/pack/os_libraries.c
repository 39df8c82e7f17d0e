/* The names of the system's libraries, and when each part of Swift's runtime joined the system. */
#include "os_libraries.h"

#include <ctype.h>

#define SWIFT_PREFIX "libswift"

/* Whether the file's name is this stem, followed by a version or by its extension. */
static bool has_stem(const char *file_name, const char *stem)
{
    return text_starts_with(file_name, stem) && file_name[strlen(stem)] == '.';
}

static bool has_any_stem(const char *file_name, const char *const *stems, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (has_stem(file_name, stems[i]))
            return true;
    return false;
}

/* Each part is named after its module, and few modules start with a small letter. So libswiftlint.dylib is not one. */
bool os_library_is_swift(const char *file_name)
{
    static const char *const SMALL_MODULES[] = {"os", "simd", "sys_time", "unistd"};
    if (!text_starts_with(file_name, SWIFT_PREFIX) || !text_ends_with(file_name, ".dylib"))
        return false;
    const char *module = file_name + strlen(SWIFT_PREFIX);
    if (module[0] == '_' || isupper((unsigned char)module[0]))
        return true;
    return has_any_stem(module, SMALL_MODULES, COUNT_OF(SMALL_MODULES));
}

/* The first version of each family of platforms that has a part of Swift's runtime. */
typedef struct {
    const char *stem;
    uint32_t ios, macos, watchos, visionos; /* tvOS has the numbers of iOS */
} SwiftPart;

#define MAJOR(version) OS_VERSION(version, 0, 0)

static const SwiftPart SWIFT_RUNTIME = {NULL, OS_VERSION(12, 2, 0), OS_VERSION(10, 14, 4), OS_VERSION(5, 2, 0), 0};
static const SwiftPart LATER_SWIFT_PARTS[] = {
    {"libswift_Concurrency", MAJOR(15), MAJOR(12), MAJOR(8), 0},
    {"libswift_StringProcessing", MAJOR(16), MAJOR(13), MAJOR(9), 0},
    {"libswiftRegexBuilder", MAJOR(16), MAJOR(13), MAJOR(9), 0},
    {"libswiftDistributed", MAJOR(16), MAJOR(13), MAJOR(9), 0},
    {"libswiftObservation", MAJOR(17), MAJOR(14), MAJOR(10), 0},
    {"libswiftSynchronization", MAJOR(18), MAJOR(15), MAJOR(11), MAJOR(2)},
    {"libswiftCompatibilitySpan", MAJOR(26), MAJOR(26), MAJOR(26), MAJOR(26)},
};

static const SwiftPart *find_swift_part(const char *file_name)
{
    for (size_t i = 0; i < COUNT_OF(LATER_SWIFT_PARTS); i++)
        if (has_stem(file_name, LATER_SWIFT_PARTS[i].stem))
            return &LATER_SWIFT_PARTS[i];
    return &SWIFT_RUNTIME;
}

uint32_t os_library_swift_since(const char *platform, const char *file_name)
{
    const SwiftPart *part = find_swift_part(file_name);
    const char *family = platform_family(platform);
    if (text_equal(family, "ios") || text_equal(family, "tvos"))
        return part->ios;
    if (text_equal(family, "macos"))
        return part->macos;
    if (text_equal(family, "watchos"))
        return part->watchos;
    return text_equal(family, "visionos") ? part->visionos : 0;
}

/* Those that programs commonly link, on any platform. */
bool os_library_is_in_usr_lib(const char *file_name)
{
    /* clang-format off */
    static const char *const STEMS[] = {
        "libAppleArchive", "libEndpointSecurity", "libMobileGestalt", "libSystem", "libarchive", "libblas", "libbsm",
        "libbz2", "libc", "libc++", "libc++abi", "libcharset", "libcompression", "libcups", "libcurl", "libcurses",
        "libdl", "libedit", "libexpat", "libexslt", "libffi", "libform", "libiconv", "libicucore", "liblapack",
        "liblzma", "libm", "libncurses", "libnetwork", "libobjc", "libpam", "libpanel", "libpcap", "libpmenergy",
        "libpmsample", "libproc", "libpthread", "libresolv", "libsandbox", "libsasl2", "libsqlite3", "libstdc++",
        "libtidy", "libutil", "libxar", "libxml2", "libxslt", "libz",
    };
    /* clang-format on */
    return has_any_stem(file_name, STEMS, COUNT_OF(STEMS));
}
