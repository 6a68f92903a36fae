#include "join/lookups.h"

#include "access/xact.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

/* In nanoseconds. Only their ratios matter. */
#define DESCENT_COST 80
#define LEAF_COST 300
#define SERVER_DESCENT_COST 1000
#define PAGE_COST 200
#define FETCHED_ROW_COST 20
#define BUILT_ROW_COST 20
#define BUILT_VALUE_COST 5
#define BUILT_REFERENCE_COST 30
#define RANDOM_READ_COST 3000
#define SEQUENTIAL_READ_COST 1500

/* An outer row that stops at its first match has at first no more rows fetched. */
#define FIRST_QUOTA 4

/* How much of a table a filter leaves is not known. One that is so many times too large is still tried. */
#define FILTERED_EXCESS 4

static void init_key(Lookups *lookups, int number, const OpExpr *condition, PlanState *node) {
    LookupKey *key = &lookups->keys[number];
    Expr *value = lsecond(condition->args);
    ColumnMap outer_columns = map_columns_of(lookups->outer->columns);
    Oid own_type;

    key->column = mapped_column(&outer_columns, value);
    key->value = key->column < 0 ? ExecInitExpr(value, node) : NULL;
    get_typlenbyval(exprType((Node *)value), &key->length, &key->by_value);
    op_input_types(condition->opno, &own_type, &lookups->key_types[number]);
    ScanKeyEntryInitialize(&lookups->scan_keys[number], 0, number + 1, BTEqualStrategyNumber,
                           lookups->key_types[number], condition->inputcollid, condition->opfuncid, (Datum)0);
}

void lookups_init(Lookups *lookups, PlanState *node, LoopOptions options, Side *outer, List *inner_columns,
                  heapscan_join_rules rules, bool stops_at_match, int flags) {
    const ScanState *inner = (ScanState *)innerPlanState(node);
    ListCell *cell;

    *lookups = (Lookups){.options = options,
                         .outer = outer,
                         .rules = rules,
                         .stops_at_match = stops_at_match,
                         .cost_of_built_row = BUILT_ROW_COST};
    lookups->places = palloc(list_length(inner_columns) * sizeof(int));
    foreach (cell, inner_columns) {
        int place = list_nth_int(options.columns, lfirst_node(Var, cell)->varattno - 1);

        lookups->places[foreach_current_index(cell)] = place;
        lookups->columns = bms_add_member(lookups->columns, place);
        lookups->cost_of_built_row +=
            get_typbyval(lfirst_node(Var, cell)->vartype) ? BUILT_VALUE_COST : BUILT_REFERENCE_COST;
    }
    lookups->key_count = list_length(options.conditions);
    lookups->keys = palloc(lookups->key_count * sizeof(LookupKey));
    lookups->scan_keys = palloc(lookups->key_count * sizeof(ScanKeyData));
    lookups->key_types = palloc(lookups->key_count * sizeof(Oid));
    foreach (cell, options.conditions)
        init_key(lookups, foreach_current_index(cell), lfirst(cell), node);
    if (flags & EXEC_FLAG_EXPLAIN_ONLY)
        return;
    lookups->table = inner->ss_currentRelation;
    lookups->index =
        index_open(options.index, exec_rt_fetch(((Scan *)inner->ps.plan)->scanrelid, node->state)->rellockmode);
}

static void get_ready(Lookups *lookups, const Pipeline *pipeline) {
    EState *estate = pipeline->node->state;
    MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
    bool is_index_only = lookups->options.is_index_only;

    fetcher_init(&lookups->fetcher, lookups->table, lookups->index, estate->es_snapshot, is_index_only,
                 lookups->columns, pipeline->backend);
    lookups->descents = start_descents(lookups->table, lookups->index, lookups->key_types, lookups->key_count,
                                       is_index_only, is_index_only && lookups->columns != NULL);
    lookups->table_pages = RelationGetNumberOfBlocks(lookups->table);
    lookups->is_ready = true;
    MemoryContextSwitchTo(caller);
}

