/*
 * The batch nodes go into the finished plan. The planner never sees them, so its join order, its
 * methods and its order of quals are what they would be without the extension.
 */
#ifndef HEAPSCAN_PLANNER_H
#define HEAPSCAN_PLANNER_H

#include "glue/glue.h"

#include "nodes/plannodes.h"

extern void install_planner_hook(void);

/* The positions in `child`'s target list, from 1, whose values `parent` reads. NULL is the plan's caller. */
extern List *outputs_read(const Plan *parent, const Plan *child);

#endif
