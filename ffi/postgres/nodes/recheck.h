/* A batch scan or join in the second instance of a plan, which the server runs for a row that was updated concurrently.
 */
#ifndef HEAPSCAN_NODES_RECHECK_H
#define HEAPSCAN_NODES_RECHECK_H

#include "plan/nodes.h"

#include "nodes/execnodes.h"

/* In place of the node's own start. */
extern void begin_recheck(CustomScanState *node, int flags);

#endif
