/* A batch scan or join under EvalPlanQual: in the second instance of a plan, for a row updated concurrently. */
#ifndef HEAPSCAN_NODES_RECHECK_H
#define HEAPSCAN_NODES_RECHECK_H

#include "plan/nodes.h"

#include "nodes/execnodes.h"
#include "utils/snapmgr.h"

/* In place of the node's own start. */
extern void begin_recheck(CustomScanState *node, int flags);

/* Only C code that runs a query under a snapshot of its own can. An index's rows are then left to the server too. */
static inline bool may_see_several_versions(const EState *estate) {
    return estate->es_snapshot != NULL && !IsMVCCSnapshot(estate->es_snapshot);
}

#endif
