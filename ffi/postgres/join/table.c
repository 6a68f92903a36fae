#include "join/table.h"

#include "access/detoast.h"
#include "miscadmin.h"

#include "glue/large_blocks.h"
#include "glue/poll.h"

#define FIRST_WORDS 512
/* The library uses no more. */
#define MOST_WORDS ((size_t)1 << 31)
/* Memory is touched only as it fills, so a large step costs nothing but spares moves. */
#define GROWTH 8

void join_table_init(JoinTable *table, Side *side, heapscan_join_rules rules, bool has_marks) {
    *table = (JoinTable){.memory = CurrentMemoryContext, .side = side, .rules = rules, .has_marks = has_marks};
}

static void make_handle(JoinTable *table, uint64 seed) {
    const Side *side = table->side;
    MemoryContext caller = MemoryContextSwitchTo(table->memory);

    if (table->descriptor == NULL) {
        table->descriptor = map_columns_of(side->columns).descriptor;
        table->layout = glue_layout(table->descriptor);
        table->values = palloc(side->column_count * sizeof(heapscan_value));
        table->handle_memory = palloc(heapscan_join_size(side->key_count, table->layout));
    }

    bool repeats_key = side->columns != NIL && equal(llast(side->columns), linitial(side->key_expressions));

    CALL(heapscan_join_init, table->handle_memory, heapscan_join_size(side->key_count, table->layout), side->key_types,
         side->key_count, table->layout, table->rules | (repeats_key ? HEAPSCAN_JOIN_LAST_COLUMN_IS_KEY : 0), seed,
         &table->join);
    MemoryContextSwitchTo(caller);
}

void join_table_start(JoinTable *table, uint64 seed, PooledMemory *pool) {
    join_table_release(table);
    make_handle(table, seed);
    table->pool = pool;
}

/* Processes that share a limit claim it in small steps, so that none holds much that another needs. */
static size_t claim_words(JoinTable *table) {
    size_t step = Min(Max(table->allowed_words / 16, FIRST_WORDS), MOST_WORDS - table->allowed_words);
    Size limit = table->pool != NULL ? table->pool->limit : get_hash_memory_limit();
    Size claimed = table->pool != NULL ? pg_atomic_fetch_add_u64(&table->pool->claimed, step * sizeof(uint64))
                                       : table->allowed_words * sizeof(uint64);

    return claimed < limit ? Min(step, (limit - claimed) / sizeof(uint64)) : 0;
}

static bool grow(JoinTable *table) {
    size_t more = claim_words(table);

    if (more == 0)
        return false;
    table->allowed_words += more;
    if (table->allowed_words > table->allocated_words) {
        Size limit = table->pool != NULL ? table->pool->limit : get_hash_memory_limit();
        size_t count = Max(Min(table->allocated_words * GROWTH, limit / sizeof(uint64)), table->allowed_words);

        table->words = table->words != NULL ? repalloc_huge(table->words, count * sizeof(uint64))
                                            : MemoryContextAllocHuge(table->memory, count * sizeof(uint64));
        table->allocated_words = count;
        ask_for_huge_pages(table->words, count * sizeof(uint64));
    }
    CALL(heapscan_join_move, table->join, table->words, table->allowed_words);
    return true;
}

static bool add_run(JoinTable *table) {
    Side *side = table->side;
    const SideSink *sink = side->sink;
    const Evaluation *evaluation = &sink->pipeline->evaluation;

    while (side->run != 0) {
        heapscan_error failure;
        uint64_t left;
        heapscan_status status =
            heapscan_scan_build(evaluation->library, table->join, sink->key_nodes, side->key_count,
                                sink->column_numbers, side->column_count, side->run, &left, &failure);

        if (status == HEAPSCAN_LIMIT_EXCEEDED)
            return false;
        if (status != HEAPSCAN_OK)
            raise_for_batch(&failure, evaluation);
        if (left == side->run && !grow(table))
            return false;
        side->run = left;
    }
    return true;
}

