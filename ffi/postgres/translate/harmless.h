/* Which expressions nobody would miss, or notice a second time. */
#ifndef HEAPSCAN_TRANSLATE_HARMLESS_H
#define HEAPSCAN_TRANSLATE_HARMLESS_H

#include "translate/translate.h"

/* Whether an expression, or each of a list, can neither fail nor have an effect. */
extern bool is_harmless(void *expression);

/* Likewise for a call of this function, whatever its arguments are. */
extern bool is_harmless_function(Oid function, Oid collation);

/* Whether all that is done with its values is done by the server's own code, which only computes. */
extern bool is_plain_type(Oid type);

/* For one node, whatever values its arguments have. */
extern CallKind kind_of_call(Expr *call, List *arguments);

/*
 * In a PG_CATCH around code that only computes: forgets an error that is about its arguments, and goes on in `caller`.
 * It throws any other again, such as a cancel, damage or a lack of memory.
 */
extern void forget_error_of_arguments(MemoryContext caller);

/* Whether it depends on its row alone, through the server's own immutable functions. */
extern bool can_evaluate_again(Expr *expression);

/* Whether an expression, or each of a list, runs nothing but the server's own code in C. It may read parameters. */
extern bool is_built_in(void *expression);

/* Whether it only computes a date or a time from constants and the clock, with the server's own functions. */
extern bool is_time_arithmetic(Expr *expression);

/* Whether the current user may not call one of its functions. */
extern bool has_denied_call(void *expression);

/* Many functions without a kernel do though they are declared immutable, as a float's cast to text does. */
extern bool may_follow_settings(Node *expression);

#endif
