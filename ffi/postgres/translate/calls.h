/* Calls of the functions, operators and casts that the library has. */
#ifndef HEAPSCAN_TRANSLATE_CALLS_H
#define HEAPSCAN_TRANSLATE_CALLS_H

#include "translate/translate.h"

/* For a FuncExpr, an OpExpr, a DistinctExpr or a CoerceViaIO. False if the library lacks it. */
extern bool translate_call(Translator *translator, Expr *call, heapscan_expr *node);

/* The library compares a char(n) or a name without its padding, so there a cast to text can be left out. */
extern Expr *without_text_cast(Expr *side, heapscan_type *type);

#endif
