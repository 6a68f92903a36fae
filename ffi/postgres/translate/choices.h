/* CASE, COALESCE, NULLIF, GREATEST and LEAST. */
#ifndef HEAPSCAN_TRANSLATE_CHOICES_H
#define HEAPSCAN_TRANSLATE_CHOICES_H

#include "translate/translate.h"

static inline bool is_choice(const Expr *expression) {
    return IsA(expression, CaseExpr) || IsA(expression, CoalesceExpr) || IsA(expression, NullIfExpr) ||
           IsA(expression, MinMaxExpr);
}

/* Like `translate_expr`. */
extern bool translate_choice(Translator *translator, Expr *choice, heapscan_type type, heapscan_expr *node);

#endif
