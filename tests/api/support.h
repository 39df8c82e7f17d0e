/*
 * Tests of <objcd/objcd.h> alone, through the shared library. tests/system/test_api.py runs each suite in a folder of
 * fixtures, with an environment that leads to a daemon of its own.
 */
#pragma once

#include <objcd/objcd.h>

#include <check.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define CART_KIT "Shop.app/Frameworks/CartKit.framework/CartKit"

/* After connect_to_own_world(), the default world is one that no other test has used. */
extern objcd_client *client;
extern objcd_error error;

#define OK(call) ck_assert_msg((call) == 0, "%s: %s", #call, error.message)
#define FAILS(call, expected, words) check_failure((call), (expected), (words), __LINE__)
void check_failure(int returned, int expected, const char *words, int line);

void connect_to_own_world(void);
/* Also fails if the test has leaked a descriptor. */
void disconnect(void);
TCase *add_connected_case(Suite *suite);

void register_path(const char *path);
objcd_reader *open_reader(void);
objcd_snapshot *take(objcd_reader *reader);
objcd_resolution resolved(const objcd_snapshot *snapshot, const char *method);
const char *text_of(const objcd_value *map, const char *name);
uint64_t number_of(const objcd_value *map, const char *name);
uint64_t daemon_pid(objcd_client *through);

Suite *changes_suite(void);
Suite *client_suite(void);
Suite *events_suite(void);
Suite *introspection_suite(void);
Suite *lookups_suite(void);
Suite *queries_suite(void);
Suite *startup_suite(void);
Suite *strangers_suite(void);
