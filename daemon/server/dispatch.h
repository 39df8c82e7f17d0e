/* msgpack-rpc: from a message to the handler of its method's kind, and from a result back to a message. */
#pragma once

#include "connection.h"
#include "resolve.h"

typedef struct Request {
    Server *server;
    Connection *connection;
    Bytes message;
    uint64_t id;
    const RpcMethod *method;
    Value arguments;
    Arena *arena;
    Error *error;
} Request;

void dispatch(Connection *connection, Bytes message);
/* Answers the plain `resolve` requests that the input starts with, or some of them, and says how many bytes they were.
 */
size_t serve_pipelined(Connection *connection, Bytes input);
/* As resolve_group(), and starts to load what the rows will read. */
void resolve_for_rows(const Snapshot *snapshot, const Message *messages, size_t count, Resolution *resolutions);
/* For a message that dispatch() has accepted. */
int request_decode_again(Arena *arena, Bytes message, const RpcMethod *method, Value *arguments, Error *error);
/* The id of a request of which only the start is known, in two pieces; or nil. */
Value request_peek_id(Bytes first, Bytes second);

/*
 * A handler either fails, or replies, or makes a job. It may unwind the request's arena; what it had written of a
 * reply is then taken back.
 */
#define METHOD(kind, handler, ...) int handler(Request *request); /* NOLINT(readability-redundant-declaration) */
#include "methods.def"
/* The handler of every question. */
int serve_query(Request *request);

/* Writes all of a reply that comes before its result. */
void reply_start(Spool *spool, uint64_t id);
int reply(Request *request, Value result);
void reply_error(Connection *connection, Value id, const Error *error);
void reply_for_job(Job *job);
/* To a client that is turned away before it has a connection. */
void reply_to_stranger(int fd, const Error *error);
