/* A crash report or a log: the reader by itself, and then `why_report` on an empty world. */
#include "crash/crash_log.h"
#include "fuzz.h"
#include "memory_world.h"

static bool is_bounded(const char *text)
{
    return !text || strlen(text) <= CRASH_MOST_TEXT;
}

static void check_crash(const Crash *crash)
{
    const Failure *failure = &crash->failure;
    REQUIRE(failure->subject || failure->kind <= FAILURE_REDACTED);
    REQUIRE((failure->selector != NULL) == (failure->kind == FAILURE_SELECTOR));
    REQUIRE(failure->kind > FAILURE_REDACTED || crash->backtrace.frames.count);
    REQUIRE(is_bounded(failure->subject) && is_bounded(failure->importer) && is_bounded(crash->process.path));
    REQUIRE(crash->backtrace.frames.count <= CRASH_MOST_FRAMES);
    VEC_EACH (frame, &crash->backtrace.frames) {
        REQUIRE(is_bounded(frame->image) && is_bounded(frame->symbol));
        REQUIRE(!frame->uuid || strlen(frame->uuid) == strlen("01234567-89AB-CDEF-0123-456789ABCDEF"));
    }
}

static void check_reader(Bytes text)
{
    Arena arena = {0};
    Arena per_crash = {0};
    Arena per_line = {0};
    CrashLog log;
    Error error;
    int r = crash_log_read((CrashMemory){&arena, &per_crash, &per_line}, text, text.size % 2, &log, &error);

    /* The crashes must not point into the reader's own memory. */
    arena_free(&per_crash);
    arena_free(&per_line);
    REQUIRE(r < 0 || (log.crashes.count >= 1 && log.crashes.count <= CRASH_MOST_CRASHES));
    VEC_EACH (crash, &log.crashes)
        check_crash(crash);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Bytes text = {data, size};
    check_reader(text);

    MemoryWorld memory;
    memory_world_open(&memory);
    memory_world_write(&memory, "allocate_class", MAP_OF({"class", value_text("Cart")}));
    memory_world_write(&memory, "register_class", MAP_OF({"class", value_text("Cart")}));
    memory_world_query(&memory, "why_report", MAP_OF({"report", value_bytes(text)}));
    memory_world_close(&memory);
    return 0;
}
