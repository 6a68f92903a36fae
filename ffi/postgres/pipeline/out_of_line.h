/*
 * Giving the library the values that are stored out of line.
 *
 * Fetching one may raise an error, which must not jump over the library's frames. So its callback only notes which are
 * wanted. They are fetched after the stages have run, and the batch then runs again.
 */
#ifndef HEAPSCAN_PIPELINE_OUT_OF_LINE_H
#define HEAPSCAN_PIPELINE_OUT_OF_LINE_H

#include "glue/glue.h"

typedef struct OutOfLine OutOfLine;

/* Makes itself the scan's fetcher. */
extern OutOfLine *start_out_of_line(heapscan_scan *library, MemoryContext parent);
extern void end_out_of_line(OutOfLine *values, heapscan_scan *library);

/* Returns how many have been wanted since the last call. */
extern int fetch_wanted_values(OutOfLine *values);

/* For a new batch. */
extern void forget_values(OutOfLine *values);

#endif
