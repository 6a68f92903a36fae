/*
 * The sink below DISTINCT ON, a window that wants the first few rows of each partition, or DISTINCT calls in a leader.
 *
 * It holds each key's best rows back, and drops those that they beat. A table's latest rows mostly come last, so a
 * filter that let each row pass at once would drop none. The Sort above still sorts whatever it gets, and so any row
 * may be returned without a contest, and the held ones may be let go at any time.
 */
#ifndef HEAPSCAN_PRUNE_WINNERS_H
#define HEAPSCAN_PRUNE_WINNERS_H

#include "pipeline/pipeline.h"

extern Sink *make_winner_sink(WinnerOptions options);

/* For EXPLAIN, once the pipeline is prepared. */
extern bool keeps_winners(const Pipeline *pipeline);

#endif
