/* What EXPLAIN says of a scan. */
#ifndef HEAPSCAN_EXECUTOR_EXPLAIN_H
#define HEAPSCAN_EXECUTOR_EXPLAIN_H

#include "scan/scan.h"

extern void explain_scan(CustomScanState *node, List *ancestors, struct ExplainState *state);

#endif
