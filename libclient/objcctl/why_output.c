/* A crash's first row carries its senders and frames. They are printed after its causes, so that row is kept. */
#include "why_output.h"

#include "crashes.h"

#include <inttypes.h>

enum { MOST_SENDERS_NAMED = 5 };

static void print_cause(Context *context, Value row)
{
    Arena *arena = context->scratch;
    const char *fix = value_get_text(row, "fix");
    const char *message = format_field(arena, row, "message");
    print(STYLE_PLAIN, "%s%s ", message, text_ends_with(message, ".") ? "" : ".");
    if (fix && *fix) {
        print_text(STYLE_GOOD, "Fix:");
        print(STYLE_PLAIN, " %s ", fix);
    }
    print_line(STYLE_FAINT, "[%s]", format_field(arena, row, "cause"));
}

static void print_senders(Context *context, Value row)
{
    Arena *arena = context->scratch;
    ValueList senders = value_get_list(row, "senders");
    if (!senders.count)
        return;
    TextBuilder names = {0};
    uint32_t named = senders.count < MOST_SENDERS_NAMED ? senders.count : MOST_SENDERS_NAMED;
    for (uint32_t i = 0; i < named; i++) {
        Value sender = senders.items[i];
        const char *name = value_get_text(sender, "function");
        if (!name && value_get(sender, "address").type != VALUE_NIL)
            name = arena_printf(arena, "the function at %s", format_field(arena, sender, "address"));
        text_add_item(arena, &names, ", ",
                      arena_printf(arena, "%s in %s", name ?: "code", format_field(arena, sender, "place")));
    }
    uint64_t more = value_get_number(row, "sender_count") - named;
    if (more)
        text_add(arena, &names, arena_printf(arena, " and %" PRIu64 " more", more));
    print_line(STYLE_PLAIN, "The selector is sent by %s.", text_of(&names));
}

static void print_first_own_frame(Context *context, Value frame)
{
    Arena *arena = context->scratch;
    const char *name = value_get_text(frame, "symbol");
    if (!name)
        name = arena_printf(arena, "at offset 0x%" PRIx64, value_get_number(frame, "image_offset"));
    print(STYLE_PLAIN, "The first frame in the app's own code is %s in %s", name, format_field(arena, frame, "image"));
    Value refers = value_get(frame, "refers_to_selector");
    if (refers.type == VALUE_NIL)
        print_line(STYLE_PLAIN, ".");
    else if (refers.number)
        print_line(STYLE_PLAIN, ", and it refers to the selector.");
    else
        print_line(STYLE_PLAIN,
                   ". It does not refer to the selector, so the sender is likely something that it called.");
}

static void print_frames(Context *context, Value row)
{
    ValueList frames = value_get_list(row, "frames");
    if (!frames.count)
        return;
    const char *backtrace = value_get_text(row, "backtrace");
    const char *title = "Backtrace:";
    if (text_equal(backtrace, "exception"))
        title = "The exception's backtrace:";
    else if (text_equal(backtrace, "crashed-thread"))
        title = "The crashed thread:";
    print_newline();
    print_line(STYLE_STRONG, "%s", title);

    Value first_own = NIL;
    VEC_EACH (frame, &frames) {
        bool is_first_own = value_get_bool(*frame, "first_own");
        crash_print_place(context, is_first_own ? STYLE_STRONG : STYLE_PLAIN, *frame);
        if (is_first_own)
            first_own = *frame;
    }
    if (first_own.type == VALUE_NIL ||
        (!value_get_text(first_own, "symbol") && !value_get_number(first_own, "image_offset")))
        return;
    print_newline();
    print_first_own_frame(context, first_own);
}

void why_print_end(Context *context, WhyOutput *output)
{
    print_senders(context, output->first_row);
    print_frames(context, output->first_row);
    output->first_row = NIL;
}

void why_print_row(Context *context, WhyOutput *output, Value row)
{
    if (value_get_number(row, "crash") != value_get_number(output->first_row, "crash")) {
        why_print_end(context, output);
        output->first_row = value_clone(context->arena, row);
        if (output->printed)
            print_newline();
        output->printed++;
        if (output->has_several)
            print_line(STYLE_STRONG, "Crash %u: %s", output->printed, value_get_text(row, "reason") ?: "no message");
    }
    print_cause(context, row);
}
