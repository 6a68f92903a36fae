#include "aggregate/collector.h"

#include "catalog/pg_aggregate.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/tuplesort.h"

#include "aggregate/functions.h"
#include "aggregate/word_sort.h"
#include "internals/slots.h"

/* A word is a row of one by-value datum. For fewer of them, the server's sort is as fast as ours. */
#define FEWEST_WORDS_SORTED 64
/* A group of so few rows is sorted where it lies. The server's sort would copy each row, and costs more to reset. */
#define MOST_ROWS_HELD 63
/* Rows that are no single word wait only up to this size, in case the group stays small enough to be held. */
#define WAITING_ROW_BYTES (16 * 1024)

#define FIRST_PIECE_ROWS 2
/* The allocator rounds no larger piece up. */
#define LARGE_PIECE_VALUES 1024

/* Some rows: all their values, and then a byte for each that says whether it is NULL. */
struct Piece {
    Piece *next;         /* The pieces form a ring, and a group points to its last. */
    int count, capacity; /* Of values. */
    Datum values[FLEXIBLE_ARRAY_MEMBER];
};

static inline bool *nulls_of(const Piece *piece) {
    return (bool *)&piece->values[piece->capacity];
}

/* Makes room for a row of so many values. `last` is NULL for a group without rows. */
static inline Piece *piece_with_room(Piece **last, int width, MemoryContext memory) {
    Piece *full = *last;

    if (likely(full != NULL && full->count < full->capacity))
        return full;

    int capacity =
        full == NULL ? FIRST_PIECE_ROWS * width : full->capacity * (full->capacity < LARGE_PIECE_VALUES ? 2 : 1);
    Piece *piece = MemoryContextAlloc(memory, offsetof(Piece, values) + capacity * (sizeof(Datum) + sizeof(bool)));

    *piece = (Piece){.next = full != NULL ? full->next : piece, .capacity = capacity};
    if (full != NULL)
        full->next = piece;
    return *last = piece;
}

#define for_each_piece(piece, last)                                                                                    \
    for (const Piece *piece = (last) != NULL ? (last)->next : NULL; piece != NULL;                                     \
         piece = piece != (last) ? piece->next : NULL)

typedef struct HeldRow {
    const Datum *values;
    const bool *nulls;
} HeldRow;

struct Collector {
    const Aggref *call;
    AggState *server;
    TupleDesc descriptor; /* Of a row: the call's arguments, and then what else orders them. */
    int width, argument_count;
    bool *is_copied; /* For each of those: neither passed by value nor a constant. */
    NullableDatum *row;
    WordOrder word_order; /* If a row is one word. */
    MemoryContext query, scratch;

    /* An ordered-set aggregate sorts for itself, and has no keys here. */
    int key_count;
    SortSupport keys;
    Tuplesortstate *sort;
    TupleTableSlot *unsorted, *sorted, *previous;

    /* The group that is being read. */
    uint32 group;
    enum { GROUP_EMPTY, GROUP_OPEN, GROUP_COMPLETE } stage;
    ExprContext *state_memory;
    ServerState state;
    MemoryContext waiting_memory; /* Rows that come one by one wait here, to be sorted as words or where they lie. */
    Piece *waiting;
    bool uses_sort;
    HeldRow held[MOST_ROWS_HELD]; /* While it does not use the sort. They point into the group's pieces. */
    int held_count;
};

static List *order_of(const Aggref *call) {
    return call->aggdistinct != NIL ? call->aggdistinct : call->aggorder;
}

static void make_keys(Collector *collector) {
    List *order = order_of(collector->call);
    ListCell *cell;

    collector->key_count = list_length(order);
    collector->keys = palloc0(collector->key_count * sizeof(SortSupportData));
    foreach (cell, order) {
        const TargetEntry *argument = get_sortgroupclause_tle(lfirst(cell), collector->call->args);
        SortSupport key = &collector->keys[foreach_current_index(cell)];

        key->ssup_cxt = CurrentMemoryContext;
        key->ssup_attno = argument->resno;
        key->ssup_collation = exprCollation((Node *)argument->expr);
        key->ssup_nulls_first = lfirst_node(SortGroupClause, cell)->nulls_first;
        PrepareSortSupportFromOrderingOp(lfirst_node(SortGroupClause, cell)->sortop, key);
    }
    collector->unsorted = MakeSingleTupleTableSlot(collector->descriptor, &TTSOpsVirtual);
    collector->sorted = MakeSingleTupleTableSlot(collector->descriptor, &TTSOpsMinimalTuple);
    collector->previous = MakeSingleTupleTableSlot(collector->descriptor, &TTSOpsMinimalTuple);
}

