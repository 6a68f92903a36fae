/*
 * No error may jump over the library's frames, so its callbacks here are only those that cannot
 * raise one. Rows that need the commit log come back undecided, and the server settles them; it has
 * to visit each anyway, to set its hint bits.
 */
#include "scan/visibility.h"

#include "access/xact.h"
#include "pgstat.h"
#include "storage/predicate.h"
#include "utils/snapmgr.h"

#define REMEMBERED_TRANSACTIONS 32

static bool is_current(void *viewer pg_attribute_unused(), uint32_t xid, bool *answer) {
    *answer = TransactionIdIsCurrentTransactionId(xid);
    return true;
}

static void note_for_conflict_check(void *context, uint16_t line, heapscan_verdict verdict pg_attribute_unused()) {
    Viewer *viewer = context;

    viewer->checked[viewer->checked_count++] = line;
}

void viewer_init(Viewer *viewer, Snapshot snapshot, heapscan_backend backend) {
    heapscan_host host = {.context = viewer, .is_current = is_current, .check_conflict = note_for_conflict_check};
    heapscan_snapshot view = glue_snapshot(snapshot);
    size_t size = heapscan_collector_size(REMEMBERED_TRANSACTIONS);

    viewer->ready = true;
    viewer->collector = NULL;
    if (snapshot->snapshot_type == SNAPSHOT_MVCC)
        CALL(heapscan_collector_init, palloc(size), size, &view, &host, REMEMBERED_TRANSACTIONS, backend,
             &viewer->collector);
}

static HeapTupleData tuple_at(const Pages *pages, OffsetNumber line) {
    HeapTupleData tuple;

    glue_tuple(&tuple, pages->scan->rs_base.rs_rd, BufferGetPage(pages->buffer), pages->block, line);
    return tuple;
}

static void set_hints(const Pages *pages, const heapscan_visibility *found) {
    const struct {
        const heapscan_rows *rows;
        uint16 bit;
    } hints[] = {{&found->hint_xmin_committed, HEAP_XMIN_COMMITTED},
                 {&found->hint_xmin_invalid, HEAP_XMIN_INVALID},
                 {&found->hint_xmax_committed, HEAP_XMAX_COMMITTED},
                 {&found->hint_xmax_invalid, HEAP_XMAX_INVALID}};

    for (size_t i = 0; i < lengthof(hints); i++) {
        for (uint32 batch = 0; batch < found->batch_count; batch++) {
            for_each_row (row, hints[i].rows->words[batch]) {
                HeapTupleHeader header = tuple_at(pages, line_of(batch, row)).t_data;
                TransactionId committed = hints[i].bit == HEAP_XMIN_COMMITTED   ? HeapTupleHeaderGetRawXmin(header)
                                          : hints[i].bit == HEAP_XMAX_COMMITTED ? HeapTupleHeaderGetRawXmax(header)
                                                                                : InvalidTransactionId;

                HeapTupleSetHintBits(header, pages->buffer, hints[i].bit, committed);
            }
        }
    }
}

static void settle(Viewer *viewer, const Pages *pages, const heapscan_rows *undecided) {
    viewer->settled = *viewer->visible;
    viewer->visible = &viewer->settled;
    for (int batch = 0; batch < viewer->batch_count; batch++) {
        for_each_row (row, undecided->words[batch]) {
            HeapTupleData tuple = tuple_at(pages, line_of(batch, row));

            viewer->handed_back++;
            if (HeapTupleSatisfiesVisibility(&tuple, pages->scan->rs_base.rs_snapshot, pages->buffer)) {
                viewer->settled.words[batch] |= ROW_BIT(row);
                viewer->visible_count++;
            }
        }
    }
}

static void check_conflicts(const Viewer *viewer, const Pages *pages) {
    TableScanDesc scan = &pages->scan->rs_base;

    for (int i = 0; i < viewer->checked_count; i++) {
        HeapTupleData tuple = tuple_at(pages, viewer->checked[i]);

        HeapCheckForSerializableConflictOut(has_line(viewer->visible, viewer->checked[i]), scan->rs_rd, &tuple,
                                            pages->buffer, scan->rs_snapshot);
    }
}

static void collect(Viewer *viewer, const Pages *pages, Page page) {
    Relation relation = pages->scan->rs_base.rs_rd;
    const heapscan_visibility *found;

    viewer->checked_count = 0;
    if (unlikely(CheckForSerializableConflictOutNeeded(relation, pages->scan->rs_base.rs_snapshot)))
        CALL_ON_PAGE(relation, pages->block, heapscan_collector_collect_serializable, viewer->collector, page, BLCKSZ,
                     &found);
    else
        CALL_ON_PAGE(relation, pages->block, heapscan_collector_collect, viewer->collector, page, BLCKSZ, &found);
    viewer->visible = &found->visible;
    viewer->batch_count = found->batch_count;
    viewer->visible_count = found->visible_count;
    if (unlikely(found->hint_count > 0))
        set_hints(pages, found);
    if (unlikely(found->undecided_count > 0))
        settle(viewer, pages, &found->undecided);
    check_conflicts(viewer, pages);
}

/* Only C code that runs a query under a snapshot of its own gets here. */
static void leave_to_server(Viewer *viewer, const Pages *pages, Page page) {
    static const heapscan_rows none;
    heapscan_rows tuples = none;
    heapscan_page_info info;
    heapscan_line pointer;

    CALL_ON_PAGE(pages->scan->rs_base.rs_rd, pages->block, heapscan_page_inspect, page, BLCKSZ, &info);
    for (uint32 index = 0; index < info.line_count; index++) {
        CALL_ON_PAGE(pages->scan->rs_base.rs_rd, pages->block, heapscan_page_line, page, BLCKSZ, index + 1, &pointer);
        if (pointer.state == HEAPSCAN_LINE_NORMAL)
            tuples.words[index / HEAPSCAN_BATCH_ROWS] |= ROW_BIT(index % HEAPSCAN_BATCH_ROWS);
    }
    viewer->visible = &none;
    viewer->batch_count = (info.line_count + HEAPSCAN_BATCH_ROWS - 1) / HEAPSCAN_BATCH_ROWS;
    viewer->visible_count = 0;
    settle(viewer, pages, &tuples);
}

void view_page(Viewer *viewer, const Pages *pages) {
    Relation relation = pages->scan->rs_base.rs_rd;
    Page page = BufferGetPage(pages->buffer);

    heap_page_prune_opt(relation, pages->buffer);
    LockBuffer(pages->buffer, BUFFER_LOCK_SHARE);
#if PG_VERSION_NUM < 170000
    TestForOldSnapshot(pages->scan->rs_base.rs_snapshot, relation, page);
#endif
    viewer->handed_back = 0;
    if (likely(viewer->collector))
        collect(viewer, pages, page);
    else
        leave_to_server(viewer, pages, page);
    LockBuffer(pages->buffer, BUFFER_LOCK_UNLOCK);

    if (pgstat_should_count_relation(relation)) {
#if PG_VERSION_NUM >= 160000
        relation->pgstat_info->counts.tuples_returned += viewer->visible_count;
#else
        relation->pgstat_info->t_counts.t_tuples_returned += viewer->visible_count;
#endif
    }
}
