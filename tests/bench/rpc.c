/*
 * Look-ups on the socket, beside Redis.
 *
 * A first pass parses and checks each reply, and keeps its bytes. The timed passes then send the same requests, read
 * as many bytes and compare them, so that the client does the very same work for both servers.
 */
#include "client.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { QUERY_COUNT = 256 * 1024, ROUNDS = 16, PIPELINE_DEPTH = 64, MANY = 256, FILL_DEPTH = 1000 };

typedef struct {
    Bytes request, reply;
} Exchange;

typedef struct {
    const char *name;
    int fd;
    VEC(Exchange) exchanges;
} Server;

/* How queries are sent: so many requests at once, each with so many queries. A width of 0 is one, and no list. */
typedef struct {
    uint32_t depth, width;
} Shape;

static void add_bulk(Arena *arena, TextBuilder *out, const char *text)
{
    text_add(arena, out, text ? arena_printf(arena, "$%zu\r\n%s\r\n", strlen(text), text) : "$-1\r\n");
}

/* Redis holds what objcd's reply tells, without the field names. */
static const char *redis_value(Arena *arena, const Model *model, const Query *query)
{
    const ModelBody *body = query->answer.body;
    if (!body)
        return NULL;
    return arena_printf(arena, "%s %s %s %" PRIx64 " %s", model_class_name(model, body->owner), body->category ?: "-",
                        model->images.items[body->image].name, query->address,
                        model_selector_of(model, query->answer.method)->types);
}

static void redis_set_all(Bench *bench, int fd, QueryList queries)
{
    Arena scratch = {0};
    for (uint32_t next = 0; next < queries.count; arena_reset(&scratch)) {
        TextBuilder request = {0};
        char replies[FILL_DEPTH][sizeof "+OK\r\n" - 1];
        size_t count = 0;
        for (; next < queries.count && count < FILL_DEPTH; next++) {
            const Query *query = &queries.items[next];
            if (!query->answer.body)
                continue;
            text_add(&scratch, &request, "*3\r\n$3\r\nSET\r\n");
            add_bulk(&scratch, &request, query_text(&scratch, query));
            add_bulk(&scratch, &request, redis_value(&scratch, &bench->model, query));
            count++;
        }
        client_send(fd, (Bytes){request.items, request.count});
        client_receive(fd, replies, count * sizeof replies[0]);
    }
    arena_free(&scratch);
}

static QueryList socket_queries(Bench *bench)
{
    model_grow(&bench->model, bench->images);
    return queries_random(bench, (bench_scaled(bench, QUERY_COUNT / MANY / ROUNDS)) * MANY * ROUNDS);
}

/* Redis knows no inheritance, so beside every method it is given the finished answer to each query to come. */
void job_fill_redis(Bench *bench)
{
    int fd = client_connect(bench, "redis.socket");
    redis_set_all(bench, fd, socket_queries(bench));
    for (uint32_t image = 0; image < bench->images; image++)
        redis_set_all(bench, fd, queries_of_image(bench, image));
    close(fd);
}

static Exchange redis_exchange(Bench *bench, Arena *scratch, const Query *queries, Shape shape)
{
    TextBuilder request = {0}, reply = {0};
    for (uint32_t i = 0; i < shape.depth; i++) {
        if (shape.width) {
            text_add(scratch, &request, arena_printf(scratch, "*%u\r\n$4\r\nMGET\r\n", shape.width + 1));
            text_add(scratch, &reply, arena_printf(scratch, "*%u\r\n", shape.width));
        } else {
            text_add(scratch, &request, "*2\r\n$3\r\nGET\r\n");
        }
        for (uint32_t j = 0; j < (shape.width ?: 1); j++, queries++) {
            add_bulk(scratch, &request, query_text(scratch, queries));
            add_bulk(scratch, &reply, redis_value(scratch, &bench->model, queries));
        }
    }
    return (Exchange){{arena_copy(bench->arena, request.items, request.count), request.count},
                      {arena_copy(bench->arena, reply.items, reply.count), reply.count}};
}

