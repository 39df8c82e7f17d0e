/*
 * Each file here is a Check suite of the same name, so CK_RUN_SUITE=wire runs wire.c. Each test runs in a process of
 * its own, and fails if it leaves a descriptor open.
 */
#pragma once

#include "text.h"

#include <check.h>

/* For the running test; the arena is freed after it. */
extern Arena scratch;
extern Error failure;

void unit_add(const TTest *test, int count);

/* Runs `count` times, with `row` from 0 up. A failure names the row. */
#define TEST_EACH(name, count)                                        \
    static void name(int row);                                        \
    __attribute__((constructor)) static void add_##name(void)         \
    {                                                                 \
        static const TTest added = {#name, name, __FILE__, __LINE__}; \
        unit_add(&added, (int)(count));                               \
    }                                                                 \
    static void name(__attribute__((unused)) int row)

#define TEST(name) TEST_EACH(name, 1)

/* A literal's bytes, NULs included, without the one that ends it. */
#define BYTES(literal) {(literal), sizeof(literal) - 1}

#define assert_ok(result) ck_assert_msg((result) >= 0, "%s: %s", #result, failure.message)
/* Checks the result, the code left in `failure`, and that its message holds `words`. */
#define assert_fails(result, code, words) \
    ck_assert_msg(unit_failed_with((result), (code), (words)), "%s: error %s", #result, unit_last_failure())

bool unit_failed_with(int result, ErrorCode code, const char *words);
const char *unit_last_failure(void);
