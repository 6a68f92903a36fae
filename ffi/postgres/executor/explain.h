/* What EXPLAIN says of the two nodes. */
#ifndef HEAPSCAN_EXECUTOR_EXPLAIN_H
#define HEAPSCAN_EXECUTOR_EXPLAIN_H

#include "scan/scan.h"

extern void explain_scan(CustomScanState *node, List *ancestors, struct ExplainState *state);
extern void explain_aggregate(CustomScanState *node, List *ancestors, struct ExplainState *state);

#endif
