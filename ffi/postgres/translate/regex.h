/* Regular expressions. The server's engine matches them, for the rows that have the literals which a match needs. */
#ifndef HEAPSCAN_TRANSLATE_REGEX_H
#define HEAPSCAN_TRANSLATE_REGEX_H

#include "translate/translate.h"

/* For `~`, `~*`, their negations and `regexp_like`, of texts. */
extern bool is_regex_match(Oid function);

/* False unless its pattern is a valid constant with such literals. */
extern bool translate_regex_match(Translator *translator, Expr *call, heapscan_expr *node);

#endif
