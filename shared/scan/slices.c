/*
 * A fat file is a big-endian table of slices, one for each architecture. A static archive is a run of members, each
 * with a header of text. A slice can be an archive, but a member cannot be fat.
 */
#include "slices.h"

#include "format.h"
#include "macho.h"

enum { AR_MAGIC_SIZE = 8, AR_HEADER_SIZE = 60, AR_NAME_SIZE = 16, AR_SIZE_FIELD = 48, AR_SIZE_SIZE = 10 };
enum { MOST_MEMBER_NAME_BYTES = 1024, MOST_SLICES = 64 };

/* A fat file with 64-bit offsets has this as the last byte of its magic, and longer entries. */
enum { FAT_HEADER_SIZE = 8, FAT_64_MAGIC_END = 0xbf, FAT_ENTRY_SIZE = 20, FAT_64_ENTRY_SIZE = 32 };

static Format view_format(const View *view)
{
    return format_of((Bytes){view->data, view->size});
}

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static uint64_t decimal_field(const View *header, uint64_t offset, uint64_t size)
{
    if (!is_digit(view_u8(header, offset)))
        guard_damaged(header->guard, "an archive member's header lacks a number");
    uint64_t number = 0;
    for (uint64_t at = offset; at < offset + size && is_digit(view_u8(header, at)); at++)
        number = number * 10 + (view_u8(header, at) - '0');
    return number;
}

/* The start of the view, up to the first of `ends`, without the padding and the slash that GNU ar adds. */
static const char *name_in(Arena *arena, const View *view, const char *ends)
{
    size_t length = 0;
    while (length < view->size && length < MOST_MEMBER_NAME_BYTES && !strchr(ends, view->data[length]))
        length++;
    while (length && strchr(" /", view->data[length - 1]))
        length--;
    return arena_copy(arena, view->data, length);
}

/* BSD ar puts a long name before the content; GNU ar puts it in the member named "//". */
static const char *take_member_name(Arena *arena, const View *header, View *content, const View *long_names)
{
    View name = view_part(header, 0, AR_NAME_SIZE, "a member's name");
    if (view_starts_with(header, "#1/")) {
        name = view_part(content, 0, decimal_field(header, 3, AR_NAME_SIZE - 3), name.what);
        *content = view_from(content, name.size, content->what);
    } else if (view_u8(header, 0) == '/' && is_digit(view_u8(header, 1))) {
        name = view_from(long_names, decimal_field(header, 1, AR_NAME_SIZE - 1), name.what);
    }
    return name_in(arena, &name, "\n");
}

ArchiveMembers slices_archive_members(Arena *arena, const View *archive, uint32_t at_most)
{
    ArchiveMembers members = {0};
    View long_names = view_part(archive, 0, 0, "its table of names");
    uint64_t at = AR_MAGIC_SIZE;
    while (at < archive->size && members.count < at_most) {
        View header = view_extent(archive, at, AR_HEADER_SIZE, "a member's header");
        uint64_t size = decimal_field(&header, AR_SIZE_FIELD, AR_SIZE_SIZE);
        View content = view_extent(archive, at + AR_HEADER_SIZE, size, "a member");
        at += AR_HEADER_SIZE + size;
        at += at % 2; /* each header starts at an even offset */

        if (view_starts_with(&header, "// "))
            long_names = content;
        const char *name = take_member_name(arena, &header, &content, &long_names);
        if (!name[0] || text_starts_with(name, "__.SYMDEF")) /* the archive's own tables */
            continue;
        Format format = view_format(&content);
        if (format == FORMAT_MACHO)
            VEC_PUSH(arena, &members, {name, content});
        else if (format == FORMAT_BITCODE || format == FORMAT_ELF || format == FORMAT_BIG_ENDIAN)
            guard_fail(archive->guard, ERROR_REFUSED, "has a member, %s, that %s", name, format_refusal(format));
        else if (format_is_code(format))
            guard_fail(archive->guard, ERROR_REFUSED,
                       "has a member, %s, that is fat or an archive; make it again with libtool -static", name);
    }
    return members;
}

