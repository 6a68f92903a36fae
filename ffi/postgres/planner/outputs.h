/*
 * Where it saves a projection, the planner makes a scan return every column of its table. This finds
 * those that the node above really reads.
 */
#ifndef HEAPSCAN_PLANNER_OUTPUTS_H
#define HEAPSCAN_PLANNER_OUTPUTS_H

#include "glue/glue.h"

#include "nodes/plannodes.h"

/* The positions in `child`'s target list, from 1 and ascending, that `parent` reads. A NULL parent reads all. */
extern List *outputs_read(const Plan *parent, const Plan *child);

#endif
