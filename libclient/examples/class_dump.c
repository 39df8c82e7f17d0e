/*
 * A small class-dump, as an example of <objcd/runtime.h>. It lists what each image of an app or library defines.
 *
 *     cc class_dump.c $(pkg-config --cflags --libs objcd) -o class-dump
 *     ./class-dump Shop.app
 */
#include <objcd/runtime.h>

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const objcd_snapshot *snapshot;

/* A list is asked for twice: first with no buffer, to learn its length. */
static void *buffer_for(size_t count, size_t size)
{
    void *buffer = calloc(count + 1, size);
    if (!buffer) {
        perror("class-dump");
        exit(2);
    }
    return buffer;
}

/* A binary can put any bytes in a name, or leave it out. */
static void print_text(const char *before, const char *text)
{
    fputs(before, stdout);
    for (const char *at = text ? text : "?"; *at; at++)
        putchar(isprint((unsigned char)*at) ? *at : '?');
}

static void print_name(const char *before, const char *stored)
{
    char readable[256];
    objcd_display_name(stored ? stored : "?", readable, sizeof readable);
    print_text(before, readable);
}

static void print_protocols(objcd_class cls)
{
    size_t count = objcd_class_get_protocol_list(snapshot, cls, NULL, 0);
    objcd_protocol *protocols = buffer_for(count, sizeof *protocols);
    objcd_class_get_protocol_list(snapshot, cls, protocols, count);
    for (size_t i = 0; i < count; i++)
        print_name(i ? ", " : " <", objcd_protocol_get_name(snapshot, protocols[i]));
    if (count)
        putchar('>');
    free(protocols);
}

static void print_ivars(objcd_class cls)
{
    size_t count = objcd_class_get_ivar_list(snapshot, cls, NULL, 0);
    objcd_ivar *ivars = buffer_for(count, sizeof *ivars);
    objcd_class_get_ivar_list(snapshot, cls, ivars, count);
    for (size_t i = 0; i < count; i++) {
        print_text("    ivar ", objcd_ivar_get_name(snapshot, ivars[i]));
        print_text("  ", objcd_ivar_get_type_encoding(snapshot, ivars[i]));
        printf("  +%zu\n", objcd_ivar_get_offset(snapshot, ivars[i]));
    }
    free(ivars);
}

static void print_properties(objcd_class cls)
{
    size_t count = objcd_class_get_property_list(snapshot, cls, NULL, 0);
    objcd_property *properties = buffer_for(count, sizeof *properties);
    objcd_class_get_property_list(snapshot, cls, properties, count);
    for (size_t i = 0; i < count; i++) {
        print_text("    property ", objcd_property_get_name(snapshot, properties[i]));
        print_text("  ", objcd_property_get_attributes(snapshot, properties[i]));
        putchar('\n');
    }
    free(properties);
}

static void print_method(objcd_method method)
{
    const char *sign = objcd_method_get_side(snapshot, method) == OBJCD_CLASS ? "    + " : "    - ";
    print_text(sign, objcd_method_get_name(snapshot, method));
    print_text("  ", objcd_method_get_type_encoding(snapshot, method));
    printf("  0x%" PRIx64 ", %zu bytes\n", objcd_method_get_address(snapshot, method),
           objcd_method_get_size(snapshot, method));
}

/* A class's list also has its categories' methods, which are printed with their own images. */
static void print_own_methods(objcd_class cls)
{
    size_t count = objcd_class_get_method_list(snapshot, cls, NULL, 0);
    objcd_method *methods = buffer_for(count, sizeof *methods);
    objcd_class_get_method_list(snapshot, cls, methods, count);
    for (size_t i = 0; i < count; i++)
        if (!objcd_method_get_category(snapshot, methods[i]))
            print_method(methods[i]);
    free(methods);
}

static void print_class(objcd_class cls)
{
    print_name("  class ", objcd_class_get_name(snapshot, cls));
    objcd_class superclass = objcd_class_get_superclass(snapshot, cls);
    if (superclass)
        print_name(" : ", objcd_class_get_name(snapshot, superclass));
    print_protocols(cls);
    printf(", %zu bytes\n", objcd_class_get_instance_size(snapshot, cls));
    print_ivars(cls);
    print_properties(cls);
    print_own_methods(objcd_class_get_metaclass(snapshot, cls));
    print_own_methods(cls);
}

static void print_category_methods(objcd_category category, objcd_side side)
{
    size_t count = objcd_category_get_method_list(snapshot, category, side, NULL, 0);
    objcd_method *methods = buffer_for(count, sizeof *methods);
    objcd_category_get_method_list(snapshot, category, side, methods, count);
    for (size_t i = 0; i < count; i++)
        print_method(methods[i]);
    free(methods);
}

static void print_category(objcd_category category)
{
    print_name("  category ", objcd_class_get_name(snapshot, objcd_category_get_class(snapshot, category)));
    print_text(" (", objcd_category_get_name(snapshot, category));
    puts(")");
    print_category_methods(category, OBJCD_CLASS);
    print_category_methods(category, OBJCD_INSTANCE);
}

static void print_image(objcd_image image)
{
    print_text("", objcd_image_get_name(snapshot, image));
    puts(objcd_image_is_loaded(snapshot, image) ? "" : ", which is never loaded");

    size_t count = objcd_image_get_class_list(snapshot, image, NULL, 0);
    objcd_class *classes = buffer_for(count, sizeof *classes);
    objcd_image_get_class_list(snapshot, image, classes, count);
    for (size_t i = 0; i < count; i++)
        print_class(classes[i]);
    free(classes);

    count = objcd_image_get_category_list(snapshot, image, NULL, 0);
    objcd_category *categories = buffer_for(count, sizeof *categories);
    objcd_image_get_category_list(snapshot, image, categories, count);
    for (size_t i = 0; i < count; i++)
        print_category(categories[i]);
    free(categories);
}

static void print_world(void)
{
    size_t count = objcd_get_image_list(snapshot, NULL, 0);
    objcd_image *images = buffer_for(count, sizeof *images);
    objcd_get_image_list(snapshot, images, count);
    for (size_t i = 0; i < count; i++)
        print_image(images[i]);
    free(images);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: class-dump PATH...\n", stderr);
        return 2;
    }
    objcd_client *client = NULL;
    objcd_reader *reader = NULL;
    objcd_snapshot *taken = NULL;
    objcd_error error;
    char world[OBJCD_TEMPORARY_NAME_SIZE];

    /* A temporary world ends with the connection, so nothing is stored. */
    int r = objcd_connect(NULL, 0, &client, &error);
    if (r == 0)
        r = objcd_open_temporary(client, world, &error);
    if (r == 0)
        r = objcd_register(client, world, (const char *const *)argv + 1, (size_t)argc - 1, NULL, NULL, &error);
    if (r == 0)
        r = objcd_reader_open(client, world, &reader, &error);
    if (r == 0)
        r = objcd_snapshot_take(reader, &taken, &error);

    snapshot = taken;
    if (r == 0)
        print_world();
    else
        fprintf(stderr, "class-dump: %s\n", error.message);
    objcd_snapshot_release(taken);
    objcd_reader_close(reader);
    objcd_disconnect(client);
    return r == 0 ? 0 : 2;
}