Collector *make_collector(const Aggref *call, AggState *server) {
    Collector *collector = palloc(sizeof(Collector));
    int width = list_length(call->args);

    *collector = (Collector){.call = call,
                             .server = server,
                             .descriptor = ExecTypeFromTL(call->args),
                             .width = width,
                             .argument_count = ExecCleanTargetListLength(call->args),
                             .is_copied = palloc(width * sizeof(bool)),
                             .row = palloc(width * sizeof(NullableDatum)),
                             .query = CurrentMemoryContext,
                             .state_memory = CreateWorkExprContext(server->ss.ps.state)};
    collector->scratch = AllocSetContextCreate(collector->query, "heapscan sorted row", ALLOCSET_DEFAULT_SIZES);
    collector->waiting_memory = AllocSetContextCreate(collector->query, "heapscan waiting rows", ALLOCSET_SMALL_SIZES);
    for (int i = 0; i < width; i++)
        collector->is_copied[i] = !TupleDescAttr(collector->descriptor, i)->attbyval &&
                                  !IsA(list_nth_node(TargetEntry, call->args, i)->expr, Const);
    if (width == 1)
        collector->word_order = word_order_of(linitial_node(SortGroupClause, order_of(call))->sortop,
                                              exprType((Node *)first_argument(call)));
    if (call->aggkind == AGGKIND_NORMAL)
        make_keys(collector);
    return collector;
}

NullableDatum *collector_arguments(Collector *collector) {
    return collector->row;
}

void collect_row(Collector *collector, Piece **rows, MemoryContext memory) {
    Piece *piece = piece_with_room(rows, collector->width, memory);

    for (int i = 0; i < collector->width; i++) {
        NullableDatum argument = collector->row[i];

        if (collector->is_copied[i] && !argument.isnull) {
            MemoryContext caller = MemoryContextSwitchTo(memory);

            argument.value = datumCopy(argument.value, false, TupleDescAttr(collector->descriptor, i)->attlen);
            MemoryContextSwitchTo(caller);
        }
        piece->values[piece->count] = argument.value;
        nulls_of(piece)[piece->count++] = argument.isnull;
    }
}

static void drop_waiting_rows(Collector *collector) {
    collector->waiting = NULL;
    reset_if_used(collector->waiting_memory);
}

void collector_begin(Collector *collector, uint32 group) {
    if (collector->uses_sort) {
        ExecClearTuple(collector->sorted);
        tuplesort_reset(collector->sort);
    }
    collector->uses_sort = false;
    collector->held_count = 0;
    if (collector->stage != GROUP_EMPTY)
        ReScanExprContext(collector->state_memory);
    drop_waiting_rows(collector);
    collector->group = group;
    collector->stage = GROUP_EMPTY;
}

bool collector_is_at(const Collector *collector, uint32 group) {
    return collector->group == group;
}

static void begin_sort(Collector *collector) {
    MemoryContext caller = MemoryContextSwitchTo(collector->query);
    int count = collector->key_count;
    AttrNumber *columns = palloc(count * sizeof(AttrNumber));
    Oid *operators = palloc(count * sizeof(Oid)), *collations = palloc(count * sizeof(Oid));
    bool *nulls_first = palloc(count * sizeof(bool));

    for (int i = 0; i < count; i++) {
        columns[i] = collector->keys[i].ssup_attno;
        operators[i] = list_nth_node(SortGroupClause, order_of(collector->call), i)->sortop;
        collations[i] = collector->keys[i].ssup_collation;
        nulls_first[i] = collector->keys[i].ssup_nulls_first;
    }
    collector->sort = tuplesort_begin_heap(collector->descriptor, count, columns, operators, collations, nulls_first,
                                           work_mem, NULL, TUPLESORT_NONE);
    MemoryContextSwitchTo(caller);
}

