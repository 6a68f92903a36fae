/* Which expressions nobody would miss, or notice a second time. */
#ifndef HEAPSCAN_TRANSLATE_HARMLESS_H
#define HEAPSCAN_TRANSLATE_HARMLESS_H

#include "glue/glue.h"

#include "nodes/primnodes.h"

/* Whether an expression, or each of a list, can neither fail nor have an effect. */
extern bool is_harmless(void *expression);

/* Likewise for a call of this function, whatever its arguments are. */
extern bool is_harmless_function(Oid function, Oid collation);

/* Whether it depends on its row alone, through the server's own immutable functions. */
extern bool can_evaluate_again(Expr *expression);

/* Whether an expression, or each of a list, runs nothing but the server's own code in C. It may read parameters. */
extern bool is_built_in(void *expression);

/* Whether it only computes a date or a time from constants and the clock, with the server's own functions. */
extern bool is_time_arithmetic(Expr *expression);

/* Whether the current user may not call one of its functions. */
extern bool has_denied_call(void *expression);

#endif