/* Returns the rows in which the key is NULL. */
static uint64 read_key(Lookups *lookups, LookupKey *key, uint64 rows) {
    const Side *outer = lookups->outer;
    bool is_null;

    if (key->column >= 0 && outer->sink != NULL) {
        heapscan_vector vector = vector_of(outer->sink->pipeline, outer->sink->column_numbers[key->column], rows);

        memcpy(key->datums, vector.datums, sizeof(key->datums));
        return vector.nulls;
    }

    Datum datum = key->column >= 0 ? slot_getattr(outer->row, outer->slot_columns[key->column] + 1, &is_null)
                                   : ExecEvalExprSwitchContext(key->value, outer->context, &is_null);

    for_each_row (row, rows)
        key->datums[row] = datum;
    return is_null ? rows : 0;
}

static uint64 descend_for(Lookups *lookups, uint64 rows) {
    Descents *descents = lookups->descents;
    uint64 leaves = descents->leaves_visited;
    int64 reads = blocks_read();

    for (int i = 0; i < lookups->key_count; i++) {
        const LookupKey *key = &lookups->keys[i];

        for_each_row (row, rows)
            descents->keys[row][i].datum =
                key->by_value ? (Datum)glue_word(key->datums[row], key->length) : key->datums[row];
    }

    uint64 left = find_entries(descents, rows);

    /* Where keys have so many rows that they seldom fit one leaf, a descent of ours comes on top of the server's. */
    backoff_note(&lookups->descending, 4 * pg_popcount64(left) > 3 * pg_popcount64(rows));
    for_each_row (row, rows & ~left)
        lookups->with_entries |= (uint64)(descents->firsts[row] < descents->ends[row]) << row;
    lookups->spent += pg_popcount64(rows) * DESCENT_COST + (descents->leaves_visited - leaves) * LEAF_COST +
                      (blocks_read() - reads) * RANDOM_READ_COST;
    return left;
}

uint64 look_up(Lookups *lookups, const Pipeline *pipeline) {
    uint64 rows = lookups->outer->sink != NULL ? lookups->outer->run : 1;
    uint64 keyed = rows;

    if (unlikely(!lookups->is_ready))
        get_ready(lookups, pipeline);
    reset_if_used(lookups->outer->context->ecxt_per_tuple_memory);
    for (int i = 0; i < lookups->key_count; i++)
        keyed &= ~read_key(lookups, &lookups->keys[i], rows);
    lookups->count += pg_popcount64(rows);
    lookups->row = -1;
    lookups->with_entries = 0;
    lookups->for_server = keyed;
    if (lookups->descents != NULL && !backoff_sits_out(&lookups->descending))
        lookups->for_server = descend_for(lookups, keyed);
    if (lookups->rules & (HEAPSCAN_JOIN_UNMATCHED | HEAPSCAN_JOIN_ALWAYS_UNMATCHED))
        return rows;
    return lookups->with_entries | lookups->for_server;
}

static void start_servers_scan(Lookups *lookups, int row) {
    LeafReader *leaves = &lookups->leaves;
    MemoryContext caller = MemoryContextSwitchTo(lookups->outer->context->ecxt_per_tuple_memory);

    fetcher_pause(&lookups->fetcher);
    for (int i = 0; i < lookups->key_count; i++) {
        Datum datum = lookups->keys[i].datums[row];

        lookups->scan_keys[i].sk_argument =
            lookups->keys[i].length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_PACKED(datum)) : datum;
    }
    MemoryContextSwitchTo(lookups->fetcher.reader.memory);
    if (leaves->scan == NULL) {
        leaves->scan =
            begin_index_scan(lookups->table, lookups->index, lookups->fetcher.snapshot, lookups->key_count, NULL);
        leaves->scan->xs_want_itup = lookups->options.is_index_only;
        leaves->direction = ForwardScanDirection;
        entries_init(&leaves->entries, lookups->table, lookups->options.is_index_only);
    }
    index_rescan(leaves->scan, lookups->scan_keys, lookups->key_count, NULL, 0);
    MemoryContextSwitchTo(caller);
    lookups->spent += SERVER_DESCENT_COST;
}

