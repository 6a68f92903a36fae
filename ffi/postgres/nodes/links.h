/* Taking a node's keys down to the pipelines that can drop rows for it. */
#ifndef HEAPSCAN_NODES_LINKS_H
#define HEAPSCAN_NODES_LINKS_H

#include "glue/glue.h"

#include "nodes/execnodes.h"

/* Before the first row. It does nothing for a node that is neither a Sort nor a batch join. */
extern void link_pruners(PlanState *node);

#endif
