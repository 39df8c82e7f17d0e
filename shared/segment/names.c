#include "names.h"

#include <inttypes.h>
#include <stdio.h>

static const SystemClass *receiver_system(const Snapshot *snapshot, Receiver receiver)
{
    return AT(SystemClass, snapshot, receiver & ~(Ref)RECEIVER_FLAGS);
}

const char *receiver_name(const Snapshot *snapshot, Receiver receiver)
{
    const Class *cls = receiver_class(snapshot, receiver);
    return !receiver ? NULL : text_at(snapshot, cls ? cls->name : receiver_system(snapshot, receiver)->name);
}

const char *receiver_library(const Snapshot *snapshot, Receiver receiver)
{
    const Class *cls = receiver_class(snapshot, receiver);
    if (cls)
        return cls->flags & CLASS_PLACEHOLDER ? text_at(snapshot, cls->source) : NULL;
    return receiver ? system_class_framework(snapshot, receiver_system(snapshot, receiver)) : NULL;
}

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t' || *text == '\r' || *text == '\n')
        text++;
    return text;
}

int message_parse(const char *text, Message *message, Error *error)
{
    const char *at = skip_blanks(text);
    if ((at[0] == '-' || at[0] == '+') && at[1] == '[') {
        message->side = at[0] == '+' ? SIDE_CLASS : SIDE_INSTANCE;
        at = skip_blanks(at + 2);
        message->class_name = (Bytes){at, strcspn(at, " \t(]")};
        at += message->class_name.size;
        if (*at == '(' && strchr(at, ')'))
            at = strchr(at, ')') + 1;
        const char *selector = skip_blanks(at);
        message->selector = (Bytes){selector, strcspn(selector, " \t]")};
        const char *end = skip_blanks(selector + message->selector.size);
        if (message->class_name.size && selector != at && message->selector.size && *end == ']' &&
            !*skip_blanks(end + 1))
            return 0;
    }
    return error_set(error, ERROR_INVALID, "'%s' is not a method; write '-[Class selector]' or '+[Class selector]'",
                     text);
}

static Ref find_in(const Snapshot *snapshot, const Table *table, Bytes name)
{
    return table_find_name(snapshot, table, name, hash_of_text(snapshot, name));
}

/* copySwiftV1MangledName: Mod.Cls is _TtC3Mod3Cls, and the module Swift is `s`. */
static Ref find_mangled(const Snapshot *snapshot, const Table *table, Bytes name)
{
    const char *text = name.data, *dot = memchr(text, '.', name.size);
    if (!dot || dot != memrchr(text, '.', name.size) || dot == text || dot == text + name.size - 1)
        return 0;
    char mangled[4096];
    int module = (int)(dot - text), rest = (int)name.size - module - 1;
    int length = module == 5 && memcmp(text, "Swift", 5) == 0
                     ? snprintf(mangled, sizeof mangled, "_TtCs%d%.*s", rest, rest, dot + 1)
                     : snprintf(mangled, sizeof mangled, "_TtC%d%.*s%d%.*s", module, module, text, rest, rest, dot + 1);
    return (size_t)length < sizeof mangled ? find_in(snapshot, table, (Bytes){mangled, (size_t)length}) : 0;
}

static const Class *find_class_in(const Snapshot *snapshot, const Table *table, Bytes name)
{
    Ref cls = find_in(snapshot, table, name);
    return MAYBE(Class, snapshot, cls ? cls : find_mangled(snapshot, table, name));
}

const Class *class_find_named(const Snapshot *snapshot, Bytes name)
{
    return find_class_in(snapshot, &snapshot->commit->gdb_objc_realized_classes, name);
}

