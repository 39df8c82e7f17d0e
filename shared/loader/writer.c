#include "writer.h"

#include <linux/mman.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

/* A memfd takes memory only where it is touched, so a generous size costs nothing and spares readers a new mapping. */
enum { FIRST_SEGMENT_BYTES = 4 << 20, SEGMENT_GROWTH = 8, FIRST_TABLE_SLOTS = 8 };

static int segment_create(size_t size, Segment **created, Error *error)
{
    Segment *segment = calloc(1, sizeof *segment);
    if (!segment)
        return error_set(error, ERROR_SYSTEM, "out of memory");
    int fd = sealed_memory_create("objcd-world", size, &segment->mapping, error);
    if (fd < 0) {
        free(segment);
        return fd;
    }
    segment->fd = fd;
    atomic_init(&segment->references, 1);
    *created = segment;
    return 0;
}

Segment *segment_ref(Segment *segment)
{
    atomic_fetch_add(&segment->references, 1);
    return segment;
}

void segment_unref(Segment *segment)
{
    if (!segment || atomic_fetch_sub(&segment->references, 1) > 1)
        return;
    mapping_close(&segment->mapping);
    close(segment->fd);
    free(segment);
}

void segment_retire(Segment *segment)
{
    link_store(&((SegmentHeader *)segment->mapping.base)->retired, 1);
}

/*
 * Look-ups all over a large world wait mostly for page tables. Few systems give shared memory huge pages by default,
 * but Linux 6.1 and later collapse a range that has a page in it.
 */
static void use_huge_pages(char *start, size_t size)
{
    for (size_t at = 0; at + HUGE_PAGE <= size; at += HUGE_PAGE)
        madvise(start + at, 1, MADV_POPULATE_WRITE);
    madvise(start, size, MADV_COLLAPSE);
}

/* One call costs far less than a fault for each page. It is only advice. */
static void populate(Writer *writer, const Mapping *mapping, size_t end)
{
    enum { BLOCK = 64 * 1024, LARGE_SEGMENT_BYTES = 64 << 20 };
    size_t block = mapping->size < LARGE_SEGMENT_BYTES ? BLOCK : HUGE_PAGE;
    end = (end + block - 1) / block * block;
    if (end > mapping->size)
        end = mapping->size;
    size_t size = end - writer->populated;
    if (block == HUGE_PAGE)
        use_huge_pages(mapping->base + writer->populated, size);
    madvise(mapping->base + writer->populated, size, MADV_POPULATE_WRITE);
    writer->populated = (Ref)end;
}

static void adopt(Writer *writer, Segment *segment)
{
    segment_unref(writer->segment);
    writer->segment = segment;
    writer->view.base = segment->mapping.base;
    writer->room = segment->mapping.size;
    *EDIT(SegmentHeader, writer, 0) =
        (SegmentHeader){SEGMENT_MAGIC, SEGMENT_LAYOUT, .size = segment->mapping.size, .seed = writer->view.seed};
}

int writer_open(Writer *writer, Arena *arena, Error *error)
{
    Segment *segment;
    *writer =
        (Writer){.view = {.commit = &writer->draft, .end = UINT32_MAX}, .used = sizeof(SegmentHeader), .arena = arena};
    if (getentropy(&writer->view.seed, sizeof writer->view.seed) < 0)
        return error_set_errno(error, ERROR_SYSTEM, "cannot get a random seed");
    int r = segment_create(FIRST_SEGMENT_BYTES, &segment, error);
    if (r < 0)
        return r;
    adopt(writer, segment);
    Commit *draft = &writer->draft;
    Table *tables[] = {&draft->gdb_objc_realized_classes,
                       &draft->placeholder_names,
                       &draft->protocols,
                       &draft->selectors,
                       &draft->strings,
                       &draft->overrides,
                       &draft->changes};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        *tables[i] = (Table){WRITER_ARRAY(Word, writer, FIRST_TABLE_SLOTS).items, FIRST_TABLE_SLOTS};
    draft->initialize = table_intern(writer, &draft->selectors, "initialize");
    draft->word_size = 8;
    return 0;
}

void writer_close(Writer *writer)
{
    segment_unref(writer->segment);
    writer->segment = NULL;
}

int writer_reserve(Writer *writer, size_t bytes, Error *error)
{
    const Mapping *old = &writer->segment->mapping;
    if (writer->used + bytes <= old->size || old->size == SEGMENT_MAX_BYTES)
        return 0;
    Segment *segment;
    size_t size = SEGMENT_GROWTH * (writer->used + bytes);
    int r = segment_create(size < SEGMENT_MAX_BYTES ? size : SEGMENT_MAX_BYTES, &segment, error);
    if (r < 0)
        return r;
    writer->populated = 0;
    populate(writer, &segment->mapping, writer->used);
    memcpy(segment->mapping.base + sizeof(SegmentHeader), old->base + sizeof(SegmentHeader),
           writer->used - sizeof(SegmentHeader));
    adopt(writer, segment);
    return 0;
}

