#include "crash_line.h"

#include <fnmatch.h>

int crash_line_parse(Arena *arena, const char *line, Message *message, Error *error)
{
    /* A logger's prefix can name the method that logged, so the one nearest to these words counts. */
    const char *words = strstr(line, "unrecognized selector");
    bool found = false;
    for (const char *at = line; (at = strpbrk(at, "-+")) && (words && found ? at < words : !found); at++) {
        if (at[1] != '[')
            continue;
        size_t length = 2 + strcspn(at + 2, "[]");
        Message candidate;
        Error ignored;
        if (at[length] == ']' && message_parse(arena_copy(arena, at, length + 1), &candidate, &ignored) == 0) {
            *message = candidate;
            found = true;
        }
    }
    if (found)
        return 0;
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
