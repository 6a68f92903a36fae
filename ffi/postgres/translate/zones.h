/*
 * Comparing a timestamptz with a date or a timestamp, as in `created > now() - interval '1 day'`.
 * The server converts between local time and instants for each row. Here the run-time constant side is converted once.
 */
#ifndef HEAPSCAN_TRANSLATE_ZONES_H
#define HEAPSCAN_TRANSLATE_ZONES_H

#include "glue/glue.h"

#include "pgtime.h"

/*
 * Turns a timestamptz into local time, or a date or timestamp into an instant, such that every value of
 * the other side compares with the result as it does with the original. False if no value does that.
 */
extern bool cross_time_zone(Oid type, Datum datum, int64 *microseconds);

/* Whether the server's way to local time finds the clocks so many seconds ahead. */
extern bool zone_has_offset(const pg_tz *zone, pg_time_t instant, long offset);

#endif
