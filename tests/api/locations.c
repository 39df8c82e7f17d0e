/* The defaults, worked out without touching them: every folder that is made or read here is the test's own. */
#include "locations.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/objcd-test-XXXXXX";
static Error error;

static void enter_folder(void)
{
    ck_assert(mkdtemp(folder) && chdir(folder) == 0 && clearenv() == 0);
}

static void remove_folder(void)
{
    ck_assert_int_eq(rmdir(folder), 0);
}

static void check_socket(const char *given, SocketOrigin expected, const char *rest, const char *start)
{
    Path socket, wanted;
    SocketOrigin origin;
    ck_assert_int_eq(location_socket(given, &socket, &origin, &error), 0);
    ck_assert_int_eq(path_format(&wanted, &error, "%s%s", start, rest), 0);
    ck_assert_str_eq(socket.text, wanted.text);
    ck_assert_int_eq(origin, expected);
}

START_TEST(the_socket_is_the_first_default_that_can_be_used)
{
    char private[64];
    snprintf(private, sizeof private, "/tmp/objcd-%u", geteuid());
    check_socket(NULL, SOCKET_TMP, "/socket", private);
    const char *unusable[] = {"", ".", "/no/such/folder"};
    for (size_t i = 0; i < sizeof unusable / sizeof *unusable; i++) {
        setenv("XDG_RUNTIME_DIR", unusable[i], 1);
        check_socket(NULL, SOCKET_TMP, "/socket", private);
    }
    setenv("XDG_RUNTIME_DIR", folder, 1);
    setenv("OBJCD_SOCKET", "", 1);
    check_socket(NULL, SOCKET_RUNTIME, "/objcd/socket", folder);
    setenv("OBJCD_SOCKET", "named", 1);
    check_socket(NULL, SOCKET_ENVIRONMENT, "", "named");
    check_socket("given", SOCKET_GIVEN, "", "given");
}
END_TEST

static void check_state_dir(const char *variable, const char *value, const char *expected)
{
    Path state;
    setenv(variable, value, 1);
    ck_assert_int_eq(location_state_dir(NULL, &state, &error), 0);
    ck_assert_str_eq(state.text, expected);
}

START_TEST(the_state_folder_is_absolute)
{
    Path here;
    ck_assert_int_eq(path_format(&here, &error, "%s/state", getcwd((char[PATH_MAX]){0}, PATH_MAX)), 0);
    check_state_dir("HOME", "/home/user", "/home/user/.local/state/objcd");
    check_state_dir("XDG_STATE_HOME", "relative", "/home/user/.local/state/objcd");
    check_state_dir("XDG_STATE_HOME", "/state", "/state/objcd");
    check_state_dir("OBJCD_STATE_DIR", "state", here.text);
}
END_TEST

START_TEST(a_folder_that_others_could_have_prepared_is_refused)
{
    ck_assert_int_eq(location_check_private("run/socket", &error), 0);
    ck_assert(mkdir("run", 0700) == 0 && symlink("run", "link") == 0);
    ck_assert_int_eq(location_check_private("run/socket", &error), 0);
    ck_assert_int_eq(location_check_private("link/socket", &error), -ERROR_DENIED);
    ck_assert_int_eq(chmod("run", 0750), 0);
    ck_assert_int_eq(location_check_private("run/socket", &error), -ERROR_DENIED);
    if (chmod("run", 0700) == 0 && chown("run", geteuid() + 1, getegid()) == 0)
        ck_assert_int_eq(location_check_private("run/socket", &error), -ERROR_DENIED);
    ck_assert(rmdir("run") == 0 && unlink("link") == 0);
}
END_TEST

START_TEST(the_lock_names_a_socket_only_while_it_is_held)
{
    Path socket;
    int fd = state_lock_take(folder, &error);
    ck_assert_int_ge(fd, 0);
    ck_assert(!state_lock_read(folder, &socket));
    ck_assert_int_eq(state_lock_publish(fd, "/some/socket", &error), 0);
    ck_assert_int_eq(state_lock_take(folder, &error), -ERROR_REFUSED);
    ck_assert(state_lock_read(folder, &socket));
    ck_assert_str_eq(socket.text, "/some/socket");
    close(fd);
    ck_assert(!state_lock_read(folder, &socket));
    ck_assert_int_ge(state_lock_take(folder, &error), 0);
    ck_assert(!state_lock_read(folder, &socket));
    ck_assert_int_eq(unlink("lock"), 0);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("locations");
    TCase *tests = tcase_create("locations");
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_set_timeout(tests, 100);
    tcase_add_test(tests, the_socket_is_the_first_default_that_can_be_used);
    tcase_add_test(tests, the_state_folder_is_absolute);
    tcase_add_test(tests, a_folder_that_others_could_have_prepared_is_refused);
    tcase_add_test(tests, the_lock_names_a_socket_only_while_it_is_held);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
