/* What runs before main: each +load and static initializer, in call order. */
#include "query.h"
#include "resolution.h"

static int query_loads(Query *query)
{
    static const char *const kinds[] = {"class", "category", "initializer"};
    const Snapshot *world = query->world;
    Arena *arena = query->scratch;
    RefList loads = CHAIN_IN_ORDER(Load, query->arena, world, world->commit->loads.head);
    VEC_EACH (ref, &loads) {
        const Load *load = AT(Load, world, *ref);
        Definition method = {MAYBE(MethodList, world, load->list), load->index};
        const char *during = image_label(world, load->image);
        query_emit(query, MAP_OF({"kind", value_text(kinds[load->kind])}, {"during", value_text(during)},
                                 {"name", method.list ? value_text(definition_name(arena, world, method))
                                                      : value_at(world, load->symbol)},
                                 {"class", value_text(method.list ? definition_class(arena, world, method) : NULL)},
                                 {"category", value_text(method.list ? definition_category(world, method) : NULL)},
                                 {"image", value_text(method.list ? definition_image_label(world, method) : during)},
                                 {"member", method.list ? value_text(definition_member(world, method))
                                                        : value_at(world, load->member)},
                                 {"address", value_address(load->address)},
                                 {"pulled_forward_by",
                                  value_text(class_label(arena, world, MAYBE(Class, world, load->pulled_by)))}));
    }
    return 0;
}

const Question QUESTION_LOADS = {
    {"loads", "Each +load and static initializer, in call order", {WORLD_PARAM}, {PAGING_OPTIONS}},
    query_loads,
};
