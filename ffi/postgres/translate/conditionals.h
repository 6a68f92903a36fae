/* CASE, COALESCE, NULLIF, GREATEST and LEAST. */
#ifndef HEAPSCAN_TRANSLATE_CONDITIONALS_H
#define HEAPSCAN_TRANSLATE_CONDITIONALS_H

#include "translate/translate.h"

static inline bool is_conditional(const Expr *expression) {
    return IsA(expression, CaseExpr) || IsA(expression, CoalesceExpr) || IsA(expression, NullIfExpr) ||
           IsA(expression, MinMaxExpr);
}

/* Like `translate_expr`. */
extern bool translate_conditional(Translator *translator, Expr *choice, heapscan_type type, heapscan_expr *node);

#endif
