/* What EXPLAIN says of the batch nodes. */
#ifndef HEAPSCAN_NODES_EXPLAIN_H
#define HEAPSCAN_NODES_EXPLAIN_H

#include "glue/glue.h"

#include "nodes/extensible.h"

extern void explain_scan(CustomScanState *node, List *ancestors, struct ExplainState *state);
extern void explain_index_scan(CustomScanState *node, List *ancestors, struct ExplainState *state);
extern void explain_join(CustomScanState *node, List *ancestors, struct ExplainState *state);
extern void explain_aggregate(CustomScanState *node, List *ancestors, struct ExplainState *state);

#endif
