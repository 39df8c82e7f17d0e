/* Run-time changes as requests. Their operands are bound here: a stored change names (image, class), never a bare name.
 */
#include "requests.h"
#include "steps.h"

static int name_class(Write *write, Bytes operand, Value *stored)
{
    const Snapshot *view = write_view(write);
    const char *name = arena_copy(write->arena, operand.data, operand.size);
    const Class *cls = class_find_any(view, operand);
    if (!cls && !placeholder_is_root(name) && !system_class_find(view, operand))
        return error_set(write->error, ERROR_NOT_FOUND, "no class %s in this world", name);
    if (cls && cls->flags & CLASS_IGNORED)
        return error_set(write->error, ERROR_REFUSED, "%s was dropped, because its superclass is missing", name);
    const char *key = cls && cls->image ? text_at(view, AT(Image, view, cls->image)->key) : NULL;
    *stored = value_clone(write->arena, MAP_OF({"name", value_text(cls ? text_at(view, cls->name) : name)},
                                               {"image", value_text(key)},
                                               {"dynamic", value_bool(cls && cls->flags & CLASS_DYNAMIC)}));
    return 0;
}

/* A message reaches no class that is under construction, but a change does. */
static bool is_answered(const Snapshot *view, const Message *message)
{
    const Class *cls = class_find_any(view, message->class_name);
    Receiver receiver =
        cls ? receiver_of(ref_of(view, cls), message->side) : receiver_find(view, message->class_name, message->side);
    return resolve(view, receiver, selector_find(view, message->selector)).winner.list;
}

static int name_method(Write *write, const char *operand, Value *stored)
{
    Message message;
    Value cls;
    int r = message_parse(operand, &message, write->error);
    if (r < 0 || (r = name_class(write, message.class_name, &cls)) < 0)
        return r;
    *stored = MAP_NEW(write->arena, {"class", cls}, {"side", value_text(side_sign(message.side))},
                      {"selector", value_text(arena_copy(write->arena, message.selector.data, message.selector.size))},
                      {"seen", value_bool(is_answered(write_view(write), &message))});
    return 0;
}

/* A placeholder stands for a class that the real process has. */
static int check_new_name(Write *write, const char *name)
{
    if (!*name)
        return error_set(write->error, ERROR_INVALID, "a class needs a name");
    if (text_equal(write->method, "allocate_class") && receiver_find(write_view(write), bytes_of(name), SIDE_INSTANCE))
        return error_set(write->error, ERROR_REFUSED, "there is already a class named %s", name);
    return 0;
}

static int describe_argument(Write *write, Field *field)
{
    const char *text = value_as_text(field->value);
    bool makes_class = text_equal(write->method, "allocate_class") || text_equal(write->method, "future_class");
    if (text_equal(field->name, "class") && makes_class) {
        field->name = "name";
        return check_new_name(write, text ?: "");
    }
    if (text && (text_equal(field->name, "class") || text_equal(field->name, "superclass")))
        return name_class(write, bytes_of(text), &field->value);
    if (text_equal(field->name, "method") || text_equal(field->name, "first") || text_equal(field->name, "second"))
        return name_method(write, text ?: "", &field->value);
    if (text_equal(field->name, "protocol") && text && !*text)
        return error_set(write->error, ERROR_INVALID, "a protocol needs a name");
    return 0;
}

/* As a compiler would: the largest power of two that divides the size, up to a word. */
static uint64_t natural_alignment(const Write *write)
{
    uint64_t size = value_get_number(write->arguments, "size");
    return (uint64_t)__builtin_ctzll(size | write_view(write)->commit->word_size);
}

static bool is_realized_by(const Operation *first, const Operation *end, Value cls)
{
    for (const Operation *operation = first; operation != end; operation++) {
        Value other = value_get(operation->body, "class");
        if (text_equal(value_get_text(operation->body, "op"), "realize") &&
            text_equal(value_get_text(other, "name"), value_get_text(cls, "name")) &&
            text_equal(value_get_text(other, "image") ?: "", value_get_text(cls, "image") ?: ""))
            return true;
    }
    return false;
}

/* A class that nothing else remembers is disposed of by deleting what made it, so that the store does not grow. */
static int forget_class(Write *write, const DynamicClass *dynamic)
{
    OperationList journal = {0};
    int r = write_read_journal(write, &journal);
    if (r < 0)
        return r;
    VEC_EACH (operation, &journal) {
        if (operation->sequence != dynamic->sequence)
            continue;
        /* Its superclass stays realized, whatever else had realized it and may yet be unregistered. */
        Value superclass = value_get(operation->body, "superclass");
        bool needed = superclass.type != VALUE_NIL && !is_realized_by(journal.items, operation, superclass);
        Value realize = MAP_NEW(write->arena, {"op", value_text("realize")}, {"class", superclass});
        write_edit(write, operation, needed ? realize : NIL);
    }
    return write_replay(write, &journal, true);
}

static bool is_forgettable(const Write *write, const DynamicClass *dynamic)
{
    const Snapshot *view = write_view(write);
    if (!dynamic || dynamic->exchanged)
        return false;
    for (Ref ref = view->commit->allocatedClasses.head; ref != dynamic->cls; ref = AT(Class, view, ref)->next)
        if (AT(Class, view, ref)->superclass == dynamic->cls)
            return false;
    return true;
}

int request_change(Write *write)
{
    FieldList fields = {0};
    VEC_PUSH(write->arena, &fields, {"op", value_text(write->method)});
    for (uint32_t i = 0; i < write->arguments.count; i++) {
        Field field = write->arguments.fields[i];
        int r = describe_argument(write, &field);
        if (r < 0)
            return r;
        if (!text_equal(field.name, "world"))
            VEC_PUSH(write->arena, &fields, field);
    }
    if (text_equal(write->method, "add_ivar") && value_get(write->arguments, "alignment").type == VALUE_NIL)
        VEC_PUSH(write->arena, &fields, {"alignment", value_number(natural_alignment(write))});
    Value body = value_map(fields.items, fields.count), cls = value_get(body, "class");
    if (text_equal(write->method, "dispose_class") && value_get_bool(cls, "dynamic")) {
        const DynamicClass *dynamic = map_get(&write->world->loader->dynamic, value_get_text(cls, "name")).pointer;
        write->byte_limit = 0;
        if (is_forgettable(write, dynamic))
            return forget_class(write, dynamic);
    }
    int r = write_append(write, body);
    VEC_EACH (field, &write->call.result)
        write_report(write, field->name, field->value);
    return r;
}
