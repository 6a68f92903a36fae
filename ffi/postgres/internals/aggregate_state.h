/*
 * A transition state of the server's, worked on with the functions that the replaced aggregate has looked up. It
 * lives in the memory that that node was last told of. All of these may leave garbage in the current memory context.
 */
#ifndef HEAPSCAN_INTERNALS_AGGREGATE_STATE_H
#define HEAPSCAN_INTERNALS_AGGREGATE_STATE_H

#include "glue/server.h"

#include "executor/nodeAgg.h"

typedef AggStatePerGroupData ServerState;

/* Its functions keep their states there from now on. */
static inline void keep_states_in(AggState *server, ExprContext *memory) {
    server->curaggcontext = memory;
}

extern void server_state_init(AggState *server, const Aggref *call, ServerState *state);

/* Where the arguments of the next `server_state_add` go. */
static inline NullableDatum *server_arguments(AggState *server, const Aggref *call) {
    return &server->pertrans[call->aggtransno].transfn_fcinfo->args[1];
}

extern void server_state_add(AggState *server, const Aggref *call, ServerState *state);

/* Adds a serialized sum or variance of numerics. */
extern void server_state_combine(AggState *server, bool has_squares, ServerState *state, Datum serialized);

/* Makes `state` a copy of `other`, for a call whose aggregate has this function to combine states. */
extern void server_state_copy(AggState *server, const Aggref *call, Oid combine_function, ServerState *state,
                              const ServerState *other);

/* The result, or for a partial call the state as a combining aggregate takes it. */
extern NullableDatum server_state_result(AggState *server, const Aggref *call, const ServerState *state);

#endif
