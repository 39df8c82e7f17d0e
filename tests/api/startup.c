/* Starting objcd on demand, and outliving it. Each test begins with no daemon. */
#include "support.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void wait_for_no_daemon(void)
{
    objcd_client *probe;
    while (objcd_connect(NULL, OBJCD_NO_START, &probe, NULL) == 0) {
        objcd_disconnect(probe);
        usleep(1000);
    }
}

static void stop_daemon(void)
{
    objcd_client *last;
    objcd_disconnect(client);
    if (objcd_connect(NULL, OBJCD_NO_START, &last, NULL) == 0)
        OK(objcd_call(last, "stop", NULL, NULL, &error));
    objcd_disconnect(last);
    wait_for_no_daemon();
}

static void kill_daemon(void)
{
    ck_assert_int_eq(kill((pid_t)daemon_pid(client), SIGKILL), 0);
    wait_for_no_daemon();
}

START_TEST(nothing_starts_when_told_not_to_or_for_a_given_socket)
{
    char too_long[200] = "";
    FAILS(objcd_connect(NULL, OBJCD_NO_START, &client, &error), OBJCD_ERROR_CONNECTION, "not running");
    FAILS(objcd_connect(getenv("OBJCD_SOCKET"), 0, &client, &error), OBJCD_ERROR_CONNECTION, getenv("OBJCD_SOCKET"));
    FAILS(objcd_connect(memset(too_long, 'x', 108), 0, &client, &error), OBJCD_ERROR_INVALID, "too long");
    FAILS(objcd_connect(NULL, 2, &client, &error), OBJCD_ERROR_INVALID, "flags");
    ck_assert_ptr_null(client);
}
END_TEST

START_TEST(a_daemon_that_cannot_start_gives_its_reason)
{
    setenv("OBJCD_STATE_DIR", "Roots/state", 1);
    FAILS(objcd_connect(NULL, 0, &client, &error), OBJCD_ERROR_CONNECTION, "Roots");
}
END_TEST

START_TEST(racing_clients_get_one_daemon)
{
    enum { CLIENTS = 50 };
    int pids[2];
    ck_assert_int_eq(pipe(pids), 0);
    for (int i = 0; i < CLIENTS; i++)
        if (fork() == 0) {
            uint64_t pid = objcd_connect(NULL, 0, &client, &error) == 0 ? daemon_pid(client) : 0;
            if (!pid)
                fprintf(stderr, "%s\n", error.message);
            _exit(write(pids[1], &pid, sizeof pid) < 0);
        }
    close(pids[1]);
    while (wait(NULL) > 0)
        continue;
    OK(objcd_connect(NULL, OBJCD_NO_START, &client, &error));
    /* This ends only if the daemon has not inherited the pipe. */
    int count = 0;
    for (uint64_t pid; read(pids[0], &pid, sizeof pid) > 0; count++)
        ck_assert_uint_eq(pid, daemon_pid(client));
    ck_assert_int_eq(count, CLIENTS);
}
END_TEST

START_TEST(a_client_with_another_default_follows_the_lock)
{
    objcd_client *other;
    OK(objcd_connect(NULL, 0, &client, &error));
    unsetenv("OBJCD_SOCKET");
    OK(objcd_connect(NULL, OBJCD_NO_START, &other, &error));
    ck_assert_uint_eq(daemon_pid(other), daemon_pid(client));
    objcd_disconnect(other);
}
END_TEST

