/*
 * Turns what a SystemBuilder has collected into a file. Each step fills in some sections, in the arena, and the last
 * one lays them end to end. Members are put in order by counting, so the work is linear in their number.
 */
#include "ivar_slide.h"
#include "system_draft.h"

typedef struct {
    SystemBuilder *draft;
    Arena *arena;
    struct {
        void *records;
        uint64_t count;
    } sections[SECTION_COUNT];
    StoredBody *bodies;
    uint32_t body_count;        /* with the zeroed one, but not the one that ends the lists */
    SystemBodyId *body_numbers; /* from a body's number as it was added to that in the file; 0 if it is left out */
} SystemWriter;

static void *new_section(SystemWriter *writer, SystemSection section, uint64_t count)
{
    writer->sections[section].records = arena_alloc(writer->arena, count, section_record_size(section));
    writer->sections[section].count = count;
    return writer->sections[section].records;
}

static void copy_section(SystemWriter *writer, SystemSection section, const void *records, uint32_t count)
{
    memcpy(new_section(writer, section, count), records, count * section_record_size(section));
}

static void write_texts(SystemWriter *writer)
{
    char *next = new_section(writer, SECTION_TEXTS, writer->draft->text_bytes);
    VEC_EACH (text, &writer->draft->texts)
        next = stpcpy(next, *text) + 1;
}

static Bytes text_of_offset(const SystemWriter *writer, StoredText offset)
{
    const char *text = (const char *)writer->sections[SECTION_TEXTS].records + offset;
    return (Bytes){text, strlen(text)};
}

/* ---- Hash tables ---- */

static void table_add(SystemWriter *writer, SystemSection table, Bytes key, uint32_t number)
{
    StoredSlot *slots = writer->sections[table].records;
    uint32_t slot_count = (uint32_t)writer->sections[table].count;
    uint32_t hash = (uint32_t)stored_hash(key);
    uint32_t slot = stored_slot_for(hash, slot_count);
    while (slots[slot].number)
        slot = (slot + 1) % slot_count;
    slots[slot] = (StoredSlot){hash, number};
}

/* A third of its slots stay empty. */
static void new_table(SystemWriter *writer, SystemSection table, uint64_t entries)
{
    new_section(writer, table, entries + entries / 2 + 1);
}

/* For records that start with their names. Of several with one name, a search meets the first. */
static void write_table(SystemWriter *writer, SystemSection table, SystemSection section)
{
    const char *records = writer->sections[section].records;
    new_table(writer, table, writer->sections[section].count);
    for (uint32_t number = 1; number < writer->sections[section].count; number++) {
        StoredText name = *(const StoredText *)(records + number * section_record_size(section));
        if (name)
            table_add(writer, table, text_of_offset(writer, name), number);
    }
}

