/* objcctl-manual man|bash|zsh FILE. The build runs it; it is not installed. */
#include "manual.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*write)(Arena *arena);
    } formats[] = {{"man", write_manual_page}, {"bash", write_bash_completion}, {"zsh", write_zsh_completion}};
    for (size_t i = 0; argc == 3 && i < COUNT_OF(formats); i++) {
        if (!text_equal(argv[1], formats[i].name))
            continue;
        Arena arena = {0};
        bool opened = freopen(argv[2], "w", stdout);
        if (opened)
            formats[i].write(&arena);
        arena_free(&arena);
        if (opened && fflush(stdout) == 0 && !ferror(stdout))
            return EXIT_CLEAN;
        perror(argv[2]);
        return EXIT_ERROR;
    }
    fputs("usage: objcctl-manual man|bash|zsh FILE\n", stderr);
    return EXIT_ERROR;
}
