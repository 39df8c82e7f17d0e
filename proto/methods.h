/* Every RPC method and its parameters. Dispatch, validation and api_info all read this one table. */
#pragma once

#include "query.h"

/* Rises when a release adds methods, options or fields. Nothing is ever taken away. */
enum { PROTOCOL_LEVEL = 2 };

enum { RPC_REQUEST = 0, RPC_RESPONSE = 1, RPC_NOTIFICATION = 2 };

typedef enum {
    METHOD_SERVICE, /* about the daemon, the connection or a world as a whole */
    METHOD_LOOKUP,  /* a resolution, answered at once */
    METHOD_QUERY,   /* a list of rows from shared/query, under the same name */
    METHOD_WRITE,   /* changes a world, through the write queue */
} MethodKind;

typedef struct {
    MethodKind kind;
    const Signature *signature;
    const Question *question; /* of a METHOD_QUERY */
} RpcMethod;

/* The rows of methods.def, in order, and then those of questions.def. */
extern const RpcMethod RPC_METHODS[];
extern const size_t RPC_METHOD_COUNT;

const RpcMethod *method_find(const char *name);
/* Checks a request's parameter list, and gives its parameters and options as one map by name. */
int method_arguments(Arena *arena, const RpcMethod *method, Value params, Value *arguments, Error *error);
/* The reverse: a parameter list from such a map. */
Value method_params(Arena *arena, const RpcMethod *method, Value arguments);
Value method_describe(Arena *arena, const RpcMethod *method);
