/* A plain blocking client: the same for objcd and for Redis. */
#pragma once

#include "bench.h"
#include "wire.h"

/* `name` is a socket in the benchmark's folder. */
int client_connect(Bench *bench, const char *name);
void client_send(int fd, Bytes bytes);
void client_receive(int fd, void *buffer, size_t size);

Bytes rpc_request(Arena *arena, const char *method, const Value *params, uint32_t count);
#define RPC_REQUEST(arena, method, ...) \
    rpc_request((arena), (method), (const Value[]){__VA_ARGS__}, sizeof((const Value[]){__VA_ARGS__}) / sizeof(Value))

/* Reads `count` replies, when no more than those are due. */
Bytes rpc_receive(Arena *arena, int fd, uint32_t count);
/* Takes the first reply off `replies`, and gives its result. */
Value rpc_result(Arena *arena, Bytes *replies);
Value rpc_call(Arena *arena, int fd, Bytes request);

/* A `register` request for an image of the model. */
Bytes register_request(Bench *bench, const char *world, uint32_t image);
/* Registers the model's first images, one batch each. */
void register_images(Bench *bench, const char *world, uint32_t count);
