/* Writes replies, and keeps a request for a job or for later. */
#include "request.h"

#include "wire.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

/* Room for the start of any reply. */
typedef struct {
    size_t size;
    char data[16];
} ReplyStart;

static int add_to_start(void *context, const char *data, size_t size)
{
    ReplyStart *start = context;
    memcpy(start->data + start->size, data, size);
    start->size += size;
    return 0;
}

/* [1, id, nil, and then the result. A pipelined look-up is cheap enough for one write to the spool to beat four. */
__attribute__((flatten)) void reply_start(Spool *spool, uint64_t id)
{
    ReplyStart start = {0};
    msgpack_packer packer = {&start, add_to_start};
    msgpack_pack_array(&packer, 4);
    msgpack_pack_uint8(&packer, RPC_RESPONSE);
    msgpack_pack_uint64(&packer, id);
    msgpack_pack_nil(&packer);
    spool_write(spool, start.data, start.size);
}

int reply(Request *request, Value result)
{
    Spool *spool = output_spool(&request->connection->output);
    if (!spool)
        return 0;
    reply_start(spool, request->id);
    spool_pack(spool, result);
    return spool_check(spool, request->error);
}

static void pack_error(msgpack_packer *packer, Value id, const Error *error)
{
    Value cause[] = {value_number(error->code), value_text(error->message)};
    Value message[] = {value_number(RPC_RESPONSE), id, value_list((ValueList){cause, COUNT_OF(cause)}), NIL};
    wire_pack(packer, value_list((ValueList){message, COUNT_OF(message)}));
}

void reply_error(Connection *connection, Value id, const Error *error)
{
    Spool *spool = output_spool(&connection->output);
    if (spool)
        pack_error(&SPOOL_PACKER(spool), id, error);
}

void reply_to_stranger(int fd, const Error *error)
{
    msgpack_sbuffer buffer = {0};
    pack_error(&(msgpack_packer){&buffer, msgpack_sbuffer_write}, NIL, error);
    send(fd, buffer.data, buffer.size, 0);
    msgpack_sbuffer_destroy(&buffer);
}

static int decode_again(Job *job)
{
    /* A query that outlasted its trial has left part of a result. */
    spool_truncate(&job->result, 0);
    job->item_count = 0;

    Bytes message;
    int r = spool_view(&job->message, &message, &job->error);
    if (r < 0)
        return r;
    Value envelope;
    r = wire_decode_framed(&job->arena, message, &envelope, &job->error);
    if (r < 0)
        return r;
    return method_arguments(&job->arena, job->method, envelope.items[3], &job->arguments, &job->error);
}

static void reply_with_result(Job *job)
{
    Output *output = &job->connection->output;
    Spool *spool = output_spool(output);
    if (!spool)
        return;
    reply_start(spool, job->id);
    if (job->is_list)
        spool_pack_list_header(spool, job->item_count);
    output_attach(output, &job->result);
}

static void job_free(Job *job)
{
    spool_free(&job->message);
    spool_free(&job->result);
    free(job);
}

static void reply_and_free(Job *job)
{
    Connection *connection = job->connection;
    if (job->outcome == 0)
        job->outcome = spool_check(&job->result, &job->error);
    if (job->outcome == 0) {
        reply_with_result(job);
    } else {
        spool_free(&job->result); /* its space may be what the reply needs */
        reply_error(connection, value_number(job->id), &job->error);
    }
    job_free(job);
    connection->job = NULL;
    connection_resume(connection);
}

int request_make_job(Request *request, size_t size, Job **made)
{
    Connection *connection = request->connection;
    assert(size >= sizeof(Job));
    assert(!connection->job);
    Job *job = calloc(1, size);
    if (!job)
        return error_set(request->error, ERROR_SYSTEM, "out of memory");
    job->user = connection->user;
    job->heavy = request->arena->size > MIB;
    job->before_run = decode_again;
    job->finish = reply_and_free;
    job->server = request->server;
    job->connection = connection;
    job->method = request->method;
    job->id = request->id;
    job->message = connection_take_message(connection, request->message);
    job->result = SPOOL_OF(job->user);
    int r = spool_check(&job->message, request->error);
    if (r < 0) {
        job_free(job);
        return r;
    }
    connection->job = job;
    *made = job;
    return 0;
}

int request_postpone(Request *request, JobList *list)
{
    Job *job;
    int r = request_make_job(request, sizeof *job, &job);
    if (r == 0)
        TAILQ_INSERT_TAIL(list, job, link);
    return r;
}

static void serve_again(Job *job)
{
    Connection *connection = job->connection;
    Bytes message;
    job->outcome = spool_view(&job->message, &message, &job->error);
    if (job->outcome < 0) {
        reply_and_free(job);
        return;
    }
    /* It goes back to the connection, so that a new job can take it without a copy. */
    assert(!spool_size(&connection->message));
    spool_free(&connection->message);
    connection->message = spool_take(&job->message);
    job_free(job);
    connection->job = NULL;
    if (!connection->closed)
        connection->handlers->serve_message(connection, message);
    spool_free(&connection->message);
    connection_resume(connection);
}

void requests_resume(JobList *list, const Error *error)
{
    /* A request may come back to the list. */
    JobList taken = TAILQ_HEAD_INITIALIZER(taken);
    TAILQ_CONCAT(&taken, list, link);
    Job *job = TAILQ_FIRST(&taken);
    while (job) {
        Job *next = TAILQ_NEXT(job, link);
        if (error) {
            job->error = *error;
            job->outcome = -(int)error->code;
            reply_and_free(job);
        } else {
            serve_again(job);
        }
        job = next;
    }
}

bool request_is_from_operator(const Request *request)
{
    uid_t uid = request->connection->user->uid;
    return uid == geteuid() || uid == 0;
}
