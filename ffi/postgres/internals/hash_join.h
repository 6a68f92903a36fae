/* The state of the server's Hash Join, when a batch join runs it beside the plan. */
#ifndef HEAPSCAN_INTERNALS_HASH_JOIN_H
#define HEAPSCAN_INTERNALS_HASH_JOIN_H

#include "glue/server.h"

#include "executor/hashjoin.h"
#include "nodes/execnodes.h"

static inline bool has_hash_table(const HashJoinState *join) {
    return join->hj_HashTable != NULL;
}

static inline int hash_batch_count(const HashJoinState *join) {
    return has_hash_table(join) ? join->hj_HashTable->nbatch : 0;
}

/* A join that knows this does not ask for an outer row before it builds, unless it must emit them all. */
static inline void vouch_for_outer_rows(HashJoinState *join, bool has_some) {
    join->hj_OuterNotEmpty = has_some;
}

/* Each ExprState that it and its Hash run for a row. Some may be NULL. */
static inline List *row_expressions_of_join(HashJoinState *join) {
    const HashState *hash = (HashState *)innerPlanState(join);
    List *states = list_make3(join->hashclauses, join->js.joinqual, &join->js.ps.ps_ProjInfo->pi_state);

#if PG_VERSION_NUM >= 180000
    return list_concat(states, list_make2(join->hj_OuterHash, hash->hash_expr));
#else
    return list_concat(list_concat(states, join->hj_OuterHashKeys), hash->hashkeys);
#endif
}

#endif
