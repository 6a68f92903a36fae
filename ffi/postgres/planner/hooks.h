/* Rewriting each plan when it is made, and again if it is run under other settings. */
#ifndef HEAPSCAN_PLANNER_HOOKS_H
#define HEAPSCAN_PLANNER_HOOKS_H

#include "glue/glue.h"

#include "lib/stringinfo.h"

extern void install_planner_hooks(void);

/* Until it is given NULL, each node that is left to the server adds a line there. Returns the earlier place. */
extern StringInfo list_refusals_in(StringInfo lines);

#endif
