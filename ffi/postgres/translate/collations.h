/* What can be known of a collation, so that the library may do without it. */
#ifndef HEAPSCAN_TRANSLATE_COLLATIONS_H
#define HEAPSCAN_TRANSLATE_COLLATIONS_H

#include "glue/glue.h"

extern bool orders_by_bytes(Oid collation);

/* As under C, where no other letter has cases. */
extern bool has_only_ascii_cases(Oid collation);

extern bool is_libc_collation(Oid collation);

#endif
