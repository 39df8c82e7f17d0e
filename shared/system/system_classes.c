#include "system_classes.h"

/* Global, since link-time optimization may put this and its user in different objects. */
#define EMBED(name)                                                                              \
    __asm__(".pushsection .rodata\n.globl system_classes_" #name "\nsystem_classes_" #name ":\n" \
            ".incbin \"" SYSTEM_CLASSES_DIR "/" #name ".tsv\"\n.byte 0\n.popsection");           \
    extern const char system_classes_##name[] __attribute__((visibility("hidden")))

EMBED(ios);
EMBED(macos);

Bytes system_classes_for(const char *platform)
{
    const char *table = text_equal(platform, "macos") ? system_classes_macos : system_classes_ios;
    return (Bytes){table, strlen(table)};
}
