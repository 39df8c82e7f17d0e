/* Runs every unit test, each in the suite of its file. */
#include "unit.h"

#include "map.h"

#include <dirent.h>
#include <stdlib.h>

enum { HANG_SECONDS = 120 };

Arena scratch;
Error failure;

static Arena registry;
static Map cases; /* by file */
static SRunner *runner;
static int descriptors_before;

bool unit_failed_with(int result, ErrorCode code, const char *words)
{
    if (result >= 0)
        failure = (Error){.message = "it succeeded"};
    return result == -(int)code && failure.code == code && strstr(failure.message, words);
}

const char *unit_last_failure(void)
{
    return arena_printf(&scratch, "%d, %s", failure.code, failure.message);
}

static int count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    if (!folder)
        abort();
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void before_test(void)
{
    descriptors_before = count_descriptors();
}

static void after_test(void)
{
    int leaked = count_descriptors() - descriptors_before;
    arena_free(&scratch);
    ck_assert_msg(leaked == 0, "the test leaked %d descriptors", leaked);
}

void unit_add(const TTest *test, int count)
{
    MapValue *entry = map_at(&registry, &cases, test->file);
    if (!entry->pointer) {
        const char *leaf = text_leaf(test->file), *name = arena_copy(&registry, leaf, strcspn(leaf, "."));
        Suite *suite = suite_create(name);
        entry->pointer = tcase_create(name);
        tcase_add_checked_fixture(entry->pointer, before_test, after_test);
        tcase_set_timeout(entry->pointer, HANG_SECONDS);
        suite_add_tcase(suite, entry->pointer);
        runner = runner ?: srunner_create(NULL);
        srunner_add_suite(runner, suite);
    }
    tcase_add_loop_test(entry->pointer, test, 0, count);
}

int main(void)
{
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    arena_free(&registry);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
