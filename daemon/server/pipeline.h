/* The short way for runs of plain `resolve` requests. */
#pragma once

#include "connection.h"

/* Answers the plain requests that the input starts with, or some of them, and says how many bytes they were. */
size_t pipeline_serve(Connection *connection, Bytes input);
