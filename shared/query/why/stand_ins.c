/* Finds the class that a private or generated one stands for, by its name alone. */
#include "stand_ins.h"

#include "names.h"

#include <fnmatch.h>

enum { MOST_NAME_PARTS = 16 };

const char *stand_in_public_class(const char *name)
{
    /* The first match counts. A __NSCF class backs the mutable kind too, and so inherits from it. */
    static const struct {
        const char *pattern, *known_as;
    } CLUSTERS[] = {
        {"__NSCF*AttributedString", "NSMutableAttributedString"},
        {"NSConcreteMutableAttributedString", "NSMutableAttributedString"},
        {"NSConcreteAttributedString", "NSAttributedString"},
        {"__NSCFConstantString", "NSString"},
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
        {"_TtGCs*Array*", "NSArray"},
        {"_TtGCs*Set*", "NSSet"},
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
    for (size_t i = 0; i < COUNT_OF(CLUSTERS); i++)
        if (fnmatch(CLUSTERS[i].pattern, name, 0) == 0)
            return CLUSTERS[i].known_as;
    return NULL;
}

static bool is_separator(char character)
{
    return character && strchr("_-:$ ", character);
}

/*
 * Each library has its own scheme: NSKVONotifying_Cart, Cart_Aspects_, Cart_RACSelectorSignal, _RX_namespace_Cart,
 * GUL_Cart-1B9E..., RLM:Managed 1 Cart. All of them set the real name off with separators.
 */
const char *stand_in_generated_base(Arena *arena, const Snapshot *world, const char *name)
{
    size_t length = strlen(name);
    size_t starts[MOST_NAME_PARTS] = {0};
    size_t ends[MOST_NAME_PARTS] = {length};
    size_t parts = 1;

    /* Underscores in front only mark a private class: _UIButton is no kind of UIButton. */
    for (size_t i = strspn(name, "_"); i < length && parts < MOST_NAME_PARTS; i++)
        if (is_separator(name[i])) {
            starts[parts] = i + 1;
            ends[parts] = i;
            parts++;
        }

    const char *longest = NULL;
    size_t longest_size = 0;
    for (size_t i = 0; i < parts; i++)
        for (size_t j = 0; j < parts; j++) {
            size_t size = ends[j] > starts[i] ? ends[j] - starts[i] : 0;
            if (size <= longest_size || size == length)
                continue;
            const char *part = arena_copy(arena, name + starts[i], size);
            if (receiver_find(world, bytes_of(part), SIDE_INSTANCE)) {
                longest = part;
                longest_size = size;
            }
        }
    return longest;
}
