/* An image pack, then the loader, then every query and a few changes on the world that they made. */
#include "fuzz.h"
#include "memory_world.h"
#include "methods.h"

static void ask_everything(MemoryWorld *memory, const char *class, const char *selector, const char *image)
{
    const char *message = arena_printf(&memory->arena, "-[%s %s]", class, selector);
    Value arguments = MAP_NEW(&memory->arena, {"class", value_text(class)}, {"image", value_text(image)});
    memory_world_resolve(memory, message);
    for (const RpcMethod *method = RPC_METHODS; method < RPC_METHODS + RPC_METHOD_COUNT; method++) {
        Value params = method_params(&memory->arena, method,
                                     value_merge(&memory->arena, arguments, MAP_OF({"world", value_text("default")})));
        Value checked;
        Error error;
        if (method->kind == METHOD_QUERY && method_arguments(&memory->arena, method, params, &checked, &error) == 0)
            memory_world_query(memory, method->name, checked);
    }
    memory_world_write(memory, "realize", arguments);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MemoryWorld memory;
    memory_world_open(&memory);
    /* Installing the table of system classes takes longer than all the rest. */
    Value options = MAP_OF({"base", value_text(size % 16 ? "none" : "builtin")},
                           {"no_weak_imports", value_bool(size % 2)}, {"keep_going", value_bool(size % 3 == 0)});
    memory_world_register(&memory, (Bytes){data, size}, options);
    ValueList methods = {0};
    if (memory.operations.count)
        methods = memory_world_query(&memory, "dump", MAP_OF({"table", value_text("methods")}));
    if (methods.count) {
        Value method = methods.items[size % methods.count];
        const char *image = value_get_text(method, "image") ?: "";
        ask_everything(&memory, value_get_text(method, "class") ?: "", value_get_text(method, "selector") ?: "", image);
        if (size % 4 == 0)
            memory_world_write(&memory, "unregister",
                               MAP_OF({"image", value_text(image)}, {"cascade", value_bool(true)}));
    }
    memory_world_close(&memory);
    return 0;
}
