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

uint32_t os_library_swift_since(const char *platform, const char *file_name)
{
    static const struct {
        const char *family;
        uint32_t runtime, concurrency;
    } SINCE[] = {
        {"ios", OS_VERSION(12, 2, 0), OS_VERSION(15, 0, 0)},
        {"macos", OS_VERSION(10, 14, 4), OS_VERSION(12, 0, 0)},
        {"tvos", OS_VERSION(12, 2, 0), OS_VERSION(15, 0, 0)},
        {"watchos", OS_VERSION(5, 2, 0), OS_VERSION(8, 0, 0)},
        {"visionos", 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(SINCE); i++) {
        if (!text_equal(platform_family(platform), SINCE[i].family))
            continue;
        if (has_stem(file_name, "libswiftCompatibilitySpan"))
            return OS_VERSION(26, 0, 0);
        return has_stem(file_name, "libswift_Concurrency") ? SINCE[i].concurrency : SINCE[i].runtime;
    }
    return 0;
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
