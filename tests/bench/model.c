/* Generates the seeded world of the benchmark, and works out the right answers by a plain search. */
#include "model.h"

enum { DEEPEST_CLASS = 9, CLASSES_PER_CATEGORY = 10, ROOT_WEIGHT = 8000 };

static const char *const VERBS[] = {"set",    "init",  "update", "handle", "should", "did",    "will",  "add",
                                    "remove", "is",    "has",    "load",   "fetch",  "make",   "start", "cancel",
                                    "_setup", "_send", "reset",  "apply",  "encode", "perform"};
static const char *const JOINTS[] = {"with", "for", "at", "in", "from", "to"};
static const char *const NOUNS[] = {
    "View",     "Controller", "Manager",   "Request",  "Response", "Session",  "Item",      "Cell",     "Data",
    "Source",   "Delegate",   "Provider",  "Context",  "Store",    "Cache",    "Image",     "Layer",    "Layout",
    "Event",    "Handler",    "Operation", "Queue",    "Task",     "Model",    "State",     "Config",   "Account",
    "User",     "Message",    "Photo",     "Video",    "Audio",    "Player",   "Asset",     "File",     "Path",
    "URL",      "Index",      "Section",   "Table",    "List",     "Button",   "Label",     "Text",     "Font",
    "Color",    "Frame",      "Bounds",    "Size",     "Offset",   "Gesture",  "Animation", "Window",   "Scene",
    "Network",  "Connection", "Service",   "Client",   "Token",    "Key",      "Value",     "Record",   "Query",
    "Result",   "Error",      "Status",    "Progress", "Timer",    "Date",     "Location",  "Map",      "Route",
    "Payment",  "Cart",       "Order",     "Product",  "Search",   "Filter",   "Feed",      "Story",    "Comment",
    "Profile",  "Contact",    "Device",    "Metrics",  "Log",      "Report",   "Policy",    "Option",   "Style",
    "Observer", "Identifier", "Content",   "Header",   "Footer",   "Preview",  "Selection", "Download", "Upload",
    "Stream",   "Buffer",     "Parser",    "Builder",  "Factory",  "Registry", "Snapshot",  "Change",   "Action"};
/* By the number of arguments. */
static const char *const TYPES[][4] = {
    {"v16@0:8", "@16@0:8", "B16@0:8", "q16@0:8"},
    {"v24@0:8@16", "@24@0:8@16", "v20@0:8B16", "v48@0:8{CGRect={CGPoint=dd}{CGSize=dd}}16"},
    {"v32@0:8@16@24", "@32@0:8@16q24", "B32@0:8@16^@24", "v32@0:8@16@?24"},
    {"v40@0:8@16@24@32", "@40@0:8@16@24^@32", "v36@0:8@16B24@?28", "v40@0:8@16q24@?32"},
};

#define PICK(model, array) ((array)[model_random((model), COUNT_OF(array))])

Model model_new(Arena *arena)
{
    return (Model){arena, .random = 1};
}

/* The high bits of a 64-bit linear congruential generator. */
uint32_t model_random(Model *model, uint32_t below)
{
    model->random = model->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((model->random >> 32) * below >> 32);
}

/* Favours the first few heavily, as code favours init and UIView. */
static uint32_t popular(Model *model, uint32_t below)
{
    for (int i = 0; i < 4; i++)
        below = 1 + model_random(model, below);
    return below - 1;
}

static char *add_nouns(Model *model, char *end, uint32_t count)
{
    while (count--)
        end = stpcpy(end, PICK(model, NOUNS));
    return end;
}

/* Lengthens the name until no other is the same. */
static const char *unique_name(Model *model, char *name, char *end, const char *suffix)
{
    for (stpcpy(end, suffix); map_get(&model->names, name).number; stpcpy(end, suffix))
        end = add_nouns(model, end, 1);
    const char *kept = arena_strdup(model->arena, name);
    map_add(model->arena, &model->names, kept);
    return kept;
}

static const char *new_type_name(Model *model, uint32_t image, uint32_t nouns)
{
    char name[256] = {(char)('A' + image % 26), (char)('A' + image / 26 % 26), (char)('A' + image * 7 % 23)};
    return unique_name(model, name, add_nouns(model, name + 3, nouns), "");
}

static uint32_t new_selector(Model *model)
{
    static const uint8_t argument_counts[] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 3};
    uint32_t arguments = PICK(model, argument_counts);
    char name[256], *end = stpcpy(name, PICK(model, VERBS));
    end = add_nouns(model, end, 2 + model_random(model, 2));
    for (uint32_t i = 1; i < arguments; i++)
        end = add_nouns(model, stpcpy(stpcpy(end, ":"), PICK(model, JOINTS)), 1);
    const char *types = PICK(model, TYPES[arguments]);
    VEC_PUSH(model->arena, &model->selectors, {unique_name(model, name, end, arguments ? ":" : ""), types});
    return model->selectors.count - 1;
}

static bool span_find(const Model *model, Span methods, uint32_t selector, uint32_t *found)
{
    SPAN_EACH (method, methods)
        if (model->methods.items[method] == selector) {
            *found = method;
            return true;
        }
    return false;
}