START_TEST(a_snapshot_outlives_a_killed_daemon_and_the_next_one_restarts_it)
{
    OK(objcd_connect(NULL, 0, &client, &error));
    register_path("Shop.app");
    objcd_reader *reader = open_reader();
    objcd_snapshot *held = take(reader);
    uint64_t first = daemon_pid(client);
    kill_daemon();
    ck_assert_str_eq(resolved(held, "-[Cart total]").category, "Debug");

    objcd_snapshot *next = take(reader);
    ck_assert_uint_ne(objcd_snapshot_segment(next), objcd_snapshot_segment(held));
    ck_assert_uint_eq(objcd_snapshot_generation(next), objcd_snapshot_generation(held));
    OK(objcd_replace_method(client, NULL, "-[Cart total]", 7, NULL, NULL, &error));
    ck_assert_uint_ne(daemon_pid(client), first);
    ck_assert_uint_eq(objcd_lookup_name(take(reader), OBJCD_INSTANCE, "Cart", "total").address, 7);
    ck_assert_uint_eq(objcd_lookup_name(held, OBJCD_INSTANCE, "Cart", "total").flags, OBJCD_IMP_HAS_ADDRESS);
    objcd_reader_close(reader);
}
END_TEST

START_TEST(a_reader_that_may_not_start_objcd_fails_until_it_is_back)
{
    objcd_client *passive;
    objcd_reader *reader;
    objcd_snapshot *snapshot;
    OK(objcd_connect(NULL, 0, &client, &error));
    OK(objcd_connect(NULL, OBJCD_NO_START, &passive, &error));
    OK(objcd_reader_open(passive, NULL, &reader, &error));
    OK(objcd_call(client, "stop", NULL, NULL, &error));
    wait_for_no_daemon();
    FAILS(objcd_snapshot_take(reader, &snapshot, &error), OBJCD_ERROR_CONNECTION, "not running");
    FAILS(objcd_call(client, "stop", NULL, NULL, &error), OBJCD_ERROR_CONNECTION, "objcd");
    FAILS(objcd_call(client, "stop", NULL, NULL, &error), OBJCD_ERROR_CONNECTION, "not running");
    register_path("Roots");
    ck_assert_str_eq(resolved(take(reader), "-[Leaf leaf]").image, "Roots");
    objcd_reader_close(reader);
    objcd_disconnect(passive);
}
END_TEST

START_TEST(a_temporary_world_ends_with_its_daemon)
{
    char world[OBJCD_TEMPORARY_NAME_SIZE];
    OK(objcd_connect(NULL, 0, &client, &error));
    OK(objcd_open_temporary(client, world, &error));
    kill_daemon();
    FAILS(objcd_allocate_class(client, world, "Made", NULL, NULL, &error), OBJCD_ERROR_NOT_FOUND, world);
}
END_TEST

START_TEST(a_subscription_ends_with_its_daemon)
{
    objcd_subscription *subscription;
    const objcd_event *event;
    OK(objcd_connect(NULL, 0, &client, &error));
    OK(objcd_subscribe(client, "empty", &subscription, &error));
    kill_daemon();
    ck_assert_int_eq(poll(&(struct pollfd){objcd_subscription_fd(subscription), POLLIN}, 1, -1), 1);
    for (int again = 0; again < 2; again++)
        FAILS(objcd_event_next(subscription, -1, &event, &error), OBJCD_ERROR_CONNECTION, "closed");
    objcd_unsubscribe(subscription);
}
END_TEST

Suite *startup_suite(void)
{
    Suite *suite = suite_create("startup");
    TCase *tests = tcase_create("no daemon");
    tcase_add_checked_fixture(tests, NULL, stop_daemon);
    suite_add_tcase(suite, tests);
    tcase_add_test(tests, nothing_starts_when_told_not_to_or_for_a_given_socket);
    tcase_add_test(tests, a_daemon_that_cannot_start_gives_its_reason);
    tcase_add_test(tests, racing_clients_get_one_daemon);
    tcase_add_test(tests, a_client_with_another_default_follows_the_lock);
    tcase_add_test(tests, a_snapshot_outlives_a_killed_daemon_and_the_next_one_restarts_it);
    tcase_add_test(tests, a_reader_that_may_not_start_objcd_fails_until_it_is_back);
    tcase_add_test(tests, a_temporary_world_ends_with_its_daemon);
    tcase_add_test(tests, a_subscription_ends_with_its_daemon);
    return suite;
}
