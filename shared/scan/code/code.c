/* Runs the parts of the code reader in their order. code.h says what each does. */
#include "code.h"

#include "brief.h"
#include "functions.h"
#include "relocations.h"
#include "tracker.h"

enum { BYTES_PER_REFERENCE = 12 };

/* NULL for one that is not decoded. */
static const Architecture *architecture_of(uint32_t cpu)
{
    if (cpu == CPU_ARM64)
        return &ARCHITECTURE_ARM64;
    return cpu == CPU_X86_64 ? &ARCHITECTURE_X86_64 : NULL;
}

static void read_functions(CodeReader *reader, const Architecture *architecture)
{
    /* Room that is never written costs nothing, and compiled code has fewer references than this. */
    uint64_t code_size = 0;
    VEC_EACH (function, &reader->facts.functions)
        code_size += function->size;
    VEC_RESERVE(reader->arena, &reader->facts.references, (uint32_t)(code_size / BYTES_PER_REFERENCE));

    Tracker tracker = {reader, architecture, .stack = ARENA_ARRAY(reader->arena, StackSlot, STACK_SLOTS)};
    Map relocations = {0};
    if (reader->image->pack.kind == PACK_KIND_OBJECTS) {
        relocations_read(reader, &relocations);
        tracker.relocations = &relocations;
    }
    VEC_EACH (function, &reader->facts.functions)
        tracker_read_function(&tracker, function);
    functions_name(reader);
}

void code_read(MappedImage *image)
{
    CodeReader reader = {image, image->arena, image->files.items->cpu};
    const Architecture *architecture = architecture_of(reader.cpu);
    if (architecture)
        functions_find(&reader);
    targets_prepare(&reader);
    if (architecture)
        read_functions(&reader, architecture);
    targets_add_unplaced(&reader);
    if (image->pack.kind != PACK_KIND_OBJECTS)
        VEC_EACH (section, &image->files.items->sections)
            VEC_PUSH(image->arena, &reader.facts.sections, {section->address, section->size});
    pack_add_fact(image->arena, &image->pack, &FACT_REFERENCES, &reader.facts);
}

void code_read_briefly(MappedImage *image)
{
    Brevity brief;
    CodeReader reader = {image, image->arena, image->files.items->cpu, .brief = &brief};
    const Architecture *architecture = architecture_of(reader.cpu);
    if (!architecture || image->pack.kind == PACK_KIND_OBJECTS) {
        code_read(image);
        return;
    }
    if (brief_prepare(image, &brief)) {
        functions_find(&reader);
        targets_prepare(&reader);
        read_functions(&reader, architecture);
        brief_drop_functions(&reader);
    }
    pack_add_fact(image->arena, &image->pack, &FACT_BRIEF_REFERENCES, &reader.facts);
}
