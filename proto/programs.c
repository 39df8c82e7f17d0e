/* Finds the programs that came with this one, so that an installation works under any prefix, and so does a build. */
#include "programs.h"

#include "os.h"

#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int path_format(Path *path, Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    if ((size_t)length >= sizeof path->text)
        return error_set(error, ERROR_INVALID, "the path %.80s... is longer than %d bytes", path->text, PATH_MAX - 1);
    return 0;
}

int path_absolute(Path *path, const char *given, Error *error)
{
    Path current;
    if (given[0] == '/')
        return path_format(path, error, "%s", given);
    if (!getcwd(current.text, sizeof current.text))
        return error_set_errno(error, ERROR_SYSTEM, "%s: cannot find the current folder", given);
    return path_format(path, error, "%s/%s", current.text, given);
}

static bool is_program(Path *program, const char *folder, const char *below, const char *name)
{
    Error ignored;
    return path_format(program, &ignored, "%s/%s%s", folder, below, name) == 0 && access(program->text, X_OK) == 0;
}

static bool find_with_library(Path *program, const char *name)
{
    Path library;
    if (!os_library_path(library.text))
        return false;
    const char *folder = dirname(library.text);
    const char *installed = OBJCD_LIBDIR_TO_BINDIR "/";
    const char *built = "../bin/";
    return is_program(program, folder, installed, name) || is_program(program, folder, built, name);
}

static bool find_beside_program(Path *program, const char *name)
{
    Path own;
    return os_program_path(own.text) && is_program(program, dirname(own.text), "", name);
}

/* A relative entry would run whatever lies among the inputs, so it is passed over. */
static bool find_on_path(Path *program, const char *name)
{
    const char *entry = os_trusted_variable("PATH");
    if (!entry || !*entry)
        entry = "/usr/local/bin:/usr/bin";
    while (*entry) {
        int length = (int)strcspn(entry, ":");
        Path folder;
        Error ignored;
        bool is_usable = *entry == '/' && path_format(&folder, &ignored, "%.*s", length, entry) == 0;
        if (is_usable && is_program(program, folder.text, "", name))
            return true;
        entry += length + (entry[length] == ':');
    }
    return false;
}

int location_program(const char *name, Path *program, Error *error)
{
    if (find_with_library(program, name) || find_beside_program(program, name) || find_on_path(program, name))
        return 0;
    return error_set(error, ERROR_SYSTEM, "%s is not installed beside this program or its library, or on PATH", name);
}
