/* Links in the two system files that the build has made from builtin/. Only the pages that are used are ever read. */
#include "builtin.h"

#ifdef __APPLE__
#define DEFINE_CONSTANT(name) ".pushsection __TEXT,__const\n.p2align 3\n.private_extern _" name "\n_" name ":\n"
#else
#define DEFINE_CONSTANT(name) ".pushsection .rodata\n.p2align 3\n.globl " name "\n.hidden " name "\n" name ":\n"
#endif

/* The symbol is global, since link-time optimization may put it and its user in different objects. */
#define EMBED(platform)                                                                                                \
    __asm__(DEFINE_CONSTANT("builtin_" #platform) ".incbin \"" BUILTIN_FOLDER "/" #platform ".system\"\n.popsection"); \
    extern const uint64_t builtin_##platform[] __attribute__((visibility("hidden")))

EMBED(ios);
EMBED(macos);

Builtin builtin_for_platform(const char *platform)
{
    if (text_equal(platform, "macos"))
        return BUILTIN_MACOS;
    if (text_equal(platform, "ios") || text_equal(platform, "ios-simulator"))
        return BUILTIN_IOS;
    return BUILTIN_LIKE_IOS;
}

System builtin_system(Builtin builtin)
{
    if (builtin == BUILTIN_NONE)
        return (System){0};
    const void *file = builtin == BUILTIN_MACOS ? builtin_macos : builtin_ios;
    return (System){file, .hides_versions = builtin == BUILTIN_LIKE_IOS};
}
