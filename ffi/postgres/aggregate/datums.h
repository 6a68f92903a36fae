/* Between the library's values and the server's datums. All may leave garbage in the current memory context. */
#ifndef HEAPSCAN_AGGREGATE_DATUMS_H
#define HEAPSCAN_AGGREGATE_DATUMS_H

#include "aggregate/functions.h"

/* A plain value, which may point into the datum. */
extern heapscan_value value_of_datum(heapscan_type type, NullableDatum datum);

/*
 * A longer key, DISTINCT value or extreme is the server's. It keeps such a value as it is stored, which may be
 * compressed or out of line, and reads it only if there is another to compare it with.
 */
#define LONGEST_VALUE 512

/* For a value that is not NULL. */
extern bool is_long_value(heapscan_type type, Datum datum);

extern NullableDatum native_result(const heapscan_aggregate *aggregate, const uint64 *state);

/* What the server's combining aggregate takes. */
extern NullableDatum native_partial(const heapscan_aggregate *aggregate, PartialForm form, const uint64 *state);

#endif
