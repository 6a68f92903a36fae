/*
 * A join's keys as a filter for the pipelines below its outer side. It is made from the table when one first asks.
 *
 * After a handover there is no such table, and the keys are gathered from the rows that the server's Hash is fed. Under
 * a Parallel Hash each process publishes its own when its feed ends. None reads the outer side before all have got that
 * far.
 */
#ifndef HEAPSCAN_JOIN_KEY_FILTER_H
#define HEAPSCAN_JOIN_KEY_FILTER_H

#include "join/table.h"
#include "prune/pruning.h"

#include "utils/dsa.h"

typedef struct SharedKeys {
    dsa_pointer_atomic pieces;
    bool is_void; /* Some process has not published all of its keys. */
} SharedKeys;

typedef struct KeyPiece KeyPiece;

typedef struct KeyFilter {
    Pruner pruner;
    JoinTable *table;
    const bool *has_built;
    SharedKeys *shared; /* NULL outside a Parallel Hash. */
    bool has_dropped;   /* Any row, since the join last cleared this. */

    int key_count; /* 0 unless a pipeline uses it. */
    uint32 *numbers;
    heapscan_type *inner_types;
    heapscan_value *values;
    bool is_one_number; /* The only key is its own fingerprint. */
    MemoryContext memory;

    /* For one build of the table. */
    bool is_fed; /* Its keys come from `key_filter_see`. */
    KeyPiece *own;
    size_t capacity;
    bool is_void; /* Some key is missing, so every row must be kept. */
    heapscan_key_set *set;
} KeyFilter;

extern bool can_filter_by_keys(const HashJoin *join);

/* Whether a filter of these keys may pay, for so many outer rows. */
extern bool is_worth_filtering(const HashJoin *join, List *numbers, double outer_rows);

/* Before the first row. It has been given its table and `has_built`. */
extern Pruner *use_key_filter(KeyFilter *filter, const HashJoin *join, List *numbers);

/* Whenever the table goes. */
extern void key_filter_forget(KeyFilter *filter);

/* For each row that the server's Hash is fed, and after the last. */
extern void key_filter_see(KeyFilter *filter, TupleTableSlot *row);
extern void key_filter_publish(KeyFilter *filter);

/* By the leader, before any worker starts. For a rescan, `area` is that of the last run; else NULL. */
extern void shared_keys_init(SharedKeys *shared, dsa_area *area);

#endif
