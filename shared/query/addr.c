/* The question `addr`: from the addresses of a crash report to methods, and with a dSYM to any function. */
#include "locator.h"

static void warn_of_other_dsyms(Query *query, const Locator *locator)
{
    /* Symbols that the world itself holds are for whichever images they match. */
    DsymList dsyms = query_dsyms(query);
    bool were_given = dsyms.count && dsyms.items[dsyms.count - 1].world != query->world;
    if (!were_given || locator->symbols || !locator->image)
        return;
    query_warn(query, arena_printf(query->arena, "no dSYM that was given is of this build of %s, whose UUID is %s",
                                   locator->label, text_at(query->world, locator->image->uuid) ?: "missing"));
}

static int answer_addr(Query *query)
{
    Locator locator;
    int r = locator_by_name(query, value_get_text(query->arguments, "image"), &locator);
    if (r < 0)
        return r;
    warn_of_other_dsyms(query, &locator);

    Value given = value_get(query->arguments, "load_address");
    uint64_t load_address = given.type == VALUE_NIL ? locator.base_address : value_as_number(given);
    ValueList addresses = value_get_list(query->arguments, "addresses");
    for (uint32_t i = 0; i < addresses.count && !query->stopped; i++) {
        Arena *arena = query->scratch;
        uint64_t address = value_as_number(addresses.items[i]);
        Place place = locator_find(&locator, arena, address - load_address);
        Value row = place_row(arena, &locator, address - load_address, &place);
        query_emit(query, value_merge(arena, MAP_OF({"address", value_address(address)}), row));
    }
    return 0;
}

const Question QUESTION_ADDR = {
    {"addr",
     "The methods that addresses lie in; `other` is a world that holds dSYMs",
     {WORLD_PARAM, {"image", PARAM_TEXT}, {"addresses", PARAM_NUMBERS}},
     {{"load_address", PARAM_NUMBER}, {"other", PARAM_TEXT}}},
    answer_addr,
};
