/* Registering, whole worlds, calls by name, values and handlers. */
#include "support.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const void *map_file(const char *path, size_t *size)
{
    int fd = open(path, O_RDONLY);
    ck_assert_int_ge(fd, 0);
    *size = (size_t)lseek(fd, 0, SEEK_END);
    const void *data = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return data;
}

static void check_winner(const char *world, const char *method, const char *image)
{
    objcd_value *answer;
    OK(objcd_call(client, "resolve", world ? WORDS("query", method, "world", world) : WORDS("query", method), &answer,
                  &error));
    ck_assert_pstr_eq(text_of(answer, "image"), image);
    objcd_value_free(answer);
}

START_TEST(an_app_registers_with_its_frameworks)
{
    objcd_value *result;
    OK(objcd_register(client, NULL, WORDS("Shop.app"), 1, NULL, &result, &error));
    ck_assert_uint_eq(number_of(objcd_value_get(result, "counts"), "images"), 3);
    ck_assert_uint_eq(number_of(result, "generation"), 1);
    objcd_value_free(result);
    check_winner(getenv("OBJCD_WORLD"), "-[Cart total]", "Shop");
}
END_TEST

START_TEST(options_reach_the_scanner_and_the_loader)
{
    objcd_value *result;
    OK(objcd_register(client, NULL, WORDS("Shop.app/Shop"), 1, WORDS("no_deps", "true", "base", "none"), &result,
                      &error));
    ck_assert_uint_eq(number_of(objcd_value_get(result, "counts"), "images"), 1);
    objcd_value_free(result);
    FAILS(objcd_register(client, NULL, WORDS(CART_KIT), 1, WORDS("base", "builtin"), NULL, &error), OBJCD_ERROR_REFUSED,
          "base");
}
END_TEST

START_TEST(a_fat_file_gives_the_slice_that_the_world_has)
{
    objcd_value *worlds;
    register_path("Intel");
    register_path("Fat");
    check_winner(NULL, "-[Fat x86_64]", "Fat");
    check_winner(NULL, "-[Fat arm64]", NULL);
    OK(objcd_call(client, "worlds", WORDS("world", getenv("OBJCD_WORLD")), &worlds, &error));
    ck_assert_str_eq(text_of(objcd_value_at(worlds, 0), "arch"), "x86_64");
    objcd_value_free(worlds);
}
END_TEST

START_TEST(data_and_packs_register_as_paths_do)
{
    size_t size;
    const void *data = map_file(CART_KIT, &size);
    OK(objcd_register_data(client, NULL, "--memory", data, size, NULL, NULL, &error));
    check_winner(NULL, "-[Cart total]", "--memory");
    FAILS(objcd_register_data(client, NULL, "short", data, 100, NULL, NULL, &error), OBJCD_ERROR_INPUT, "short");
    FAILS(objcd_register_pack(client, NULL, data, size, NULL, NULL, &error), OBJCD_ERROR_INPUT, "pack");
    FAILS(objcd_register_pack(client, NULL, data, SIZE_MAX, NULL, NULL, &error), OBJCD_ERROR_LIMIT, "limit");
    OK(objcd_drop(client, NULL, &error));
    data = map_file("Shop.pack", &size);
    OK(objcd_register_pack(client, NULL, data, size, NULL, NULL, &error));
    check_winner(NULL, "-[Cart total]", "Shop");
}
END_TEST

START_TEST(a_bad_file_refuses_the_whole_batch)
{
    objcd_value *result = (objcd_value *)&error;
    register_path("Roots");
    FAILS(objcd_register(client, NULL, WORDS(CART_KIT, "absent"), 2, NULL, &result, &error), OBJCD_ERROR_INPUT,
          "absent");
    ck_assert_ptr_null(result);
    ck_assert_int_eq(objcd_register(client, NULL, WORDS("absent"), 1, NULL, NULL, NULL), OBJCD_ERROR_INPUT);
    FAILS(objcd_register(client, NULL, NULL, 0, NULL, NULL, &error), OBJCD_ERROR_INVALID, "nothing to register");
    check_winner(NULL, "-[Cart total]", NULL);
}
END_TEST

