#include "exports.h"

enum { EXPORT_KIND = 3, EXPORT_WEAK = 4, EXPORT_REEXPORT = 8 };

typedef struct {
    MappedImage *image;
    void (*visit)(void *context, const Export *export);
    void *context;
} Walk;

/* A node whose children are being visited. */
typedef struct {
    View edges;
    uint32_t left, name_length;
} Branch;

static void visit_terminal(const Walk *walk, const MachO *macho, View terminal, const char *symbol)
{
    uint64_t flags = view_take_uleb(&terminal);
    Export export = {symbol, flags & EXPORT_WEAK};
    if (flags & EXPORT_REEXPORT) {
        export.forward_ordinal = view_take_uleb(&terminal);
        export.forward_symbol = view_take_text(&terminal);
    } else if (flags & EXPORT_KIND) { /* thread-local or absolute */
        return;
    } else {
        export.address = macho->base_address + view_take_uleb(&terminal);
    }
    walk->visit(walk->context, &export);
}

static void walk_trie(const Walk *walk, const MachO *macho)
{
    MappedImage *image = walk->image;
    const View *trie = &macho->export_trie;
    uint8_t *seen = arena_alloc(image->arena, trie->size / 8 + 1, 1);
    VEC(Branch) path = {0};
    TextBuilder name = {0};
    for (uint64_t offset = 0;;) {
        View node = view_from(trie, offset, trie->what);
        uint64_t terminal_size = view_take_uleb(&node);
        if (seen[offset / 8] & 1U << offset % 8)
            guard_damaged(image->guard, "its export trie has a cycle");
        seen[offset / 8] |= 1U << offset % 8;
        guard_spend(image->guard, terminal_size ? name.count : 0);
        if (terminal_size)
            visit_terminal(walk, macho, view_part(&node, 0, terminal_size, "an export"), text_of(&name));
        node = view_from(&node, terminal_size, trie->what);
        uint8_t children = view_take_u8(&node);
        VEC_PUSH(image->arena, &path, {node, children, name.count});

        while (path.count && !path.items[path.count - 1].left)
            path.count--;
        if (!path.count)
            return;
        Branch *branch = &path.items[path.count - 1];
        branch->left--;
        name.count = branch->name_length;
        text_add(image->arena, &name, view_take_text(&branch->edges));
        offset = view_take_uleb(&branch->edges);
    }
}

static void walk_symbols(const Walk *walk, const MachO *macho)
{
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        if (symbol_is_defined(symbol) && (symbol.type & (N_EXT | N_PEXT)) == N_EXT)
            walk->visit(walk->context,
                        &(Export){macho_symbol_name(macho, symbol), symbol.flags & N_WEAK_DEF, symbol.address});
    }
}

void exports_each(MappedImage *image, void (*visit)(void *context, const Export *export), void *context)
{
    Walk walk = {image, visit, context};
    VEC_EACH (macho, &image->files) {
        if (macho->export_trie.size)
            walk_trie(&walk, macho);
        else if (!macho->export_trie.data)
            walk_symbols(&walk, macho);
    }
}

static void remember(void *context, const Export *export)
{
    MappedImage *image = context;
    map_at(image->arena, &image->exports, arena_strdup(image->arena, export->symbol))->number = export->address;
}

uint64_t exports_local_target(MappedImage *image, Pointer pointer)
{
    const Import *import = pointer.import;
    if (!import || pointer.address)
        return pointer.address;
    if (import->ordinal > 0 || import->ordinal == PACK_ORDINAL_EXECUTABLE || image->pack.kind == PACK_KIND_OBJECTS)
        return 0;
    if (!image->exports.count) {
        map_at(image->arena, &image->exports, "");
        exports_each(image, remember, image);
    }
    guard_spend(image->guard, strlen(import->symbol));
    uint64_t address = map_get(&image->exports, import->symbol).number;
    return address ? address + import->addend : 0;
}
