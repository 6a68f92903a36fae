/*
 * Whether a function that is declared stable keeps its word within one statement. Nothing stops its body from calling
 * set_config, nextval or clock_timestamp, and the server would call it for each row.
 */
#ifndef HEAPSCAN_PLANNER_STEADY_H
#define HEAPSCAN_PLANNER_STEADY_H

#include "glue/glue.h"

#include "nodes/pathnodes.h"

/* Of the server's own stable functions, those that a first write changes, or that read any view or sequence. */
extern bool is_unsteady_built_in(Oid function);

/* Whether nothing that a user's function names is volatile, however indirectly. The plan then depends on all that. */
extern bool has_steady_body(Oid function, PlannerInfo *level);

#endif
