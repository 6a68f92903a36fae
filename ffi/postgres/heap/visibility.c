/*
 * No error may jump over the library's frames, so its callbacks here are only those that cannot
 * raise one. Rows that need the commit log come back undecided, and the server settles them; it has
 * to visit each anyway, to set its hint bits.
 */
#include "heap/visibility.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "storage/predicate.h"
#include "utils/snapmgr.h"

#include "internals/tables.h"

#define REMEMBERED_TRANSACTIONS 16
/* Judging pays while a page has at least this many rows for each that needs the server. */
#define ROWS_PER_EXPENSIVE_ROW 6

static bool is_current(void *visibility, uint32_t xid, bool *answer) {
    ((Visibility *)visibility)->questions++;
    *answer = TransactionIdIsCurrentTransactionId(xid);
    return true;
}

static void note_for_conflict_check(void *visibility, uint16_t line, heapscan_verdict verdict pg_attribute_unused()) {
    add_line(&((Visibility *)visibility)->checked, line);
}

void visibility_init(Visibility *visibility, Snapshot snapshot, heapscan_backend backend) {
    heapscan_host host = {.context = visibility, .is_current = is_current, .check_conflict = note_for_conflict_check};
    heapscan_snapshot view = glue_snapshot(snapshot);
    size_t size = heapscan_collector_size(REMEMBERED_TRANSACTIONS);

    visibility->is_ready = true;
    visibility->collector = NULL;
    visibility->is_skimming = false;
    if (snapshot->snapshot_type == SNAPSHOT_MVCC)
        CALL(heapscan_collector_init, palloc(size), size, &view, &host, REMEMBERED_TRANSACTIONS, backend,
             &visibility->collector);
}

static HeapTupleData tuple_at(const PinnedPage *page, OffsetNumber line) {
    HeapTupleData tuple;

    glue_tuple(&tuple, page->relation, BufferGetPage(page->buffer), page->block, line);
    return tuple;
}

static void set_hints(const PinnedPage *page, const heapscan_visibility *found) {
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
                HeapTupleHeader header = tuple_at(page, line_of(batch, row)).t_data;
                TransactionId committed = hints[i].bit == HEAP_XMIN_COMMITTED   ? HeapTupleHeaderGetRawXmin(header)
                                          : hints[i].bit == HEAP_XMAX_COMMITTED ? HeapTupleHeaderGetRawXmax(header)
                                                                                : InvalidTransactionId;

                HeapTupleSetHintBits(header, page->buffer, hints[i].bit, committed);
            }
        }
    }
}

/* Whether only the commit log can tell of a tuple's insertion, and nothing else is to be known of it. */
static bool is_fresh(HeapTupleHeader header) {
    return (header->t_infomask & (HEAP_XMIN_FROZEN | HEAP_MOVED | HEAP_XMAX_INVALID)) == HEAP_XMAX_INVALID;
}

/*
 * `hinted` is a transaction whose fresh row on this page the server has just found visible, and has hinted as
 * committed. So its commit is flushed, the page is dirty, and its other fresh rows need no more than the bit.
 */
static bool is_visible(const PinnedPage *page, HeapTuple tuple, TransactionId *hinted) {
    HeapTupleHeader header = tuple->t_data;
    bool was_fresh = is_fresh(header);

    if (was_fresh && TransactionIdIsValid(*hinted) && HeapTupleHeaderGetRawXmin(header) == *hinted) {
        repeat_xmin_hint(header);
        return true;
    }
    if (!HeapTupleSatisfiesVisibility(tuple, page->snapshot, page->buffer))
        return false;
    if (was_fresh && HeapTupleHeaderXminCommitted(header) && page->snapshot->snapshot_type == SNAPSHOT_MVCC)
        *hinted = HeapTupleHeaderGetRawXmin(header);
    return true;
}

static void settle(Visibility *visibility, const PinnedPage *page, const heapscan_rows *undecided) {
    TransactionId hinted = InvalidTransactionId;
    Page contents = BufferGetPage(page->buffer);

    visibility->settled = *visibility->visible;
    visibility->visible = &visibility->settled;
    for (int batch = 0; batch < visibility->batch_count; batch++) {
        uint64 seen = 0;

        for_each_row (row, undecided->words[batch]) {
            HeapTupleData tuple;

            glue_tuple(&tuple, page->relation, contents, page->block, line_of(batch, row));
            seen |= (uint64)is_visible(page, &tuple, &hinted) << row;
        }
        visibility->settled.words[batch] |= seen;
        visibility->visible_count += pg_popcount64(seen);
        visibility->handed_back += pg_popcount64(undecided->words[batch]);
    }
}

static void check_conflicts(Visibility *visibility, const PinnedPage *page) {
    for (int batch = 0; batch < visibility->batch_count; batch++) {
        for_each_row (row, visibility->checked.words[batch]) {
            HeapTupleData tuple = tuple_at(page, line_of(batch, row));
            bool is_seen = has_line(visibility->visible, line_of(batch, row));

            /* A sequential scan has locked the whole table. */
            if (is_seen && page->entry != NULL)
                PredicateLockTID(page->relation, &tuple.t_self, page->snapshot, HeapTupleHeaderGetXmin(tuple.t_data));
            HeapCheckForSerializableConflictOut(is_seen, page->relation, &tuple, page->buffer, page->snapshot);
        }
    }
}

