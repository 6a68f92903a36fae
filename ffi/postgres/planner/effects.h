/*
 * Whether a statement may change a setting, the role or the like while it runs. The server evaluates a stable
 * function for each row, and would see that. A batch scan evaluates it once, so it must not in such a statement.
 */
#ifndef HEAPSCAN_PLANNER_EFFECTS_H
#define HEAPSCAN_PLANNER_EFFECTS_H

#include "glue/glue.h"

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

/* Each includes those before. */
typedef enum Effects {
    EFFECTS_NONE,
    EFFECTS_OF_CALLS, /* It has volatile calls, such as nextval, whose number and order can show. */
    EFFECTS_ON_SETTINGS,
} Effects;

/* By the functions that one level of a query calls, once the planner has inlined them and filled in defaults. */
extern Effects effects_of_query(PlannerInfo *level);

/* By what the table that it writes to runs for each row. */
extern Effects effects_of_write(const ModifyTable *write, List *range_table);

#endif
