/* The segment's allocator, its growth, and the sealing, publishing and undoing of a write. writer.h has the rules. */
#include "writer.h"

#include <assert.h>
#include <setjmp.h>

/* Memory costs only where it is touched, so a generous size is free, and spares readers a new mapping. */
enum { FIRST_SEGMENT_BYTES = 4 << 20, SEGMENT_GROWTH = 8 };

/* Where the work goes when the segment is full. That is all that a jump to it ever means. */
typedef struct WriterExit {
    jmp_buf target;
} WriterExit;

/*
 * Asks for the pages up to `end` in blocks, which costs far less than a fault for each. A large segment gets huge
 * pages, since look-ups all over it would otherwise wait mostly for page tables.
 */
static void populate(Writer *writer, const Mapping *mapping, size_t end)
{
    enum { SMALL_BLOCK = 64 * 1024, LARGE_SEGMENT_BYTES = 64 << 20 };
    bool is_large = mapping->size >= LARGE_SEGMENT_BYTES;
    size_t block = is_large ? HUGE_PAGE : SMALL_BLOCK;
    end = (end + block - 1) / block * block;
    if (end > mapping->size)
        end = mapping->size;
    if (is_large)
        os_populate_huge(mapping->base + writer->populated, end - writer->populated);
    else
        os_populate(mapping->base + writer->populated, end - writer->populated);
    writer->populated = (Ref)end;
}

void writer_update_system(Writer *writer)
{
    writer->view.system = commit_system(writer->view.base, &writer->draft, writer->mapped_system);
}

/* Takes over the caller's reference. */
static void move_to(Writer *writer, Segment *segment)
{
    segment_unref(writer->segment);
    writer->segment = segment;
    writer->view.base = segment->mapping.base;
    writer_update_system(writer);
    writer->room = segment->mapping.size;
}

static void write_header(Writer *writer)
{
    *EDIT(SegmentHeader, writer, 0) = (SegmentHeader){
        .magic = SEGMENT_MAGIC,
        .layout = SEGMENT_LAYOUT,
        .size = writer->segment->mapping.size,
        .seed = writer->view.seed,
    };
}

int writer_open(Writer *writer, const SegmentHost *host, Error *error)
{
    *writer = (Writer){.view = {.commit = &writer->draft, .end = UINT32_MAX}, .used = sizeof(SegmentHeader)};
    if (!os_random(&writer->view.seed, sizeof writer->view.seed))
        return error_set_errno(error, ERROR_SYSTEM, "cannot get a random seed");
    Segment *segment;
    int r = segment_create(host, FIRST_SEGMENT_BYTES, &segment, error);
    if (r < 0)
        return r;
    move_to(writer, segment);
    write_header(writer);
    return 0;
}

void writer_close(Writer *writer)
{
    writer_keep(writer);
    segment_unref(writer->segment);
    writer->segment = NULL;
}

void writer_begin(Writer *writer)
{
    WriterUndo *undo = &writer->undo;
    assert(!undo->segment);
    undo->segment = segment_ref(writer->segment);
    undo->draft = writer->draft;
    undo->used = writer->used;
    undo->populated = writer->populated;
    undo->sealed = writer->sealed;
}

void writer_keep(Writer *writer)
{
    WriterUndo *undo = &writer->undo;
    segment_unref(undo->segment);
    arena_free(&undo->arena);
    *undo = (WriterUndo){.arena = undo->arena};
}

static void restore_older_records(Writer *writer)
{
    /* Newest first, since one word may have been changed twice. */
    for (uint32_t i = writer->undo.overwritten.count; i-- > 0;) {
        const Overwritten *old = &writer->undo.overwritten.items[i];
        if (old->is_link)
            link_store(EDIT(Link, writer, old->ref), (Ref)old->value);
        else
            word_store(EDIT(Word, writer, old->ref), old->value);
    }
}

void writer_undo(Writer *writer)
{
    WriterUndo *undo = &writer->undo;
    assert(undo->segment);
    if (writer->segment != undo->segment) {
        /* The write went to a copy, so the segment that it started from is untouched. */
        move_to(writer, segment_ref(undo->segment));
        writer->populated = undo->populated;
        writer->used = undo->used;
    } else if (undo->was_followable && writer->segment->host->has_readers) {
        /* A reader that is skipping one of the new records still needs its `next`, so they stay where they are. */
        restore_older_records(writer);
        writer->wasted += writer->used - undo->used;
    } else {
        restore_older_records(writer);
        memset(EDIT(char, writer, undo->used), 0, writer->used - undo->used);
        writer->used = undo->used;
    }
    writer->draft = undo->draft;
    writer_update_system(writer);
    writer->sealed = undo->sealed;
    writer_keep(writer);
}

