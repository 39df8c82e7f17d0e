#include "slices.h"

#include "format.h"
#include "macho.h"

enum { AR_MAGIC_SIZE = 8, AR_HEADER_SIZE = 60, AR_NAME_SIZE = 16, AR_SIZE_FIELD = 48, AR_SIZE_SIZE = 10 };

static Format view_format(const View *view)
{
    return format_of((Bytes){view->data, view->size});
}

static uint64_t decimal_field(const View *header, uint64_t offset, uint64_t size)
{
    uint64_t number = 0, digits = 0;
    for (uint8_t digit; digits < size && (digit = view_u8(header, offset + digits) - '0') <= 9; digits++)
        number = number * 10 + digit;
    if (!digits)
        guard_damaged(header->guard, "an archive member's header lacks a number");
    return number;
}

/* The start of the view, up to the first of `ends`, without the padding and the slash that GNU ar adds. */
static const char *name_in(Arena *arena, const View *view, const char *ends)
{
    size_t length = 0;
    while (length < view->size && length < 1024 && !strchr(ends, view->data[length]))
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
    } else if (view_u8(header, 0) == '/' && (uint8_t)(view_u8(header, 1) - '0') <= 9) {
        name = view_from(long_names, decimal_field(header, 1, AR_NAME_SIZE - 1), name.what);
    }
    return name_in(arena, &name, "\n");
}

ArchiveMembers slices_archive_members(Arena *arena, const View *archive, uint32_t at_most)
{
    ArchiveMembers members = {0};
    View long_names = view_part(archive, 0, 0, "its table of names");
    for (uint64_t at = AR_MAGIC_SIZE; at < archive->size && members.count < at_most; at += at % 2) {
        View header = view_extent(archive, at, AR_HEADER_SIZE, "a member's header");
        View content =
            view_extent(archive, at + AR_HEADER_SIZE, decimal_field(&header, AR_SIZE_FIELD, AR_SIZE_SIZE), "a member");
        at += AR_HEADER_SIZE + content.size;
        if (view_starts_with(&header, "// "))
            long_names = content;
        const char *name = take_member_name(arena, &header, &content, &long_names);
        Format format = !name[0] || text_starts_with(name, "__.SYMDEF") ? FORMAT_OTHER : view_format(&content);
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

static void list_fat(Listing *listing)
{
    const View *file = &listing->file;
    View header = view_extent(file, 0, 8, "its header");
    bool wide = view_u8(&header, 3) == 0xbf;
    uint64_t count = __builtin_bswap32(view_u32(&header, 4)), entry_size = wide ? 32 : 20;
    if (!count || count > 64)
        guard_damaged(file->guard, "it claims %u slices", (unsigned)count);
    View table = view_extent(file, 8, count * entry_size, "its table of slices");
    for (uint64_t at = 0; at < table.size; at += entry_size) {
        Slice slice = {
            macho_arch_name(listing->arena, __builtin_bswap32(view_u32(&table, at)),
                            __builtin_bswap32(view_u32(&table, at + 4))),
            PACK_KIND_OBJECTS,
            wide ? __builtin_bswap64(view_u64(&table, at + 8)) : __builtin_bswap32(view_u32(&table, at + 8)),
            wide ? __builtin_bswap64(view_u64(&table, at + 16)) : __builtin_bswap32(view_u32(&table, at + 12)),
        };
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
