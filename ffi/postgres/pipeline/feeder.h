/* A node that gives the server's nodes above it whatever rows a batch node has for them. */
#ifndef HEAPSCAN_PIPELINE_FEEDER_H
#define HEAPSCAN_PIPELINE_FEEDER_H

#include "glue/glue.h"

#include "nodes/execnodes.h"

typedef struct Feed {
    TupleTableSlot *(*next_row)(void *context); /* NULL at the end. */
    void (*rescan)(void *context);              /* Optional. */
    void *context;
} Feed;

/*
 * It has the estimates and parameters of `input`, and these of its columns, counting from 0. If `narrows`, it takes
 * rows of `input` and passes on a copy of those columns. Otherwise they are all, and rows pass as they are.
 */
extern Plan *make_feeder(const Plan *input, const Bitmapset *columns, bool narrows);

/* Before its first row. */
extern void connect_feeder(PlanState *feeder, Feed feed);

#endif
