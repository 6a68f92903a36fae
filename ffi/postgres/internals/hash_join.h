/* The state of the server's Hash Join, when a batch join runs it beside the plan. */
#ifndef HEAPSCAN_INTERNALS_HASH_JOIN_H
#define HEAPSCAN_INTERNALS_HASH_JOIN_H

#include "glue/server.h"

#include "executor/hashjoin.h"
#include "nodes/execnodes.h"

/* These also take a merge join, which has no table. */

static inline bool has_hash_table(const JoinState *join) {
    return IsA(join, HashJoinState) && ((const HashJoinState *)join)->hj_HashTable != NULL;
}

static inline int hash_batch_count(const JoinState *join) {
    return has_hash_table(join) ? ((const HashJoinState *)join)->hj_HashTable->nbatch : 0;
}

/* A join that knows this does not ask for an outer row before it builds, unless it must emit them all. */
static inline void vouch_for_outer_rows(JoinState *join, bool has_some) {
    if (IsA(join, HashJoinState))
        ((HashJoinState *)join)->hj_OuterNotEmpty = has_some;
}

/* Each ExprState that it and its Hash run for a row. Some may be NULL. */
static inline List *row_expressions_of_join(JoinState *any) {
    List *states = list_make2(any->joinqual, &any->ps.ps_ProjInfo->pi_state);

    if (!IsA(any, HashJoinState))
        return states;

    const HashJoinState *join = (HashJoinState *)any;
    const HashState *hash = (HashState *)innerPlanState(join);

    states = lappend(states, join->hashclauses);
#if PG_VERSION_NUM >= 180000
    return list_concat(states, list_make2(join->hj_OuterHash, hash->hash_expr));
#else
    return list_concat(list_concat(states, join->hj_OuterHashKeys), hash->hashkeys);
#endif
}

#endif
