/* Parses messages, finds classes and images by what people call them, and gives each a label that leads back to it. */
#include "names.h"

#include "display_names.h"
#include "swift_names.h"
#include "world_system.h"

#include <inttypes.h>
#include <stdio.h>

/* ---- Receivers ---- */

const char *namesake_key(SystemClassId cls, char key[NAMESAKE_KEY_SIZE])
{
    /* No message can name it, since it has a blank. */
    snprintf(key, NAMESAKE_KEY_SIZE, " %" PRIu32, cls);
    return key;
}

Receiver receiver_of_system_class(const Snapshot *snapshot, SystemClassId cls, int side)
{
    if (!cls)
        return 0;
    const Class *placeholder = class_find_placeholder(snapshot, bytes_of(system_class(&snapshot->system, cls).name));
    if (placeholder && placeholder->system_class != cls) {
        char key[NAMESAKE_KEY_SIZE];
        placeholder = class_find_placeholder(snapshot, bytes_of(namesake_key(cls, key)));
    }
    if (placeholder)
        return receiver_of(ref_of(snapshot, placeholder), side);
    return cls << RECEIVER_SYSTEM_SHIFT | (side == SIDE_CLASS ? RECEIVER_SYSTEM_CLASS_SIDE : 0) | RECEIVER_SYSTEM;
}

SystemClassId receiver_system_class(const Snapshot *snapshot, Receiver receiver)
{
    if (receiver & RECEIVER_SYSTEM)
        return receiver >> RECEIVER_SYSTEM_SHIFT;
    return receiver ? class_system_class(snapshot, receiver_class(snapshot, receiver)) : 0;
}

bool receiver_is_valid(const Snapshot *snapshot, Receiver receiver)
{
    if (receiver & RECEIVER_SYSTEM) {
        SystemClassId cls = receiver >> RECEIVER_SYSTEM_SHIFT;
        return cls > 0 && cls < system_classes(&snapshot->system).end;
    }
    Ref ref = receiver & ~(Ref)sizeof(Side);
    if (!ref || ref % alignof(Class) != 0 || (uint64_t)ref + sizeof(Class) > snapshot->end)
        return false;
    const Side *sides = AT(Class, snapshot, ref)->sides;
    return sides[SIDE_INSTANCE].seal == class_seal(snapshot, ref, SIDE_INSTANCE) &&
           sides[SIDE_CLASS].seal == class_seal(snapshot, ref, SIDE_CLASS);
}

const char *receiver_name(const Snapshot *snapshot, Receiver receiver)
{
    if (receiver & RECEIVER_SYSTEM)
        return system_class(&snapshot->system, receiver_system_class(snapshot, receiver)).name;
    return receiver ? text_at(snapshot, receiver_class(snapshot, receiver)->name) : NULL;
}

const char *receiver_library(const Snapshot *snapshot, Receiver receiver)
{
    const System *system = &snapshot->system;
    if (receiver & RECEIVER_SYSTEM)
        return system_library(system, system_class(system, receiver_system_class(snapshot, receiver)).library).name;
    const Class *cls = receiver_class(snapshot, receiver);
    return cls && cls->flags & CLASS_PLACEHOLDER ? text_at(snapshot, cls->source) : NULL;
}

/* ---- Messages ---- */

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t' || *text == '\r' || *text == '\n')
        text++;
    return text;
}

static bool read_message(const char *text, Message *message)
{
    const char *at = skip_blanks(text);
    if ((at[0] != '-' && at[0] != '+') || at[1] != '[')
        return false;
    message->side = at[0] == '+' ? SIDE_CLASS : SIDE_INSTANCE;

    at = skip_blanks(at + 2);
    message->class_name = (Bytes){at, strcspn(at, " \t(]")};
    at += message->class_name.size;
    /* A category makes no difference to what a message reaches. */
    if (*at == '(' && strchr(at, ')'))
        at = strchr(at, ')') + 1;

    const char *selector = skip_blanks(at);
    message->selector = (Bytes){selector, strcspn(selector, " \t]")};
    if (!message->class_name.size || selector == at || !message->selector.size)
        return false;
    at = skip_blanks(selector + message->selector.size);
    return *at == ']' && !*skip_blanks(at + 1);
}

int message_parse(const char *text, Message *message, Error *error)
{
    if (read_message(text, message))
        return 0;
    return error_set(error, ERROR_INVALID, "'%s' is not a method; write '-[Class selector]' or '+[Class selector]'",
                     text);
}

/* ---- Classes ---- */

enum { MANGLED_SIZE = 4096 };

