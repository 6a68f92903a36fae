/* A nested loop over an index, as a join that looks up a batch of outer rows at a time. */
#ifndef HEAPSCAN_PLANNER_LOOPS_H
#define HEAPSCAN_PLANNER_LOOPS_H

#include "planner/indexes.h"

/* The index scan that gets each outer row's keys; or NULL. */
extern const Plan *index_scan_of_loop(const NestLoop *loop);

/*
 * The hash join that the loop may go on as; or NULL, with the reason. `is_order_free` says that nothing above can tell
 * in which order an outer row's partners come.
 */
extern HashJoin *loop_as_join(const Surroundings *around, const NestLoop *loop, bool is_order_free,
                              LoopOptions *options, const char **refusal);

#endif
