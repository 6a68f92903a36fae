/*
 * Skipping the rows of an OFFSET without making them.
 *
 * The Limit node stays, and throws rows away until its position passes its offset. The scan below
 * drops whole masks of them instead, and moves that position on by as many.
 */
#include "scan/state.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"

static ExecutorStart_hook_type next_start;

/* Grows with each scan that wants to know its Limit, so that other statements need not be searched. */
static uint64 expectations;

void expect_offset(void) {
    expectations++;
}

static bool introduce_limits(PlanState *node, void *context) {
    if (IsA(node, LimitState) && ((Limit *)node->plan)->limitOffset && is_batch_scan(outerPlan(node->plan))) {
        BatchScan *scan = (BatchScan *)outerPlanState(node);

        if (scan->filter.row_quals == NIL && has_plain_outputs(outerPlan(node->plan)))
            scan->limit = (LimitState *)node;
    }
    return planstate_tree_walker(node, introduce_limits, context);
}

static void start_executor(QueryDesc *query, int flags) {
    uint64 before = expectations;

    (next_start ? next_start : standard_ExecutorStart)(query, flags);
    if (expectations != before)
        introduce_limits(query->planstate, NULL);
}

void install_offset_hook(void) {
    next_start = ExecutorStart_hook;
    ExecutorStart_hook = start_executor;
}

/* False if the table ends within the offset. */
bool skip_offset(BatchScan *scan) {
    LimitState *limit = scan->limit;

    while (limit->lstate == LIMIT_RESCAN && limit->position < limit->offset) {
        if (scan->ahead == 0 && !next_batch(scan, true))
            return false;

        /* The last few rows, and batches with an undecided one, go the ordinary way. */
        int count = pg_popcount64(scan->ahead);

        if ((scan->ahead & scan->undecided) != 0 || count > limit->offset - limit->position)
            break;
        limit->position += count;
        COUNT(scan, tuplecount, count);
        scan->ahead = 0;
    }
    return true;
}
