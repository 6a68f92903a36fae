/* A time zone as the library takes it: the spans between the changes of its clocks. */
#ifndef HEAPSCAN_TRANSLATE_ZONE_SPANS_H
#define HEAPSCAN_TRANSLATE_ZONE_SPANS_H

#include "glue/glue.h"

/* The result lasts as long as the process. */
extern heapscan_value spans_of_session_zone(void);

/*
 * For a text as AT TIME ZONE reads it. The result may be in the current memory context. A name that is unknown
 * has no spans, which leaves the error to the server.
 */
extern heapscan_value spans_of_named_zone(Datum name);

#endif
