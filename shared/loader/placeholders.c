/*
 * A *placeholder* stands in for a class that no registered image provides, so that the world's classes can descend from
 * it and its categories can attach to it. Where the system knows the class, the placeholder holds its number, and takes
 * its superclass, library and size from there. Its methods stay in the system, where the resolver finds them.
 */
#include "steps.h"
#include "world_system.h"

bool placeholder_is_root(const char *name)
{
    return text_equal(name, "NSObject") || text_equal(name, "NSProxy") || text_equal(name, "SwiftObject") ||
           text_equal(name, "_TtCs12_SwiftObject");
}

/* `key` is what it is filed under. */
static Ref add_placeholder(Loader *loader, const char *key, const char *name, const char *library, Ref superclass)
{
    Writer *writer = &loader->writer;
    Ref entry = table_name(writer, &DRAFT(loader)->placeholder_names, key);
    Ref ref = WRITER_ARRAY(Class, writer, 1).items;
    Class *cls = EDIT(Class, writer, ref);
    cls->name = key == name ? entry + (Ref)offsetof(Name, text) : writer_add(writer, name, strlen(name) + 1, 1);
    cls->source = library && *library ? table_intern(writer, &DRAFT(loader)->strings, library) : 0;
    cls->flags = CLASS_KNOWN | CLASS_LINKED | CLASS_PLACEHOLDER | (superclass ? 0 : CLASS_ROOT);
    cls->sides[SIDE_INSTANCE].flags = SIDE_IS_PLACEHOLDER;
    cls->sides[SIDE_CLASS].flags = SIDE_IS_PLACEHOLDER | (superclass ? 0 : SIDE_IS_UNSEEN_ROOT);
    set_superclass(loader, ref, superclass);
    EDIT(Name, writer, entry)->target = ref;
    writer_chain(&DRAFT(loader)->placeholders, ref, &cls->next);
    return ref;
}

static Ref placeholder_of(Loader *loader, SystemClassId number)
{
    const Snapshot *view = VIEW(loader);
    const Class *known = receiver_class(view, receiver_of_system_class(view, number, SIDE_INSTANCE));
    if (known || !number)
        return ref_of(view, known);

    SystemClassInfo info = system_class(&view->system, number);
    Ref superclass = placeholder_of(loader, info.superclass);
    char buffer[NAMESAKE_KEY_SIZE];
    const char *key = class_find_placeholder(view, bytes_of(info.name)) ? namesake_key(number, buffer) : info.name;
    Ref ref = add_placeholder(loader, key, info.name, system_library(&view->system, info.library).name, superclass);
    Class *cls = edit_new_class(loader, ref);
    cls->system_class = number;
    cls->instance_size = info.instance_size;
    cls->flags |= info.flags & SYSTEM_CLASS_SWIFT ? CLASS_SWIFT_STABLE : 0;
    return ref;
}

/* Of a class that the system does not know, only the name is sure. It is taken to descend from NSObject. */
static Ref placeholder_of_unknown(Loader *loader, const char *name, const char *library)
{
    const Snapshot *view = VIEW(loader);
    const Class *known = class_find_placeholder(view, bytes_of(name));
    if (known)
        return ref_of(view, known);
    Ref superclass = placeholder_is_root(name) ? 0 : placeholder_for(loader, "NSObject", "libobjc.A.dylib");
    return add_placeholder(loader, name, name, library, superclass);
}

Ref placeholder_for(Loader *loader, const char *name, const char *library)
{
    SystemClassId cls = world_find_system_class(VIEW(loader), bytes_of(name));
    /* Classes are bound before their batch's libraries count as loaded. */
    if (!cls)
        cls = system_find_class(&VIEW(loader)->system, bytes_of(name));
    return cls ? placeholder_of(loader, cls) : placeholder_of_unknown(loader, name, library);
}

/* The class behind a symbol that `exporter` has. If that only forwards the symbol, the class is another library's. */
static SystemClassId exported_class(const System *system, SystemLibraryId exporter, const char *symbol)
{
    SystemClassId found = system_find_class_by_symbol(system, symbol);
    if (found)
        return found;
    SystemClassId cls = system_find_class(system, bytes_of(class_name_of_symbol(symbol)));
    for (; cls; cls = system_next_namesake(system, cls)) {
        SystemLibraryId library = system_class(system, cls).library;
        if (library == exporter)
            return cls;
        if (!found && system_library_exports(system, library, symbol))
            found = cls;
    }
    return found;
}

Ref placeholder_for_symbol(Loader *loader, const char *symbol, const char *library, bool weak)
{
    const System *system = &VIEW(loader)->system;
    const char *name = class_name_of_symbol(symbol);
    const char *file_name = library ? text_leaf(library) : NULL;
    if (!system_is_complete(system))
        return placeholder_for(loader, name, file_name);

    /* A real OS is searched as dyld would: a private class that merely has the name is not the one. */
    SystemClassId cls = 0;
    bool is_absent = false;
    SystemLibraryId linked = library ? world_find_system_library(VIEW(loader), library) : 0;
    if (linked) {
        SystemExports exports = system_exports_of(&loader->temp, system, linked);
        SystemLibraryId exporter = system_find_exporter(system, &exports, symbol);
        cls = exporter ? exported_class(system, exporter, symbol) : 0;
        is_absent = !exporter && exports.is_whole;
    } else if (library) {
        is_absent = pack_is_system_library(library);
    } else {
        cls = exported_class(system, 0, symbol);
    }
    if (is_absent && weak)
        return 0;
    return cls ? placeholder_of(loader, cls) : placeholder_of_unknown(loader, name, file_name);
}

Ref placeholder_holding(Loader *loader, const char *name)
{
    /* The built-in system cannot be sure that this OS has the class. */
    if (!system_is_complete(&VIEW(loader)->system))
        return 0;
    return placeholder_of(loader, world_find_system_class(VIEW(loader), bytes_of(name)));
}

Definition placeholder_method(Loader *loader, Receiver placeholder, const char *selector, const char *types)
{
    const Snapshot *view = VIEW(loader);
    const System *system = &view->system;
    int side = receiver_side(placeholder);
    SystemClassId number = receiver_system_class(view, placeholder);
    SystemSelectorId in_system = system_find_selector(system, bytes_of(selector));
    SystemMethodInfo real = system_method(system, world_system_method(view, number, side, in_system));
    if (real.types)
        types = real.types;
    Method method = {real.address, .size = real.size};
    if (types && *types)
        method.types = table_intern(&loader->writer, &DRAFT(loader)->strings, types);
    const Class *cls = receiver_class(view, placeholder);
    Ref owner = cls ? ref_of(view, cls) : placeholder_of(loader, number);
    return define_single_method(loader, owner, side, BODY_UNSEEN, selector, method);
}
