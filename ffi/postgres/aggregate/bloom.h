/* A Bloom filter of the pairs of a group and a value in a closed table. It spares most lookups of those it lacks. */
#ifndef HEAPSCAN_AGGREGATE_BLOOM_H
#define HEAPSCAN_AGGREGATE_BLOOM_H

#include "pipeline/table.h"
#include "aggregate/value_set.h"

typedef struct Bloom Bloom;

/* It takes two to four bytes for each pair, in one piece of the table's memory context. */
extern Bloom *make_bloom(const Table *table, const ValueType *type);

extern bool bloom_may_have(const Bloom *bloom, uint32 group, uint32 hash_of_value);

#endif
