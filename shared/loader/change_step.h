/* What the run-time changes share. class_changes.c and method_changes.c have the changes, and changes.c their table. */
#pragma once

#include "steps.h"

/* One change in the making. */
typedef struct ChangeStep {
    Loader *loader;
    const Snapshot *view;
    Writer *writer;
    const Operation *operation;
    const ClassChange *change;
    ChangeResult *result;
    Error *error;
} ChangeStep;

/*
 * The class that an operand leads to. A system class that no image has used has no record yet, and gets its placeholder
 * only once the change is sure to go ahead, since a refused change must write nothing.
 */
typedef struct {
    const char *name;
    Ref cls; /* 0 until then */
} Target;

int find_target(const ChangeStep *step, const ClassOperand *operand, Target *target);
/* Gives the class, having made it if need be. Every change realizes its class. */
Ref use_target(const ChangeStep *step, Target *target);
/* NULL if no class of that name has been allocated at run time, or if it has been disposed of. */
DynamicClass *dynamic_class(Loader *loader, const char *name);
/* Adds a BODY_DYNAMIC to `body.owner`. */
void push_dynamic_body(const ChangeStep *step, Body body);
/* 0 for NULL or empty text. */
Ref intern_text(const ChangeStep *step, const char *text);

int change_realize(const ChangeStep *step);
int change_future_class(const ChangeStep *step);
int change_allocate_class(const ChangeStep *step);
int change_register_class(const ChangeStep *step);
int change_dispose_class(const ChangeStep *step);
int change_add_ivar(const ChangeStep *step);
int change_add_protocol(const ChangeStep *step);
int change_add_method(const ChangeStep *step);
int change_replace_method(const ChangeStep *step);
int change_exchange_methods(const ChangeStep *step);
