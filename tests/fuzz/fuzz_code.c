/* The reader of machine code and strings. The fact that it writes must be one that questions can read. */
#include "bounds.h"
#include "describe.h"
#include "fuzz.h"
#include "mentions.h"
#include "references.h"

typedef struct {
    Arena arena;
    Error error;
    Bytes input;
} Run;

static const void *decode_fact(Run *run, const PackImage *image, const FactKind *kind)
{
    const void *holder;
    REQUIRE(fact_decode(&run->arena, kind, pack_find_fact(image, kind), &holder, &run->error) == 0);
    return holder;
}

static int read_code(void *context)
{
    Run *run = context;
    Part part = {"input", "input", run->input, .resource_words = &(WordsFound){0}};
    Description description;
    int r = describe_image(&run->arena, &part, 1, CODE_READ_BRIEFLY, &description, &run->error);
    if (r < 0)
        return r;
    PackImage image;
    REQUIRE(pack_image_decode(&run->arena, description.encoded, &image, &run->error) == 0);
    if (!pack_find_fact(&image, &FACT_REFERENCES).data)
        decode_fact(run, &image, &FACT_BRIEF_REFERENCES);

    r = describe_image(&run->arena, &part, 1, CODE_READ_WHOLE, &description, &run->error);
    if (r < 0)
        return r;
    REQUIRE(pack_image_decode(&run->arena, description.encoded, &image, &run->error) == 0);
    decode_fact(run, &image, &FACT_MENTIONS);
    const References *references = decode_fact(run, &image, &FACT_REFERENCES);
    VEC_EACH (function, &references->functions) {
        REQUIRE(function->size && function->member <= image.members.count);
        REQUIRE(references_function_at(references, function->address) == function);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Run run = {.arena.limit = 512 * MIB, .input = {data, size}};
    arena_run(&run.arena, read_code, &run, &run.error);
    arena_free(&run.arena);
    return 0;
}
