/*
 * The Limit node stays, and throws rows away until its position passes its offset. The scan below drops whole
 * masks of them instead, and moves that position on by as many.
 */
#include "sink/offset.h"

#include "sink/rows.h"

typedef struct OffsetSink {
    Sink sink;
    LimitState *limit;
} OffsetSink;

static bool can_skip(BatchScan *scan, Translator *translator pg_attribute_unused()) {
    return scan->filter.row_quals == NIL && has_plain_outputs(scan->node.ss.ps.plan);
}

static TupleTableSlot *skip_offset(PlanState *node) {
    BatchScan *scan = (BatchScan *)node;
    LimitState *limit = ((const OffsetSink *)scan->sink)->limit;

    if (unlikely(scan->last_run != scan->statement->runs))
        resume_scan(scan);
    while (limit->lstate == LIMIT_RESCAN && limit->position < limit->offset) {
        if (scan->batch.ahead == 0 && !next_batch(scan, true))
            return NULL;

        int count = pg_popcount64(scan->batch.ahead);
        bool is_decided = scan->sink_works && (scan->batch.ahead & scan->batch.undecided) == 0;

        /* The last few rows, and batches with an undecided one, go the ordinary way. */
        if (!is_decided || count > limit->offset - limit->position)
            break;
        limit->position += count;
        COUNT(scan, tuplecount, count);
        scan->batch.ahead = 0;
    }
    return row_sink.run(node);
}

Sink *make_offset_sink(LimitState *limit) {
    OffsetSink *sink = palloc(sizeof(OffsetSink));

    *sink = (OffsetSink){{.run = skip_offset, .label = OFFSET_SINK_LABEL, .prepare = can_skip}, limit};
    return &sink->sink;
}
