/*
 * The batch nodes go into the finished plan. The planner never sees them, so its join order, its
 * methods and its order of quals are what they would be without the extension.
 */
#ifndef HEAPSCAN_PLANNER_REWRITE_H
#define HEAPSCAN_PLANNER_REWRITE_H

#include "plan/nodes.h"
#include "planner/effects.h"

/*
 * Gives a plan the batch nodes that the settings now call for, and takes out any others. Returns whether
 * other settings could call for other nodes. Unless `refusals` is NULL, it gets a Refusal for each node that is left
 * to the server, and the choices are reported if the user has asked for that.
 */
extern bool rewrite_statement(PlannedStmt *statement, Effects effects, List **refusals);

#endif
