/* The sink below an OFFSET, which skips its rows without making them. */
#ifndef HEAPSCAN_SINK_OFFSET_H
#define HEAPSCAN_SINK_OFFSET_H

#include "scan/scan.h"

#define OFFSET_SINK_LABEL "Skips Offset"

extern Sink *make_offset_sink(LimitState *limit);

#endif
