/* A batch scan in the second instance of a plan, which the server runs for a row that was updated concurrently. */
#ifndef HEAPSCAN_EXECUTOR_RECHECK_H
#define HEAPSCAN_EXECUTOR_RECHECK_H

#include "plan/nodes.h"

#include "nodes/execnodes.h"

/* In place of the node's own start. */
extern void begin_recheck(CustomScanState *node);

/* Gives a node another kind of scan slot than it was made with. */
extern void remake_scan_slot(CustomScanState *node, const TupleTableSlotOps *kind);

#endif
