/* A msgpack-rpc request, and the three ways to answer one: at once, by a job, or by serving it again later. */
#pragma once

#include "connection.h"

typedef struct {
    Server *server;
    Connection *connection;
    Bytes message;
    uint64_t id;
    const RpcMethod *method;
    Value arguments;
    Arena *arena;
    Error *error;
} Request;

/* Writes all of a reply that comes before its result. */
void reply_start(Spool *spool, uint64_t id);
int reply(Request *request, Value result);
/* `id` is nil if none could be read. */
void reply_error(Connection *connection, Value id, const Error *error);
/* To a client that is turned away before it has a connection. */
void reply_to_stranger(int fd, const Error *error);

/*
 * Makes a zeroed job of `size` bytes, for the caller to queue. When it is finished, its result or error is the reply.
 * The connection waits until then.
 */
int request_make_job(Request *request, size_t size, Job **job);

/* Puts the request in a list, where it and its connection wait. */
int request_postpone(Request *request, JobList *list);
/* Empties the list. Each request is served again from its start, or with an error is refused. */
void requests_resume(JobList *list, const Error *error);

/* Whether the client is objcd's own user or root, who are in charge of the daemon as a whole. */
bool request_is_from_operator(const Request *request);
