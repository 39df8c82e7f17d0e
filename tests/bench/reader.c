/* Wraps libobjcd's calls for the benchmark, so that a failure ends the run. */
#include "reader.h"

objcd_reader *reader_open(Bench *bench, const char *world)
{
    objcd_client *client;
    objcd_reader *reader;
    objcd_error error;
    if (objcd_connect(bench_path(bench, "objcd.socket"), 0, &client, &error) < 0 ||
        objcd_reader_open(client, world, &reader, &error) < 0)
        fail("%s", error.message);
    objcd_disconnect(client);
    return reader;
}

objcd_snapshot *reader_snapshot(objcd_reader *reader)
{
    objcd_snapshot *snapshot;
    objcd_error error;
    if (objcd_snapshot_take(reader, &snapshot, &error) < 0)
        fail("%s", error.message);
    return snapshot;
}

void reader_ask(objcd_snapshot *snapshot, const Query *queries, uint32_t count)
{
    for (const Query *query = queries; query < queries + count; query++)
        query_check_imp(query, objcd_lookup_name(snapshot, query->side, query->class_name, query->selector));
}

void reader_check_image(Bench *bench, const char *world, uint32_t image)
{
    QueryList queries = queries_of_image(bench, image);
    objcd_reader *reader = reader_open(bench, world);
    reader_ask(reader_snapshot(reader), queries.items, queries.count);
    objcd_reader_close(reader);
    bench->checked += queries.count;
}
