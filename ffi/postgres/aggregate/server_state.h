/*
 * A transition state of the server's, worked on with the functions that the replaced aggregate has looked up. It
 * lives in that node's `curaggcontext`. All of these may leave garbage in the current memory context.
 */
#ifndef HEAPSCAN_AGGREGATE_SERVER_STATE_H
#define HEAPSCAN_AGGREGATE_SERVER_STATE_H

#include "aggregate/functions.h"

#include "executor/nodeAgg.h"

typedef AggStatePerGroupData ServerState;

extern void server_state_init(AggState *server, const Aggref *call, ServerState *state);

/* Where the arguments of the next `server_state_add` go. */
static inline NullableDatum *server_arguments(AggState *server, const Aggref *call) {
    return &server->pertrans[call->aggtransno].transfn_fcinfo->args[1];
}

extern void server_state_add(AggState *server, const Aggref *call, ServerState *state);

/* Adds a serialized sum or variance of numerics. */
extern void server_state_combine(AggState *server, PartialForm form, ServerState *state, Datum serialized);

/* Makes `state` a copy of `other`, for a call whose aggregate can combine states. */
extern void server_state_copy(AggState *server, const Aggref *call, ServerState *state, const ServerState *other);

/* The result, or for a partial call the state as a combining aggregate takes it. */
extern NullableDatum server_state_result(AggState *server, const Aggref *call, const ServerState *state);

#endif
