/* What a program does to its classes at run time. Each command calls the RPC method of the same name. */
#include "context.h"

static void print_replacement(Arena *arena, Value outcome)
{
    Value previous = value_get(outcome, "previous");
    const char *method = format_field(arena, outcome, "method");
    const char *name = value_get_text(previous, "implementation");
    if (previous.type == VALUE_NIL)
        print_line(STYLE_PLAIN, "added %s, which the class itself did not have", method);
    else if (value_get(previous, "address").type == VALUE_NIL)
        print_line(STYLE_PLAIN, "replaced %s; it was the %s", method, name ?: "original");
    else
        print_line(STYLE_PLAIN, "replaced %s; it was %s%s%s", method,
                   format_value(arena, value_address(value_get_number(previous, "address")), NULL),
                   name ? ", the " : "", name ?: "");
}

/* `outcome` has the arguments, with the result on top. */
static void print_change(Arena *arena, const Command *command, Value outcome)
{
    const char *cls = format_field(arena, outcome, "class");
    if (command == &COMMAND_REALIZE)
        print_line(STYLE_PLAIN, value_get_bool(outcome, "changed") ? "realized %s" : "%s needs no realizing", cls);
    else if (command == &COMMAND_FUTURE_CLASS)
        print_line(STYLE_PLAIN, value_get_bool(outcome, "changed") ? "reserved %s" : "%s is known already", cls);
    else if (command == &COMMAND_ALLOCATE_CLASS)
        print_line(STYLE_PLAIN, "allocated %s; it receives messages after register-class", cls);
    else if (command == &COMMAND_REGISTER_CLASS)
        print_line(STYLE_PLAIN, "registered %s", cls);
    else if (command == &COMMAND_DISPOSE_CLASS)
        print_line(STYLE_PLAIN, "disposed of %s", cls);
    else if (command == &COMMAND_ADD_IVAR)
        print_line(STYLE_PLAIN, "added %s to %s at offset %s%s", format_field(arena, outcome, "name"), cls,
                   format_field(arena, outcome, "offset"),
                   value_get_bool(outcome, "provisional") ? "  provisional: a superclass's size is unknown" : "");
    else if (command == &COMMAND_ADD_METHOD)
        print_line(STYLE_PLAIN, "added %s", format_field(arena, outcome, "method"));
    else if (command == &COMMAND_ADD_PROTOCOL)
        print_line(STYLE_PLAIN, "%s now conforms to %s", cls, format_field(arena, outcome, "protocol"));
    else if (command == &COMMAND_REPLACE_METHOD)
        print_replacement(arena, outcome);
    else
        print_line(STYLE_PLAIN, "exchanged %s and %s", format_field(arena, outcome, "first"),
                   format_field(arena, outcome, "second"));
}

static int run_change(Context *context)
{
    Arena *arena = context->arena;
    Value result;
    int r = context_call_world(context, command_key(arena, context->command->name), &result);
    if (r < 0)
        return context_not_found_is_answer(context, r);
    /* The wire has no type for an address. */
    Value previous = value_get(result, "previous");
    Value address = value_get(previous, "address");
    if (address.type == VALUE_NUMBER)
        result = value_merge(
            arena, result,
            MAP_OF({"previous", value_merge(arena, previous, MAP_OF({"address", value_address(address.number)}))}));
    if (context->json)
        print_json(result);
    else
        print_change(arena, context->command, value_merge(arena, context->arguments, result));
    return EXIT_CLEAN;
}

/* clang-format off */
#define CLASS {"class", ARGUMENT_TEXT, "CLASS"}
#define METHOD(name) {name, ARGUMENT_TEXT, "METHOD"}
#define IMPLEMENTATION {"implementation", ARGUMENT_NUMBER, "IMP"}
#define TYPES {"types", ARGUMENT_TEXT, "ENCODING", "its type encoding"}
/* clang-format on */

