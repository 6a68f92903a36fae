/* Which expressions nobody would miss, or notice a second time. */
#ifndef HEAPSCAN_PRUNE_HARMLESS_H
#define HEAPSCAN_PRUNE_HARMLESS_H

#include "glue/glue.h"

#include "nodes/primnodes.h"

/* Whether an expression, or each of a list, can neither fail nor have an effect. */
extern bool is_harmless(void *expression);

/* Whether it depends on its row alone, through the server's own immutable functions. */
extern bool can_evaluate_again(Expr *expression);

#endif