START_TEST(arguments_are_checked_against_the_method)
{
    const char *const *path = WORDS("Roots");
    FAILS(objcd_register(client, NULL, path, 1, WORDS("nodeps", "true"), NULL, &error), OBJCD_ERROR_INVALID, "nodeps");
    FAILS(objcd_register(client, NULL, path, 1, WORDS("no_deps", "1"), NULL, &error), OBJCD_ERROR_INVALID, "true or");
    FAILS(objcd_register(client, NULL, path, 1, WORDS("arch"), NULL, &error), OBJCD_ERROR_INVALID, "no value");
    FAILS(objcd_register(client, NULL, path, 1, WORDS("world", "w"), NULL, &error), OBJCD_ERROR_INVALID, "world");
    FAILS(objcd_register(client, NULL, path, 1, WORDS("source", "w"), NULL, &error), OBJCD_ERROR_INVALID, "source");
    FAILS(objcd_call(client, "images", WORDS("limit", "-1"), NULL, &error), OBJCD_ERROR_INVALID, "a number");
    FAILS(objcd_call(client, "class", WORDS("class", "A", "class", "B"), NULL, &error), OBJCD_ERROR_INVALID, "twice");
    FAILS(objcd_call(client, "class", NULL, NULL, &error), OBJCD_ERROR_INVALID, "class must be");
    FAILS(objcd_call(client, "frobnicate", NULL, NULL, &error), OBJCD_ERROR_UNKNOWN_METHOD, "frobnicate");
    FAILS(objcd_call(client, "subscribe", NULL, NULL, &error), OBJCD_ERROR_INVALID, "objcd_subscribe");
}
END_TEST

START_TEST(unregistering_names_the_dependents_unless_it_cascades)
{
    register_path("Roots");
    register_path("Shop.app");
    FAILS(objcd_unregister(client, NULL, "CartKit", NULL, NULL, &error), OBJCD_ERROR_REFUSED, "Shop");
    OK(objcd_unregister(client, NULL, "CartKit", WORDS("cascade", "true"), NULL, &error));
    check_winner(NULL, "-[Cart total]", NULL);
    check_winner(NULL, "-[Leaf root]", "Roots");
}
END_TEST

START_TEST(a_world_is_shared_and_dropped)
{
    objcd_value *worlds;
    register_path("Roots");
    for (int shared = 1; shared >= 0; shared--) {
        OK(objcd_share(client, NULL, shared, &error));
        OK(objcd_call(client, "worlds", WORDS("world", getenv("OBJCD_WORLD")), &worlds, &error));
        ck_assert_int_eq(objcd_value_type(objcd_value_get(objcd_value_at(worlds, 0), "shared")), OBJCD_TYPE_BOOL);
        ck_assert_int_eq(number_of(objcd_value_at(worlds, 0), "shared"), shared);
        objcd_value_free(worlds);
    }
    OK(objcd_drop(client, NULL, &error));
    FAILS(objcd_call(client, "images", NULL, NULL, &error), OBJCD_ERROR_NOT_FOUND, getenv("OBJCD_WORLD"));
}
END_TEST

START_TEST(a_temporary_world_is_its_clients_alone)
{
    char world[OBJCD_TEMPORARY_NAME_SIZE];
    objcd_reader *reader;
    objcd_client *other;
    OK(objcd_open_temporary(client, world, &error));
    OK(objcd_reader_open(client, world, &reader, &error));
    OK(objcd_register(client, world, WORDS("Roots"), 1, NULL, NULL, &error));
    ck_assert_str_eq(resolved(take(reader), "-[Leaf root]").class_name, "Root");
    OK(objcd_connect(getenv("OBJCD_SOCKET"), 0, &other, &error));
    FAILS(objcd_call(other, "images", WORDS("world", world), NULL, &error), OBJCD_ERROR_NOT_FOUND, world);
    objcd_disconnect(other);
    objcd_reader_close(reader);
}
END_TEST