static void read_columns(JoinTable *table) {
    const Side *side = table->side;
    TupleTableSlot *row = side->row;

    slot_getsomeattrs(row, side->depth);
    for (int i = 0; i < side->column_count; i++) {
        Form_pg_attribute attribute = TupleDescAttr(table->descriptor, i);
        Datum datum = row->tts_values[side->slot_columns[i]];
        bool is_null = row->tts_isnull[side->slot_columns[i]];

        if (!is_null && attribute->attlen == -1 && unlikely(is_in_memory(datum))) {
            MemoryContext caller = MemoryContextSwitchTo(side->context->ecxt_per_tuple_memory);

            datum = PointerGetDatum(detoast_external_attr((struct varlena *)DatumGetPointer(datum)));
            MemoryContextSwitchTo(caller);
        }
        table->values[i] = glue_value(datum, is_null, attribute->attlen, attribute->attbyval);
    }
}

static bool add_row(JoinTable *table) {
    Side *side = table->side;
    bool is_added = false, is_trimmed = false;

    side_evaluate_keys(side, side->row);
    read_columns(table);
    while (!is_added) {
        heapscan_error failure;
        heapscan_status status = heapscan_join_add(table->join, side->key_values, side->key_count, table->values,
                                                   side->column_count, &is_added, &failure);

        if (status == HEAPSCAN_UNDECIDED && !is_trimmed) {
            side_trim_keys(side);
            is_trimmed = true;
        } else if (status == HEAPSCAN_UNDECIDED || status == HEAPSCAN_LIMIT_EXCEEDED) {
            return false;
        } else if (status != HEAPSCAN_OK) {
            glue_raise(&failure, NULL, InvalidBlockNumber);
        } else if (!is_added && !grow(table)) {
            return false;
        }
    }
    return true;
}

bool join_table_add(JoinTable *table) {
    if (!(table->side->sink != NULL ? add_run(table) : add_row(table)))
        return false;
    side_let_go(table->side);
    return true;
}

void join_table_survey(JoinTable *table) {
    CALL(heapscan_join_info, table->join, &table->contents);
}

static Size size_of_marks(const JoinTable *table) {
    return table->has_marks ? table->contents.id_count : 0;
}

size_t join_table_room_for_index(JoinTable *table, Size limit) {
    join_table_survey(table);

    Size taken = table->contents.row_words * sizeof(uint64) + size_of_marks(table);

    return taken < limit ? Min((limit - taken) / sizeof(uint64), table->contents.index_words) : 0;
}

bool join_table_index(JoinTable *table, uint64 *words, size_t count) {
    heapscan_error failure;
    heapscan_status status = heapscan_join_index(table->join, words, count, serve_interrupts, NULL, &failure);

    if (status != HEAPSCAN_OK && status != HEAPSCAN_BUFFER_TOO_SMALL)
        raise_polled(&failure);
    join_table_survey(table);
    return status == HEAPSCAN_OK;
}

bool join_table_complete(JoinTable *table) {
    size_t count = join_table_room_for_index(table, get_hash_memory_limit());

    table->index = MemoryContextAllocHuge(table->memory, count * sizeof(uint64));
    ask_for_huge_pages(table->index, count * sizeof(uint64));
    if (!join_table_index(table, table->index, count)) {
        pfree(table->index);
        table->index = NULL;
        return false;
    }
    if (table->has_marks)
        table->marks =
            MemoryContextAllocExtended(table->memory, size_of_marks(table), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
    return true;
}

Size join_table_size(const JoinTable *table) {
    return (table->contents.row_words + table->contents.index_words) * sizeof(uint64) + size_of_marks(table);
}

void join_table_release(JoinTable *table) {
    if (table->join != NULL)
        CALL(heapscan_join_adopt, table->join, NULL, 0, NULL, NULL);
    if (table->words != NULL)
        pfree(table->words);
    /* The marks of a shared table are no more its own than the index is. */
    if (table->index != NULL && table->marks != NULL)
        pfree(table->marks);
    if (table->index != NULL)
        pfree(table->index);
    table->words = NULL;
    table->index = NULL;
    table->marks = NULL;
    table->allowed_words = 0;
    table->allocated_words = 0;
}
