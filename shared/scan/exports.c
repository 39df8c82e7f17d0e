/*
 * Walks all of an image's exports.
 *
 * A trie's node has a *terminal*, which is empty unless a name ends there, and an edge to each of its children. A name
 * is the edges' texts from the root down.
 */
#include "exports.h"

#include "linkage.h"

/* A node whose children are being visited. */
typedef struct {
    View edges;           /* those that are still to be followed */
    uint32_t edges_left;  /* how many that is */
    uint32_t name_length; /* of the node's own name */
} Branch;

/* The walk keeps its own stack, since a file decides how deep a trie is. */
void trie_each(Arena *arena, const View *trie, void (*visit)(void *context, const char *name, View terminal),
               void *context)
{
    uint8_t *seen = arena_alloc(arena, trie->size / 8 + 1, 1); /* a bit for each offset */
    VEC(Branch) path = {0};
    TextBuilder name = {0};
    uint64_t offset = 0;
    for (;;) {
        View node = view_from(trie, offset, trie->what);
        uint64_t terminal_size = view_take_uleb(&node);
        uint8_t bit = (uint8_t)(1U << (offset % 8));
        if (seen[offset / 8] & bit)
            guard_damaged(trie->guard, "%s has a cycle", trie->what);
        seen[offset / 8] |= bit;
        if (terminal_size) {
            guard_spend(trie->guard, name.count);
            visit(context, text_of(&name), view_part(&node, 0, terminal_size, "an export"));
        }
        node = view_from(&node, terminal_size, trie->what);
        uint8_t children = view_take_u8(&node);
        VEC_PUSH(arena, &path, {node, children, name.count});

        /* Go back to the nearest node that has an edge left, and follow that. */
        while (path.count && !path.items[path.count - 1].edges_left)
            path.count--;
        if (!path.count)
            return;
        Branch *branch = &path.items[path.count - 1];
        branch->edges_left--;
        name.count = branch->name_length;
        text_add(arena, &name, view_take_text(&branch->edges));
        offset = view_take_uleb(&branch->edges);
    }
}

typedef struct {
    const MachO *macho;
    void (*visit)(void *context, const Export *export);
    void *context;
} Walk;

static void visit_terminal(void *context, const char *symbol, View terminal)
{
    const Walk *walk = context;
    uint64_t flags = view_take_uleb(&terminal);
    Export export = {.symbol = symbol, .weak = flags & EXPORT_WEAK};
    if (flags & EXPORT_REEXPORT) {
        export.forward_ordinal = view_take_uleb(&terminal);
        export.forward_symbol = view_take_text(&terminal);
    } else if (!(flags & EXPORT_KIND)) {
        export.address = walk->macho->base_address + view_take_uleb(&terminal);
    }
    walk->visit(walk->context, &export);
}

static void walk_symbols(const Walk *walk)
{
    const MachO *macho = walk->macho;
    for (uint32_t i = 0; i < macho->symbol_count; i++) {
        Symbol symbol = macho_symbol(macho, i);
        if (!symbol_is_defined(symbol) || (symbol.type & (N_EXT | N_PEXT)) != N_EXT)
            continue;
        Export export = {
            .symbol = macho_symbol_name(macho, symbol),
            .weak = symbol.flags & N_WEAK_DEF,
            .address = symbol.address,
        };
        walk->visit(walk->context, &export);
    }
}

void exports_each(MappedImage *image, void (*visit)(void *context, const Export *export), void *context)
{
    if (image->errand) {
        image_finish_errand(image);
        VEC_EACH (export, image->errand->exports)
            visit(context, export);
        return;
    }
    VEC_EACH (macho, &image->files) {
        Walk walk = {macho, visit, context};
        /* An empty trie exports nothing. Only where there is none at all does the symbol table count. */
        if (macho->export_trie.size)
            trie_each(image->arena, &macho->export_trie, visit_terminal, &walk);
        else if (!macho->export_trie.data)
            walk_symbols(&walk);
    }
}

typedef struct {
    Arena *arena;
    ExportList list;
} Listing;

static void list_export(void *context, const Export *export)
{
    Listing *listing = context;
    Export kept = *export;
    kept.symbol = arena_strdup(listing->arena, export->symbol);
    VEC_PUSH(listing->arena, &listing->list, kept);
}

ExportList exports_list(MappedImage *image)
{
    Listing listing = {image->arena};
    exports_each(image, list_export, &listing);
    return listing.list;
}

static void remember_export(void *context, const Export *export)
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
        map_at(image->arena, &image->exports, ""); /* so that an image with no exports is walked only once */
        exports_each(image, remember_export, image);
    }
    guard_spend(image->guard, strlen(import->symbol));
    uint64_t address = map_get(&image->exports, import->symbol).number;
    return address ? address + import->addend : 0;
}
