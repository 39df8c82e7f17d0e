/* Which names clang takes as they are, and what to write for the others. */
#include "identifier.h"

#include "hash.h"

enum { LONGEST_STEM = 48 };

static const char WORD_CHARACTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$";

/* These may be part of a selector. Each list has a space before and after every word. */
static const char KEYWORDS[] =
    " _Bool asm auto break case char const continue default do double else enum extern float for goto if inline int"
    " long nil register restrict return short signed sizeof static struct switch typedef typeof union unsigned void"
    " volatile while ";

/* These may not: clang's own keywords, and the macros that it defines. A property _block has the ivar __block. */
static const char EXTENSIONS[] =
    " IBAction IBInspectable IBOutlet IBOutletCollection IB_DESIGNABLE OBJC_NEW_PROPERTIES linux unix _Alignas _Alignof"
    " _Atomic _BitInt _Complex _Float16 _Generic _Imaginary _LP64 _Nonnull _Noreturn _Null_unspecified _Nullable "
    "_Pragma"
    " _Static_assert _Thread_local __alignof __asm __attribute __autoreleasing __bf16 __block __bridge __cdecl "
    "__complex"
    " __const __contravariant __covariant __fp16 __imag __inline __int128 __kindof __nonnull __nullable __pascal __real"
    " __restrict __signed __strong __thread __typeof __unsafe_unretained __volatile __weak ";

static const char TYPE_NAMES[] = " Class SEL id instancetype self super ";

static bool is_among(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *found = strstr(words, word); found; found = strstr(found + 1, word))
        if (found[-1] == ' ' && found[length] == ' ')
            return true;
    return false;
}

/* Hundreds more have the form __LINE__. */
static bool is_extension(const char *word)
{
    return is_among(EXTENSIONS, word) || (text_starts_with(word, "__") && text_ends_with(word, "__"));
}

bool identifier_is_word(const char *text)
{
    bool starts_with_digit = *text >= '0' && *text <= '9';
    return *text && !starts_with_digit && !text[strspn(text, WORD_CHARACTERS)];
}

/* Keeps the first words of the name. The hash keeps apart names that differ only in what is left out. */
static const char *make_identifier(Arena *arena, const char *name)
{
    TextBuilder stem = {0};
    const char *at = name;
    while (*at && stem.count < LONGEST_STEM) {
        size_t size = strspn(at, WORD_CHARACTERS);
        text_add_bytes(arena, &stem, at, size);
        text_add(arena, &stem, "_");
        at += size;
        at += strcspn(at, WORD_CHARACTERS);
    }
    const char *prefix = identifier_is_word(text_of(&stem)) ? "" : "_";
    unsigned hash = (unsigned)(XXH3_64bits(name, strlen(name)) & 0xffff);
    return arena_printf(arena, "%s%s%04x", prefix, text_of(&stem), hash);
}

const char *identifier_for(Arena *arena, const char *name)
{
    if (!identifier_is_word(name))
        return make_identifier(arena, name);
    return is_among(KEYWORDS, name) || is_extension(name) ? arena_printf(arena, "%s_", name) : name;
}

const char *identifier_for_class(Arena *arena, const char *name)
{
    const char *identifier = identifier_for(arena, name);
    return is_among(TYPE_NAMES, identifier) ? arena_printf(arena, "%s_", identifier) : identifier;
}

bool identifier_is_selector(Arena *arena, const char *selector)
{
    if (!*selector || (strchr(selector, ':') && !text_ends_with(selector, ":")))
        return false;
    char *rest = arena_strdup(arena, selector);
    while (rest) {
        /* A part may be empty, as in move::. */
        const char *part = strsep(&rest, ":");
        if (*part && (!identifier_is_word(part) || is_extension(part)))
            return false;
    }
    return true;
}
