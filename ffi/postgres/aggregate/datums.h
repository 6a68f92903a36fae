/* Between the library's values and the server's datums. All may leave garbage in the current memory context. */
#ifndef HEAPSCAN_AGGREGATE_DATUMS_H
#define HEAPSCAN_AGGREGATE_DATUMS_H

#include "aggregate/functions.h"

/* A plain value, which may point into the datum. */
extern heapscan_value value_of_datum(heapscan_type type, NullableDatum datum);

extern NullableDatum native_result(const heapscan_aggregate *aggregate, const uint64 *state);

/* What the server's combining aggregate takes. */
extern NullableDatum native_partial(const heapscan_aggregate *aggregate, PartialForm form, const uint64 *state);

#endif
