/* Mach-O files: linked images, object files, fat files and static archives; and packs, as inputs. */
#include "fuzz.h"

#include "format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bytes input = {data, size};
    if (format_of(input) == FORMAT_CONTAINER)
        return -1;
    fuzz_scan(input);
    return 0;
}
