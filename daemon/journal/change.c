/*
 * The requests for run-time changes. A request names classes as people do; here each name is bound, once and for all,
 * to the class that it means now. The loader then decides whether the change is allowed.
 */
#include "edits.h"
#include "resolution.h"
#include "steps.h"
#include "world.h"
#include "world_system.h"

#include <assert.h>

static int bind_class(Write *write, Bytes written, ClassOperand *operand)
{
    const Snapshot *view = write_view(write);
    const char *name = arena_copy(write->arena, written.data, written.size);
    const Class *cls = class_find_any(view, written);
    if (!cls) {
        *operand = (ClassOperand){name};
        if (placeholder_is_root(name) || world_find_system_class(view, written))
            return 0;
        return error_set(write->error, ERROR_NOT_FOUND, "no class %s in this world", name);
    }
    if (cls->flags & CLASS_IGNORED)
        return error_set(write->error, ERROR_REFUSED, "%s was dropped, because its superclass is missing", name);

    /* Copies, since the loader may move to another segment. */
    const Image *image = MAYBE(Image, view, cls->image);
    *operand = (ClassOperand){
        .name = arena_strdup(write->arena, text_at(view, cls->name) ?: ""),
        .image = image ? arena_strdup(write->arena, AT(char, view, image->key)) : NULL,
        .dynamic = cls->flags & CLASS_DYNAMIC,
    };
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

static const char *argument(const Write *write, const char *name)
{
    return value_get_text(write->arguments, name) ?: "";
}

static int bind_method(Write *write, const char *parameter, MethodOperand *operand)
{
    Message message;
    int r = message_parse(argument(write, parameter), &message, write->error);
    if (r < 0)
        return r;
    operand->side = message.side;
    operand->selector = arena_copy(write->arena, message.selector.data, message.selector.size);
    operand->seen = is_answered(write_view(write), &message);
    return bind_class(write, message.class_name, &operand->cls);
}

static int read_new_name(Write *write, Operation *operation)
{
    const char *name = argument(write, "class");
    operation->change.name = name;
    if (!*name)
        return error_set(write->error, ERROR_INVALID, "a class needs a name");
    /* The loader would allow a placeholder's name, but that stands for a class which the real process has. */
    if (operation->kind == OPERATION_ALLOCATE_CLASS && receiver_find(write_view(write), bytes_of(name), SIDE_INSTANCE))
        return error_set(write->error, ERROR_REFUSED, "there is already a class named %s", name);
    return 0;
}

static int bind_operands(Write *write, Operation *operation)
{
    unsigned operands = OPERATIONS[operation->kind].operands;
    ClassChange *change = &operation->change;
    const char *superclass = value_get_text(write->arguments, "superclass");
    int r = 0;
    if (operands & OPERAND_CLASS)
        r = bind_class(write, bytes_of(argument(write, "class")), &change->cls);
    if (r == 0 && operands & OPERAND_NEW_NAME)
        r = read_new_name(write, operation);
    if (r == 0 && operands & OPERAND_SUPERCLASS && superclass)
        r = bind_class(write, bytes_of(superclass), &change->superclass);
    if (r == 0 && operands & OPERAND_METHOD)
        r = bind_method(write, "method", &change->method);
    if (r == 0 && operands & OPERAND_PAIR)
        r = bind_method(write, "first", &change->pair[0]);
    if (r == 0 && operands & OPERAND_PAIR)
        r = bind_method(write, "second", &change->pair[1]);
    return r;
}

static int read_operation(Write *write, Operation *operation)
{
    Value arguments = write->arguments;
    *operation = (Operation){.kind = operation_kind_named(write->method)};
    assert(operation_is_change(operation));
    operation->change = (ClassChange){
        .name = argument(write, "name"),
        .protocol = argument(write, "protocol"),
        .types = value_get_text(arguments, "types"),
        .implementation = value_get_number(arguments, "implementation"),
        .size = value_get_number(arguments, "size"),
        .alignment = value_get_number(arguments, "alignment"),
        .has_alignment = value_get(arguments, "alignment").type != VALUE_NIL,
    };
    int r = bind_operands(write, operation);
    if (r == 0 && OPERATIONS[operation->kind].operands & OPERAND_PROTOCOL && !*operation->change.protocol)
        return error_set(write->error, ERROR_INVALID, "a protocol needs a name");
    return r;
}

static void report_result(Write *write, OperationKind kind)
{
    Arena *arena = write->arena;
    const Snapshot *view = write_view(write);
    const ChangeResult *result = &write->load.result;
    if (kind == OPERATION_ADD_IVAR) {
        write_report(write, "offset", value_number(result->offset));
        write_report(write, "provisional", value_bool(result->is_provisional));
    } else if (kind == OPERATION_REPLACE_METHOD) {
        write_report(write, "previous", result->has_previous ? implementation_row(arena, view, result->previous) : NIL);
    } else if (kind == OPERATION_EXCHANGE_METHODS) {
        write_report(write, "first", value_text(definition_name(arena, view, result->exchanged[0])));
        write_report(write, "second", value_text(definition_name(arena, view, result->exchanged[1])));
    }
}

/* Whether anything would outlast the class: an implementation that it gave away, or a disposed subclass. */
static bool leaves_traces(const Snapshot *view, const DynamicClass *dynamic)
{
    for (Ref ref = view->commit->allocatedClasses.head; ref != dynamic->cls; ref = AT(Class, view, ref)->next)
        if (AT(Class, view, ref)->superclass == dynamic->cls)
            return true;
    return dynamic->exchanged;
}

static bool is_realized_before(const OperationList *journal, const Operation *end, const ClassOperand *cls)
{
    for (const Operation *operation = journal->items; operation != end; operation++) {
        const ClassOperand *other = &operation->change.cls;
        if (operation->kind == OPERATION_REALIZE && text_equal(other->name, cls->name) &&
            text_equal(other->image ?: "", cls->image ?: ""))
            return true;
    }
    return false;
}

/* Takes a class's allocation out of the journal. The replay then skips, and so deletes, every change made to it. */
static int forget_class(Write *write, const DynamicClass *dynamic)
{
    OperationList journal = {0};
    int r = write_read_journal(write, &journal);
    if (r < 0)
        return r;
    VEC_EACH (operation, &journal) {
        if (operation->sequence != dynamic->sequence)
            continue;
        /* Allocating it realized its superclass, which must stay so. */
        ClassOperand superclass = operation->change.superclass;
        if (superclass.name && !is_realized_before(&journal, operation, &superclass)) {
            *operation = (Operation){operation->sequence, OPERATION_REALIZE, .change.cls = superclass};
            write_update(write, operation);
        } else {
            write_delete(write, operation);
        }
    }
    return write_replay(write, &journal, DELETE_SKIPPED);
}

/*
 * The loader has the one rule for disposing of a class, and asks for a replay if that rule allows it. All that is
 * chosen here is how the journal records it. A program may make and dispose of classes without end, so wherever the
 * world would be the same, the allocation is taken out rather than the disposal put in.
 */
static int append_disposal(Write *write, Operation disposal)
{
    write->byte_limit = 0; /* a world that is over its quota must be able to shrink */
    Outcome outcome = write_try_append(write, disposal);
    if (outcome != OUTCOME_NEEDS_REPLAY)
        return outcome_to_result(outcome, write->error);
    const DynamicClass *dynamic = map_get(&write->world->loader->dynamic, disposal.change.cls.name).pointer;
    return leaves_traces(write_view(write), dynamic) ? write_append(write, disposal) : forget_class(write, dynamic);
}

int request_change(Write *write)
{
    Operation operation;
    int r = read_operation(write, &operation);
    if (r < 0)
        return r;
    r = operation.kind == OPERATION_DISPOSE_CLASS ? append_disposal(write, operation) : write_append(write, operation);
    if (r == 0)
        report_result(write, operation.kind);
    return r;
}
