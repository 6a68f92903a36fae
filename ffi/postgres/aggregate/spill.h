/*
 * The rows that a hashed aggregate's full table has no group for. They wait in a temporary file, split into *parts* by
 * the hash of their keys. Each part is then the input of another *pass*, which starts with an empty table and may
 * spill in its turn. All rows of a group are in one part, in their order.
 */
#ifndef HEAPSCAN_AGGREGATE_SPILL_H
#define HEAPSCAN_AGGREGATE_SPILL_H

#include "aggregate/key_hash.h"

#include "utils/logtape.h"

typedef struct Part {
    LogicalTape *tape; /* NULL until it has a row, and for the aggregate's own input. */
    uint64 rows;       /* For that input, the planner's estimate. */
    int used_bits;     /* The hashes of its rows agree in so many leading bits. */
} Part;

typedef struct Spill {
    const Agg *aggregate;
    KeyHash hash;
    NullableDatum *keys;
    int *columns; /* Those of the input that are stored: ascending, from 0. */
    TupleTableSlot *unwritten, *stored, *restored;
    PlanState *reader; /* It returns the rows of the current part, with NULLs in the other columns. */

    /* In the current run. */
    MemoryContext memory;
    LogicalTapeSet *file; /* NULL unless it has spilled. */
    List *waiting;        /* Of Part. */

    /* In the current pass. */
    Part input;
    uint64 rows_read;
    Part *outputs; /* NULL unless it spills. */
    int output_bits;

    /* Of all runs. */
    uint64 rows_written, most_kilobytes;
} Spill;

/* For the rows of the node's outer child. It is in the current memory context. */
extern Spill *make_spill(PlanState *node, const Agg *aggregate, const Bitmapset *columns);

/* For a pass whose table is full with so many groups. False if further passes would get nowhere. */
extern bool spill_open(Spill *spill, size_t groups, Size buffer_memory);

static inline bool spill_is_open(const Spill *spill) {
    return spill != NULL && spill->outputs != NULL;
}

/* It may leave garbage in the current memory context. */
extern void spill_row(Spill *spill, TupleTableSlot *row);

/* After the last row of a pass. */
extern void spill_close(Spill *spill);

/* Starts the reader on the next part. False if none is left. */
extern bool spill_next_part(Spill *spill);

/* Deletes the file, and makes ready for another run. */
extern void spill_reset(Spill *spill);

extern void spill_end(Spill *spill);

#endif
