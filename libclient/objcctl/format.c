/* Turns the values of a row into text for people. */
#include "output.h"

#include <inttypes.h>

/* `dump` prints millions of these, and printf() would be a quarter of its time. */
static const char *format_address(Arena *arena, uint64_t address)
{
    char text[sizeof "0x0123456789abcdef"];
    char *start = text + sizeof text;
    do {
        *--start = "0123456789abcdef"[address % 16];
        address /= 16;
    } while (address);
    *--start = 'x';
    *--start = '0';
    return arena_copy(arena, start, (size_t)(text + sizeof text - start));
}

const char *format_value(Arena *arena, Value value, const char *separator)
{
    TextBuilder items = {0};
    switch (value.type) {
    case VALUE_BOOL:
        return value.number ? "yes" : "no";
    case VALUE_NUMBER:
        return arena_printf(arena, "%" PRIu64, value.number);
    case VALUE_ADDRESS:
        return format_address(arena, value.number);
    case VALUE_TEXT:
        return value.count ? value.text : "-";
    case VALUE_BYTES:
        return arena_copy(arena, value.text, value.count);
    case VALUE_LIST:
        for (uint32_t i = 0; i < value.count; i++)
            text_add_item(arena, &items, separator, format_value(arena, value.items[i], separator));
        return items.count ? items.items : "-";
    default:
        return "-";
    }
}

const char *format_field(Arena *arena, Value row, const char *name)
{
    return format_value(arena, value_get(row, name), ", ");
}

const char *format_image(Arena *arena, Value row)
{
    const char *image = format_field(arena, row, "image");
    const char *member = value_get_text(row, "member");
    if (!member)
        return image;
    const char *archive = arena_printf(arena, "%s(", text_leaf(image));
    if (text_starts_with(member, archive))
        return arena_printf(arena, "%s(%s", image, member + strlen(archive));
    return arena_printf(arena, "%s(%s)", image, member);
}

const char *format_count(Arena *arena, uint64_t count, const char *one, const char *many)
{
    return arena_printf(arena, "%" PRIu64 " %s", count, count == 1 ? one : many);
}

const char *format_bytes(Arena *arena, uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024)
        return format_count(arena, bytes, "byte", "bytes");
    double size = (double)bytes / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return arena_printf(arena, "%.1f %s", size, units[unit]);
}
