/* Chooses between the executable's minimum OS and a plug-in's. The scanner's search does the same, in dyld_search.c. */
#include "minimum_os.h"

#include "linked_symbols.h"

/* A plug-in and the libraries that it adds to its host are a batch of their own. NULL for any other image. */
static const Image *plug_in_of(const Inspection *inspection, const Image *image)
{
    const Snapshot *world = inspection->world;
    if (image_is_of_kind(world, image, PACK_KIND_BUNDLE))
        return image;
    if (image->batch == inspection->executable->batch)
        return NULL;
    VEC_EACH (ref, &inspection->images) {
        const Image *other = AT(Image, world, *ref);
        if (other->batch == image->batch && image_is_of_kind(world, other, PACK_KIND_BUNDLE))
            return other;
    }
    return NULL;
}

const Image *minimum_os_setter(const Inspection *inspection, const Image *image)
{
    const Snapshot *world = inspection->world;
    const Image *executable = inspection->executable;
    if (!executable)
        return image;
    const Image *plug_in = plug_in_of(inspection, image);

    /* A Catalyst app may open a macOS plug-in, whose version numbers are of another kind. */
    if (!plug_in || !text_equal(text_at(world, plug_in->platform), text_at(world, executable->platform)))
        return executable;
    return plug_in->minimum_os > executable->minimum_os ? plug_in : executable;
}