const Command COMMAND_REALIZE = {
    "realize",
    "Realize a class, attaching its waiting categories",
    "Realize CLASS and its superclasses, as its first message would. Their categories leave unattachedCategories. "
    "No answer of resolve depends on it.",
    "realize Cart",
    {CLASS},
    .run = run_change,
};

const Command COMMAND_FUTURE_CLASS = {
    "future-class",
    "Reserve a name for a class that a later image defines",
    "Reserve the name CLASS, as objc_getFutureClass does. The image that defines it later realizes it at once.",
    "future-class Coupon",
    {CLASS},
    .run = run_change,
};

const Command COMMAND_ALLOCATE_CLASS = {
    "allocate-class",
    "Allocate a class and its metaclass",
    "Allocate a class pair, as objc_allocateClassPair does. Add its ivars, then give it its name with register-class.",
    "allocate-class SaleCart --superclass Cart",
    {CLASS},
    {{"superclass", ARGUMENT_TEXT, "CLASS", "its superclass; without one it is a root class"}},
    .run = run_change,
};

const Command COMMAND_REGISTER_CLASS = {
    "register-class",
    "Let an allocated class receive messages",
    "Enter an allocated class under its name, as objc_registerClassPair does. Its ivars are then fixed.",
    "register-class SaleCart",
    {CLASS},
    .run = run_change,
};

const Command COMMAND_DISPOSE_CLASS = {
    "dispose-class",
    "Dispose of an allocated class",
    "Remove a class that allocate-class made, as objc_disposeClassPair does. It is refused while it has subclasses.",
    "dispose-class SaleCart",
    {CLASS},
    .run = run_change,
};

const Command COMMAND_ADD_IVAR = {
    "add-ivar",
    "Add an ivar to a class that is not yet registered",
    "Add an ivar of SIZE bytes to an allocated class, as class_addIvar does, and print its offset.",
    "add-ivar SaleCart _percent 8 --types q",
    {CLASS, {"name", ARGUMENT_TEXT, "NAME"}, {"size", ARGUMENT_NUMBER, "SIZE"}},
    {{"alignment", ARGUMENT_NUMBER, "LOG2", "align it to 2^LOG2 bytes; default what its size suggests"}, TYPES},
    .run = run_change,
};

const Command COMMAND_ADD_METHOD = {
    "add-method",
    "Add a method that the class itself lacks",
    "Add METHOD, as class_addMethod does: it may override a superclass's, but not the class's own. IMP is any "
    "64-bit value, which resolve then gives as the address. objcd never calls it. A system class's own methods are "
    "unknown, so it accepts any that no category has.",
    "add-method '-[SaleCart saleTotal]' 0x1000",
    {METHOD("method"), IMPLEMENTATION},
    {TYPES},
    .run = run_change,
};

const Command COMMAND_ADD_PROTOCOL = {
    "add-protocol",
    "Make a class conform to a protocol",
    "Make CLASS conform to PROTOCOL, as class_addProtocol does. It is refused if the class conforms already.",
    "add-protocol SaleCart NSCopying",
    {CLASS, {"protocol", ARGUMENT_TEXT, "PROTOCOL"}},
    .run = run_change,
};

const Command COMMAND_REPLACE_METHOD = {
    "replace-method",
    "Replace a method's implementation, or add it",
    "Give METHOD the implementation IMP, as class_replaceMethod does, and print the one that it had. If the class "
    "only inherits the method, it gets one of its own, and the superclass is left alone.",
    "replace-method '-[SaleCart saleTotal]' 0x2000",
    {METHOD("method"), IMPLEMENTATION},
    {TYPES},
    .run = run_change,
};

const Command COMMAND_EXCHANGE_METHODS = {
    "exchange-methods",
    "Exchange two implementations: swizzle",
    "Exchange the implementations that two messages reach, as method_exchangeImplementations does. An inherited "
    "method changes in the superclass, for all its subclasses; the output names the two that changed.",
    "exchange-methods '-[SaleCart saleTotal]' '-[Cart total]'",
    {METHOD("first"), METHOD("second")},
    .run = run_change,
};
