/*
 * A call with ORDER BY, WITHIN GROUP, or a DISTINCT that the library lacks.
 *
 * Each group collects the call's arguments among its extras. When the group is read, they are sorted and go through the
 * server's functions. So the call takes the memory of one group, as in the server's plan, beside what the table has.
 */
#ifndef HEAPSCAN_AGGREGATE_COLLECTOR_H
#define HEAPSCAN_AGGREGATE_COLLECTOR_H

#include "internals/aggregate_state.h"

typedef struct Collector Collector;

/* The rows that one group has collected. NULL stands for none. */
typedef struct Piece Piece;

extern Collector *make_collector(const Aggref *call, AggState *server);

/* Where the arguments of the next row go. */
extern NullableDatum *collector_arguments(Collector *collector);

/* Adds that row to those of a group that is read later. */
extern void collect_row(Collector *collector, Piece **rows, MemoryContext memory);

/* The rest is for the one group that is being read. This forgets the last, whose results were valid until now. */
extern void collector_begin(Collector *collector, uint32 group);
extern bool collector_is_at(const Collector *collector, uint32 group);

/* Adds the next row, or the rows that the group has collected. Those must stay until its result has been made. */
extern void collector_add_row(Collector *collector);
extern void collector_add_rows(Collector *collector, const Piece *rows);

/* For any of the calls that share its state. No row can be added afterwards. It may leave garbage. */
extern NullableDatum collector_result(Collector *collector, const Aggref *call);

extern void collector_release(Collector *collector);

#endif
