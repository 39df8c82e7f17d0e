/* What the commands why and addr have in common: their dSYMs, their exit status, and how a frame is printed. */
#include "crashes.h"

#include "swift_names.h"

#include <inttypes.h>

ExitStatus crash_row_status(Value row)
{
    const char *status = value_get_text(row, "status");
    if (text_equal(status, status_name(STATUS_NOT_FOUND)))
        return EXIT_FINDINGS;
    return text_equal(status, status_name(STATUS_UNKNOWN)) ? EXIT_UNKNOWN : EXIT_CLEAN;
}

int crash_load_other(Context *context, const Snapshot *world, bool with_search, const Snapshot **other)
{
    *other = NULL;
    Value search = with_search ? value_get(context->arguments, "search") : NIL;
    if (!search.count && !value_get(context->arguments, "dsym").count)
        return 0;

    /* Nothing in these images is linked, so they need neither a system nor their references. */
    Value arch = world->commit->arch ? value_at(world, world->commit->arch) : value_get(context->arguments, "arch");
    Value changes = MAP_OF({"search", search}, {"arch", arch}, {"base", value_text("none")}, {"refs", NIL});
    Snapshot *loaded = ARENA_NEW(context->arena, Snapshot);
    *other = loaded;
    return context_load(context, NIL, changes, loaded);
}

void crash_print_place(Context *context, Style style, Value row)
{
    Arena *arena = context->scratch;
    const char *symbol = value_get_text(row, "symbol");
    const char *image = value_get_text(row, "image");
    bool has_address = value_get(row, "address").type != VALUE_NIL;
    if (symbol)
        print_text(style, symbol);
    else if (has_address)
        print_text(style, format_field(arena, row, "address"));
    else
        print(style, "0x%" PRIx64, value_get_number(row, "image_offset"));
    if (image)
        print(STYLE_IMAGE, " (in %s)", image);
    if (value_get(row, "offset").type != VALUE_NIL)
        print(STYLE_PLAIN, " + %" PRIu64, value_get_number(row, "offset"));

    const char *subject =
        symbol && symbol[0] == '$' ? swift_symbol_subject(arena, arena_printf(arena, "_%s", symbol)) : NULL;
    if (subject)
        print(STYLE_FAINT, " (%s)", subject);
    print_newline();
}
