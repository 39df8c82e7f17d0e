/* What libobjcd's public functions have in common: the client, errors, arguments and owned results. */
#pragma once

#include "connection.h"
#include "methods.h"

#include <objcd/objcd.h>

typedef struct {
    objcd_handler *function;
    void *context;
} Handler;

struct objcd_client {
    Connection connection;
    unsigned traces;
    Handler trace, fatal;
};

/* Returns `r`, having passed a failure on to a caller that wants it. */
int api_return(int r, const Error *failure, objcd_error *error);
/* Zeroed; or NULL, with the error set. */
void *api_allocate(size_t size, Error *error);
/* The default for NULL. */
const char *api_world(const char *world);
/* In a method's `params` or `options`; NULL if it is not there. */
const Param *api_find_param(const Param *params, const char *name);
/* Gives each name the type that the method declares for it, and adds the fields to those of `known`. */
int api_arguments(Arena *arena, const RpcMethod *method, objcd_arguments words, Value known, Value *arguments,
                  Error *error);

static inline bool world_is_temporary(const char *world)
{
    return world[0] == '/';
}

/* What objcd_value_free() frees. */
typedef struct {
    Value value;
    Arena arena;
} Result;

/* One public call to objcd. */
typedef struct {
    const char *method;
    Value known; /* the arguments that the function's own parameters give */
    objcd_arguments words;
    const Scan *scan; /* for `register`: this or `pack` */
    Bytes pack;
} Call;

int api_call(objcd_client *client, const Call *call, objcd_value **result, objcd_error *error);
