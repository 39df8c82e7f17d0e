/*
 * The one way to read a stranger's bytes. A read that leaves its view does not return: it unwinds to guard_run(),
 * so a parser reads as the format does. Code under a guard therefore owns nothing but arena memory.
 */
#pragma once

#include "text.h"

#include <setjmp.h>

typedef struct Guard {
    const char *subject; /* the file or member being read: every message starts with it */
    uint64_t budget;     /* work that is left, so that a small file cannot describe a huge image */
    Error *error;
    jmp_buf unwind;
} Guard;

/* Returns 0, or the error with which the work was cut short. */
int guard_run(Guard *guard, void (*work)(void *context), void *context);
/* The text goes on from the subject: "is encrypted; ...". ERROR_REFUSED is for a sound file of the wrong kind. */
__attribute__((format(printf, 3, 4))) _Noreturn void guard_fail(Guard *guard, ErrorCode code, const char *format, ...);
/* Fails with an error that another guard has worded already. */
_Noreturn void guard_pass_on(Guard *guard, const Error *error);

#define guard_damaged(guard, format, ...) \
    guard_fail((guard), ERROR_INPUT, "is damaged: " format "; build or fetch it again", ##__VA_ARGS__)

/* Charge each loop whose length the file decides. A unit is about the cost of reading one byte. */
static inline void guard_spend(Guard *guard, uint64_t work)
{
    if (work > guard->budget)
        guard_damaged(guard, "it describes far more than a file of its size can hold");
    guard->budget -= work;
}

/* Some bytes, and the guard to unwind to. A `what` that a function takes names the part that is read; it may be NULL.
 */
typedef struct {
    const uint8_t *data;
    uint64_t size;
    Guard *guard;
    const char *what; /* for messages: "the export trie" */
} View;

_Noreturn void view_overrun(const View *view, const char *what);

static inline const uint8_t *view_at(const View *view, uint64_t offset, uint64_t size, const char *what)
{
    if (!view->data || offset > view->size || size > view->size - offset)
        view_overrun(view, what);
    return view->data + offset;
}

static inline View view_part(const View *view, uint64_t offset, uint64_t size, const char *what)
{
    return (View){view_at(view, offset, size, what), size, view->guard, what};
}

static inline View view_from(const View *view, uint64_t offset, const char *what)
{
    return view_part(view, offset, view->size - offset, what);
}

/* Like view_part(), for a piece of a whole file: if it is not all there, the file was cut short. */
View view_extent(const View *file, uint64_t offset, uint64_t size, const char *what);

/* Little-endian, of 1 to 8 bytes. */
static inline uint64_t view_number(const View *view, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, view_at(view, offset, size, NULL), size);
    return number;
}

static inline uint8_t view_u8(const View *view, uint64_t offset)
{
    return (uint8_t)view_number(view, offset, 1);
}

static inline uint16_t view_u16(const View *view, uint64_t offset)
{
    return (uint16_t)view_number(view, offset, 2);
}

static inline uint32_t view_u32(const View *view, uint64_t offset)
{
    return (uint32_t)view_number(view, offset, 4);
}

static inline uint64_t view_u64(const View *view, uint64_t offset)
{
    return view_number(view, offset, 8);
}

static inline uint64_t view_word(const View *view, uint64_t offset, uint32_t word_size)
{
    return word_size == 8 ? view_u64(view, offset) : view_u32(view, offset);
}

static inline bool view_starts_with(const View *view, const char *prefix)
{
    return view->size >= strlen(prefix) && memcmp(view->data, prefix, strlen(prefix)) == 0;
}

/* The low `bits` bits as a signed number, in two's complement so that adding it cannot overflow. */
static inline uint64_t sign_extend(uint64_t number, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((number & (sign | (sign - 1))) ^ sign) - sign;
}

/* A string that ends inside the view. Its length is charged to the guard. */
const char *view_text(const View *view, uint64_t offset);

/* These read from the front of a view, and move it past what they read. */
static inline uint8_t view_take_u8(View *view)
{
    uint8_t byte = view_u8(view, 0);
    view->data++;
    view->size--;
    return byte;
}

uint64_t view_take_long_uleb(View *view);

/* Most numbers take one byte. */
static inline uint64_t view_take_uleb(View *view)
{
    return view->size && view->data[0] < 0x80 ? view_take_u8(view) : view_take_long_uleb(view);
}

uint64_t view_take_sleb(View *view);
const char *view_take_text(View *view);
