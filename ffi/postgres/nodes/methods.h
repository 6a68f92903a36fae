/* The batch nodes, as the server's executor sees them. */
#ifndef HEAPSCAN_NODES_METHODS_H
#define HEAPSCAN_NODES_METHODS_H

#include "plan/nodes.h"

extern const CustomScanMethods scan_plan_methods;
extern const CustomScanMethods index_scan_plan_methods;
extern const CustomScanMethods join_plan_methods;
extern const CustomScanMethods aggregate_plan_methods;
extern const CustomScanMethods unnest_plan_methods;

#endif
