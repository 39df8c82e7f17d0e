/* The table of operations, and how a run-time change finds the class that it names. */
#include "change_step.h"
#include "world_system.h"

const OperationRow OPERATIONS[OPERATION_KIND_COUNT] = {
    [OPERATION_BATCH] = {"batch"},
    [OPERATION_REALIZE] = {"realize", OPERAND_CLASS, change_realize},
    [OPERATION_FUTURE_CLASS] = {"future_class", OPERAND_NEW_NAME, change_future_class},
    [OPERATION_ALLOCATE_CLASS] = {"allocate_class", OPERAND_NEW_NAME | OPERAND_SUPERCLASS, change_allocate_class},
    [OPERATION_REGISTER_CLASS] = {"register_class", OPERAND_CLASS, change_register_class},
    [OPERATION_DISPOSE_CLASS] = {"dispose_class", OPERAND_CLASS, change_dispose_class},
    [OPERATION_ADD_IVAR] = {"add_ivar", OPERAND_CLASS | OPERAND_IVAR, change_add_ivar},
    [OPERATION_ADD_PROTOCOL] = {"add_protocol", OPERAND_CLASS | OPERAND_PROTOCOL, change_add_protocol},
    [OPERATION_ADD_METHOD] = {"add_method", OPERAND_METHOD, change_add_method},
    [OPERATION_REPLACE_METHOD] = {"replace_method", OPERAND_METHOD, change_replace_method},
    [OPERATION_EXCHANGE_METHODS] = {"exchange_methods", OPERAND_PAIR, change_exchange_methods},
};

OperationKind operation_kind_named(const char *name)
{
    for (OperationKind kind = 0; kind < OPERATION_KIND_COUNT; kind++)
        if (text_equal(OPERATIONS[kind].name, name))
            return kind;
    return OPERATION_UNKNOWN;
}

int apply_change(Loader *loader, const Operation *operation)
{
    ChangeResult unwanted;
    ChangeStep step = {
        .loader = loader,
        .view = VIEW(loader),
        .writer = &loader->writer,
        .operation = operation,
        .change = &operation->change,
        .result = operation->required ? &loader->request->result : &unwanted,
        .error = loader->error,
    };
    Ref used = loader->writer.used;
    int r = OPERATIONS[operation->kind].apply(&step);
    assert(r >= 0 || loader->writer.used == used);
    return r;
}

DynamicClass *dynamic_class(Loader *loader, const char *name)
{
    return map_get(&loader->dynamic, name).pointer;
}

/* The class may have lost its name to another image's, so the name table is only a short cut. */
static Ref find_in_image(const ChangeStep *step, const char *key, const char *name)
{
    const LoadedImage *image = map_get(&step->loader->images, key).pointer;
    if (!image)
        return 0;
    const Class *holder = class_find_named(step->view, bytes_of(name));
    if (holder && holder->image == image->ref && text_equal(text_at(step->view, holder->name), name))
        return ref_of(step->view, holder);
    Array classes = AT(Image, step->view, image->ref)->classes;
    for (uint32_t i = 0; i < classes.count; i++) {
        const Class *cls = ITEMS(Class, step->view, classes) + i;
        bool is_usable = cls->flags & CLASS_LINKED && !(cls->flags & CLASS_IGNORED);
        if (is_usable && text_equal(text_at(step->view, cls->name), name))
            return ref_of(step->view, cls);
    }
    return 0;
}

/* What was a placeholder when the change was made may since have arrived in an image. */
static Ref find_placeholder(const ChangeStep *step, const char *name)
{
    Ref arrived = (Ref)map_get(&step->loader->filled, name).number;
    return arrived ? arrived : ref_of(step->view, class_find_placeholder(step->view, bytes_of(name)));
}

int find_target(const ChangeStep *step, const ClassOperand *operand, Target *target)
{
    const char *name = operand->name;
    *target = (Target){name};
    if (operand->image) {
        target->cls = find_in_image(step, operand->image, name);
        if (!target->cls)
            return error_set(step->error, ERROR_NOT_FOUND, "no class %s in %s", name, operand->image);
    } else if (operand->dynamic) {
        const DynamicClass *dynamic = dynamic_class(step->loader, name);
        target->cls = dynamic ? dynamic->cls : 0;
    } else {
        target->cls = find_placeholder(step, name);
        if (placeholder_is_root(name) || world_find_system_class(step->view, bytes_of(name)))
            return 0;
    }
    return target->cls ? 0 : error_set(step->error, ERROR_NOT_FOUND, "no class %s", name);
}

Ref use_target(const ChangeStep *step, Target *target)
{
    if (!target->cls)
        target->cls = placeholder_for(step->loader, target->name, NULL);
    realize_class(step->loader, target->cls);
    return target->cls;
}

void push_dynamic_body(const ChangeStep *step, Body body)
{
    Writer *writer = step->writer;
    body.kind = BODY_DYNAMIC;
    Ref ref = writer_add(writer, &body, sizeof body, alignof(Body));
    writer_push(writer, &EDIT(Class, writer, body.owner)->bodies, ref, &EDIT(Body, writer, ref)->next);
}

Ref intern_text(const ChangeStep *step, const char *text)
{
    return text && *text ? table_intern(step->writer, &DRAFT(step->loader)->strings, text) : 0;
}
