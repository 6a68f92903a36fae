/* Calls of the functions, operators and casts that the library has. */
#ifndef HEAPSCAN_TRANSLATE_CALLS_H
#define HEAPSCAN_TRANSLATE_CALLS_H

#include "translate/translate.h"

/* For a FuncExpr, an OpExpr, a DistinctExpr or a CoerceViaIO. False if the library lacks it. */
extern bool translate_call(Translator *translator, Expr *call, heapscan_expr *node);

/* A call of one of the server's functions that no plan has, for the functions here to translate. */
extern Expr *make_call(Oid function, Oid type, List *arguments, Oid collation);

static inline bool is_call(const Expr *expression) {
    return IsA(expression, FuncExpr) || IsA(expression, OpExpr);
}

/* These two are for an expression that `is_call`. */
static inline Oid function_of_call(const Expr *call) {
    return IsA(call, FuncExpr) ? ((const FuncExpr *)call)->funcid : ((const OpExpr *)call)->opfuncid;
}

static inline List *arguments_of_call(const Expr *call) {
    return IsA(call, FuncExpr) ? ((const FuncExpr *)call)->args : ((const OpExpr *)call)->args;
}

/* Gives an integer or a uuid as text, and a text or a varchar as it is. False for any other type. */
extern bool translate_printed(Translator *translator, Expr *value, heapscan_expr *node);

/* The library compares a char(n) or a name without its padding, so there a cast to text can be left out. */
extern Expr *without_text_cast(Expr *side, heapscan_type *type);

#endif
