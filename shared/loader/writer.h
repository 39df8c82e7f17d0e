/* Appends to a segment. One thread at a time; nothing that it does shows until writer_publish(). */
#pragma once

#include "segment_file.h"
#include "snapshot.h"

#define SEGMENT_MAX_BYTES ((size_t)UINT32_MAX - 0xffff)

/* Shared between a world's writer, the server, and reports in progress. */
typedef struct Segment {
    atomic_uint references;
    int fd; /* read-only */
    Mapping mapping;
} Segment;

Segment *segment_ref(Segment *segment);
void segment_unref(Segment *segment);
/* Tells readers to ask for the world's segment again. */
void segment_retire(Segment *segment);

typedef struct Writer {
    Segment *segment;
    Snapshot view; /* of everything written so far, through `draft` */
    Commit draft;
    Ref used;
    Ref populated; /* the pages below this have been asked for */
    Ref sealed;    /* the end of the last commit: what lies below may be visible */
    size_t room;   /* `used` may not pass this */
    bool full;
    Arena *arena; /* unwound when the segment is full */
} Writer;

int writer_open(Writer *writer, Arena *arena, Error *error);
void writer_close(Writer *writer);
/* Moves to a copy in a larger segment, unless this one has room for `bytes` more. Refs stay good; pointers do not. */
int writer_reserve(Writer *writer, size_t bytes, Error *error);
/* Ends a write with its commit record. */
void writer_seal(Writer *writer, uint64_t generation);
void writer_publish(Writer *writer);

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
/* Sets a stamp, unless it is set. */
void writer_stamp(Writer *writer, Link *stamp);
/* These link a record that is complete, by its `next` field. */
void writer_push(Link *head, Ref record, Ref *next);
void writer_chain(Chain *chain, Ref record, Ref *next);
void writer_push_node(Writer *writer, Link *head, Ref target);

/* Makes room for `more` records, so that one large batch outgrows a table once. */
void table_reserve(Writer *writer, Table *table, size_t more);
/* Each of these finds the record, or adds it. */
Ref table_intern(Writer *writer, Table *table, const char *text);
Ref table_intern_hashed(Writer *writer, Table *table, Bytes text, uint32_t hash);
Ref table_name(Writer *writer, Table *table, const char *text);
/* The same, but a Name that is written already, if `prepared` is not 0, is added in place of a new one. */
Ref table_adopt_name(Writer *writer, Table *table, const char *text, Ref prepared);
Bucket *table_bucket(Writer *writer, Table *table, uint32_t a, uint32_t b);
