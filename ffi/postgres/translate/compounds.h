/* Expressions that no kernel computes alone, and that several do together. */
#ifndef HEAPSCAN_TRANSLATE_COMPOUNDS_H
#define HEAPSCAN_TRANSLATE_COMPOUNDS_H

#include "translate/translate.h"

/* A constant array of up to so many texts is tried item by item. */
#define MOST_EXPANDED_ITEMS 16

/* `concat`, `concat_ws`, the likes of `LIKE ANY`, `?|` and `?&`, and a jsonb's subscripts. False for any other. */
extern bool translate_compound(Translator *translator, Expr *expression, heapscan_expr *node);

#endif
