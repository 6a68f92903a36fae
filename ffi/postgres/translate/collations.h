/* What can be known of a collation, so that the library may do without it. */
#ifndef HEAPSCAN_TRANSLATE_COLLATIONS_H
#define HEAPSCAN_TRANSLATE_COLLATIONS_H

#include "glue/glue.h"

extern bool orders_by_bytes(Oid collation);

/* As under C, where no other letter has cases. */
extern bool has_only_ascii_cases(Oid collation);

/* Whether `lower` and `upper` do to ASCII text what they do under C. In Turkish, I and i are different letters. */
extern bool has_usual_ascii_cases(Oid collation);

#endif