/* The replaced aggregate's functions may have been at work on other states. */
static void open_group(Collector *collector) {
    keep_states_in(collector->server, collector->state_memory);
    if (collector->stage != GROUP_EMPTY)
        return;
    server_state_init(collector->server, collector->call, &collector->state);
    collector->stage = GROUP_OPEN;
}

static inline void run_transition(Collector *collector, const Datum *values, const bool *nulls) {
    NullableDatum *arguments = server_arguments(collector->server, collector->call);

    for (int i = 0; i < collector->argument_count; i++)
        arguments[i] = (NullableDatum){values[i], nulls[i]};
    server_state_add(collector->server, collector->call, &collector->state);
    reset_if_used(collector->scratch);
}

static inline void pass_on(Collector *collector, const Datum *values, const bool *nulls) {
    CHECK_FOR_INTERRUPTS();
    if (collector->key_count == 0) {
        run_transition(collector, values, nulls);
        return;
    }

    TupleTableSlot *row = reuse_virtual_slot(collector->unsorted);

    memcpy(row->tts_values, values, collector->width * sizeof(Datum));
    memcpy(row->tts_isnull, nulls, collector->width * sizeof(bool));
    tuplesort_puttupleslot(collector->sort, row);
}

static void pass_on_sorted(Collector *collector, Datum *words, size_t count, size_t capacity) {
    const Datum *sorted = sort_words(collector->word_order, words, words + capacity, count);

    for (size_t i = 0; i < count; i++)
        pass_on(collector, &sorted[i], &(bool){false});
}

/* More words than fit in work_mem would not stay in the server's sort either, so they go in several runs. */
static void pass_on_words(Collector *collector, const Piece *rows, size_t total) {
    size_t capacity = Min(total, (size_t)work_mem * 1024 / (2 * sizeof(Datum))), count = 0;
    Datum *words = MemoryContextAllocHuge(collector->query, 2 * capacity * sizeof(Datum));

    for_each_piece (piece, rows) {
        for (int i = 0; i < piece->count; i++) {
            if (unlikely(nulls_of(piece)[i]))
                pass_on(collector, &piece->values[i], &(bool){true});
            else
                words[count++] = piece->values[i];
            if (unlikely(count == capacity)) {
                pass_on_sorted(collector, words, count, capacity);
                count = 0;
            }
        }
    }
    pass_on_sorted(collector, words, count, capacity);
    pfree(words);
}

/* Which of the two zeros a percentile shows depends on the order in which the server's sort gets them. */
static bool has_negative_zero(const Collector *collector, const Piece *rows) {
    WordOrder order = collector->word_order;
    Datum zero = order.length == sizeof(float4) ? Float4GetDatum(-0.0f) : Float8GetDatum(-0.0);
    bool found = false;

    for_each_piece (piece, order.is_float ? rows : NULL)
        for (int i = 0; i < piece->count; i++)
            found |= glue_word(piece->values[i], order.length) == glue_word(zero, order.length);
    return found;
}

static void start_using_sort(Collector *collector) {
    if (collector->sort == NULL)
        begin_sort(collector);
    collector->uses_sort = true;
    for (const HeldRow *row = collector->held; row < collector->held + collector->held_count; row++)
        pass_on(collector, row->values, row->nulls);
    collector->held_count = 0;
}

