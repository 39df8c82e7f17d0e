/* Opens libarchive with dlopen(), and looks up its functions. */
#include "libarchive.h"

#include <dlfcn.h>
#include <locale.h>
#include <stdbool.h>

#ifdef __APPLE__ /* the copy that comes with macOS */
#define LIBRARY_NAME "/usr/lib/libarchive.2.dylib"
#define UTF8_LOCALE "UTF-8"
#else
#define LIBRARY_NAME "libarchive.so.13"
#define UTF8_LOCALE "C.UTF-8"
#endif

Libarchive libarchive;

static bool look_up_functions(void *library)
{
#define LOOK_UP(name)                                                                \
    libarchive.name = (__typeof__(libarchive.name))dlsym(library, "archive_" #name); \
    if (!libarchive.name)                                                            \
        return false;
    LIBARCHIVE_FUNCTIONS(LOOK_UP)
#undef LOOK_UP
    return true;
}

int libarchive_load(const char *archive_name, Error *error)
{
    static bool loaded;
    if (loaded)
        return 0;
    void *library = dlopen(LIBRARY_NAME, RTLD_LAZY);
    if (!library || !look_up_functions(library))
        return error_set(error, ERROR_SYSTEM, "cannot open %s without libarchive: %s", archive_name, dlerror());
    setlocale(LC_CTYPE, UTF8_LOCALE); /* the encoding that libarchive gives names in */
    loaded = true;
    return 0;
}
