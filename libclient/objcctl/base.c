/* Reads the path that --base gives, and remembers the system. */
#include "base.h"

#include "progress.h"

static void show_step(void *unused, const char *line)
{
    (void)unused;
    progress_step(line);
}

int context_read_system(Context *context, BasePath *base, Bytes *system)
{
    Arena *arena = context->arena;
    base->progress = show_step;
    base->shares_descriptors = true;
    progress_begin(arena_printf(arena, "Reading %s", text_escape(arena, base->path)));
    int r = base_path_read(arena, base, system, context->error);
    progress_end();
    VEC_EACH (warning, &base->warnings)
        print_warning("%s", value_as_text(*warning));
    return r;
}

int context_resolve_base(Context *context, Bytes pack, Value *options)
{
    /* A command has one --base. Its system stays mapped until objcctl ends, since every world points into it. */
    static Bytes system;

    BasePath base = {base_path_in(*options), .pack = pack};
    if (!base.path)
        return 0;
    int r = system.data ? 0 : context_read_system(context, &base, &system);
    if (r == 0)
        *options = base_path_replace(context->arena, *options, system);
    return r;
}
