/* What the tests of the C library share: a connected client, and short ways to register and look up. */
#include "support.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

objcd_client *client;
objcd_error error;
static int descriptors_before;

void check_failure(int returned, int expected, const char *words, int line)
{
    ck_assert_msg(returned == expected && error.code == expected && strstr(error.message, words),
                  "line %d: wanted %d (%s), got %d (%s)", line, expected, words, returned, error.message);
}

static int count_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

void connect_to_own_world(void)
{
    char world[32];
    snprintf(world, sizeof world, "test-%d", getpid());
    setenv("OBJCD_WORLD", world, 1);
    descriptors_before = count_descriptors();
    OK(objcd_connect(NULL, OBJCD_NO_START, &client, &error));
}

void disconnect(void)
{
    objcd_disconnect(client);
    client = NULL;
    ck_assert_int_eq(count_descriptors(), descriptors_before);
}

TCase *add_connected_case(Suite *suite)
{
    TCase *tests = tcase_create("connected");
    tcase_add_checked_fixture(tests, connect_to_own_world, disconnect);
    suite_add_tcase(suite, tests);
    return tests;
}

void register_path(const char *path)
{
    OK(objcd_register(client, NULL, &path, 1, NULL, NULL, &error));
}

objcd_reader *open_reader(void)
{
    objcd_reader *reader;
    OK(objcd_reader_open(client, NULL, &reader, &error));
    return reader;
}

objcd_snapshot *take(objcd_reader *reader)
{
    objcd_snapshot *snapshot;
    OK(objcd_snapshot_take(reader, &snapshot, &error));
    return snapshot;
}

objcd_resolution resolved(const objcd_snapshot *snapshot, const char *method)
{
    objcd_resolution resolution;
    OK(objcd_resolve(snapshot, method, &resolution, sizeof resolution, &error));
    return resolution;
}

const char *text_of(const objcd_value *map, const char *name)
{
    return objcd_value_text(objcd_value_get(map, name));
}

uint64_t number_of(const objcd_value *map, const char *name)
{
    return objcd_value_number(objcd_value_get(map, name));
}

uint64_t daemon_pid(objcd_client *through)
{
    objcd_value *status;
    OK(objcd_call(through, "status", NULL, &status, &error));
    uint64_t pid = number_of(status, "pid");
    objcd_value_free(status);
    ck_assert_uint_gt(pid, 1);
    return pid;
}

int main(int argc, char **argv)
{
    if (argc != 2 || !getenv("OBJCD_SOCKET") || !getenv("OBJCD_STATE_DIR")) {
        fputs("usage: api_test SUITE, as tests/system/test_api.py runs it\n", stderr);
        return 2;
    }
    setenv("CK_DEFAULT_TIMEOUT", "100", 0);
    Suite *suites[] = {changes_suite(), client_suite(),  events_suite(),  introspection_suite(),
                       lookups_suite(), queries_suite(), startup_suite(), strangers_suite()};
    SRunner *runner = srunner_create(NULL);
    for (size_t i = 0; i < sizeof suites / sizeof *suites; i++)
        srunner_add_suite(runner, suites[i]);
    srunner_run(runner, argv[1], NULL, CK_NORMAL);
    bool passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);
    srunner_free(runner);
    return !passed;
}
