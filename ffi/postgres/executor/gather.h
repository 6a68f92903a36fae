/* Reading a batch aggregate's input: into its table, and what that does not take into the replaced nodes. */
#ifndef HEAPSCAN_EXECUTOR_GATHER_H
#define HEAPSCAN_EXECUTOR_GATHER_H

#include "executor/aggregate_node.h"

/* Reads all of it, and ends with `start_rest`. */
extern void gather_groups(BatchAggregate *aggregate);

/* The replaced nodes' feed. It adds the input's rows up to the next one that the table does not take, and returns that.
 */
extern TupleTableSlot *next_row_for_server(void *aggregate);

/* Goes to the first of the other groups. After a rescan the replaced nodes may still have them. */
extern void start_rest(BatchAggregate *aggregate);

/* Takes the replaced aggregate's next group as `server_row`. */
extern void fetch_server_row(BatchAggregate *aggregate);

#endif
