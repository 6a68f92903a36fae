/* The sink that every scan starts with: rows for the executor, in either direction. */
#ifndef HEAPSCAN_SINK_ROWS_H
#define HEAPSCAN_SINK_ROWS_H

#include "scan/scan.h"

extern const Sink row_sink;

#endif
