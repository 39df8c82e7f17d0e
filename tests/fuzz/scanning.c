/* Scans one input in memory, for the fuzz targets, and checks the pack that comes of it. */
#include "fuzz.h"

#include "bounds.h"
#include "scan.h"

typedef struct {
    Arena arena;
    Error error;
    Bytes input;
} Run;

static int scan_and_decode(void *context)
{
    Run *run = context;
    /* The size picks the options, so that every byte stays part of a file that objcd-scan can be given. */
    ScanOptions options = {.every_process = run->input.size % 2 == 0, .arch = run->input.size % 7 ? NULL : "x86_64"};
    Pack pack = {0}, decoded;
    VEC_PUSH(&run->arena, &options.inputs, file_new_stream(&run->arena, "input", run->input));
    int r = scan(&run->arena, &options, &pack, &run->error);
    if (r < 0) {
        REQUIRE(run->error.message[0]);
        return r;
    }
    REQUIRE(pack_decode(&run->arena, pack_encode(&run->arena, &pack), &decoded, &run->error) == 0);
    VEC_EACH (encoded, &decoded.images) {
        PackImage image;
        REQUIRE(pack_image_decode(&run->arena, *encoded, &image, &run->error) == 0);
    }
    return 0;
}

void fuzz_scan(Bytes input)
{
    Run run = {.arena.limit = 512 * MIB, .input = input};
    arena_run(&run.arena, scan_and_decode, &run, &run.error);
    arena_free(&run.arena);
}
