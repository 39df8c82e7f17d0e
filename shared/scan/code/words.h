/* Finds the words in an image's strings that may name a class, a selector or a key. */
#pragma once

#include "image.h"

typedef VEC(const char *) WordsFound;

/* The length of the word at the start of `size` bytes: letters, digits, underscores, dollars and colons. */
size_t word_length(const char *text, size_t size);

/* Adds the fact "mentions", with the image's own words and those of its resources. */
void words_add_fact(MappedImage *image, const WordsFound *in_resources);
