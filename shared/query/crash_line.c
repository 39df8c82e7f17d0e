#include "crash_line.h"

#include <fnmatch.h>

/* Undoes what mail, chat and web pages do to a pasted line. */
static const char *plain_text(Arena *arena, const char *line)
{
    static const struct {
        const char *pasted, *meant;
    } changes[] = {{"\r", " "},     {"\n", " "},     {"\u00a0", " "}, {"\u2011", "-"}, {"\u2013", "-"},
                   {"\u2014", "-"}, {"\u2212", "-"}, {"\\[", "["},    {"\\]", "]"}};
    TextBuilder plain = {0};
    while (*line) {
        size_t i = 0;
        while (i < COUNT_OF(changes) && !text_starts_with(line, changes[i].pasted))
            i++;
        text_add_bytes(arena, &plain, i < COUNT_OF(changes) ? changes[i].meant : line, 1);
        line += i < COUNT_OF(changes) ? strlen(changes[i].pasted) : 1;
    }
    return text_of(&plain);
}

/* Reads the method that starts at `at`, and returns its end; or NULL. */
static const char *read_method(Arena *arena, const char *at, Message *message)
{
    if ((*at != '-' && *at != '+') || at[1] != '[')
        return NULL;
    size_t length = 2 + strcspn(at + 2, "[]");
    Error ignored;
    bool read = at[length] == ']' && message_parse(arena_copy(arena, at, length + 1), message, &ignored) == 0;
    return read ? at + length + 1 : NULL;
}

int crash_line_parse(Arena *arena, const char *line, Message *message, Error *error)
{
    /*
     * A logger's prefix can name the method that logged, so only one beside these words counts. It comes before them,
     * except for a Swift object that is no NSObject: "Unrecognized selector -[Shop.Cart total]".
     */
    line = plain_text(arena, line);
    size_t size = strlen(CRASH_WORDS);
    bool has_words = strcasestr(line, CRASH_WORDS);
    for (const char *at = line; *at; at++) {
        const char *end = read_method(arena, at, message);
        if (end && (!has_words || text_starts_with(end + strspn(end, ": "), CRASH_WORDS)))
            return 0;
        if (strncasecmp(at, CRASH_WORDS, size) == 0 && read_method(arena, at + size + strspn(at + size, ": "), message))
            return 0;
    }
    return error_set(error, ERROR_INVALID,
                     "the line names no method; paste the one that reads '-[Class selector]: unrecognized selector "
                     "sent to instance'");
}

const char *crash_line_public_class(const char *name)
{
    /* The first match counts. A __NSCF class backs the mutable kind too, and so inherits from it. */
    static const struct {
        const char *pattern, *known_as;
    } clusters[] = {
        {"__NSCF*AttributedString", "NSMutableAttributedString"},
        {"NSConcreteMutableAttributedString", "NSMutableAttributedString"},
        {"NSConcreteAttributedString", "NSAttributedString"},
        {"__NSCF*String", "NSMutableString"},
        {"NSTaggedPointerString", "NSString"},
        {"NSPathStore2", "NSString"},
        {"Swift._*String*", "NSString"},
        {"__NSArrayM", "NSMutableArray"},
        {"__NSCFArray", "NSMutableArray"},
        {"__NS*Array*", "NSArray"},
        {"NSConstantArray", "NSArray"},
        {"Swift._*Array*", "NSArray"},
        {"__NSDictionaryM", "NSMutableDictionary"},
        {"__NSCFDictionary", "NSMutableDictionary"},
        {"__NS*Dictionary*", "NSDictionary"},
        {"NSConstantDictionary", "NSDictionary"},
        {"_TtGCs*Dictionary*", "NSDictionary"},
        {"__NSOrderedSetM", "NSMutableOrderedSet"},
        {"__NS*OrderedSet*", "NSOrderedSet"},
        {"__NSCFCharacterSet", "NSMutableCharacterSet"},
        {"__NSSetM", "NSMutableSet"},
        {"__NSCFSet", "NSMutableSet"},
        {"__NS*Set[I0]", "NSSet"},
        {"__NSCFNumber", "NSNumber"},
        {"__NSCFBoolean", "NSNumber"},
        {"NSConstant*Number", "NSNumber"},
        {"NSConcreteValue", "NSValue"},
        {"NSConcreteMutableData", "NSMutableData"},
        {"__NSCFData", "NSMutableData"},
        {"NSConcreteData", "NSData"},
        {"_NS*Data", "NSData"},
        {"Foundation.__NSSwiftData", "NSData"},
        {"__NS*Date", "NSDate"},
        {"UI*DeviceRGBColor", "UIColor"},
        {"UI*DeviceWhiteColor", "UIColor"},
        {"UIDynamic*Color", "UIColor"},
        {"UICTFont", "UIFont"},
    };
    static const char observed[] = "NSKVONotifying_";
    if (text_starts_with(name, observed))
        return name + sizeof observed - 1;
    for (size_t i = 0; i < COUNT_OF(clusters); i++)
        if (fnmatch(clusters[i].pattern, name, 0) == 0)
            return clusters[i].known_as;
    return NULL;
}
