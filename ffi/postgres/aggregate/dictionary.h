/*
 * Keys whose equal values can differ in their bytes, such as intervals, `jsonb` and `citext`. The server's functions
 * hash and compare them. The group table then has one key: where the group's first keys are kept.
 */
#ifndef HEAPSCAN_AGGREGATE_DICTIONARY_H
#define HEAPSCAN_AGGREGATE_DICTIONARY_H

#include "pipeline/table.h"

typedef struct Dictionary Dictionary;

/* `input` has the aggregate's keys among its outputs. The dictionary lies in the budget's extras. */
extern Dictionary *make_dictionary(const Agg *aggregate, const Plan *input, Table *table);

/* Whenever those extras have been reset. */
extern void dictionary_start(Dictionary *dictionary);

/* It also prefetches the keys' entry, so several rows are best hashed before any is placed. Both may leave garbage. */
extern uint32 dictionary_hash(Dictionary *dictionary, const NullableDatum *keys);

/* Gives a row its group, or HEAPSCAN_NO_GROUP if the table is closed. */
extern uint32 dictionary_place(Dictionary *dictionary, const NullableDatum *keys, uint32 hash, bool *is_first);

/* As the group's first row had them. */
extern const NullableDatum *dictionary_keys(const Dictionary *dictionary, uint32 group);

#endif