/* `may_hold` says that the rows stay where they are until the group's result has been made. */
static void add_pieces(Collector *collector, const Piece *rows, bool may_hold) {
    MemoryContext caller = MemoryContextSwitchTo(collector->scratch);
    bool sorts = collector->key_count > 0;
    size_t total = 0;

    open_group(collector);
    for_each_piece (piece, rows)
        total += piece->count;
    if (sorts && (!may_hold || total > (size_t)(MOST_ROWS_HELD - collector->held_count) * collector->width))
        start_using_sort(collector);
    if (sorts && !collector->uses_sort) {
        for_each_piece (piece, rows)
            for (int i = 0; i < piece->count; i += collector->width)
                collector->held[collector->held_count++] = (HeldRow){&piece->values[i], &nulls_of(piece)[i]};
    } else if (collector->word_order.length != 0 && total >= FEWEST_WORDS_SORTED &&
               !has_negative_zero(collector, rows)) {
        pass_on_words(collector, rows, total);
    } else {
        for_each_piece (piece, rows)
            for (int i = 0; i < piece->count; i += collector->width)
                pass_on(collector, &piece->values[i], &nulls_of(piece)[i]);
    }
    MemoryContextSwitchTo(caller);
}

void collector_add_rows(Collector *collector, const Piece *rows) {
    add_pieces(collector, rows, true);
}

void collector_add_row(Collector *collector) {
    Size limit = collector->word_order.length != 0 ? (Size)work_mem * 1024 / 2 : WAITING_ROW_BYTES;

    collect_row(collector, &collector->waiting, collector->waiting_memory);
    if (unlikely(memory_allocated(collector->waiting_memory) > limit)) {
        add_pieces(collector, collector->waiting, false);
        drop_waiting_rows(collector);
    }
}

static int compare_rows(const void *left, const void *right, void *argument) {
    const Collector *collector = argument;
    const HeldRow *one = left, *other = right;
    int sign = 0;

    CHECK_FOR_INTERRUPTS();
    for (SortSupport key = collector->keys; sign == 0 && key < collector->keys + collector->key_count; key++) {
        int column = key->ssup_attno - 1;

        sign = ApplySortComparator(one->values[column], one->nulls[column], other->values[column], other->nulls[column],
                                   key);
    }
    reset_if_used(collector->scratch);
    return sign;
}

static bool repeats_previous(Collector *collector, TupleTableSlot *row) {
    TupleTableSlot *previous = collector->previous;
    HeldRow one = {previous->tts_values, previous->tts_isnull}, other = {row->tts_values, row->tts_isnull};
    bool is_same = !TTS_EMPTY(previous) && compare_rows(&one, &other, collector) == 0;

    if (!is_same)
        slot_getallattrs(ExecCopySlot(previous, row));
    return is_same;
}

static void run_held_transitions(Collector *collector) {
    MemoryContext caller = MemoryContextSwitchTo(collector->scratch);
    HeldRow *rows = collector->held;

    qsort_arg(rows, collector->held_count, sizeof(HeldRow), compare_rows, collector);
    for (int i = 0; i < collector->held_count; i++)
        if (collector->call->aggdistinct == NIL || i == 0 || compare_rows(&rows[i - 1], &rows[i], collector) != 0)
            run_transition(collector, rows[i].values, rows[i].nulls);
    MemoryContextSwitchTo(caller);
}

static void run_sorted_transitions(Collector *collector) {
    MemoryContext caller = MemoryContextSwitchTo(collector->scratch);
    TupleTableSlot *row = collector->sorted;

    tuplesort_performsort(collector->sort);
    ExecClearTuple(collector->previous);
    while (tuplesort_gettupleslot(collector->sort, true, false, row, NULL)) {
        CHECK_FOR_INTERRUPTS();
        slot_getallattrs(row);
        if (collector->call->aggdistinct == NIL || !repeats_previous(collector, row))
            run_transition(collector, row->tts_values, row->tts_isnull);
    }
    MemoryContextSwitchTo(caller);
}

NullableDatum collector_result(Collector *collector, const Aggref *call) {
    open_group(collector);
    if (collector->stage != GROUP_COMPLETE) {
        collector_add_rows(collector, collector->waiting);
        if (collector->uses_sort)
            run_sorted_transitions(collector);
        else
            run_held_transitions(collector);
        drop_waiting_rows(collector);
        collector->stage = GROUP_COMPLETE;
    }
    return server_state_result(collector->server, call, &collector->state);
}

void collector_release(Collector *collector) {
    collector_begin(collector, HEAPSCAN_NO_GROUP);
    if (collector->sort != NULL)
        tuplesort_end(collector->sort);
    collector->sort = NULL;
}
