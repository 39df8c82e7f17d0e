/* objcctl register and unregister: put images into a stored world, and take them out. */
#include "context.h"
#include "names.h"

#include <stdlib.h>

static void print_image(Arena *arena, const char *action, Value image, const char *remark)
{
    print(text_equal(action, "unchanged") ? STYLE_FAINT : STYLE_GOOD, "%-10s", action);
    print_text(STYLE_IMAGE, format_field(arena, image, "image"));
    print_line(STYLE_PLAIN, "%s", remark);
}

static void print_registration(Arena *arena, Value result)
{
    static const char *const nouns[][2] = {
        {"image", "images"}, {"class", "classes"}, {"category", "categories"}, {"method", "methods"}};
    ValueList images = value_get_list(result, "images");
    VEC_EACH (image, &images)
        print_image(arena, format_field(arena, *image, "action"), *image,
                    value_get_bool(*image, "linked") ? "" : "  (embedded, but nothing links it)");
    ValueList removed = value_get_list(result, "removed");
    VEC_EACH (key, &removed)
        print_image(arena, "removed", MAP_OF({"image", value_text(text_leaf(key->text))}), "");
    Value counts = value_get(result, "counts");
    TextBuilder summary = {0};
    for (size_t i = 0; i < COUNT_OF(nouns); i++)
        text_add_item(arena, &summary, ", ",
                      format_count(arena, value_get_number(counts, nouns[i][1]), nouns[i][0], nouns[i][1]));
    uint64_t duplicates = value_get_number(counts, "duplicates");
    if (duplicates)
        text_add_item(arena, &summary, ", ", format_count(arena, duplicates, "duplicate class", "duplicate classes"));
    print_line(STYLE_STRONG, "%s", text_of(&summary));
}

static int run_register(Context *context)
{
    Bytes pack;
    int r = context_scan_for(context, context->world, value_get(context->arguments, "paths"), NIL, &pack);
    if (r < 0)
        return r;
    Value result;
    r = context_register(context, context->world, pack, NIL, &result);
    if (r < 0)
        return r;
    context_print_warnings(result);
    if (context->json)
        print_json(result);
    else
        print_registration(context->arena, result);
    return EXIT_CLEAN;
}

const Command COMMAND_REGISTER = {
    "register",
    "Load images into the world, as one atomic batch",
    "Load each PATH, with the libraries that it links and that lie beside it. A PATH is a Mach-O file, a static "
    "library, a bundle such as an .app or .xcframework, a folder, an archive such as an .ipa or wheel, or an image "
    "pack. Either the whole batch is stored or nothing changes.\n"
    "Registering a file again changes nothing; once it is rebuilt, it replaces the old image in its place. "
    "OBJC_HELP=1 lists the variables that trace the loader's steps.",
    "register Shop.ipa\n-w mac register --arch x86_64 Sentry.framework",
    {{"paths", ARGUMENT_PATH, "PATH", .flags = ARGUMENT_REPEATS}},
    {{"refs", ARGUMENT_FLAG, NULL, "also read what the code refers to, for refs, swizzles and unused"}},
    .shared_options = OPTIONS_INPUT | OPTIONS_LINK_MAP,
    .run = run_register,
};

/* The path that registered an image names it too, though its key is the real path. */
static const char *name_image(Context *context, const Snapshot *world, const char *operand)
{
    const Image *image;
    char real[PATH_MAX];
    if (image_find(context->arena, world, operand, &image, context->error) != -ERROR_NOT_FOUND)
        return operand;
    if (!realpath(operand, real) || image_find(context->arena, world, real, &image, context->error) < 0)
        return operand;
    return arena_strdup(context->arena, real);
}

static int run_unregister(Context *context)
{
    Snapshot world;
    int r = context_snapshot(context, context->world, &world);
    if (r < 0)
        return r;
    const char *image = name_image(context, &world, value_get_text(context->arguments, "image"));
    context->arguments = value_merge(context->arena, context->arguments, MAP_OF({"image", value_text(image)}));
    Value result;
    r = context_call_world(context, "unregister", &result);
    if (r < 0)
        return context_not_found_is_answer(context, r);
    ValueList images = value_get_list(result, "images");
    if (context->json)
        print_json(result);
    else
        VEC_EACH (removed, &images)
            print_image(context->arena, "removed", *removed, "");
    return EXIT_CLEAN;
}

const Command COMMAND_UNREGISTER = {
    "unregister",
    "Remove an image, as if it had never been read",
    "Remove IMAGE, which is a name that objcctl images prints, or the path that was registered. Its categories "
    "leave their classes, and a duplicate takes over a name that it held. It is refused while other images need it.",
    "unregister --cascade CartKit",
    {{"image", ARGUMENT_PATH, "IMAGE"}},
    {{"cascade", ARGUMENT_FLAG, NULL, "also remove the images that need it"}},
    .run = run_unregister,
};
