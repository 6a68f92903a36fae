/* The states of the server's nodes that a batch node works for: a Limit, a Sort and a Hash Join. */
#ifndef HEAPSCAN_INTERNALS_NODES_H
#define HEAPSCAN_INTERNALS_NODES_H

#include "glue/server.h"

#include "executor/hashjoin.h"
#include "nodes/execnodes.h"

/* The function that returns a node's rows, below any instrumentation. */
static inline ExecProcNodeMtd function_of_node(const PlanState *node) {
    return node->ExecProcNodeReal;
}

/* How many more of its input's rows a Limit is about to throw away. */
static inline int64 rows_to_skip(const LimitState *limit) {
    return limit->lstate == LIMIT_RESCAN ? Max(limit->offset - limit->position, 0) : 0;
}

/* As if it had been given so many of those. */
static inline void skip_rows(LimitState *limit, int count) {
    limit->position += count;
}

/* How many rows a Limit above needs of a Sort in its current run; 0 if it needs all. */
static inline int64 bound_of_sort(const SortState *sort) {
    return sort->bounded ? sort->bound : 0;
}

static inline bool has_hash_table(const HashJoinState *join) {
    return join->hj_HashTable != NULL;
}

/* Those of all batches and of all processes. */
static inline double rows_in_hash_table(const HashJoinState *join) {
    return join->hj_HashTable->totalTuples;
}

static inline bool has_one_hash_batch(const HashJoinState *join) {
    return join->hj_HashTable->nbatch == 1;
}

static inline bool is_shared_hash(const HashState *hash) {
    return hash->parallel_state != NULL;
}

/* Those that this process has put in the table. */
static inline double own_rows_in_hash(const HashState *hash) {
    return is_shared_hash(hash) ? hash->hashtable->partialTuples : hash->hashtable->totalTuples;
}

/* In a table that is not shared: where the first entry for a hash is pointed to. */
static inline void *const *hash_bucket(const HashJoinState *join, uint32 hash) {
    HashJoinTable table = join->hj_HashTable;

    /* The number of buckets is a power of two, and the hash's low bits choose one. */
    return (void *const *)&table->buckets.unshared[hash & (table->nbuckets - 1)];
}

/* Whether the subquery that sets a parameter has yet to run. */
static inline bool is_parameter_pending(const EState *estate, int number) {
    return estate->es_param_exec_vals[number].execPlan != NULL;
}

#endif