void writer_seal(Writer *writer, uint64_t generation)
{
    writer->draft.generation = generation;
    writer_add(writer, &writer->draft, sizeof(Commit), alignof(Commit));
    writer->sealed = writer->used;
}

void writer_publish(Writer *writer)
{
    link_store(&EDIT(SegmentHeader, writer, 0)->commit, writer->sealed - (Ref)sizeof(Commit));
}

Ref writer_alloc(Writer *writer, size_t size, size_t alignment)
{
    size_t start = (writer->used + alignment - 1) & ~(alignment - 1);
    if (start + size > writer->room) {
        writer->full = true;
        arena_unwind(writer->arena);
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

void writer_stamp(Writer *writer, Link *stamp)
{
    if (!link_load(stamp))
        link_store(stamp, writer->used);
}

void writer_push(Link *head, Ref record, Ref *next)
{
    *next = link_load(head);
    link_store(head, record);
}

void writer_chain(Chain *chain, Ref record, Ref *next)
{
    *next = chain->head;
    *chain = (Chain){record, chain->count + 1};
}

void writer_push_node(Writer *writer, Link *head, Ref target)
{
    link_store(head, WRITER_ADD(Node, writer, link_load(head), target));
}

static void table_store(Writer *writer, const Table *table, uint64_t bits)
{
    Word *slots = EDIT(Word, writer, table->slots);
    uint32_t slot = slot_for_hash((uint32_t)(bits >> 32), table->capacity);
    while (word_load(&slots[slot]))
        slot = slot_after(slot, table->capacity);
    word_store(&slots[slot], bits);
}

/* Never more than three quarters full. As in objc4, the first batch sizes the name table at 4/3 of its classes. */
void table_reserve(Writer *writer, Table *table, size_t more)
{
    size_t capacity = ((table->count + more) * 4 + 2) / 3;
    if (capacity <= table->capacity)
        return;
    if (capacity < (size_t)table->capacity * 2)
        capacity = (size_t)table->capacity * 2;
    Table grown = {writer_alloc(writer, capacity * sizeof(Word), alignof(Word)), (uint32_t)capacity, table->count};
    for (uint32_t i = 0; i < table->capacity; i++) {
        uint64_t bits = word_load(EDIT(Word, writer, table->slots) + i);
        if (bits)
            table_store(writer, &grown, bits);
    }
    *table = grown;
}

static Ref table_insert(Writer *writer, Table *table, uint32_t hash, Ref record)
{
    table_reserve(writer, table, 1);
    table_store(writer, table, (uint64_t)hash << 32 | record);
    table->count++;
    return record;
}

static Ref find_or_add_text(Writer *writer, Table *table, size_t offset, size_t alignment, Bytes bytes, uint32_t hash)
{
    Ref ref = table_find_text(&writer->view, table, offset, bytes, hash);
    if (ref)
        return ref;
    ref = writer_alloc(writer, offset + bytes.size + 1, alignment);
    memcpy(EDIT(char, writer, ref + offset), bytes.data, bytes.size);
    return table_insert(writer, table, hash, ref);
}

Ref table_intern(Writer *writer, Table *table, const char *text)
{
    return table_intern_hashed(writer, table, bytes_of(text), hash_of_text(&writer->view, bytes_of(text)));
}

Ref table_intern_hashed(Writer *writer, Table *table, Bytes text, uint32_t hash)
{
    return find_or_add_text(writer, table, 0, 1, text, hash);
}

Ref table_name(Writer *writer, Table *table, const char *text)
{
    return find_or_add_text(writer, table, offsetof(Name, text), alignof(Name), bytes_of(text),
                            hash_of_text(&writer->view, bytes_of(text)));
}

Ref table_adopt_name(Writer *writer, Table *table, const char *text, Ref prepared)
{
    uint32_t hash = hash_of_text(&writer->view, bytes_of(text));
    if (!prepared || table_find_text(&writer->view, table, offsetof(Name, text), bytes_of(text), hash))
        return table_name(writer, table, text);
    return table_insert(writer, table, hash, prepared);
}

Bucket *table_bucket(Writer *writer, Table *table, uint32_t a, uint32_t b)
{
    Ref ref = ref_of(&writer->view, table_find_bucket(&writer->view, table, a, b));
    if (!ref)
        ref = table_insert(writer, table, hash_of_pair(&writer->view, a, b), WRITER_ADD(Bucket, writer, {a, b}));
    return EDIT(Bucket, writer, ref);
}
