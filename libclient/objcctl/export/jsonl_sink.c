/* Writes each table of an export as TABLE.jsonl in a folder. Until the export is whole, the files have other names. */
#include "files.h"
#include "sink.h"

#include <stdio.h>
#include <unistd.h>

typedef struct {
    const char *path, *partial_path;
    FILE *stream;
    off_t marked;
} TableFile;

typedef struct {
    Sink sink;
    TableFile files[TABLE_COUNT];
} JsonlSink;

static int write_failed(const TableFile *file, Error *error)
{
    return error_set_errno(error, ERROR_STORE, "cannot write %s", file->path);
}

static int mark(Sink *sink, Error *error)
{
    JsonlSink *jsonl = (JsonlSink *)sink;
    for (TableFile *file = jsonl->files; file < jsonl->files + TABLE_COUNT; file++) {
        file->marked = ftello(file->stream);
        if (file->marked < 0)
            return write_failed(file, error);
    }
    return 0;
}

static int take_back(Sink *sink, Error *error)
{
    JsonlSink *jsonl = (JsonlSink *)sink;
    for (TableFile *file = jsonl->files; file < jsonl->files + TABLE_COUNT; file++)
        if (fseeko(file->stream, file->marked, SEEK_SET) < 0 || ftruncate(fileno(file->stream), file->marked) < 0)
            return write_failed(file, error);
    return 0;
}

static int add(Sink *sink, Arena *scratch, TableId table, Value row, Error *error)
{
    TableFile *file = &((JsonlSink *)sink)->files[table];
    if (fputs(format_json(scratch, row), file->stream) == EOF || fputc('\n', file->stream) == EOF)
        return write_failed(file, error);
    return 0;
}

/* Every file is on disk before the first takes its name, so that a full disk leaves the earlier export whole. */
static int finish(Sink *sink, Error *error)
{
    JsonlSink *jsonl = (JsonlSink *)sink;
    for (TableFile *file = jsonl->files; file < jsonl->files + TABLE_COUNT; file++)
        if (fflush(file->stream) == EOF || fsync(fileno(file->stream)) < 0)
            return write_failed(file, error);
    for (TableFile *file = jsonl->files; file < jsonl->files + TABLE_COUNT; file++) {
        if (rename(file->partial_path, file->path) < 0)
            return write_failed(file, error);
        file->partial_path = NULL;
    }
    return 0;
}

static void close_files(Sink *sink)
{
    JsonlSink *jsonl = (JsonlSink *)sink;
    for (TableFile *file = jsonl->files; file < jsonl->files + TABLE_COUNT && file->stream; file++) {
        fclose(file->stream);
        if (file->partial_path)
            unlink(file->partial_path);
    }
}

int sink_open_jsonl(Arena *arena, const char *folder, Sink **sink, Error *error)
{
    JsonlSink *jsonl = ARENA_NEW(arena, JsonlSink);
    jsonl->sink = (Sink){mark, take_back, add, finish, close_files};
    *sink = &jsonl->sink;
    int r = folder_make(arena, folder, error);
    if (r < 0)
        return r;
    for (TableId table = 0; table < TABLE_COUNT; table++) {
        TableFile *file = &jsonl->files[table];
        file->path = arena_printf(arena, "%s/%s.jsonl", folder, EXPORT_TABLES[table].name);
        file->partial_path = arena_printf(arena, "%s.%d.partial", file->path, (int)getpid());
        file->stream = fopen(file->partial_path, "we");
        if (!file->stream)
            return write_failed(file, error);
    }
    return 0;
}