/* A class overrides its superclass's methods, and a category its class's. */
static uint32_t choose_selector(Model *model, const ModelBody *body, int side)
{
    int32_t overridden = body->category ? (int32_t)body->owner : model->classes.items[body->owner].superclass;
    uint32_t roll = model_random(model, 100), selector, repeated;
    if (roll < 40 || overridden == NO_INDEX)
        return new_selector(model);
    Span above = model->bodies.items[model->classes.items[overridden].own].methods[side];
    if (roll < 55 && above.count)
        selector = model->methods.items[above.first + model_random(model, above.count)];
    else
        selector = popular(model, model->selectors.count);
    return span_find(model, body->methods[side], selector, &repeated) ? new_selector(model) : selector;
}

static void add_methods(Model *model, ModelBody *body, uint32_t count, bool only_new)
{
    uint32_t counts[2] = {count - count / 8, count / 8};
    for (int side = 0; side < 2; side++)
        for (body->methods[side].first = model->methods.count; counts[side]--; body->methods[side].count++)
            VEC_PUSH(model->arena, &model->methods,
                     only_new ? new_selector(model) : choose_selector(model, body, side));
}

/* Shares an image's methods out unevenly: most bodies are small, and a few have a hundred. */
static void fill_bodies(Model *model, const ModelImage *image, bool plugin)
{
    uint64_t *ends = ARENA_ARRAY(model->arena, uint64_t, image->bodies.count), total = 0;
    for (uint32_t i = 0; i < image->bodies.count; i++) {
        uint32_t weight = 1 + model_random(model, 1 + model_random(model, 1 + model_random(model, 1000)));
        ends[i] = total += image->bodies.first + i ? weight : ROOT_WEIGHT;
    }
    uint32_t spare = image->methods.count - image->bodies.count, given = 0;
    for (uint32_t i = 0; i < image->bodies.count; i++) {
        ModelBody *body = &model->bodies.items[image->bodies.first + i];
        uint32_t share = (uint32_t)(ends[i] * spare / total) - given;
        add_methods(model, body, 1 + share, plugin && body->owner < image->classes.first);
        given += share;
    }
}

/* A class of this image, or else one of the first `visible`. */
static uint32_t choose_class(Model *model, const ModelImage *image, uint32_t visible)
{
    uint32_t own = model->classes.count - image->classes.first;
    if (own && (!visible || model_random(model, 100) < 60))
        return image->classes.first + model_random(model, own);
    return popular(model, visible);
}

static void add_class(Model *model, const ModelImage *image, uint32_t visible)
{
    ModelClass cls = {"NSObject", NO_INDEX, .own = model->bodies.count, .newest = model->bodies.count};
    if (model->classes.count) {
        uint32_t parent = model_random(model, 100) < 30 ? 0 : choose_class(model, image, visible);
        parent = model->classes.items[parent].depth < DEEPEST_CLASS ? parent : 0;
        cls.name = new_type_name(model, model->images.count, 2 + model_random(model, 3));
        cls.superclass = (int32_t)parent;
        cls.depth = model->classes.items[parent].depth + 1;
    }
    VEC_PUSH(model->arena, &model->bodies, {NULL, model->classes.count, model->images.count, NO_INDEX});
    VEC_PUSH(model->arena, &model->classes, cls);
}

static void add_category(Model *model, const ModelImage *image, uint32_t visible)
{
    uint32_t owner = model_random(model, 1000) < 15 ? 0 : choose_class(model, image, visible);
    ModelClass *cls = &model->classes.items[owner];
    VEC_PUSH(model->arena, &model->bodies,
             {new_type_name(model, model->images.count, 1), owner, model->images.count, (int32_t)cls->newest});
    cls->newest = model->bodies.count - 1;
}

static void add_image(Model *model, uint32_t class_count, bool plugin)
{
    uint32_t category_count = class_count / CLASSES_PER_CATEGORY;
    uint32_t visible = plugin && model->images.count ? model->images.items[0].classes.count : model->classes.count;
    ModelImage image = {
        .name = new_type_name(model, model->images.count, 1),
        .classes = {model->classes.count, class_count},
        .bodies = {model->bodies.count, class_count + category_count},
        .methods = {model->methods.count, class_count * METHODS_PER_CLASS},
    };
    for (uint32_t i = 0; i < class_count; i++)
        add_class(model, &image, visible);
    for (uint32_t i = 0; i < category_count; i++)
        add_category(model, &image, visible);
    fill_bodies(model, &image, plugin);
    VEC_PUSH(model->arena, &model->images, image);
}

void model_grow(Model *model, uint32_t image_count)
{
    static const uint32_t class_counts[] = {100, 20, 300, 50, 700, 30, 200, 70, 400, 130};
    while (model->images.count < image_count)
        add_image(model, class_counts[model->images.count % COUNT_OF(class_counts)], false);
}

uint32_t model_add_plugin(Model *model, uint32_t class_count)
{
    add_image(model, class_count, true);
    return model->images.count - 1;
}

Answer model_resolve(const Model *model, uint32_t cls, int side, uint32_t selector)
{
    for (int32_t each = (int32_t)cls; each != NO_INDEX; each = model->classes.items[each].superclass)
        for (int32_t body = (int32_t)model->classes.items[each].newest; body != NO_INDEX;
             body = model->bodies.items[body].older) {
            Answer answer = {&model->bodies.items[body]};
            if (span_find(model, answer.body->methods[side], selector, &answer.method))
                return answer;
        }
    /* The root metaclass inherits from the root class. */
    return side ? model_resolve(model, 0, 0, selector) : (Answer){0};
}
