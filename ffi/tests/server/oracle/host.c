/* A host that answers every question from the server, and counts them. */
#include "oracle.h"

#include "access/subtrans.h"
#include "access/xact.h"
#include "utils/snapmgr.h"

static bool is_current(void *asked, uint32_t xid, bool *answer) {
    ((Asked *)asked)->current++;
    *answer = TransactionIdIsCurrentTransactionId(xid);
    return true;
}

static bool did_commit(void *asked, uint32_t xid, bool *answer) {
    ((Asked *)asked)->commit++;
    *answer = TransactionIdDidCommit(xid);
    return true;
}

static bool top_level(void *asked, uint32_t xid, uint32_t *answer) {
    ((Asked *)asked)->top_level++;
    *answer = SubTransGetTopmostTransaction(xid);
    return true;
}

static bool multixact_updater(void *asked, uint32_t multixact, uint32_t *answer) {
    HeapTupleHeaderData header = {.t_choice.t_heap.t_xmax = multixact, .t_infomask = HEAP_XMAX_IS_MULTI};

    ((Asked *)asked)->multixact++;
    *answer = HeapTupleGetUpdateXid(&header);
    return true;
}

static bool combo_commands(void *asked, uint32_t combo, uint32_t *cmin, uint32_t *cmax) {
    TransactionId ours = GetTopTransactionId();
    HeapTupleHeaderData header = {.t_choice.t_heap = {ours, ours, {combo}}, .t_infomask = HEAP_COMBOCID};

    ((Asked *)asked)->combo++;
    *cmin = HeapTupleHeaderGetCmin(&header);
    *cmax = HeapTupleHeaderGetCmax(&header);
    return true;
}

static void check_conflict(void *asked, uint16_t line, heapscan_verdict verdict) {
    ((Asked *)asked)->checked++;
    ((Asked *)asked)->verdicts[line] = verdict;
}

heapscan_collector *make_collector(heapscan_backend backend, Asked *asked) {
    heapscan_snapshot snapshot = glue_snapshot(GetActiveSnapshot());
    heapscan_host host = {asked,          is_current,     did_commit, top_level, multixact_updater,
                          combo_commands, check_conflict, {0}};
    size_t size = heapscan_collector_size(4096);
    heapscan_collector *collector;

    CALL(heapscan_collector_init, palloc(size), size, &snapshot, asked ? &host : NULL, 4096, backend, &collector);
    return collector;
}