const Class *class_find_placeholder(const Snapshot *snapshot, Bytes name)
{
    return find_class_in(snapshot, &snapshot->commit->placeholder_names, name);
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

static bool class_matches(const Snapshot *snapshot, const Class *cls, Bytes name, Bytes home)
{
    return cls && (cls->flags & (CLASS_KNOWN | CLASS_DISPOSED)) == CLASS_KNOWN &&
           text_is(text_at(snapshot, cls->name), name) && (!home.data || text_is(class_home(snapshot, cls), home));
}

static bool split_label(Bytes label, Bytes *name, Bytes *home)
{
    const char *text = label.data, *at = memchr(text, '@', label.size);
    *name = (Bytes){text, at ? (size_t)(at - text) : label.size};
    *home = at ? (Bytes){at + 1, label.size - name->size - 1} : (Bytes){0};
    return at;
}

/* The holder of a name, one of its duplicates, or a placeholder that it hides. */
static const Class *find_by_label(const Snapshot *snapshot, Bytes label)
{
    Bytes name, home;
    if (!split_label(label, &name, &home))
        return NULL;
    const Class *holder = class_find_named(snapshot, name), *placeholder = class_find_placeholder(snapshot, name);
    if (holder && text_is(class_home(snapshot, holder), home))
        return holder;
    CHAIN_EACH (Node, node, snapshot, holder ? chain_head(snapshot, &holder->duplicates) : 0)
        if (text_is(class_home(snapshot, AT(Class, snapshot, node->target)), home))
            return AT(Class, snapshot, node->target);
    return class_matches(snapshot, placeholder, name, home) ? placeholder : NULL;
}

Receiver receiver_find(const Snapshot *snapshot, Bytes name, int side)
{
    const Class *cls = class_find_named(snapshot, name);
    if (cls || (cls = class_find_placeholder(snapshot, name)) || (cls = find_by_label(snapshot, name)))
        return receiver_of(ref_of(snapshot, cls), side);
    const SystemClass *system = system_class_find(snapshot, name);
    return system ? ref_of(snapshot, system) | RECEIVER_SYSTEM | (side ? RECEIVER_SYSTEM_CLASS_SIDE : 0) : 0;
}

const Class *class_find_any(const Snapshot *snapshot, Bytes label)
{
    const Class *found = receiver_class(snapshot, receiver_find(snapshot, label, SIDE_INSTANCE));
    Bytes name, home;
    split_label(label, &name, &home);
    const Chain *chains[] = {&snapshot->commit->allocatedClasses, &snapshot->commit->ignored};
    for (size_t i = 0; !found && i < COUNT_OF(chains); i++)
        CHAIN_EACH (Class, cls, snapshot, chains[i]->head)
            if (class_matches(snapshot, cls, name, home))
                return cls;
    return found;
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

const SystemClass *system_class_find(const Snapshot *snapshot, Bytes name)
{
    const SystemClass *classes = ITEMS(SystemClass, snapshot, snapshot->commit->system_classes);
    for (uint32_t low = 0, high = snapshot->commit->system_classes.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const char *text = AT(char, snapshot, classes[middle].name);
        int order = strncmp(text, name.data, name.size);
        if (order == 0 && !text[name.size])
            return &classes[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const SystemClass *system_class_superclass(const Snapshot *snapshot, const SystemClass *system)
{
    const SystemClass *classes = ITEMS(SystemClass, snapshot, snapshot->commit->system_classes);
    return system->superclass ? &classes[system->superclass - 1] : NULL;
}

const char *system_class_framework(const Snapshot *snapshot, const SystemClass *system)
{
    Array classes = snapshot->commit->system_classes;
    return (const char *)(ITEMS(SystemClass, snapshot, classes) + classes.count) + system->framework;
}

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
    for (const char *at = key; length && (at = memmem(at, strlen(at), operand, length)); at++) {
        const char *rest = at + length;
        if ((at != key && at[-1] != '/') || (*rest && *rest != '/'))
            continue;
        for (distance = 2; *rest; rest++)
            distance += *rest == '/';
    }
    return distance;
}

int image_find(Arena *arena, const Snapshot *snapshot, const char *operand, const Image **image, Error *error)
{
    size_t best = SIZE_MAX, ties = 0;
    TextBuilder keys = {0};
    *image = NULL;
    CHAIN_EACH (Image, candidate, snapshot, snapshot->commit->images.head) {
        size_t distance = image_distance(snapshot, candidate, operand);
        if (!distance || distance > best)
            continue;
        if (distance < best)
            ties = keys.count = 0;
        best = distance;
        ties++;
        *image = candidate;
        text_add_item(arena, &keys, ", ", AT(char, snapshot, candidate->key));
    }
    if (!*image)
        return error_set(error, ERROR_NOT_FOUND, "no image %s in this world; objcctl images lists them", operand);
    return ties == 1 ? 0 : error_set(error, ERROR_INVALID, "%s is ambiguous: %s", operand, text_of(&keys));
}
