/* What the build writes from the command table. Each goes to standard output. */
#pragma once

#include "help.h"

void write_manual_page(Arena *arena);
void write_bash_completion(Arena *arena);
void write_zsh_completion(Arena *arena);
