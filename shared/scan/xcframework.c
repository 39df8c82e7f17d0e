/* Lists an xcframework's variants, from its Info.plist or else from its folders' names, and chooses one. */
#include "xcframework.h"

#include "pack.h"
#include "plists.h"

#include <ctype.h>
#include <strings.h>

typedef struct {
    File *file;
    const char *platform;
    PackTexts archs;
} Variant;

typedef VEC(Variant) Variants;

/* From an xcframework's words, such as ios and simulator, to a platform as PackImage names it. */
static const char *platform_of(Arena *arena, const char *system, const char *flavor)
{
    if (text_equal(system, "xros"))
        system = "visionos";
    if (!flavor)
        return system;
    return text_equal(flavor, "maccatalyst") ? flavor : arena_printf(arena, "%s-%s", system, flavor);
}

static void read_variant(Arena *arena, File *xcframework, plist_t entry, Variants *variants)
{
    File *folder = file_find(arena, xcframework, plists_text(arena, entry, "LibraryIdentifier"));
    File *library = file_find(arena, folder, plists_text(arena, entry, "LibraryPath"));
    const char *system = plists_text(arena, entry, "SupportedPlatform");
    if (!library || !system)
        return;
    Variant variant = {library, platform_of(arena, system, plists_text(arena, entry, "SupportedPlatformVariant"))};
    plist_t archs = plists_array(entry, "SupportedArchitectures");
    for (uint32_t i = 0; i < plist_array_get_size(archs); i++) {
        const char *arch = plists_as_text(arena, plist_array_get_item(archs, i));
        if (arch)
            VEC_PUSH(arena, &variant.archs, arch);
    }
    VEC_PUSH(arena, variants, variant);
}

static void read_variants(Arena *arena, File *xcframework, Variants *variants)
{
    plist_t plist = plists_read(arena, file_find(arena, xcframework, "Info.plist"));
    plist_t entries = plists_array(plist, "AvailableLibraries");
    for (uint32_t i = 0; i < plist_array_get_size(entries); i++)
        read_variant(arena, xcframework, plist_array_get_item(entries, i), variants);
    plist_free(plist);
}

/* Underscores part the architectures, but one before a digit belongs to x86_64 or arm64_32. The text is cut up. */
static PackTexts split_archs(Arena *arena, char *text)
{
    PackTexts archs = {0};
    VEC_PUSH(arena, &archs, text);
    for (char *at = strchr(text, '_'); at; at = strchr(at + 1, '_')) {
        if (isalpha((unsigned char)at[1])) {
            *at = '\0';
            VEC_PUSH(arena, &archs, at + 1);
        }
    }
    return archs;
}

/* A folder is named as in ios-arm64_x86_64-simulator. */
static void infer_variants(Arena *arena, File *xcframework, Variants *variants)
{
    VEC_EACH (folder, &xcframework->children) {
        char *rest;
        char *system = strtok_r(arena_strdup(arena, (*folder)->name), "-", &rest);
        char *archs = system ? strtok_r(NULL, "-", &rest) : NULL;
        if ((*folder)->type != FILE_FOLDER || !archs)
            continue;
        const char *flavor = strtok_r(NULL, "-", &rest);
        VEC_PUSH(arena, variants, {*folder, platform_of(arena, system, flavor), split_archs(arena, archs)});
    }
}

/* 0 if it will not do; higher is better. */
static int rank_variant(const Variant *variant, const char *arch, const char *platform)
{
    static const char *const PREFERRED[] = {"ios-simulator", "macos", "ios"}; /* the best comes last */
    bool has_arch = !arch;
    VEC_EACH (held, &variant->archs)
        has_arch = has_arch || pack_arch_compatible(*held, arch);
    if (!has_arch || (platform && strcasecmp(platform, variant->platform) != 0))
        return 0;
    for (size_t i = 0; i < COUNT_OF(PREFERRED); i++)
        if (text_equal(variant->platform, PREFERRED[i]))
            return 2 + (int)i;
    return 1;
}

static const char *list_variants(Arena *arena, const Variants *variants)
{
    TextBuilder list = {0};
    VEC_EACH (variant, variants) {
        TextBuilder archs = {0};
        VEC_EACH (arch, &variant->archs)
            text_add_item(arena, &archs, ", ", *arch);
        text_add_item(arena, &list, ", ", arena_printf(arena, "%s (%s)", variant->platform, text_of(&archs)));
    }
    return text_of(&list);
}

int xcframework_choose_variant(Arena *arena, File *xcframework, const char *arch, const char *platform, File **variant,
                               Error *error)
{
    int r = file_list(arena, xcframework, error);
    if (r < 0)
        return r;
    Variants variants = {0};
    read_variants(arena, xcframework, &variants);
    if (!variants.count)
        infer_variants(arena, xcframework, &variants);
    const char *shown = file_shown(arena, xcframework);
    if (!variants.count)
        return error_set(error, ERROR_REFUSED, "%s holds no libraries; copy or download it again", shown);

    int best = 0;
    VEC_EACH (candidate, &variants) {
        int rank = rank_variant(candidate, arch, platform);
        if (rank > best) {
            best = rank;
            *variant = candidate->file;
        }
    }
    if (best)
        return 0;

    TextBuilder wanted = {0};
    if (platform)
        text_add(arena, &wanted, platform);
    if (arch)
        text_add_item(arena, &wanted, " on ", arch);
    return error_set(error, ERROR_REFUSED, "%s has nothing for %s; it has %s; choose with --platform and --arch", shown,
                     text_of(&wanted), list_variants(arena, &variants));
}
