/* Stand-ins for the classes that no registered image provides, and the table that knows their superclasses. */
#include "steps.h"

typedef struct {
    const char *name, *superclass, *framework;
} Row;

typedef VEC(Row) RowList;

static RowList read_rows(Arena *arena, Bytes table)
{
    RowList rows = {0};
    char *rest = arena_copy(arena, table.data, table.size);
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (!*line || *line == '#')
            continue;
        Row row = {.name = strsep(&line, "\t")};
        row.superclass = strsep(&line, "\t");
        row.framework = strsep(&line, "\t");
        VEC_PUSH(arena, &rows, row);
    }
    return rows;
}

int system_classes_install(Loader *loader, Bytes table)
{
    Writer *writer = &loader->writer;
    RowList rows = read_rows(&loader->temp, table);
    Array array = DRAFT(loader)->system_classes = WRITER_ARRAY(SystemClass, writer, rows.count);
    SystemClass *classes = EDIT(SystemClass, writer, array.items);
    Ref frameworks_start = writer->used;
    Map frameworks = {0}, numbers = {0};
    for (uint32_t i = 0; i < rows.count; i++) {
        if (!rows.items[i].framework || i >= UINT16_MAX || writer->used - frameworks_start > UINT16_MAX)
            return error_set(loader->error, ERROR_INVALID, "row %u of the table of system classes is unusable", i + 1);
        const char *name = rows.items[i].framework;
        MapValue *framework = map_at(&loader->temp, &frameworks, name);
        if (!framework->number)
            framework->number = writer_add(writer, name, strlen(name) + 1, 1);
        classes[i].framework = (uint16_t)(framework->number - frameworks_start);
        map_at(&loader->temp, &numbers, rows.items[i].name)->number = i + 1;
    }
    for (uint32_t i = 0; i < rows.count; i++) {
        classes[i].name = writer_add(writer, rows.items[i].name, strlen(rows.items[i].name) + 1, 1);
        classes[i].superclass = (uint16_t)map_get(&numbers, rows.items[i].superclass).number;
    }
    return 0;
}

bool placeholder_is_root(const char *name)
{
    return text_equal(name, "NSObject") || text_equal(name, "NSProxy") || text_equal(name, "SwiftObject") ||
           text_equal(name, "_TtCs12_SwiftObject");
}

static Ref superclass_for(Loader *loader, const char *name, const SystemClass *system)
{
    if (!system)
        return placeholder_is_root(name) ? 0 : placeholder_for(loader, "NSObject", "libobjc.A.dylib");
    const SystemClass *above = system_class_superclass(VIEW(loader), system);
    return above ? placeholder_for(loader, AT(char, VIEW(loader), above->name), NULL) : 0;
}

Ref placeholder_for(Loader *loader, const char *name, const char *library)
{
    Writer *writer = &loader->writer;
    Ref entry = table_name(writer, &DRAFT(loader)->placeholder_names, name);
    if (AT(Name, VIEW(loader), entry)->target)
        return AT(Name, VIEW(loader), entry)->target;
    const SystemClass *system = system_class_find(VIEW(loader), bytes_of(name));
    Ref superclass = superclass_for(loader, name, system), ref = WRITER_ARRAY(Class, writer, 1).items;
    Class *cls = EDIT(Class, writer, ref);
    cls->name = entry + (Ref)offsetof(Name, text);
    cls->source =
        system ? ref_of(VIEW(loader), system_class_framework(VIEW(loader), system)) : writer_text(writer, library);
    cls->flags = CLASS_KNOWN | CLASS_LINKED | CLASS_PLACEHOLDER | (superclass ? 0 : CLASS_ROOT);
    cls->sides[SIDE_INSTANCE].flags = SIDE_IS_PLACEHOLDER;
    cls->sides[SIDE_CLASS].flags = SIDE_IS_PLACEHOLDER | (superclass ? 0 : SIDE_IS_UNSEEN_ROOT);
    set_superclass(loader, ref, superclass);
    EDIT(Name, writer, entry)->target = ref;
    writer_chain(&DRAFT(loader)->placeholders, ref, &cls->next);
    return ref;
}