static void check_resolution(const Model *model, const Query *query, Value result)
{
    const ModelBody *body = query->answer.body;
    query_check(query, "objcd", value_get_number(result, "address"));
    bool right = text_equal(value_get_text(result, "status"), body ? "found" : "not_found");
    if (right && body)
        right = text_equal(value_get_text(result, "class"), model_class_name(model, body->owner)) &&
                text_equal(value_get_text(result, "category") ?: "", body->category ?: "") &&
                text_equal(value_get_text(result, "image"), model->images.items[body->image].name) &&
                text_equal(value_get_text(result, "types"), model_selector_of(model, query->answer.method)->types);
    if (!right)
        fail("wrong answer from objcd: the details of %s", query_text(model->arena, query));
}

static Exchange objcd_exchange(Bench *bench, Arena *scratch, int fd, const Query *queries, Shape shape)
{
    uint32_t width = shape.width ?: 1;
    TextBuilder request = {0};
    for (uint32_t i = 0; i < shape.depth; i++) {
        ValueList texts = {0};
        for (uint32_t j = 0; j < width; j++)
            VEC_PUSH(scratch, &texts, value_text(query_text(scratch, &queries[i * width + j])));
        Bytes one = shape.width ? RPC_REQUEST(scratch, "resolve_many", value_text("full"), value_list(texts))
                                : RPC_REQUEST(scratch, "resolve", value_text("full"), texts.items[0]);
        text_add_bytes(scratch, &request, one.data, one.size);
    }
    Exchange exchange = {{arena_copy(bench->arena, request.items, request.count), request.count}};
    client_send(fd, exchange.request);
    Bytes replies = exchange.reply = rpc_receive(bench->arena, fd, shape.depth);
    for (uint32_t i = 0; i < shape.depth; i++) {
        Value result = rpc_result(scratch, &replies);
        if (shape.width && value_as_list(result).count != width)
            fail("wrong answer from objcd: a list of another length");
        for (uint32_t j = 0; j < width; j++)
            check_resolution(&bench->model, queries++, shape.width ? result.items[j] : result);
    }
    return exchange;
}

static double replay(const Server *server, uint32_t first, uint32_t count)
{
    static char received[MIB];
    double start = nanoseconds(CLOCK_MONOTONIC);
    for (uint32_t i = first; i < first + count; i++) {
        const Exchange *exchange = &server->exchanges.items[i];
        client_send(server->fd, exchange->request);
        client_receive(server->fd, received, exchange->reply.size);
        if (memcmp(received, exchange->reply.data, exchange->reply.size) != 0)
            fail("wrong answer from %s", server->name);
    }
    return nanoseconds(CLOCK_MONOTONIC) - start;
}

static void measure(Bench *bench, QueryList queries, Shape shape)
{
    Arena scratch = {0};
    Server objcd = {"objcd", client_connect(bench, "objcd.socket")};
    Server redis = {"Redis", client_connect(bench, "redis.socket")};
    uint32_t step = shape.depth * (shape.width ?: 1);
    for (uint32_t i = 0; i < queries.count; i += step, arena_reset(&scratch)) {
        VEC_PUSH(bench->arena, &objcd.exchanges, objcd_exchange(bench, &scratch, objcd.fd, queries.items + i, shape));
        VEC_PUSH(bench->arena, &redis.exchanges, redis_exchange(bench, &scratch, queries.items + i, shape));
    }
    replay(&redis, 0, redis.exchanges.count);
    uint32_t share = objcd.exchanges.count / ROUNDS;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        sample("objcd", replay(&objcd, round * share, share) / (share * step));
        sample("peer", replay(&redis, round * share, share) / (share * step));
    }
    bench->checked += UINT64_C(4) * queries.count;
    close(objcd.fd);
    close(redis.fd);
    arena_free(&scratch);
}

void job_rpc_depth1(Bench *bench)
{
    QueryList queries = socket_queries(bench);
    queries.count /= 8;
    measure(bench, queries, (Shape){1});
}

void job_rpc_depth64(Bench *bench)
{
    measure(bench, socket_queries(bench), (Shape){PIPELINE_DEPTH});
}

void job_rpc_many(Bench *bench)
{
    measure(bench, socket_queries(bench), (Shape){1, MANY});
}
