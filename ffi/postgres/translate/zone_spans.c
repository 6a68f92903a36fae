#include "translate/zone_spans.h"

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "translate/zones.h"

/* A zone's rules may go on for ever. Rows before 1800 and from 2100 on go back to the server. */
#define FIRST_SECOND INT64CONST(-5364662400)
#define END_SECOND INT64CONST(4102444800)

#define UNKNOWN_OFFSET PG_INT64_MIN
/* The server's search for a local time's offset sees only one of two changes that are close together. */
#define CLOSE_SECONDS (6 * SECS_PER_DAY)
#define MARGIN_SECONDS (2 * SECS_PER_DAY)

typedef struct KnownZone {
    struct KnownZone *next;
    const pg_tz *zone;
    heapscan_value spans;
} KnownZone;

/* The server never frees or changes a zone that it has loaded. */
static KnownZone *known_zones;

static heapscan_value as_value(const void *spans, size_t size) {
    return (heapscan_value){.kind = HEAPSCAN_VALUE_BYTES, .bytes = spans, .length = size};
}

static void add_span(StringInfo spans, int64 start, int64 offset) {
    appendBinaryStringInfo(spans, (const char *)&(heapscan_zone_span){start, offset}, sizeof(heapscan_zone_span));
}

static heapscan_zone_span *last_span(StringInfo spans) {
    return (heapscan_zone_span *)(spans->data + spans->len) - 1;
}

/* Replaces the last span, which has turned out too short, by an unknown one. Neighbouring ones become one. */
static void forget_last_span(StringInfo spans, pg_time_t start) {
    spans->len -= sizeof(heapscan_zone_span);
    if (spans->len == 0 || last_span(spans)->offset != UNKNOWN_OFFSET)
        add_span(spans, time_t_to_timestamptz(start - MARGIN_SECONDS), UNKNOWN_OFFSET);
}

/*
 * False for a zone in which the server's ways to and from local time may disagree. That takes an offset of a day
 * or more, or changes that coincide or cross, which only a POSIX rule can have.
 */
static bool list_changes(const pg_tz *zone, StringInfo spans) {
    pg_time_t previous = FIRST_SECOND;
    long offset = 0;

    while (previous < END_SECOND) {
        /* Asked at the very last change of its table, the server does not see that the rules repeat. */
        pg_time_t from = previous + 1, change;
        long before, after;
        int is_summer;
        int found = pg_next_dst_boundary(&from, &before, &is_summer, &change, &after, &is_summer, zone);

        if (found < 0 || labs(before) >= SECS_PER_DAY)
            return false;
        if (spans->len == 0) {
            offset = before;
            add_span(spans, time_t_to_timestamptz(previous + MARGIN_SECONDS), offset * USECS_PER_SEC);
        }
        if (before != offset || !zone_has_offset(zone, previous, offset))
            return false;
        if (found == 0)
            return true;
        if (change <= from || labs(after) >= SECS_PER_DAY || !zone_has_offset(zone, change - 1, offset))
            return false;

        bool is_close = change - previous < CLOSE_SECONDS;

        if (is_close)
            forget_last_span(spans, previous);
        add_span(spans, time_t_to_timestamptz(is_close ? change + MARGIN_SECONDS : change), after * USECS_PER_SEC);
        previous = change;
        offset = after;
    }
    forget_last_span(spans, previous);
    return true;
}

static heapscan_value spans_of(const pg_tz *zone) {
    for (const KnownZone *known = known_zones; known != NULL; known = known->next)
        if (known->zone == zone)
            return known->spans;

    StringInfoData spans;
    long offset;

    initStringInfo(&spans);
    if (pg_get_timezone_offset(zone, &offset) && labs(offset) < SECS_PER_DAY)
        add_span(&spans, PG_INT64_MIN, offset * USECS_PER_SEC);
    else if (!list_changes(zone, &spans))
        resetStringInfo(&spans);

    KnownZone *known = MemoryContextAlloc(TopMemoryContext, sizeof(KnownZone) + spans.len);

    *known = (KnownZone){known_zones, zone, as_value(memcpy(known + 1, spans.data, spans.len), spans.len)};
    known_zones = known;
    pfree(spans.data);
    return known->spans;
}

heapscan_value spans_of_session_zone(void) {
    return spans_of(session_timezone);
}

/* Returns TZ or DTZ with the seconds east of Greenwich, DYNTZ, or UNKNOWN_FIELD for what is no abbreviation. */
static int decode_abbreviation(const char *name, int *offset) {
    char *lower_case = downcase_truncate_identifier(name, strlen(name), false);
    pg_tz *zone;
#if PG_VERSION_NUM >= 160000
    DateTimeErrorExtra extra;
    int kind;

    return DecodeTimezoneAbbrev(0, lower_case, &kind, offset, &zone, &extra) == 0 ? kind : DYNTZ;
#else
    return DecodeTimezoneAbbrev(0, lower_case, offset, &zone);
#endif
}

heapscan_value spans_of_named_zone(Datum name) {
    const char *spelling = TextDatumGetCString(name);
    int offset;
    int kind = strlen(spelling) < NAMEDATALEN ? decode_abbreviation(spelling, &offset) : DYNTZ;

    if (kind == TZ || kind == DTZ) {
        heapscan_zone_span *span = palloc(sizeof(*span));

        *span = (heapscan_zone_span){PG_INT64_MIN, offset * USECS_PER_SEC};
        return as_value(span, sizeof(*span));
    }

    /* An abbreviation whose meaning has changed over the years has rules of its own. */
    pg_tz *zone = kind == UNKNOWN_FIELD ? pg_tzset(spelling) : NULL;

    /* A zone that counts leap seconds shifts local time by more than its offsets say. No session can have one. */
    if (zone == NULL || !pg_tz_acceptable(zone))
        return as_value(NULL, 0);
    return spans_of(zone);
}
