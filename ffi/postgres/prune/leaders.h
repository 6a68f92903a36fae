/* The best first keys of a top-N sort, in an order that only the server's comparison knows, such as a collation's. */
#ifndef HEAPSCAN_PRUNE_LEADERS_H
#define HEAPSCAN_PRUNE_LEADERS_H

#include "pipeline/evaluation.h"

typedef struct Leaders Leaders;

/* Whether a key of this type can be compared ahead of its row's turn, without anybody noticing. */
extern bool can_have_leaders(const Sort *sort, Oid type);

/* All that they allocate goes with the current memory context. Keys are evaluated as the type's carrier. */
extern Leaders *make_leaders(const Sort *sort, Oid type, int count);

extern void leaders_add(Leaders *leaders, NullableDatum key);

/* Returns those of `rows` that may be no worse than the last of the leaders. */
extern uint64 leaders_keep(Leaders *leaders, const Evaluation *evaluation, const heapscan_expr *key, uint64 rows);

#endif