/* copySwiftV1MangledName: Mod.Cls is _TtC3Mod3Cls, and the module Swift is `s`. It is empty for any other name. */
static Bytes swift_mangled(Bytes name, char mangled[MANGLED_SIZE])
{
    const char *module = name.data;
    const char *dot = memchr(module, '.', name.size);
    if (!dot || name.size >= MANGLED_SIZE)
        return (Bytes){0};
    int module_length = (int)(dot - module);
    const char *cls = dot + 1;
    int class_length = (int)name.size - module_length - 1;
    if (module_length == 0 || class_length == 0 || memchr(cls, '.', (size_t)class_length))
        return (Bytes){0};
    int length;
    if (text_starts_with(module, "Swift."))
        length = snprintf(mangled, MANGLED_SIZE, "_TtCs%d%.*s", class_length, class_length, cls);
    else
        length = snprintf(mangled, MANGLED_SIZE, "_TtC%d%.*s%d%.*s", module_length, module_length, module, class_length,
                          class_length, cls);
    return length < MANGLED_SIZE ? (Bytes){mangled, (size_t)length} : (Bytes){0};
}

static const Class *find_exactly(const Snapshot *snapshot, const Table *table, Bytes name)
{
    return MAYBE(Class, snapshot, table_find_name(snapshot, table, name, hash_of_text(snapshot, name)));
}

static const Class *find_class_in(const Snapshot *snapshot, const Table *table, Bytes name)
{
    const Class *cls = find_exactly(snapshot, table, name);
    if (cls)
        return cls;
    char buffer[MANGLED_SIZE];
    Bytes mangled = swift_mangled(name, buffer);
    return mangled.size ? find_exactly(snapshot, table, mangled) : NULL;
}

const Class *class_find_named(const Snapshot *snapshot, Bytes name)
{
    return find_class_in(snapshot, &snapshot->commit->gdb_objc_realized_classes, name);
}

const Class *class_find_placeholder(const Snapshot *snapshot, Bytes name)
{
    return find_class_in(snapshot, &snapshot->commit->placeholder_names, name);
}

static SystemClassId find_system_class(const Snapshot *snapshot, Bytes name)
{
    SystemClassId cls = world_find_system_class(snapshot, name);
    if (cls)
        return cls;
    char buffer[MANGLED_SIZE];
    Bytes mangled = swift_mangled(name, buffer);
    return mangled.size ? world_find_system_class(snapshot, mangled) : 0;
}

static bool text_is(const char *text, Bytes name)
{
    return text && strncmp(text, name.data, name.size) == 0 && !text[name.size];
}

const char *class_image_label(const Snapshot *snapshot, const Class *cls)
{
    return cls->flags & CLASS_DYNAMIC ? IMAGE_LABEL_DYNAMIC : image_label(snapshot, cls->image);
}

/* What follows the @ of a label. */
static const char *class_home(const Snapshot *snapshot, const Class *cls)
{
    if (cls->flags & CLASS_PLACEHOLDER)
        return cls->source ? text_at(snapshot, cls->source) : "?";
    return class_image_label(snapshot, cls);
}

/* Name@home, or a name alone. */
typedef struct {
    Bytes name;
    Bytes home; /* zeroed if there is no @ */
} Label;

static Label split_label(Bytes text)
{
    const char *at = memchr(text.data, '@', text.size);
    if (!at)
        return (Label){text};
    size_t name_size = (size_t)(at - (const char *)text.data);
    return (Label){{text.data, name_size}, {at + 1, text.size - name_size - 1}};
}

static bool class_matches(const Snapshot *snapshot, const Class *cls, Label label)
{
    if (!(cls->flags & CLASS_KNOWN) || cls->flags & CLASS_DISPOSED || !cls->name)
        return false;
    if (label.home.data && !text_is(class_home(snapshot, cls), label.home))
        return false;
    const char *name = AT(char, snapshot, cls->name);
    /* Two classes can display alike. Without a home, taking the first of them would be a guess. */
    bool may_be_displayed = label.home.data || cls->flags & CLASS_IGNORED;
    return text_is(name, label.name) || (may_be_displayed && swift_name_displays_as(name, label.name));
}

/* The class, or one that lost the name to it. */
static const Class *find_copy_in(const Snapshot *snapshot, const Class *holder, Bytes home)
{
    if (!holder || text_is(class_home(snapshot, holder), home))
        return holder;
    CHAIN_EACH (Node, node, snapshot, chain_head(snapshot, &holder->duplicates))
        if (text_is(class_home(snapshot, AT(Class, snapshot, node->target)), home))
            return AT(Class, snapshot, node->target);
    return NULL;
}

