/*
 * Appends records to a segment. One thread at a time may use a Writer.
 *
 * docs/design.md tells how a write becomes visible, and this is the segment's part in it. A reader starts from the
 * Commit that the header points to, and disregards every record that lies beyond that Commit. So the writer can work in
 * the open:
 *
 *   1. It appends records, and links them into older ones. Readers skip those links, as they point too far.
 *   2. writer_seal() appends a new Commit. Still nothing shows, since the header points to the old one.
 *   3. writer_publish() points the header to the new Commit. That one atomic store shows the whole write.
 *
 * Before step 3, a write can be taken back with writer_undo(). For that, every change to an older record must go
 * through writer_store_link() or writer_store_word(), which note what was there.
 */
#pragma once

#include "segment_memory.h"
#include "snapshot.h"

#define SEGMENT_MAX_BYTES ((size_t)UINT32_MAX - 0xffff)

/* What a Link or a Word of an older record held before this write. */
typedef struct {
    Ref ref;
    bool is_link;
    uint64_t value;
} Overwritten;

/* How things stood at writer_begin(), and what has been changed since. */
typedef struct {
    Segment *segment; /* NULL between writes */
    Commit draft;
    Ref used, populated, sealed;
    Arena arena;
    VEC(Overwritten) overwritten;
    bool was_followable; /* a chain of an older record has led to a new one, so a reader may be passing through it */
} WriterUndo;

typedef struct Writer {
    Segment *segment;
    Snapshot view;        /* of everything written so far, through `draft` */
    Commit draft;         /* the next Commit */
    System mapped_system; /* the host's, if the draft has a system_digest */
    Ref used;
    Ref populated; /* the pages below this have been asked for */
    Ref sealed;    /* the end of the last Commit: what lies below may be visible. 0 before the first */
    size_t wasted; /* bytes of undone writes that could not be used again */
    size_t room;   /* `used` may not pass this */
    WriterUndo undo;
    struct WriterExit *exit; /* of writer_run() */
} Writer;

int writer_open(Writer *writer, const SegmentHost *host, Error *error);
void writer_close(Writer *writer);

/* A write starts with writer_begin(), and ends with writer_keep() or writer_undo(). */
void writer_begin(Writer *writer);
void writer_keep(Writer *writer);
void writer_undo(Writer *writer);

/*
 * Runs work that appends. Allocating never fails: if it would pass `room`, the work is cut short there, and this gives
 * false. Otherwise it gives true, and the work's result. Running out of memory is another matter, and ends the
 * caller's arena_run(), which must cover undo.arena.
 */
bool writer_run(Writer *writer, int (*work)(void *context), void *context, int *result);

/*
 * Moves to a copy in a larger segment, unless this one has room for `bytes` more. Refs stay good, and pointers do not.
 * It must come before the write has appended anything.
 */
int writer_reserve(Writer *writer, size_t bytes, Error *error);
void writer_seal(Writer *writer, uint64_t generation);
void writer_publish(Writer *writer);
/* Gives the view the system that the draft now names. */
void writer_update_system(Writer *writer);
/* The world as of the last writer_seal(), published or not. */
Snapshot writer_snapshot(const Writer *writer);

/* Whether readers may see a record. In such a record only a Link or a Word can change. */
static inline bool writer_has_sealed(const Writer *writer, Ref ref)
{
    return ref < writer->sealed;
}

/* Zeroed. */
Ref writer_alloc(Writer *writer, size_t size, size_t alignment);

#define EDIT(Type, writer, ref) ((Type *)((writer)->segment->mapping.base + (ref)))
#define WRITER_ARRAY(Type, writer, length) \
    ((Array){(length) ? writer_alloc((writer), (size_t)(length) * sizeof(Type), alignof(Type)) : 0, (length)})
/* Appends a record with these initializers, and gives its Ref. */
#define WRITER_ADD(Type, writer, ...) writer_add((writer), &(const Type){__VA_ARGS__}, sizeof(Type), alignof(Type))

Ref writer_add(Writer *writer, const void *record, size_t size, size_t alignment);
/* 0 for NULL or empty text. */
Ref writer_text(Writer *writer, const char *text);

/* Makes a complete record the head of a chain. */
void writer_store_link(Writer *writer, Link *head, Ref record);
void writer_store_word(Writer *writer, Word *word, uint64_t bits);
/* Sets a stamp, unless it is set. */
void writer_stamp(Writer *writer, Link *stamp);
/* These put a complete record at the head of a chain, by its `next` field. */
void writer_push(Writer *writer, Link *head, Ref record, Ref *next);
void writer_chain(Chain *chain, Ref record, Ref *next);
void writer_push_node(Writer *writer, Link *head, Ref target);
