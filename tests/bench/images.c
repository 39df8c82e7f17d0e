/* Writes a model's images as packs, and as assembly from which a real Mach-O file is linked. */
#include "images.h"

#include "pack.h"

typedef struct {
    Arena *arena;
    const Model *model;
    const ModelImage *source;
    PackImage image;
    Map ordinals, links; /* of other images and of their classes */
    PackTexts resolved;
} Packer;

static const char *key_of(Arena *arena, const ModelImage *image)
{
    return arena_printf(arena, "/bench/%s.framework/%s", image->name, image->name);
}

static const char *install_name_of(Arena *arena, const ModelImage *image)
{
    return arena_printf(arena, "@rpath/%s.framework/%s", image->name, image->name);
}

static PackString intern(Packer *packer, const char *text)
{
    return pack_intern(packer->arena, &packer->image, text);
}

static PackString class_symbol(Packer *packer, uint32_t cls)
{
    return intern(packer, arena_printf(packer->arena, "_OBJC_CLASS_$_%s", model_class_name(packer->model, cls)));
}

static int32_t library_ordinal(Packer *packer, uint32_t image)
{
    MapValue *ordinal = map_at_number(packer->arena, &packer->ordinals, image);
    if (!ordinal->number) {
        const ModelImage *library = &packer->model->images.items[image];
        VEC_PUSH(packer->arena, &packer->image.libraries, {intern(packer, install_name_of(packer->arena, library))});
        VEC_PUSH(packer->arena, &packer->resolved, key_of(packer->arena, library));
        ordinal->number = packer->image.libraries.count;
    }
    return (int32_t)ordinal->number;
}

static PackLink link_to(Packer *packer, uint32_t cls)
{
    if (cls >= packer->source->classes.first)
        return pack_link_to_class(cls - packer->source->classes.first);
    MapValue *link = map_at_number(packer->arena, &packer->links, cls);
    if (!link->number) {
        uint32_t home = packer->model->bodies.items[packer->model->classes.items[cls].own].image;
        link->number = pack_link_to_bind(packer->image.binds.count);
        VEC_PUSH(packer->arena, &packer->image.binds, {class_symbol(packer, cls), library_ordinal(packer, home)});
    }
    return (PackLink)link->number;
}

static PackBody pack_body(Packer *packer, const ModelBody *source)
{
    PackBody body = {0};
    for (int side = 0; side < 2; side++) {
        body.methods[side] = (PackRange){packer->image.methods.count, source->methods[side].count};
        SPAN_EACH (method, source->methods[side]) {
            const ModelSelector *selector = model_selector_of(packer->model, method);
            VEC_PUSH(packer->arena, &packer->image.methods,
                     {answer_address((Answer){source, method}), intern(packer, selector->name),
                      intern(packer, selector->types), METHOD_CODE_BYTES});
        }
    }
    return body;
}

static void pack_class(Packer *packer, const ModelBody *source, uint64_t address)
{
    const ModelClass *cls = &packer->model->classes.items[source->owner];
    PackClass record = {address, address + 40, intern(packer, cls->name), .instance_start = 8, .instance_size = 8};
    record.body = pack_body(packer, source);
    if (cls->superclass == NO_INDEX)
        record.body.flags = PACK_CLASS_ROOT;
    else
        record.superclass = link_to(packer, (uint32_t)cls->superclass);
    PackLink link = link_to(packer, source->owner);
    VEC_PUSH(packer->arena, &packer->image.classes, record);
    VEC_PUSH(packer->arena, &packer->image.class_list, link);
    VEC_PUSH(packer->arena, &packer->image.exports, {class_symbol(packer, source->owner), .target = link});
}

static void pack_category(Packer *packer, const ModelBody *source, uint64_t address)
{
    PackCategory record = {address, intern(packer, source->category)};
    record.target = link_to(packer, source->owner);
    record.body = pack_body(packer, source);
    record.body.flags = PACK_CATEGORY_INSTANCE_SIDE | (source->methods[1].count ? PACK_CATEGORY_CLASS_SIDE : 0);
    VEC_PUSH(packer->arena, &packer->image.category_list, packer->image.categories.count);
    VEC_PUSH(packer->arena, &packer->image.categories, record);
}

Bytes image_as_pack(Arena *arena, const Model *model, uint32_t index)
{
    enum { DATA_ADDRESS = 1 << 28, DATA_PER_BODY = 80 };
    Arena scratch = {0};
    const ModelImage *source = &model->images.items[index];
    Packer packer = {&scratch, model, source};
    packer.image = (PackImage){"arm64",
                               "ios",
                               install_name_of(&scratch, source),
                               "",
                               PACK_KIND_DYLIB,
                               PACK_IMAGE_OBJC,
                               PACK_FACT_METHOD_SIZES,
                               .word_size = 8,
                               .end_address = UINT64_C(2) * DATA_ADDRESS};
    SPAN_EACH (i, source->bodies) {
        const ModelBody *body = &model->bodies.items[i];
        (body->category ? pack_category : pack_class)(&packer, body, DATA_ADDRESS + (uint64_t)i * DATA_PER_BODY);
    }
    Pack pack = {0};
    PackProcess process = {source->name};
    VEC_PUSH(&scratch, &process.placements, {key_of(&scratch, source), PACK_ROLE_GIVEN, 0, packer.resolved});
    VEC_PUSH(&scratch, &pack.inputs, key_of(&scratch, source));
    VEC_PUSH(&scratch, &pack.processes, process);
    VEC_PUSH(&scratch, &pack.images, pack_image_encode(&scratch, &packer.image));
    Bytes encoded = pack_encode(&scratch, &pack);
    encoded.data = arena_copy(arena, encoded.data, encoded.size);
    arena_free(&scratch);
    return encoded;
}