static bool read_servers_entries(Lookups *lookups, int most) {
    MemoryContext caller = MemoryContextSwitchTo(lookups->fetcher.reader.memory);

    fetcher_pause(&lookups->fetcher);

    bool has_more = read_leaf(&lookups->leaves, most);

    MemoryContextSwitchTo(caller);
    lookups->next_entry = 0;
    lookups->end_entry = lookups->leaves.entries.count;
    return has_more;
}

/* Only the server's scan marks entries as dead, so it reads those of this key again. */
static void kill_dead_entries(Lookups *lookups, int row) {
    LeafReader *leaves = &lookups->leaves;

    start_servers_scan(lookups, row);
    while (read_servers_entries(lookups, MOST_LEAF_ENTRIES))
        for (int i = 0; i < leaves->entries.count; i++)
            if (fetch_entry(&lookups->fetcher, &leaves->entries, i, -1) == FETCHED_DEAD)
                kill_entry(leaves, i);
}

static void begin_row(Lookups *lookups, int row) {
    lookups->row = row;
    lookups->has_pair = false;
    lookups->has_killed = false;
    lookups->quota = FIRST_QUOTA;
    lookups->next_entry = 0;
    lookups->end_entry = 0;
    if (lookups->with_entries & ROW_BIT(row)) {
        lookups->entries = &lookups->descents->entries;
        lookups->next_entry = lookups->descents->firsts[row];
        lookups->end_entry = lookups->descents->ends[row];
    } else if (lookups->for_server & ROW_BIT(row)) {
        start_servers_scan(lookups, row);
        lookups->entries = &lookups->leaves.entries;
        lookups->count_by_server++;
    }
}

static inline bool has_entry(Lookups *lookups) {
    if (lookups->next_entry < lookups->end_entry)
        return true;
    return (lookups->for_server & ROW_BIT(lookups->row)) &&
           read_servers_entries(lookups, lookups->stops_at_match ? lookups->quota : MOST_LEAF_ENTRIES);
}

static pg_noinline void note_dead_entry(Lookups *lookups, int number) {
    int next = lookups->next_entry, end = lookups->end_entry;

    if (lookups->for_server & ROW_BIT(lookups->row)) {
        kill_entry(&lookups->leaves, number);
    } else if (!lookups->has_killed && lookups->descents->skips_dead) {
        kill_dead_entries(lookups, lookups->row);
        lookups->has_killed = true;
        lookups->next_entry = next;
        lookups->end_entry = end;
    }
}

static inline void add_pair(Lookups *lookups, heapscan_pairs *pairs, int pair) {
    pairs->outer[pair] = lookups->row;
    pairs->starts |= (uint64)!lookups->has_pair << pair;
    lookups->has_pair = true;
}

typedef enum RowProgress { ROW_IS_DONE, ROW_GOES_ON } RowProgress;

/* `count` is how many pairs there are. */
static inline RowProgress list_row(Lookups *lookups, heapscan_pairs *pairs, int *count, int most) {
    bool lists_matches = !(lookups->rules & HEAPSCAN_JOIN_NO_MATCH);
    int listed = 0;

    for (;;) {
        if (*count == most || !fetcher_has_room(&lookups->fetcher))
            return ROW_GOES_ON;
        if (!has_entry(lookups))
            break;
        if (lookups->stops_at_match && listed == lookups->quota) {
            lookups->quota = Min(2 * lookups->quota, HEAPSCAN_BATCH_ROWS);
            return ROW_GOES_ON;
        }

        int number = lookups->next_entry++;
        Fetched fetched = fetch_entry(&lookups->fetcher, lookups->entries, number, lists_matches ? *count : -1);

        if (unlikely(fetched == FETCHED_DEAD))
            note_dead_entry(lookups, number);
        if (fetched != FETCHED_ROW)
            continue;
        if (lists_matches)
            add_pair(lookups, pairs, (*count)++);
        if (lookups->rules & (HEAPSCAN_JOIN_FIRST_MATCH | HEAPSCAN_JOIN_NO_MATCH))
            return ROW_IS_DONE;
        listed++;
    }
    if ((lookups->rules & HEAPSCAN_JOIN_ALWAYS_UNMATCHED) ||
        ((lookups->rules & HEAPSCAN_JOIN_UNMATCHED) && !lookups->has_pair)) {
        pairs->unmatched |= ROW_BIT(*count);
        add_pair(lookups, pairs, (*count)++);
    }
    return ROW_IS_DONE;
}

