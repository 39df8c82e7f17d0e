/* <objcd/runtime.h>, on the library Garage that tests/system/test_api.py builds. */
#include "support.h"

#include <objcd/runtime.h>

#include <string.h>

enum { ROOM = 64 };

static objcd_reader *reader;
static objcd_snapshot *snapshot;

static void look_at(const char *path)
{
    register_path(path);
    reader = open_reader();
    snapshot = take(reader);
}

static objcd_class find(const char *name)
{
    return objcd_class_find(snapshot, OBJCD_INSTANCE, name);
}

typedef const char *NameGetter(const objcd_snapshot *snapshot, uint64_t handle);

/* The names, with a space after each. The text lasts until the next call. */
static const char *names_of(NameGetter *get_name, const uint64_t *handles, size_t count)
{
    static char text[1024];
    size_t length = 0;
    text[0] = '\0';
    ck_assert_uint_le(count, ROOM);
    for (size_t i = 0; i < count; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s ", get_name(snapshot, handles[i]));
    return text;
}

static uint64_t handles[ROOM];

#define NAMES(kind, list_function, ...) \
    names_of(objcd_##kind##_get_name, handles, list_function(snapshot, __VA_ARGS__, handles, ROOM))

static objcd_method method_named(objcd_class cls, const char *selector)
{
    size_t count = objcd_class_get_method_list(snapshot, cls, handles, ROOM);
    for (size_t i = 0; i < count; i++)
        if (strcmp(objcd_method_get_name(snapshot, handles[i]), selector) == 0)
            return handles[i];
    return 0;
}

START_TEST(a_class_has_its_own_members_after_its_categories)
{
    look_at("Garage");
    objcd_class car = find("Car");
    objcd_class meta = objcd_class_get_metaclass(snapshot, car);
    ck_assert_str_eq(NAMES(method, objcd_class_get_method_list, car), "drive polish drive wheels ");
    ck_assert_str_eq(NAMES(method, objcd_class_get_method_list, meta), "fleet ");
    ck_assert_str_eq(NAMES(property, objcd_class_get_property_list, car), "polish wheels ");
    ck_assert_str_eq(objcd_property_get_attributes(snapshot, handles[1]), "Ti,R,V_wheels");
    ck_assert_str_eq(NAMES(property, objcd_class_get_property_list, meta), "fleet ");
    ck_assert_str_eq(NAMES(protocol, objcd_class_get_protocol_list, car), "Washable Driving ");
    ck_assert_str_eq(NAMES(category, objcd_class_get_category_list, car), "Care ");

    ck_assert_str_eq(NAMES(ivar, objcd_class_get_ivar_list, car), "speed _wheels ");
    ck_assert_str_eq(objcd_ivar_get_type_encoding(snapshot, handles[0]), "d");
    ck_assert_uint_eq(objcd_ivar_get_offset(snapshot, handles[1]), 16);
    ck_assert_uint_eq(objcd_ivar_get_size(snapshot, handles[1]), 4);
    ck_assert_uint_eq(objcd_class_get_instance_size(snapshot, car), 24);
    ck_assert_uint_eq(objcd_class_get_ivar_list(snapshot, meta, NULL, 0), 0);
    objcd_reader_close(reader);
}

START_TEST(superclasses_lead_through_the_system_to_the_root)
{
    look_at("Garage");
    objcd_class root = find("NSObject");
    ck_assert_uint_eq(objcd_class_get_superclass(snapshot, find("Car")), root);
    ck_assert_uint_eq(objcd_class_get_superclass(snapshot, root), 0);
    ck_assert_uint_eq(objcd_class_get_superclass(snapshot, objcd_class_get_metaclass(snapshot, root)), root);
    ck_assert(objcd_class_is_placeholder(snapshot, root) && !objcd_class_is_placeholder(snapshot, find("Car")));
    ck_assert(objcd_class_is_metaclass(snapshot, objcd_class_get_metaclass(snapshot, find("UIView"))));
    objcd_class responder = objcd_class_get_superclass(snapshot, find("UIView"));
    ck_assert_str_eq(objcd_class_get_name(snapshot, responder), "UIResponder");
    ck_assert_uint_eq(objcd_class_get_superclass(snapshot, responder), root);
    objcd_reader_close(reader);
}

START_TEST(a_category_and_its_methods_lead_back_to_their_class_and_image)
{
    look_at("Garage");
    objcd_image garage = objcd_get_image(snapshot, "Garage");
    objcd_method polish = method_named(find("Car"), "polish");
    objcd_category care = objcd_method_get_category(snapshot, polish);
    ck_assert_uint_eq(objcd_category_get_class(snapshot, care), find("Car"));
    ck_assert_uint_eq(objcd_category_get_image(snapshot, care), garage);
    ck_assert_uint_eq(objcd_method_get_image(snapshot, polish), garage);
    ck_assert_uint_eq(objcd_class_get_image(snapshot, objcd_method_get_class(snapshot, polish)), garage);
    ck_assert_uint_eq(objcd_method_get_selector(snapshot, polish), objcd_selector_find(snapshot, "polish"));
    ck_assert_str_eq(objcd_method_get_type_encoding(snapshot, polish), "i16@0:8");
    ck_assert_str_eq(NAMES(method, objcd_category_get_method_list, care, OBJCD_INSTANCE), "drive polish ");
    ck_assert_str_eq(NAMES(property, objcd_category_get_property_list, care, OBJCD_INSTANCE), "polish ");
    ck_assert_str_eq(NAMES(protocol, objcd_category_get_protocol_list, care), "Washable ");
    ck_assert_uint_eq(objcd_method_get_category(snapshot, method_named(find("Car"), "wheels")), 0);
    objcd_reader_close(reader);
}

START_TEST(a_protocol_has_one_handle_however_it_is_reached)
{
    look_at("Garage");
    objcd_protocol driving = objcd_get_protocol(snapshot, "Driving");
    objcd_class_get_protocol_list(snapshot, find("Car"), handles, ROOM);
    ck_assert_uint_eq(handles[1], driving);
    ck_assert_str_eq(NAMES(protocol, objcd_protocol_get_protocol_list, driving), "_TtP3Kit6Moving_ ");
    ck_assert_uint_eq(handles[0], objcd_get_protocol(snapshot, "Kit.Moving"));
    ck_assert_uint_eq(objcd_protocol_get_image(snapshot, driving), objcd_get_image(snapshot, "Garage"));
    ck_assert_uint_eq(objcd_get_protocol_list(snapshot, NULL, 0), 3);
    ck_assert_uint_eq(objcd_get_protocol(snapshot, "Flying"), 0);
    objcd_reader_close(reader);
}

START_TEST(a_short_buffer_gets_the_start_of_the_list)
{
    look_at("Shop.app");
    ck_assert_str_eq(names_of(objcd_image_get_name, handles, objcd_get_image_list(snapshot, handles, ROOM)),
                     "Analytics CartKit Shop ");
    objcd_image images[2] = {0};
    ck_assert_uint_eq(objcd_get_image_list(snapshot, images, 1), 3);
    ck_assert(images[0] == handles[0] && images[1] == 0);

    objcd_class all[ROOM];
    objcd_class some[3] = {0};
    ck_assert_uint_eq(objcd_get_class_list(snapshot, all, ROOM), 5);
    ck_assert_uint_eq(objcd_get_class_list(snapshot, some, 2), 5);
    ck_assert(some[0] == all[0] && some[1] == all[1] && some[2] == 0);
    ck_assert_uint_eq(objcd_class_get_image(snapshot, all[0]), images[0]);
    objcd_reader_close(reader);
}

START_TEST(every_byte_of_a_method_leads_to_it)
{
    look_at("Wide");
    objcd_image wide = objcd_get_image(snapshot, "Wide");
    objcd_class classes[ROOM];
    size_t class_count = objcd_image_get_class_list(snapshot, wide, classes, ROOM);
    ck_assert_uint_eq(class_count, 50);
    uint64_t end = 0;
    objcd_method found;
    for (size_t c = 0; c < class_count; c++) {
        ck_assert_uint_eq(objcd_class_get_method_list(snapshot, classes[c], handles, ROOM), 10);
        for (size_t i = 0; i < 10; i++) {
            uint64_t start = objcd_method_get_address(snapshot, handles[i]);
            uint64_t last = start + objcd_method_get_size(snapshot, handles[i]) - 1;
            ck_assert(objcd_image_get_method_at(snapshot, wide, start, &found) == OBJCD_FOUND && found == handles[i]);
            ck_assert(objcd_image_get_method_at(snapshot, wide, last, &found) == OBJCD_FOUND && found == handles[i]);
            end = last >= end ? last + 1 : end;
        }
    }
    const uint64_t misses[] = {0, end, UINT64_MAX};
    for (size_t i = 0; i < sizeof misses / sizeof *misses; i++)
        ck_assert(objcd_image_get_method_at(snapshot, wide, misses[i], &found) == OBJCD_NOT_FOUND && found == 0);
    objcd_reader_close(reader);
}

START_TEST(run_time_changes_show_in_the_next_snapshot_only)
{
    look_at("Garage");
    objcd_snapshot *before = snapshot;
    OK(objcd_allocate_class(client, NULL, "Van", "Car", NULL, &error));
    OK(objcd_add_ivar(client, NULL, "Van", "first", 1, 0, "c", NULL, &error));
    OK(objcd_add_ivar(client, NULL, "Van", "second", 8, 3, "q", NULL, &error));
    OK(objcd_register_class(client, NULL, "Van", NULL, &error));
    OK(objcd_add_method(client, NULL, "-[Car honk]", 0x77, "v16@0:8", NULL, &error));
    OK(objcd_replace_method(client, NULL, "-[Car wheels]", 0x88, NULL, NULL, &error));
    ck_assert_uint_eq(method_named(find("Car"), "honk"), 0);

    snapshot = take(reader);
    ck_assert_uint_eq(objcd_get_class_list(snapshot, NULL, 0), objcd_get_class_list(before, NULL, 0) + 1);
    ck_assert_str_eq(NAMES(ivar, objcd_class_get_ivar_list, find("Van")), "first second ");
    objcd_method honk = method_named(find("Car"), "honk");
    ck_assert_uint_eq(objcd_method_get_address(snapshot, honk), 0x77);
    ck_assert_ptr_null(objcd_method_get_name(before, honk));
    objcd_method wheels = method_named(find("Car"), "wheels");
    ck_assert_uint_eq(objcd_method_get_implementation(snapshot, wheels).address, 0x88);
    ck_assert_uint_ne(objcd_method_get_address(snapshot, wheels), 0x88);
    objcd_reader_close(reader);
}

/* Every small number covers each offset of the segment, and so each record taken for one of another kind. */
START_TEST(a_made_up_handle_describes_nothing_or_something_real)
{
    look_at("Garage");
    size_t methods = 0;
    size_t classes = 0;
    size_t others = 0;
    for (uint32_t number = 0; number < 1 << 18; number++) {
        uint64_t handle = number % 2 ? number * UINT64_C(0x9e3779b97f4a7c15) : number;
        objcd_method at;
        others += objcd_image_get_name(snapshot, handle) || objcd_category_get_name(snapshot, handle) ||
                  objcd_protocol_get_name(snapshot, handle) || objcd_ivar_get_name(snapshot, handle) ||
                  objcd_property_get_name(snapshot, handle) ||
                  objcd_image_get_method_at(snapshot, handle, 0, &at) != OBJCD_NOT_FOUND;
        methods += objcd_method_get_class_name(snapshot, handle) != NULL;
        classes += objcd_class_get_method_list(snapshot, (objcd_class)handle, NULL, 0) != 0;
    }
    /* The first method of each list, and the two sides of Car. */
    ck_assert_uint_le(methods, 4);
    ck_assert_uint_le(classes, 2);
    ck_assert_uint_eq(others, 0);
    objcd_reader_close(reader);
}

START_TEST(a_display_name_is_cut_to_its_buffer)
{
    char name[8];
    ck_assert_uint_eq(objcd_display_name("_TtCC3Kit6Widget6Window", name, sizeof name), strlen("Kit.Widget.Window"));
    ck_assert_str_eq(name, "Kit.Wid");
    ck_assert_uint_eq(objcd_display_name("Cart", NULL, 0), 4);
}

Suite *introspection_suite(void)
{
    Suite *suite = suite_create("introspection");
    TCase *tests = add_connected_case(suite);
    tcase_add_test(tests, a_class_has_its_own_members_after_its_categories);
    tcase_add_test(tests, superclasses_lead_through_the_system_to_the_root);
    tcase_add_test(tests, a_category_and_its_methods_lead_back_to_their_class_and_image);
    tcase_add_test(tests, a_protocol_has_one_handle_however_it_is_reached);
    tcase_add_test(tests, a_short_buffer_gets_the_start_of_the_list);
    tcase_add_test(tests, every_byte_of_a_method_leads_to_it);
    tcase_add_test(tests, run_time_changes_show_in_the_next_snapshot_only);
    tcase_add_test(tests, a_made_up_handle_describes_nothing_or_something_real);
    tcase_add_test(tests, a_display_name_is_cut_to_its_buffer);
    return suite;
}