/* ---- Libraries ---- */

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_hash(const void *a, const void *b)
{
    return compare_numbers(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void write_libraries(SystemWriter *writer)
{
    SystemBuilder *draft = writer->draft;
    uint64_t link_count = 0;
    uint64_t export_count = 0;
    VEC_EACH (library, &draft->libraries) {
        link_count += library->links.count;
        export_count += library->exports.count;
    }
    StoredLibrary *stored = new_section(writer, SECTION_LIBRARIES, draft->libraries.count);
    SystemLink *links = new_section(writer, SECTION_LINKS, link_count);
    uint64_t *exports = new_section(writer, SECTION_EXPORTS, export_count);
    uint32_t next_link = 0;
    uint32_t next_export = 0;
    VEC_EACH (library, &draft->libraries) {
        *stored = library->stored;
        stored->links = (SystemRange){next_link, next_link + library->links.count};
        VEC_EACH (link, &library->links) {
            SystemLibraryId target = (SystemLibraryId)map_get(&draft->library_by_path, link->path).number;
            links[next_link++] = (SystemLink){target, link->flags};
        }
        stored->exports = (SystemRange){next_export, next_export + library->exports.count};
        VEC_SORT(&library->exports, by_hash);
        VEC_EACH (hash, &library->exports)
            exports[next_export++] = *hash;
        stored++;
    }
    copy_section(writer, SECTION_PATHS, draft->paths.items, draft->paths.count);
    write_table(writer, SECTION_PATH_TABLE, SECTION_PATHS);
}

/* ---- Classes, protocols and bodies ---- */

/* Also leaves out the subclasses of a class that is left out. */
static int measure_depths(SystemWriter *writer, Error *error)
{
    DraftClass *classes = writer->draft->classes.items;
    for (SystemClassId cls = 1; cls < writer->draft->classes.count; cls++) {
        unsigned depth = 0;
        for (SystemClassId above = cls; above; above = classes[above].stored.superclass) {
            classes[cls].left_out |= classes[above].left_out;
            depth++;
            if (depth > SYSTEM_DEPTH_LIMIT)
                return error_set(error, ERROR_INPUT, "the superclasses of %s form a cycle, or number more than %d",
                                 (const char *)text_of_offset(writer, classes[cls].stored.name).data,
                                 SYSTEM_DEPTH_LIMIT - 1);
        }
        classes[cls].stored.depth = (uint8_t)depth;
    }
    return 0;
}

/* A class that has slid starts where its superclass ends, so it does not slide again. */
static void slide_class(DraftClass *classes, SystemClassId number)
{
    DraftClass *cls = &classes[number];
    if (!cls->stored.superclass)
        return;
    slide_class(classes, cls->stored.superclass);
    uint32_t slide =
        ivar_slide(cls->instance_start, classes[cls->stored.superclass].stored.instance_size, cls->alignment_mask);
    cls->slide += slide;
    cls->instance_start += slide;
    cls->stored.instance_size += slide;
}

static void slide_classes(SystemBuilder *draft)
{
    for (SystemClassId cls = 1; cls < draft->classes.count; cls++)
        slide_class(draft->classes.items, cls);
    VEC_EACH (ivar, &draft->ivars)
        ivar->stored.offset += draft->classes.items[draft->bodies.items[ivar->body].stored.owner].slide;
}

static int by_search_order(const void *a, const void *b)
{
    const DraftBody *first = a;
    const DraftBody *second = b;
    int order = (first->stored.kind == SYSTEM_BODY_PROTOCOL) - (second->stored.kind == SYSTEM_BODY_PROTOCOL);
    if (order == 0)
        order = compare_numbers(first->stored.owner, second->stored.owner);
    if (order == 0)
        order = compare_numbers(first->stored.kind, second->stored.kind);
    if (order == 0)
        order = compare_numbers(first->rank, second->rank);
    return order ? order : compare_numbers(first->number, second->number);
}

/* Also tells each class and protocol where its bodies are. */
static void write_bodies(SystemWriter *writer)
{
    SystemBuilder *draft = writer->draft;
    VEC_SORT(&draft->bodies, by_search_order);
    writer->bodies = new_section(writer, SECTION_BODIES, (uint64_t)draft->bodies.count + 1);
    writer->body_numbers = ARENA_ARRAY(writer->arena, SystemBodyId, draft->bodies.count);
    writer->body_count = 1;
    VEC_EACH (body, &draft->bodies) {
        bool of_class = body->stored.kind != SYSTEM_BODY_PROTOCOL;
        if (!body->stored.owner || (of_class && draft->classes.items[body->stored.owner].left_out))
            continue;
        SystemBodyId number = writer->body_count++;
        writer->bodies[number] = body->stored;
        writer->body_numbers[body->number] = number;
        if (!of_class) {
            draft->protocols.items[body->stored.owner].body = number;
            continue;
        }
        SystemRange *bodies = &draft->classes.items[body->stored.owner].stored.bodies;
        if (!bodies->first)
            bodies->first = number;
        bodies->end = number + 1;
    }
    writer->sections[SECTION_BODIES].count = (uint64_t)writer->body_count + 1;
}

static void write_classes_and_protocols(SystemWriter *writer)
{
    const SystemBuilder *draft = writer->draft;
    StoredClass *classes = new_section(writer, SECTION_CLASSES, draft->classes.count);
    Map namesakes = {0};
    for (SystemClassId cls = draft->classes.count - 1; cls > 0; cls--) {
        if (draft->classes.items[cls].left_out)
            continue;
        classes[cls] = draft->classes.items[cls].stored;
        MapValue *next = map_at_number(writer->arena, &namesakes, classes[cls].name);
        classes[cls].namesake = classes[cls].name ? (SystemClassId)next->number : 0;
        next->number = cls;
    }
    VEC_EACH (symbol, &draft->class_symbols)
        if (draft->classes.items[symbol->target].left_out)
            *symbol = (StoredName){0};
    write_table(writer, SECTION_CLASS_TABLE, SECTION_CLASSES);
    copy_section(writer, SECTION_CLASS_SYMBOLS, draft->class_symbols.items, draft->class_symbols.count);
    write_table(writer, SECTION_CLASS_SYMBOL_TABLE, SECTION_CLASS_SYMBOLS);
    copy_section(writer, SECTION_PROTOCOLS, draft->protocols.items, draft->protocols.count);
    write_table(writer, SECTION_PROTOCOL_TABLE, SECTION_PROTOCOLS);
}

/* ---- Members ---- */

/* Members of one kind, in the order of their bodies and within a body in the order of adding. */
typedef struct {
    uint32_t *order;  /* positions in the draft's list */
    uint32_t count;   /* without the members of bodies that are left out */
    uint32_t *starts; /* for each body and the one after the last, where its members start in `order` */
} Grouping;

static Grouping group_by_body(const SystemWriter *writer, const void *members, uint32_t count, size_t size)
{
    SystemBodyId *bodies = ARENA_ARRAY(writer->arena, SystemBodyId, count);
    uint32_t *next = ARENA_ARRAY(writer->arena, uint32_t, writer->body_count);
    for (uint32_t i = 0; i < count; i++) {
        SystemBodyId as_added = *(const SystemBodyId *)((const char *)members + i * size);
        bodies[i] = writer->body_numbers[as_added];
        next[bodies[i]]++;
    }
    Grouping grouping = {.order = ARENA_ARRAY(writer->arena, uint32_t, count)};
    grouping.starts = ARENA_ARRAY(writer->arena, uint32_t, (size_t)writer->body_count + 1);
    for (SystemBodyId body = 1; body < writer->body_count; body++) {
        grouping.count += next[body];
        grouping.starts[body + 1] = grouping.count;
        next[body] = grouping.starts[body];
    }
    for (uint32_t i = 0; i < count; i++)
        if (bodies[i])
            grouping.order[next[bodies[i]]++] = i;
    return grouping;
}

#define GROUP_BY_BODY(writer, vec) group_by_body((writer), (vec)->items, (vec)->count, sizeof *(vec)->items)

/* Gives each selector its number in the file, where the guessed ones come last. */
static SystemSelectorId *write_selectors(SystemWriter *writer)
{
    SystemBuilder *draft = writer->draft;
    StoredSelector *stored = new_section(writer, SECTION_SELECTORS, (uint64_t)draft->selectors.count + 1);
    SystemSelectorId *numbers = ARENA_ARRAY(writer->arena, SystemSelectorId, draft->selectors.count);
    new_table(writer, SECTION_SELECTOR_TABLE, draft->selectors.count);
    SystemSelectorId next_exact = 1;
    SystemSelectorId next_guessed = 0;
    VEC_EACH (selector, &draft->selectors)
        next_guessed += !selector->guessed;
    draft->header.first_guessed = next_guessed;
    for (uint32_t i = 1; i < draft->selectors.count; i++) {
        DraftSelector selector = draft->selectors.items[i];
        numbers[i] = selector.guessed ? next_guessed++ : next_exact++;
        stored[numbers[i]].name = selector.name;
        char folded[FOLDED_LIMIT];
        Bytes name = text_of_offset(writer, selector.name);
        table_add(writer, SECTION_SELECTOR_TABLE, selector.guessed ? selector_fold(name, folded) : name, numbers[i]);
    }
    return numbers;
}

/* Dealing the methods out in the order of their bodies leaves those of each selector in that order too. */
static void write_methods(SystemWriter *writer, Grouping grouping)
{
    const SystemBuilder *draft = writer->draft;
    const SystemSelectorId *selector_numbers = write_selectors(writer);
    StoredSelector *selectors = writer->sections[SECTION_SELECTORS].records;
    uint32_t *next = ARENA_ARRAY(writer->arena, uint32_t, (size_t)draft->selectors.count + 1);
    for (uint32_t i = 0; i < grouping.count; i++)
        next[selector_numbers[draft->methods.items[grouping.order[i]].selector]]++;
    SystemMethodId first_free = 1;
    for (SystemSelectorId selector = 0; selector <= draft->selectors.count; selector++) {
        selectors[selector].first_method = first_free;
        first_free += next[selector];
        next[selector] = selectors[selector].first_method;
    }

    SystemMethodId *members = new_section(writer, SECTION_MEMBERS, grouping.count);
    StoredMethod *methods = new_section(writer, SECTION_METHODS, first_free);
    StoredCode *code = new_section(writer, SECTION_CODE, draft->header.complete ? first_free : 0);
    for (uint32_t i = 0; i < grouping.count; i++) {
        const DraftMethod *method = &draft->methods.items[grouping.order[i]];
        SystemSelectorId selector = selector_numbers[method->selector];
        members[i] = next[selector]++;
        methods[members[i]] =
            (StoredMethod){selector, writer->body_numbers[method->body], method->since, method->side, method->flags};
        if (draft->header.complete)
            code[members[i]] = method->code;
    }
}

static void write_members(SystemWriter *writer)
{
    const SystemBuilder *draft = writer->draft;
    Grouping methods = GROUP_BY_BODY(writer, &draft->methods);
    write_methods(writer, methods);

    Grouping properties = GROUP_BY_BODY(writer, &draft->properties);
    StoredProperty *stored_properties = new_section(writer, SECTION_PROPERTIES, properties.count);
    for (uint32_t i = 0; i < properties.count; i++)
        stored_properties[i] = draft->properties.items[properties.order[i]].stored;

    Grouping ivars = GROUP_BY_BODY(writer, &draft->ivars);
    StoredIvar *stored_ivars = new_section(writer, SECTION_IVARS, ivars.count);
    for (uint32_t i = 0; i < ivars.count; i++)
        stored_ivars[i] = draft->ivars.items[ivars.order[i]].stored;

    Grouping adoptions = GROUP_BY_BODY(writer, &draft->adoptions);
    StoredText *stored_adoptions = new_section(writer, SECTION_ADOPTIONS, adoptions.count);
    for (uint32_t i = 0; i < adoptions.count; i++)
        stored_adoptions[i] = draft->adoptions.items[adoptions.order[i]].protocol;

    for (SystemBodyId body = 0; body <= writer->body_count; body++) {
        writer->bodies[body].first_member = methods.starts[body];
        writer->bodies[body].first_property = properties.starts[body];
        writer->bodies[body].first_ivar = ivars.starts[body];
        writer->bodies[body].first_adoption = adoptions.starts[body];
    }
}

typedef struct {
    uint64_t address;
    SystemLibraryId library;
    SystemMethodId method;
} PlacedMethod;

static int by_library_and_address(const void *a, const void *b)
{
    const PlacedMethod *first = a;
    const PlacedMethod *second = b;
    int order = compare_numbers(first->library, second->library);
    if (order == 0)
        order = compare_numbers(first->address, second->address);
    return order ? order : compare_numbers(first->method, second->method);
}

static void write_address_index(SystemWriter *writer)
{
    const StoredMethod *methods = writer->sections[SECTION_METHODS].records;
    const StoredCode *code = writer->sections[SECTION_CODE].records;
    uint32_t code_count = (uint32_t)writer->sections[SECTION_CODE].count;
    VEC(PlacedMethod) placed = {0};
    VEC_RESERVE(writer->arena, &placed, code_count);
    for (SystemMethodId method = 1; method < code_count; method++) {
        SystemLibraryId library = writer->bodies[methods[method].body].library;
        if (code[method].address && library)
            VEC_PUSH(writer->arena, &placed, {code[method].address, library, method});
    }
    VEC_SORT(&placed, by_library_and_address);

    StoredLibrary *libraries = writer->sections[SECTION_LIBRARIES].records;
    SystemMethodId *index = new_section(writer, SECTION_BY_ADDRESS, placed.count);
    for (uint32_t i = 0; i < placed.count; i++) {
        index[i] = placed.items[i].method;
        SystemRange *range = &libraries[placed.items[i].library].code;
        if (!range->end)
            range->first = i;
        range->end = i + 1;
    }
}

/* ---- The file ---- */

static int refuse_size(Error *error)
{
    return error_set(error, ERROR_LIMIT, "the system is over the limit of 4 GiB");
}

static int lay_out(const SystemWriter *writer, Bytes *file, Error *error)
{
    SystemHeader header = writer->draft->header;
    uint64_t size = sizeof header;
    for (SystemSection section = 0; section < SECTION_COUNT; section++) {
        header.sections[section].offset = (uint32_t)size;
        header.sections[section].count = (uint32_t)writer->sections[section].count;
        size += writer->sections[section].count * section_record_size(section);
        size = (size + SECTION_ALIGNMENT - 1) / SECTION_ALIGNMENT * SECTION_ALIGNMENT;
    }
    if (size > UINT32_MAX)
        return refuse_size(error);
    memcpy(header.magic, SYSTEM_MAGIC, sizeof header.magic);
    header.format = SYSTEM_FORMAT;
    header.size = (uint32_t)size;

    SystemHeader *start = arena_alloc(writer->arena, size, 1);
    *start = header;
    for (SystemSection section = 0; section < SECTION_COUNT; section++)
        memcpy((char *)start + header.sections[section].offset, writer->sections[section].records,
               header.sections[section].count * section_record_size(section));
    system_digest(start, start->digest);
    *file = (Bytes){start, size};
    return 0;
}

int system_builder_finish(SystemBuilder *builder, Bytes *file, Error *error)
{
    if (builder->text_bytes > UINT32_MAX)
        return refuse_size(error);
    SystemWriter writer = {builder, builder->arena};
    write_texts(&writer);
    int r = measure_depths(&writer, error);
    if (r < 0)
        return r;
    if (builder->slides_ivars)
        slide_classes(builder);
    write_libraries(&writer);
    write_bodies(&writer);
    write_classes_and_protocols(&writer);
    write_members(&writer);
    write_address_index(&writer);
    return lay_out(&writer, file, error);
}