static void choose_skimming(Visibility *visibility) {
    bool skims = backoff_sits_out(&visibility->judging);

    if (unlikely(skims != visibility->is_skimming))
        CALL(heapscan_collector_set_skimming, visibility->collector, skims);
    visibility->is_skimming = skims;
}

/* A row that the collector asks about, or judges to no end, costs more than one that it leaves at once. */
static void note_cost_of_judging(Visibility *visibility) {
    int expensive_rows = visibility->questions + visibility->handed_back;

    if (unlikely(visibility->questions > 2 * REMEMBERED_TRANSACTIONS))
        backoff_give_up(&visibility->judging);
    else
        backoff_note(&visibility->judging, ROWS_PER_EXPENSIVE_ROW * expensive_rows > visibility->visible_count);
}

static void collect(Visibility *visibility, const PinnedPage *page, Page contents) {
    bool is_serializable = CheckForSerializableConflictOutNeeded(page->relation, page->snapshot);
    const heapscan_visibility *found;

    choose_skimming(visibility);
    visibility->questions = 0;
    if (unlikely(is_serializable)) {
        visibility->checked = (heapscan_rows){0};
        CALL_ON_PAGE(page, heapscan_collector_collect_serializable, visibility->collector, contents, BLCKSZ, &found);
    } else {
        CALL_ON_PAGE(page, heapscan_collector_collect, visibility->collector, contents, BLCKSZ, &found);
    }
    visibility->visible = &found->visible;
    visibility->batch_count = found->batch_count;
    visibility->visible_count = found->visible_count;
    if (unlikely(found->hint_count > 0))
        set_hints(page, found);
    if (unlikely(found->undecided_count > 0))
        settle(visibility, page, &found->undecided);
    if (unlikely(is_serializable))
        check_conflicts(visibility, page);
    if (!visibility->is_skimming)
        note_cost_of_judging(visibility);
}

/* Only C code that runs a query under a snapshot of its own gets here. */
static void leave_to_server(Visibility *visibility, const PinnedPage *page, Page contents) {
    static const heapscan_rows none;
    heapscan_rows tuples = none;
    heapscan_page_info info;
    heapscan_line pointer;

    CALL_ON_PAGE(page, heapscan_page_inspect, contents, BLCKSZ, &info);
    for (uint32 index = 0; index < info.line_count; index++) {
        CALL_ON_PAGE(page, heapscan_page_line, contents, BLCKSZ, index + 1, &pointer);
        if (pointer.state == HEAPSCAN_LINE_NORMAL)
            add_line(&tuples, index + 1);
    }
    visibility->visible = &none;
    visibility->batch_count = (info.line_count + HEAPSCAN_BATCH_ROWS - 1) / HEAPSCAN_BATCH_ROWS;
    visibility->visible_count = 0;
    settle(visibility, page, &tuples);
}

/* The server also sets hints, takes predicate locks and checks for conflicts. */
static void let_server_search(Visibility *visibility, const PinnedPage *page, OffsetNumber first_root) {
    for (int batch = 0; batch < BATCHES_PER_PAGE; batch++) {
        for_each_row (row, page->entry->roots.words[batch]) {
            ItemPointerData tid;
            HeapTupleData tuple;

            if (line_of(batch, row) < first_root)
                continue;
            ItemPointerSet(&tid, page->block, line_of(batch, row));
            if (heap_hot_search_buffer(&tid, page->relation, page->buffer, page->snapshot, &tuple, NULL, true))
                visibility->members[visibility->visible_count++] = ItemPointerGetOffsetNumber(&tid);
            visibility->handed_back++;
        }
    }
}

/* The rows of an exact page are the visible members of its chains, side by side and in the order of their roots. */
static void follow_chains(Visibility *visibility, PinnedPage *page, Page contents) {
    heapscan_listed listed = {.undecided = FirstOffsetNumber};

    /* Under SERIALIZABLE the server must visit each member anyway. */
    if (likely(visibility->collector && !CheckForSerializableConflictOutNeeded(page->relation, page->snapshot))) {
        CALL_ON_PAGE(page, heapscan_collector_list_members, visibility->collector, contents, BLCKSZ,
                     &page->entry->roots, visibility->members, lengthof(visibility->members), &listed);
        if (unlikely(listed.visibility->hint_count > 0))
            set_hints(page, listed.visibility);
    }
    visibility->visible_count = listed.count;
    if (unlikely(listed.undecided != InvalidOffsetNumber))
        let_server_search(visibility, page, listed.undecided);
    visibility->batch_count = 0;
    for (int left = visibility->visible_count; left > 0; left -= HEAPSCAN_BATCH_ROWS)
        visibility->settled.words[visibility->batch_count++] = first_rows(left);
    visibility->visible = &visibility->settled;
    page->lines = visibility->members;
}

void find_visible_rows(Visibility *visibility, PinnedPage *page) {
    Page contents = BufferGetPage(page->buffer);

    heap_page_prune_opt(page->relation, page->buffer);
    LockBuffer(page->buffer, BUFFER_LOCK_SHARE);
#if PG_VERSION_NUM < 170000
    TestForOldSnapshot(page->snapshot, page->relation, contents);
#endif
    visibility->handed_back = 0;
    if (page->entry != NULL && !page->entry->lossy)
        follow_chains(visibility, page, contents);
    else if (likely(visibility->collector))
        collect(visibility, page, contents);
    else
        leave_to_server(visibility, page, contents);
    LockBuffer(page->buffer, BUFFER_LOCK_UNLOCK);
    count_rows_read(page->relation, visibility->visible_count, page->entry != NULL);
}
