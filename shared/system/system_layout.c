/* The two calculations on which a system's builder and its reader must agree. */
#include "system_layout.h"

#include <inttypes.h>
#include <stdio.h>

Bytes selector_fold(Bytes selector, char folded[FOLDED_LIMIT])
{
    const char *text = selector.data;
    if (selector.size > FOLDED_LIMIT)
        return (Bytes){folded, 0};
    size_t length = 0;
    for (size_t i = 0; i < selector.size; i++) {
        char letter = text[i];
        if (letter == ':')
            continue;
        bool starts_part = i > 0 && text[i - 1] == ':';
        if (starts_part && letter >= 'a' && letter <= 'z')
            letter = (char)(letter - 'a' + 'A');
        folded[length++] = letter;
    }
    memset(folded + length, ':', selector.size - length);
    return (Bytes){folded, selector.size};
}

void system_digest(const SystemHeader *file, char digest[SYSTEM_DIGEST_SIZE])
{
    size_t start = offsetof(SystemHeader, digest) + sizeof file->digest;
    XXH128_hash_t hash = XXH3_128bits((const char *)file + start, file->size - start);
    snprintf(digest, SYSTEM_DIGEST_SIZE, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}
