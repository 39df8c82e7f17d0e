/* The parts of a view that are not inline: failing, strings, and the numbers of variable length. */
#include "view.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

int guard_run(Guard *guard, void (*work)(void *context), void *context)
{
    if (setjmp(guard->unwind))
        return -(int)guard->error->code;
    work(context);
    return 0;
}

void guard_fail(Guard *guard, ErrorCode code, const char *format, ...)
{
    char cause[sizeof guard->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_format(guard->error, code, "%s %s", guard->subject, cause);
    longjmp(guard->unwind, 1);
}

void guard_pass_on(Guard *guard, const Error *error)
{
    *guard->error = *error;
    longjmp(guard->unwind, 1);
}

void view_overrun(const View *view, const char *what)
{
    if (what)
        guard_damaged(view->guard, "%s does not fit in %s", what, view->what);
    guard_damaged(view->guard, "%s ends too soon", view->what);
}

View view_extent(const View *file, uint64_t offset, uint64_t size, const char *what)
{
    if (!size)
        return view_part(file, 0, 0, what);
    if (offset > file->size || size > file->size - offset)
        guard_fail(file->guard, ERROR_INPUT,
                   "is truncated: it ends after %" PRIu64 " bytes, before the end of %s; copy or download it again",
                   file->size, what);
    return view_part(file, offset, size, what);
}

const char *view_text(const View *view, uint64_t offset)
{
    const char *text = (const char *)view_at(view, offset, 1, "a name");
    const char *end = memchr(text, '\0', view->size - offset);
    if (!end)
        view_overrun(view, "a name");
    guard_spend(view->guard, (uint64_t)(end - text));
    return text;
}

/* LEB128 has seven bits in each byte, the lowest first. The top bit says that more follow. */
static uint64_t take_leb(View *view, unsigned *bits)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = view_take_u8(view);
        number |= (uint64_t)(byte & 0x7f) << shift;
        *bits = shift + 7;
        if (byte < 0x80)
            return number;
    }
    guard_damaged(view->guard, "a number in %s is too long", view->what);
}

uint64_t view_take_long_uleb(View *view)
{
    unsigned bits;
    return take_leb(view, &bits);
}

uint64_t view_take_sleb(View *view)
{
    unsigned bits;
    uint64_t number = take_leb(view, &bits);
    return bits < 64 ? sign_extend(number, bits) : number;
}

const char *view_take_text(View *view)
{
    const char *text = view_text(view, 0);
    *view = view_from(view, strlen(text) + 1, view->what);
    return text;
}
