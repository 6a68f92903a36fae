/*
 * The server's sort keeps a heap once it has had 2N + 1 rows, and from then on discards each row that is no better
 * than the heap's worst. Only such rows are dropped, so the sort goes through the same states and keeps the same ties.
 */
#include "prune/top_n.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "internals/nodes.h"
#include "internals/slots.h"
#include "prune/leaders.h"
#include "prune/observer.h"
#include "translate/functions.h"

/* What the sort needs for a row beyond its data: a header, an array entry and the allocator's share. */
#define SORTED_ROW_OVERHEAD 96
/* What it needs before its first row. */
#define SORT_OVERHEAD (32 * 1024)

typedef struct TopN {
    Pruner pruner;
    RowObserver observer;
    SortState *sort;
    heapscan_type type;
    bool is_native;
    heapscan_order order;
    AttrNumber column;
    int16 length;
    bool by_value;

    /* For one run of the sort. */
    bool has_bound; /* Or will have one. */
    MemoryContext memory;
    heapscan_best *best; /* If the library knows the order; and else the other. */
    Leaders *leaders;
    int64 seen;
    int64 bytes_left;
    bool has_paused;
} TopN;

static TopN *top_n_of(RowObserver *observer) {
    return (TopN *)((char *)observer - offsetof(TopN, observer));
}

static bool find_order(const Sort *sort, NativeFunction *native) {
    return find_native_function(get_opcode(sort->sortOperators[0]), sort->collations[0], native) &&
           (native->scalar == HEAPSCAN_SCALAR_LESS || native->scalar == HEAPSCAN_SCALAR_GREATER) &&
           native->flags == 0 && native->arguments[0] == native->arguments[1];
}

static Oid type_of_first_key(const Sort *sort) {
    return exprType((Node *)list_nth_node(TargetEntry, outerPlan(sort)->targetlist, sort->sortColIdx[0] - 1)->expr);
}

bool can_bound_sort(const Sort *sort) {
    NativeFunction native;

    return find_order(sort, &native) || can_have_leaders(sort, type_of_first_key(sort));
}

static void start(RowObserver *observer) {
    TopN *top = top_n_of(observer);
    const Sort *plan = (const Sort *)top->sort->ss.ps.plan;
    int64 count = bound_of_sort(top->sort);

    MemoryContextReset(top->memory);
    top->seen = 0;
    top->has_paused = false;
    top->bytes_left = Min((int64)work_mem * 1024, (int64)MaxAllocSize);
    top->has_bound = count > 0 && count < top->bytes_left / SORTED_ROW_OVERHEAD;
    if (!top->has_bound)
        return;

    MemoryContext caller = MemoryContextSwitchTo(top->memory);
    size_t size = heapscan_best_size(count);

    if (top->is_native)
        CALL(heapscan_best_init, palloc(size), size, top->type, top->order, count, &top->best);
    else
        top->leaders = make_leaders(plan, type_of_first_key(plan), count);
    MemoryContextSwitchTo(caller);
}

/* A sort whose first N + 1 rows pass work_mem goes to disk and keeps no heap. Its ties then depend on every row. */
static void charge(TopN *top, TupleTableSlot *row) {
    slot_getallattrs(row);

    Size size = heap_compute_data_size(row->tts_tupleDescriptor, row->tts_values, row->tts_isnull);
    const HeapTupleData *whole = heap_tuple_of(row);

    size = Max(size + BITMAPLEN(row->tts_nvalid), whole ? whole->t_len : 0);
    /* An allocator may round a size up to twice as much. */
    top->bytes_left -= 2 * size + SORTED_ROW_OVERHEAD;
    if (top->bytes_left < SORT_OVERHEAD)
        top->has_bound = false;
}

static void see(RowObserver *observer, TupleTableSlot *row) {
    TopN *top = top_n_of(observer);
    bool is_null;

    if (unlikely(top->seen++ <= bound_of_sort(top->sort)) && top->has_bound)
        charge(top, row);
    if (!top->has_bound)
        return;

    Datum datum = slot_getattr(row, top->column, &is_null);

    if (!top->is_native) {
        leaders_add(top->leaders, (NullableDatum){datum, is_null});
        return;
    }
    /* Such a pointer may be of a kind that is never stored. */
    if (!is_null && top->length == -1 && VARATT_IS_EXTERNAL(DatumGetPointer(datum)))
        return;

    heapscan_value key = glue_value(datum, is_null, top->length, top->by_value);

    CALL(heapscan_best_add, top->best, &key);
}

/* Any N of the rows give a bound, so it need not be kept up. The first rows must all be seen, for their size. */
static void set_idle(Pruner *pruner, bool is_idle) {
    TopN *top = (TopN *)pruner;

    if (is_idle && top->seen <= bound_of_sort(top->sort))
        top->has_bound = false;
    top->has_paused |= is_idle;
    pause_observer(&top->observer, is_idle);
}

/* An observer that has paused may take the next run for more of the last one. That run then goes without a bound. */
static void restart(Pruner *pruner) {
    TopN *top = (TopN *)pruner;

    if (top->has_paused)
        top->has_bound = false;
    pause_observer(&top->observer, false);
}

static bool is_ready(Pruner *pruner) {
    const TopN *top = (TopN *)pruner;

    return top->has_bound && top->seen > 2 * bound_of_sort(top->sort);
}

static uint64 keep(Pruner *pruner, const Evaluation *evaluation, const heapscan_expr *keys, uint64 rows) {
    const TopN *top = (TopN *)pruner;
    uint64_t kept;

    if (!top->is_native)
        return leaders_keep(top->leaders, evaluation, keys, rows);
    CALL_FOR(evaluation, heapscan_scan_keep_best, top->best, keys[0], rows, &kept);
    return kept;
}

Pruner *make_top_n_pruner(SortState *sort) {
    const Sort *plan = (const Sort *)sort->ss.ps.plan;
    TopN *top = palloc0(sizeof(TopN));
    NativeFunction native = {0};

    top->is_native = find_order(plan, &native);
    top->memory = AllocSetContextCreate(CurrentMemoryContext, "heapscan top-N", ALLOCSET_SMALL_SIZES);
    top->pruner = (Pruner){.label = "Top-N",
                           .id = pruner_id(&plan->plan, NIL),
                           .key_types = &top->type,
                           .is_ready = is_ready,
                           .keep = keep,
                           .set_idle = set_idle,
                           .restart = restart};
    top->observer = (RowObserver){.start = start, .see = see};
    top->sort = sort;
    top->type = top->is_native ? native.arguments[0] : glue_carrier(type_of_first_key(plan));
    top->order = (native.scalar == HEAPSCAN_SCALAR_GREATER ? HEAPSCAN_ORDER_DESCENDING : 0) |
                 (plan->nullsFirst[0] ? HEAPSCAN_ORDER_NULLS_FIRST : 0) |
                 (plan->numCols > 1 ? HEAPSCAN_ORDER_KEEPS_TIES : 0);
    top->column = plan->sortColIdx[0];
    get_typlenbyval(type_of_first_key(plan), &top->length, &top->by_value);
    attach_observer(&top->observer, outerPlanState(sort));
    return &top->pruner;
}
