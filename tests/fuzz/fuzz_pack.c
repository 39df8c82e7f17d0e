/* An image pack, then the loader, then every query and a few changes on the world that they made. */
#include "fuzz.h"
#include "memory_world.h"
#include "methods.h"

/* `row` is one of `dump methods`. Each query takes the arguments that it knows, so a new one is fuzzed too. */
static void ask_everything(MemoryWorld *memory, Value row)
{
    Arena *arena = &memory->arena;
    const char *class = value_get_text(row, "class") ?: "", *selector = value_get_text(row, "selector") ?: "";
    const char *line = arena_printf(arena, "+[%s %s]: unrecognized selector sent to class 0x1", class, selector);
    Value address = value_number(value_get_number(row, "address") + 4);
    Value arguments =
        MAP_NEW(arena, {"world", value_text("default")}, {"other", value_text("default")}, {"class", value_text(class)},
                {"pattern", value_text(selector)}, {"line", value_text(line)}, {"image", value_get(row, "image")},
                {"addresses", value_list((ValueList){&address, 1})}, {"report", value_text(line)},
                {"words", value_texts(arena, &selector, 1)});
    memory_world_resolve(memory, arena_printf(arena, "-[%s %s]", class, selector));
    for (const RpcMethod *method = RPC_METHODS; method < RPC_METHODS + RPC_METHOD_COUNT; method++) {
        Value checked;
        Error error;
        if (method->kind == METHOD_QUERY &&
            method_arguments(arena, method, method_params(arena, method, arguments), &checked, &error) == 0)
            memory_world_query(memory, method->signature->name, checked);
    }
    memory_world_write(memory, "realize", arguments);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MemoryWorld memory;
    memory_world_open(&memory);
    Value options = MAP_OF({"base", value_text(size % 5 ? "builtin" : "none")},
                           {"no_weak_imports", value_bool(size % 2)}, {"keep_going", value_bool(size % 3 == 0)});
    memory_world_register(&memory, (Bytes){data, size}, options);
    ValueList methods = {0};
    if (memory.store.operations.count)
        methods = memory_world_query(&memory, "dump", MAP_OF({"table", value_text("methods")}));
    if (methods.count) {
        Value method = methods.items[size % methods.count];
        const char *image = value_get_text(method, "image") ?: "";
        ask_everything(&memory, method);
        if (size % 4 == 0) {
            memory_world_write(&memory, "unregister",
                               MAP_OF({"image", value_text(image)}, {"cascade", value_bool(true)}));
            ask_everything(&memory, method);
        }
    }
    memory_world_close(&memory);
    return 0;
}
