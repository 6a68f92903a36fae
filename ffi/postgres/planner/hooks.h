/* Rewriting each plan when it is made, and again if it is run under other settings. */
#ifndef HEAPSCAN_PLANNER_HOOKS_H
#define HEAPSCAN_PLANNER_HOOKS_H

#include "glue/glue.h"

extern void install_planner_hooks(void);

#endif
