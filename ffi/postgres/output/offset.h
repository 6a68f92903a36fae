/* The sink below an OFFSET, which skips its rows without making them. */
#ifndef HEAPSCAN_OUTPUT_OFFSET_H
#define HEAPSCAN_OUTPUT_OFFSET_H

#include "pipeline/pipeline.h"

/* Gives the pipeline of a Limit's child this sink, if nobody could tell. */
extern void skip_offset_in(Pipeline *pipeline, LimitState *limit);

/* For EXPLAIN, once the pipeline is prepared. */
extern bool skips_offset(const Pipeline *pipeline);

#endif
