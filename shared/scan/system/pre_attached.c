/*
 * A flag in a library's image info says that the categories of its __objc_catlist are in their classes' lists of
 * lists, and the runtime then does not attach them (load_categories_nolock). Those of __objc_catlist2 never are.
 */
#include "pre_attached.h"

enum { IMAGE_INFO_SIZE = 8, IMAGE_INFO_FLAGS = 4, CATEGORIES_ARE_PRE_ATTACHED = 1 << 0 };

/* Offsets into category_t, class_t and class_ro_t. Every cache that objcd reads is 64-bit. */
enum { WORD = 8, CATEGORY_CLASS = 8, CATEGORY_METHODS = 16, CLASS_ISA = 0, CLASS_DATA = 32, RO_METHODS = 32 };

static uint64_t pointer_at(MappedImage *image, uint64_t address)
{
    return image_pointer(image, address).address;
}

static bool has_flag(MappedImage *image, const MachO *macho)
{
    VEC_EACH (section, &macho->sections) {
        if (!section_is_image_info(macho, section))
            continue;
        View info = image_view(image, section->address, IMAGE_INFO_SIZE, "its image info");
        return view_u32(&info, IMAGE_INFO_FLAGS) & CATEGORIES_ARE_PRE_ATTACHED;
    }
    return false;
}

/* The set of the addresses in __objc_catlist. */
static Map read_first_list(MappedImage *image, const MachO *macho)
{
    Map listed = {0};
    VEC_EACH (section, &macho->sections) {
        if (!section_is_objc(section, "__objc_catlist"))
            continue;
        for (uint64_t i = 0; i < section->size / WORD; i++)
            map_add_number(image->arena, &listed, pointer_at(image, section->address + i * WORD));
    }
    return listed;
}

/* The class may be in any library. The two sides are listed apart, and not always in the same order. */
static uint32_t find_position(MappedImage *image, uint64_t category, unsigned side)
{
    uint64_t cls = pointer_at(image, category + CATEGORY_CLASS);
    uint64_t list = pointer_at(image, category + CATEGORY_METHODS + (uint64_t)side * WORD);
    if (!cls || !list)
        return LIST_NOT_ATTACHED;
    if (side)
        cls = pointer_at(image, cls + CLASS_ISA);
    uint64_t data = pointer_at(image, cls + CLASS_DATA) & ~(uint64_t)(WORD - 1); /* Swift's tags are in the low bits */
    return list_of_lists_position(image, pointer_at(image, data + RO_METHODS), list);
}

Attachment *pre_attached_read(MappedImage *image)
{
    const MachO *macho = image->files.items;
    Attachment *attachments = ARENA_ARRAY(image->arena, Attachment, image->pack.categories.count);
    if (!image->in_cache || !has_flag(image, macho))
        return attachments;

    Map listed = read_first_list(image, macho);
    for (uint32_t i = 0; i < image->pack.categories.count; i++) {
        uint64_t category = image->pack.categories.items[i].address;
        if (!map_get_number(&listed, category).number)
            continue;
        attachments[i].pre_attached = true;
        for (unsigned side = 0; side < 2; side++)
            attachments[i].positions[side] = find_position(image, category, side);
    }
    return attachments;
}