void list_looked_up(Lookups *lookups, uint64 *ahead, int most, heapscan_pairs *pairs) {
    Fetcher *fetcher = &lookups->fetcher;
    uint64 pages = fetcher->pages_visited;
    int64 reads = blocks_read();
    int count = 0;

    /* A row that is fetched in vain would still take a predicate lock. */
    if (fetcher->is_serializable)
        most = 1;
    pairs->starts = 0;
    pairs->unmatched = 0;
    fetcher_clear(fetcher);
    while (*ahead != 0 && count < most) {
        int row = pg_rightmost_one_pos64(*ahead);

        if (row != lookups->row)
            begin_row(lookups, row);
        if (list_row(lookups, pairs, &count, most) == ROW_GOES_ON)
            break;
        *ahead &= ~ROW_BIT(row);
    }
    fetcher_pause(fetcher);
    pairs->rows = first_rows(count);
    lookups->reads += blocks_read() - reads;
    lookups->spent += (fetcher->pages_visited - pages) * PAGE_COST + count * FETCHED_ROW_COST +
                      (blocks_read() - reads) * RANDOM_READ_COST;
}

/* The lookups have shown how much of the table is in the buffers. */
static double cost_of_build(const Lookups *lookups, const Plan *inner) {
    uint64 visits = lookups->fetcher.pages_visited;
    double missing =
        visits > 0 ? Min(2.0 * lookups->reads / visits, 1) : lookups->table_pages > (BlockNumber)NBuffers / 4;

    return inner->plan_rows * lookups->cost_of_built_row +
           lookups->table_pages * (PAGE_COST + missing * SEQUENTIAL_READ_COST);
}

static bool has_filter(const Plan *scan) {
    return (is_batch_scan(scan) ? scan_quals(scan) : scan->qual) != NIL;
}

/*
 * A loop that builds once it has spent as much never takes more than twice what the better way would have. It builds
 * earlier only if the planner, too, expects many more outer rows.
 */
bool is_build_due(const Lookups *lookups, const Plan *inner) {
    /* A lock on the whole table would make other transactions fail. */
    if (!lookups->options.may_build || !lookups->is_ready || lookups->fetcher.is_serializable)
        return false;
    /* Such a snapshot may see a unique key twice: in a row that another has deleted since, and in one of its own. */
    if (IsolationUsesXactSnapshot() && TransactionIdIsValid(GetTopTransactionIdIfAny()))
        return false;
    if (table_bytes(inner) > get_hash_memory_limit() * (has_filter(inner) ? FILTERED_EXCESS : 1))
        return false;

    double cost = cost_of_build(lookups, inner);
    double expected = lookups->spent / Max(lookups->count, 1) * lookups->outer->child->plan->plan_rows;

    return lookups->spent >= (lookups->outer->is_drained && expected > 2 * cost ? cost / 8 : cost);
}

void lookups_end(Lookups *lookups) {
    entries_release(&lookups->leaves.entries);
    if (lookups->descents != NULL)
        entries_release(&lookups->descents->entries);
    if (lookups->leaves.scan != NULL)
        index_endscan(lookups->leaves.scan);
    if (lookups->index != NULL)
        index_close(lookups->index, NoLock);
}
