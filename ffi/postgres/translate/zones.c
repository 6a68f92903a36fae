#include "translate/zones.h"

#include "catalog/pg_type.h"
#include "utils/date.h"
#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"

/* Clock changes further than this from an instant have no bearing on it. */
#define NEARBY_SECONDS (4 * SECS_PER_DAY)

bool zone_has_offset(const pg_tz *zone, pg_time_t instant, long offset) {
    const struct pg_tm *local = pg_localtime(&instant, zone);

    return local != NULL && local->tm_gmtoff == offset;
}

/* Around a change of the clocks, local times are skipped or repeated, and so are out of order with instants. */
static bool clocks_are_steady(TimestampTz instant) {
    pg_time_t now = timestamptz_to_time_t(instant);
    pg_time_t from = now - NEARBY_SECONDS;
    pg_time_t change;
    long before, after;
    int is_summer;

    for (int changes = 0; changes < 2; changes++, from = change) {
        int found = pg_next_dst_boundary(&from, &before, &is_summer, &change, &after, &is_summer, session_timezone);

        /* The server's search for a local time's offset assumes that it is less than a day. */
        if (found < 0 || labs(before) >= SECS_PER_DAY || (found > 0 && labs(after) >= SECS_PER_DAY))
            return false;
        if (found == 0 || change > now + NEARBY_SECONDS)
            return zone_has_offset(session_timezone, from, before) &&
                   zone_has_offset(session_timezone, now + NEARBY_SECONDS, before);
        if (labs(change - now) <= labs(after - before) + 1)
            return false;
        /* Changes can coincide or cross. That search then sees one of them, and the way to local time another. */
        if (!zone_has_offset(session_timezone, change - 1, before) || !zone_has_offset(session_timezone, change, after))
            return false;
    }
    return false;
}

static bool to_local_time(TimestampTz instant, int64 *local) {
    const int64 margin = NEARBY_SECONDS * USECS_PER_SEC;

    if (!TIMESTAMP_NOT_FINITE(instant) &&
        (instant < MIN_TIMESTAMP + margin || instant >= END_TIMESTAMP - margin || !clocks_are_steady(instant)))
        return false;
    *local = DatumGetTimestamp(DirectFunctionCall1(timestamptz_timestamp, TimestampTzGetDatum(instant)));
    return true;
}

bool cross_time_zone(Oid type, Datum datum, int64 *microseconds) {
    int overflow;

    if (type == TIMESTAMPTZOID)
        return to_local_time(DatumGetTimestampTz(datum), microseconds);
    *microseconds = type == DATEOID ? date2timestamptz_opt_overflow(DatumGetDateADT(datum), &overflow)
                                    : timestamp2timestamptz_opt_overflow(DatumGetTimestamp(datum), &overflow);
    /* What is out of range lies between all finite values and infinity. */
    if (overflow != 0)
        *microseconds = overflow > 0 ? DT_NOEND - 1 : DT_NOBEGIN + 1;
    return true;
}