/* The holder of a name, one of its duplicates, or a placeholder that it hides. */
static const Class *find_by_label(const Snapshot *snapshot, Bytes text)
{
    Label label = split_label(text);
    if (!label.home.data)
        return NULL;
    const Class *holder = class_find_named(snapshot, label.name);
    if (!holder)
        holder = class_find_displayed(snapshot, label.name);
    const Class *cls = find_copy_in(snapshot, holder, label.home);
    return cls ? cls : find_copy_in(snapshot, class_find_placeholder(snapshot, label.name), label.home);
}

Receiver receiver_find(const Snapshot *snapshot, Bytes name, int side)
{
    const Class *cls = class_find_named(snapshot, name);
    if (cls)
        return receiver_of(ref_of(snapshot, cls), side);
    SystemClassId system = find_system_class(snapshot, name);
    if (system)
        return receiver_of_system_class(snapshot, system, side);
    cls = class_find_placeholder(snapshot, name);
    if (!cls)
        cls = find_by_label(snapshot, name);
    if (!cls)
        cls = class_find_displayed(snapshot, name);
    return cls ? receiver_of(ref_of(snapshot, cls), side) : 0;
}

const Class *class_find_any(const Snapshot *snapshot, Bytes text)
{
    const Class *found = receiver_class(snapshot, receiver_find(snapshot, text, SIDE_INSTANCE));
    if (found)
        return found;
    Label label = split_label(text);
    const Chain *chains[] = {&snapshot->commit->allocatedClasses, &snapshot->commit->ignored};
    for (size_t i = 0; i < COUNT_OF(chains); i++)
        CHAIN_EACH (Class, cls, snapshot, chains[i]->head)
            if (class_matches(snapshot, cls, label))
                return cls;
    return NULL;
}

const char *class_label(Arena *arena, const Snapshot *snapshot, const Class *cls)
{
    if (!cls)
        return NULL;
    if (!cls->name)
        return arena_printf(arena, "0x%" PRIx64 "@%s", cls->address, class_home(snapshot, cls));
    const char *name = AT(char, snapshot, cls->name);
    bool plain = cls->flags & CLASS_PLACEHOLDER ? !class_find_named(snapshot, bytes_of(name))
                                                : cls->flags & CLASS_IGNORED || class_holds_name(snapshot, cls);
    return plain ? name : arena_printf(arena, "%s@%s", name, class_home(snapshot, cls));
}

/* ---- Images ---- */

const char *image_label(const Snapshot *snapshot, Ref image)
{
    if (!image)
        return NULL;
    Ref label = chain_head(snapshot, &AT(Image, snapshot, image)->labels);
    return AT(char, snapshot, AT(Node, snapshot, label)->target);
}

/* 0 for no match; otherwise lower is better. Inside a bundle, the shallowest image is the bundle's own. */
static size_t image_distance(const Snapshot *snapshot, const Image *image, const char *operand)
{
    const char *key = AT(char, snapshot, image->key);
    size_t length = strlen(operand);
    while (length > 1 && operand[length - 1] == '/')
        length--;
    if (text_equal(key, operand) || text_equal(image_label(snapshot, ref_of(snapshot, image)), operand))
        return 1;
    size_t distance = 0;
    for (const char *component = key; length && *component; component++) {
        bool starts_component = component == key || component[-1] == '/';
        if (!starts_component || strncmp(component, operand, length) != 0)
            continue;
        const char *rest = component + length;
        if (*rest && *rest != '/')
            continue;
        for (distance = 2; *rest; rest++)
            distance += *rest == '/';
    }
    return distance;
}

int image_find(Arena *arena, const Snapshot *snapshot, const char *operand, const Image **image, Error *error)
{
    size_t best = SIZE_MAX;
    size_t ties = 0;
    TextBuilder keys = {0};
    *image = NULL;
    CHAIN_EACH (Image, candidate, snapshot, snapshot->commit->images.head) {
        size_t distance = image_distance(snapshot, candidate, operand);
        if (!distance || distance > best)
            continue;
        if (distance < best) {
            ties = 0;
            keys.count = 0;
        }
        best = distance;
        ties++;
        *image = candidate;
        text_add_item(arena, &keys, ", ", AT(char, snapshot, candidate->key));
    }
    if (!*image)
        return error_set(error, ERROR_NOT_FOUND, "no image %s in this world; objcctl images lists them", operand);
    return ties == 1 ? 0 : error_set(error, ERROR_INVALID, "%s is ambiguous: %s", operand, text_of(&keys));
}