bool writer_run(Writer *writer, int (*work)(void *context), void *context, int *result)
{
    WriterExit exit;
    writer->exit = &exit;
    if (setjmp(exit.target)) {
        writer->exit = NULL;
        return false;
    }
    *result = work(context);
    writer->exit = NULL;
    return true;
}

int writer_reserve(Writer *writer, size_t bytes, Error *error)
{
    assert(writer->used == writer->undo.used && !writer->undo.overwritten.count);
    const Mapping *old = &writer->segment->mapping;
    if (writer->used + bytes <= old->size || old->size == SEGMENT_MAX_BYTES)
        return 0;
    size_t size = SEGMENT_GROWTH * (writer->used + bytes);
    if (size > SEGMENT_MAX_BYTES)
        size = SEGMENT_MAX_BYTES;
    Segment *segment;
    int r = segment_create(writer->segment->host, size, &segment, error);
    if (r < 0)
        return r;

    writer->populated = 0;
    populate(writer, &segment->mapping, writer->used);
    size_t header = sizeof(SegmentHeader);
    memcpy(segment->mapping.base + header, old->base + header, writer->used - header);
    move_to(writer, segment);
    write_header(writer);
    return 0;
}

void writer_seal(Writer *writer, uint64_t generation)
{
    writer->draft.generation = generation;
    writer_add(writer, &writer->draft, sizeof(Commit), alignof(Commit));
    writer->sealed = writer->used;
}

static Ref last_commit(const Writer *writer)
{
    assert(writer->sealed);
    return writer->sealed - (Ref)sizeof(Commit);
}

void writer_publish(Writer *writer)
{
    assert(!writer->undo.segment); /* what readers have seen cannot be taken back */
    link_store(&EDIT(SegmentHeader, writer, 0)->commit, last_commit(writer));
}

Snapshot writer_snapshot(const Writer *writer)
{
    Snapshot snapshot = writer->view;
    snapshot.commit = AT(Commit, &writer->view, last_commit(writer));
    snapshot.end = writer->sealed;
    return snapshot;
}

Ref writer_alloc(Writer *writer, size_t size, size_t alignment)
{
    size_t start = (writer->used + alignment - 1) & ~(alignment - 1);
    if (start + size > writer->room) {
        assert(writer->exit);
        longjmp(writer->exit->target, 1);
    }
    writer->used = (Ref)(start + size);
    if (writer->used > writer->populated)
        populate(writer, &writer->segment->mapping, writer->used);
    return (Ref)start;
}

Ref writer_add(Writer *writer, const void *record, size_t size, size_t alignment)
{
    Ref ref = writer_alloc(writer, size, alignment);
    memcpy(EDIT(char, writer, ref), record, size);
    return ref;
}

Ref writer_text(Writer *writer, const char *text)
{
    return text && *text ? writer_add(writer, text, strlen(text) + 1, 1) : 0;
}

/* If the word is older than this write, notes what it holds, and gives true. */
static bool note_old_value(Writer *writer, const void *word, bool is_link, uint64_t value)
{
    Ref ref = ref_of(&writer->view, word);
    if (ref >= writer->undo.used)
        return false;
    VEC_PUSH(&writer->undo.arena, &writer->undo.overwritten, {ref, is_link, value});
    return true;
}

void writer_store_link(Writer *writer, Link *head, Ref record)
{
    if (note_old_value(writer, head, true, link_load(head)))
        writer->undo.was_followable = true;
    link_store(head, record);
}

void writer_store_word(Writer *writer, Word *word, uint64_t bits)
{
    note_old_value(writer, word, false, word_load(word));
    word_store(word, bits);
}

/* A reader only compares a stamp with its own end, and never follows it. */
void writer_stamp(Writer *writer, Link *stamp)
{
    if (link_load(stamp))
        return;
    note_old_value(writer, stamp, true, 0);
    link_store(stamp, writer->used);
}

void writer_push(Writer *writer, Link *head, Ref record, Ref *next)
{
    assert(!writer_has_sealed(writer, record));
    *next = link_load(head);
    writer_store_link(writer, head, record);
}

void writer_chain(Chain *chain, Ref record, Ref *next)
{
    *next = chain->head;
    *chain = (Chain){record, chain->count + 1};
}

void writer_push_node(Writer *writer, Link *head, Ref target)
{
    Ref node = WRITER_ADD(Node, writer, link_load(head), target);
    writer_store_link(writer, head, node);
}
