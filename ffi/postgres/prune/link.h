/* Taking a node's keys down to the scans that can drop rows for it. */
#ifndef HEAPSCAN_PRUNE_LINK_H
#define HEAPSCAN_PRUNE_LINK_H

#include "glue/glue.h"

#include "nodes/execnodes.h"

/* Before the first row. It does nothing for a node that is neither a Sort nor a Hash Join. */
extern void link_pruners(PlanState *node);

#endif
