/* Tells the three forms of a source apart, and turns the two that name files into a scan. */
#include "sources.h"

#include "base_path.h"

#include <unistd.h>

/* The options whose values are paths. */
static const char *const PATH_OPTIONS[] = {"search", "dsym", "link_map"};

/* objcd's current folder means nothing to its client. */
static int check_paths(const Request *request, Value map, const char *key)
{
    const char *method = request->method->signature->name;
    ValueList paths = value_get_list(map, key);
    VEC_EACH (path, &paths) {
        if (path->type != VALUE_TEXT)
            return error_set(request->error, ERROR_INVALID, "%s: %s must be a list of texts with no NUL", method, key);
        if (path->text[0] != '/')
            return error_set(request->error, ERROR_INVALID, "%s: the path \"%s\" in %s must be absolute", method,
                             path->text, key);
    }
    return 0;
}

Bytes source_pack(Value arguments)
{
    Value source = value_get(arguments, "source");
    return source.count == 1 ? value_as_bytes(value_get(source, "pack")) : (Bytes){0};
}

static bool is_list_of_paths(Value source)
{
    return source.count == 1 && value_get_list(source, "paths").count;
}

static bool is_named_content(Value source)
{
    const char *name = value_get_text(source, "name");
    return source.count == 2 && value_as_bytes(value_get(source, "data")).data && name && *name;
}

int source_check_base(const Request *request)
{
    const char *path = base_path_in(request->arguments);
    if (path && path[0] != '/')
        return error_set(request->error, ERROR_INVALID, "the base must be builtin or none, or an absolute path, not %s",
                         path);
    if (path && request->connection->user->uid != geteuid())
        return error_set(request->error, ERROR_DENIED,
                         "objcd opens the path of a base only for its own user; use objcctl or libobjcd, or send "
                         "register a saved system as the option system");
    return 0;
}

int source_check(const Request *request)
{
    if (source_pack(request->arguments).data)
        return 0;
    Value source = value_get(request->arguments, "source");
    if (!is_list_of_paths(source) && !is_named_content(source))
        return error_set(request->error, ERROR_INVALID,
                         "%s: the source must be one of {paths: [absolute path, ...]}, {data: bin, name: text} and "
                         "{pack: bin}",
                         request->method->signature->name);
    if (request->connection->user->uid != geteuid())
        return error_set(request->error, ERROR_DENIED,
                         "objcd scans files only for its own user; send a pack, which objcctl and objcd-scan make");
    int r = check_paths(request, source, "paths");
    for (size_t i = 0; r == 0 && i < COUNT_OF(PATH_OPTIONS); i++)
        r = check_paths(request, request->arguments, PATH_OPTIONS[i]);
    return r;
}

static bool is_wanted(void *context)
{
    const Job *job = context;
    return !atomic_load(&job->cancelled);
}

Scan source_scan(Job *job)
{
    Value source = value_get(job->arguments, "source");
    return (Scan){.paths = value_get_list(source, "paths"),
                  .data = value_as_bytes(value_get(source, "data")),
                  .name = value_get_text(source, "name"),
                  .options = job->arguments,
                  .tick = is_wanted,
                  .context = job};
}
