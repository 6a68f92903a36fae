/*
 * The rows of any plan node, packed into batches.
 *
 * A batch reads its rows before the first of them reaches the sink. So it serves a sink that reads all of them anyway.
 * Where that sink can fail, the planner has seen to it that the child only computes.
 */
#ifndef HEAPSCAN_SOURCE_CHILD_H
#define HEAPSCAN_SOURCE_CHILD_H

#include "pipeline/pipeline.h"

/*
 * `columns` are Vars with the numbers of the child's: all that anything reads of a row. Its slot is like the child's.
 *
 * `fallible` are the expressions that the sink evaluates for a row, if an error of theirs has to come before one that
 * the child raises for a later row. They call only the server's own functions. Otherwise it is NIL.
 *
 * Unless `reads_ahead` is NULL, rows go one by one while it is false.
 */
extern Source *make_child_source(PlanState *child, List *columns, List *fallible, const bool *reads_ahead);

#endif