/* Each method has the local symbol that an unstripped image has. */
static void write_code(const Model *model, const ModelBody *body, FILE *out)
{
    for (int side = 0; side < 2; side++)
        SPAN_EACH (method, body->methods[side]) {
            fprintf(out, "\"%c[%s", side ? '+' : '-', model_class_name(model, body->owner));
            if (body->category)
                fprintf(out, "(%s)", body->category);
            fprintf(out, " %s]\":\nLcode%u: .long 0xd2800000, 0xd65f03c0\n", model_selector_of(model, method)->name,
                    method); /* mov x0, #0; ret */
        }
}

static void write_method_list(const Model *model, uint32_t body, int side, FILE *out)
{
    Span methods = model->bodies.items[body].methods[side];
    if (!methods.count) {
        fprintf(out, "Lmethods%u_%d = 0\n", body, side);
        return;
    }
    fprintf(out, "Lmethods%u_%d: .long 24, %u\n", body, side, methods.count);
    SPAN_EACH (method, methods)
        fprintf(out, ".quad Lname%1$u, Ltypes%1$u, Lcode%2$u\n", model->methods.items[method], method);
}

static void write_class(const Model *model, uint32_t index, FILE *out)
{
    static const char *const kinds[] = {"CLASS", "METACLASS"};
    const ModelClass *cls = &model->classes.items[index];
    bool root = cls->superclass == NO_INDEX;
    for (int side = 0; side < 2; side++) {
        int size = side ? 40 : 8;
        fprintf(out, ".section __DATA,__objc_const\n__OBJC_%s_RO_$_%s: .long %d, %d, %d, 0\n", kinds[side], cls->name,
                side | root << 1, size, size);
        fprintf(out, ".quad 0, Llabel%1$u, Lmethods%1$u_%2$d, 0, 0, 0, 0\n", cls->own, side);
        fprintf(out, ".section __DATA,__objc_data\n.globl _OBJC_%1$s_$_%2$s\n_OBJC_%1$s_$_%2$s:\n", kinds[side],
                cls->name);
        fprintf(out, ".quad _OBJC_METACLASS_$_%s\n", model_class_name(model, side ? 0 : index));
        if (root && !side)
            fputs(".quad 0\n", out);
        else
            fprintf(out, ".quad _OBJC_%s_$_%s\n", kinds[root ? 0 : side],
                    model_class_name(model, root ? 0 : (uint32_t)cls->superclass));
        fprintf(out, ".quad __objc_empty_cache, 0, __OBJC_%s_RO_$_%s\n", kinds[side], cls->name);
    }
    fprintf(out, ".section __DATA,__objc_classlist,regular,no_dead_strip\n.quad _OBJC_CLASS_$_%s\n", cls->name);
}

static void write_category(const Model *model, uint32_t index, FILE *out)
{
    const ModelBody *body = &model->bodies.items[index];
    const char *owner = model_class_name(model, body->owner);
    fprintf(out, "__OBJC_$_CATEGORY_%s_$_%s:\n", owner, body->category);
    fprintf(out, ".quad Llabel%1$u, _OBJC_CLASS_$_%2$s, Lmethods%1$u_0, Lmethods%1$u_1, 0, 0, 0, 64\n", index, owner);
    fprintf(out, ".section __DATA,__objc_catlist,regular,no_dead_strip\n.quad __OBJC_$_CATEGORY_%s_$_%s\n", owner,
            body->category);
}

void image_as_assembly(const Model *model, FILE *out)
{
    static const char *const data_sections[] = {"const", "data", "classlist,regular,no_dead_strip",
                                                "catlist,regular,no_dead_strip"};
    fputs(".section __DATA,__objc_imageinfo,regular,no_dead_strip\n.long 0, 64\n", out);
    for (size_t i = 0; i < COUNT_OF(data_sections); i++)
        fprintf(out, ".section __DATA,__objc_%s\n.p2align 3\n", data_sections[i]);
    fputs(".text\n.p2align 2\n.globl _first_method\n_first_method:\n", out);
    VEC_EACH (body, &model->bodies)
        write_code(model, body, out);
    fputs(".section __TEXT,__objc_methname,cstring_literals\n", out);
    for (uint32_t i = 0; i < model->selectors.count; i++)
        fprintf(out, "Lname%u: .asciz \"%s\"\n", i, model->selectors.items[i].name);
    fputs(".section __TEXT,__objc_methtype,cstring_literals\n", out);
    for (uint32_t i = 0; i < model->selectors.count; i++)
        fprintf(out, "Ltypes%u: .asciz \"%s\"\n", i, model->selectors.items[i].types);
    for (uint32_t i = 0; i < model->bodies.count; i++) {
        const ModelBody *body = &model->bodies.items[i];
        fprintf(out, ".section __TEXT,__objc_classname,cstring_literals\nLlabel%u: .asciz \"%s\"\n", i,
                body->category ?: model_class_name(model, body->owner));
        fputs(".section __DATA,__objc_const\n", out);
        write_method_list(model, i, 0, out);
        write_method_list(model, i, 1, out);
        if (body->category)
            write_category(model, i, out);
        else
            write_class(model, body->owner, out);
    }
}
