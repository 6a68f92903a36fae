/*
 * Makes full batches of a join's outer rows, where those come singly or in short runs. Each stage above pays for a
 * batch whatever its rows, and a probe hides its cache misses only among many.
 *
 * It reads rows ahead of their turn, so it works only while the side may. Whatever it cannot pack passes as it is.
 */
#ifndef HEAPSCAN_JOIN_PACKER_H
#define HEAPSCAN_JOIN_PACKER_H

#include "join/side.h"
#include "source/vectors.h"

typedef struct Packer {
    Source source;
    Pipeline pipeline;
    Side *side;
    bool takes_runs, takes_rows; /* Wide rows cost more to copy than a batch saves. */
    Vectors vectors;             /* Once the pipeline is prepared. */
    int count;                   /* The rows that have been packed and not yet offered. */

    int warm_up;
    int usual_run; /* A moving average of the rows that the side reads at a time. */
    Backoff packing;

    /* What the side has read after the packed rows. */
    bool has_waiting;
    SideSink *waiting_sink;
    uint64 waiting_run;
    TupleTableSlot *waiting_row;
} Packer;

/* The side's columns include all that its keys read. */
extern void packer_init(Packer *packer, Side *side, PlanState *node, bool settings_hold);

/* Like `side_read`. */
extern bool read_through_packer(Packer *packer);

extern void packer_restart(Packer *packer);

#endif