typedef struct {
    Arena *arena;
    View file;
    Slices *slices;
} Listing;

static uint32_t big_endian_u32(const View *view, uint64_t offset)
{
    return __builtin_bswap32(view_u32(view, offset));
}

/* An entry has the processor, its subtype, and the slice's offset and size. */
static Slice read_fat_entry(Arena *arena, const View *entry, bool wide)
{
    Slice slice = {
        .arch = macho_arch_name(arena, big_endian_u32(entry, 0), big_endian_u32(entry, 4)),
        .kind = PACK_KIND_OBJECTS,
    };
    if (wide) {
        slice.offset = __builtin_bswap64(view_u64(entry, 8));
        slice.size = __builtin_bswap64(view_u64(entry, 16));
    } else {
        slice.offset = big_endian_u32(entry, 8);
        slice.size = big_endian_u32(entry, 12);
    }
    return slice;
}

static void list_fat(Listing *listing)
{
    const View *file = &listing->file;
    View header = view_extent(file, 0, FAT_HEADER_SIZE, "its header");
    bool wide = view_u8(&header, 3) == FAT_64_MAGIC_END;
    uint32_t count = big_endian_u32(&header, 4);
    if (!count || count > MOST_SLICES)
        guard_damaged(file->guard, "it claims %u slices", count);

    uint64_t entry_size = wide ? FAT_64_ENTRY_SIZE : FAT_ENTRY_SIZE;
    View table = view_extent(file, FAT_HEADER_SIZE, count * entry_size, "its table of slices");
    for (uint64_t at = 0; at < table.size; at += entry_size) {
        View entry = view_part(&table, at, entry_size, table.what);
        Slice slice = read_fat_entry(listing->arena, &entry, wide);
        View content = view_extent(file, slice.offset, slice.size, "its slices");
        if (!content.size)
            continue;
        if (view_format(&content) == FORMAT_MACHO)
            slice.kind = macho_kind(&content);
        VEC_PUSH(listing->arena, listing->slices, slice);
    }
    if (!listing->slices->count)
        guard_damaged(file->guard, "its slices are empty");
}

static void list_thin(Listing *listing, const View *macho, PackKind kind)
{
    View header = view_extent(macho, 0, 12, "its header");
    const char *arch = macho_arch_name(listing->arena, view_u32(&header, 4), view_u32(&header, 8));
    VEC_PUSH(listing->arena, listing->slices, {arch, kind, 0, listing->file.size});
}

static void list_slices(void *context)
{
    Listing *listing = context;
    const View *file = &listing->file;
    Format format = view_format(file);
    if (format == FORMAT_FAT) {
        list_fat(listing);
    } else if (format == FORMAT_MACHO) {
        list_thin(listing, file, macho_kind(file));
    } else if (format == FORMAT_STATIC_ARCHIVE) {
        ArchiveMembers first = slices_archive_members(listing->arena, file, 1);
        if (!first.count)
            guard_fail(file->guard, ERROR_REFUSED,
                       "is a static archive that is empty of Mach-O files; use another build");
        list_thin(listing, &first.items->content, PACK_KIND_OBJECTS);
    } else {
        guard_fail(file->guard, ERROR_REFUSED, "%s", format_refusal(format));
    }
}

int slices_read(Arena *arena, const char *name, Bytes content, Slices *slices, Error *error)
{
    Guard guard = {.subject = name, .error = error};
    Listing listing = {arena, {content.data, content.size, &guard, "the file"}, slices};
    *slices = (Slices){0};
    return guard_run(&guard, list_slices, &listing);
}

const Slice *slices_find(const Slices *slices, const char *arch)
{
    const Slice *found = NULL;
    VEC_EACH (slice, slices)
        if (text_equal(slice->arch, arch) || (!found && pack_arch_compatible(slice->arch, arch)))
            found = slice;
    return found;
}

const char *slices_list_archs(Arena *arena, const Slices *slices)
{
    TextBuilder list = {0};
    VEC_EACH (slice, slices)
        text_add_item(arena, &list, ", ", slice->arch);
    return text_of(&list);
}
