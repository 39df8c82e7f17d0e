/* Zip and tar files, and through them bundles, Info.plist files, links and run paths. */
#include "fuzz.h"

#include "format.h"

enum { TAR_BLOCK = 512, TAR_CHECKSUM = 148, TAR_CHECKSUM_SIZE = 8, TAR_MAGIC = 257 };

/* Otherwise no change to a name, a link or a size would get past libarchive. */
static void repair_tar_header(uint8_t *block)
{
    unsigned sum = 0;
    memset(block + TAR_CHECKSUM, ' ', TAR_CHECKSUM_SIZE);
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += block[i];
    snprintf((char *)block + TAR_CHECKSUM, TAR_CHECKSUM_SIZE, "%06o", sum);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (format_of((Bytes){data, size}) != FORMAT_CONTAINER)
        return -1;
    Arena arena = {0};
    uint8_t *copy = arena_copy(&arena, data, size);
    for (size_t at = 0; at + TAR_BLOCK <= size; at += TAR_BLOCK)
        if (memcmp(copy + at + TAR_MAGIC, "ustar", strlen("ustar")) == 0)
            repair_tar_header(copy + at);
    fuzz_scan((Bytes){copy, size});
    arena_free(&arena);
    return 0;
}
