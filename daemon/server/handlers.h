/*
 * The function that serves each RPC method.
 *
 * A handler fails, or replies, or makes a job, or postpones its request. It gives a negative number only if it fails.
 * It may unwind the request's arena, and what it had written of a reply is then taken back.
 */
#pragma once

#include "request.h"

#define METHOD(kind, handler, ...) int handler(Request *request); /* NOLINT(readability-redundant-declaration) */
#include "methods.def"

/* The handler of every question. */
int serve_query(Request *request);