START_TEST(values_can_be_walked_and_chained)
{
    objcd_value *info;
    size_t size;
    OK(objcd_call(client, "api_info", NULL, &info, &error));
    const objcd_value *methods = objcd_value_get(info, "methods"), *version = objcd_value_get(info, "version");
    ck_assert_str_eq(objcd_value_text(version), objcd_version());
    ck_assert_mem_eq(objcd_value_bytes(version, &size), objcd_version(), strlen(objcd_version()));
    ck_assert_uint_eq(size, strlen(objcd_version()));
    ck_assert(objcd_value_type(info) == OBJCD_TYPE_MAP && objcd_value_type(methods) == OBJCD_TYPE_LIST);
    ck_assert_int_eq(objcd_value_type(objcd_value_get(info, "protocol")), OBJCD_TYPE_NUMBER);
    for (size_t i = 0; i < objcd_value_count(info); i++)
        ck_assert_ptr_eq(objcd_value_get(info, objcd_value_name_at(info, i)), objcd_value_at(info, i));
    const objcd_value *none = objcd_value_get(objcd_value_at(methods, objcd_value_count(methods)), "name");
    ck_assert(!none && objcd_value_type(none) == OBJCD_TYPE_NIL && !objcd_value_text(none) && !objcd_value_count(none));
    ck_assert(!objcd_value_name_at(methods, 0) && !objcd_value_number(version) && !objcd_value_count(version));
    ck_assert(!objcd_value_bytes(methods, &size) && !size);
    objcd_value_free(info);
}
END_TEST

static void write_line(void *file, const char *line)
{
    fprintf(file, "%s\n", line);
}

START_TEST(handlers_hear_the_chosen_traces_and_fatal_errors)
{
    char traces[8192] = "", fatal[4096] = "";
    FILE *trace_file = fmemopen(traces, sizeof traces, "w"), *fatal_file = fmemopen(fatal, sizeof fatal, "w");
    objcd_set_trace_handler(client, OBJCD_TRACE_LOAD_METHODS | OBJCD_TRACE_REPLACED_METHODS, write_line, trace_file);
    objcd_set_fatal_handler(client, write_line, fatal_file);
    register_path("Shop.app");
    objcd_set_trace_handler(client, OBJCD_TRACE_IMAGES, NULL, NULL);
    register_path("Roots");
    FAILS(objcd_register(client, NULL, WORDS("absent"), 1, NULL, NULL, &error), OBJCD_ERROR_INPUT, "absent");
    FAILS(objcd_register(client, NULL, WORDS("Egg", "Hen"), 2, NULL, NULL, &error), OBJCD_ERROR_FATAL, "Egg");
    fclose(trace_file);
    fclose(fatal_file);
    ck_assert_msg(strstr(traces, "LOAD: ") && strstr(traces, "REPLACED: ") && !strstr(traces, "IMAGES"), "%s", traces);
    ck_assert_str_eq(strtok(fatal, "\n"), error.message);
}
END_TEST

START_TEST(registering_works_where_sigchld_is_ignored_and_stdin_is_closed)
{
    signal(SIGCHLD, SIG_IGN);
    close(STDIN_FILENO);
    register_path("Roots");
    FAILS(objcd_register(client, NULL, WORDS("absent"), 1, NULL, NULL, &error), OBJCD_ERROR_INPUT, "absent");
    ck_assert_int_eq(open("/dev/null", O_RDONLY), STDIN_FILENO);
}
END_TEST

Suite *client_suite(void)
{
    Suite *suite = suite_create("client");
    TCase *tests = add_connected_case(suite);
    tcase_add_test(tests, an_app_registers_with_its_frameworks);
    tcase_add_test(tests, options_reach_the_scanner_and_the_loader);
    tcase_add_test(tests, a_fat_file_gives_the_slice_that_the_world_has);
    tcase_add_test(tests, data_and_packs_register_as_paths_do);
    tcase_add_test(tests, a_bad_file_refuses_the_whole_batch);
    tcase_add_test(tests, arguments_are_checked_against_the_method);
    tcase_add_test(tests, unregistering_names_the_dependents_unless_it_cascades);
    tcase_add_test(tests, a_world_is_shared_and_dropped);
    tcase_add_test(tests, a_temporary_world_is_its_clients_alone);
    tcase_add_test(tests, values_can_be_walked_and_chained);
    tcase_add_test(tests, handlers_hear_the_chosen_traces_and_fatal_errors);
    tcase_add_test(tests, registering_works_where_sigchld_is_ignored_and_stdin_is_closed);
    return suite;
}
