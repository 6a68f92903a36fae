/*
 * A join's pairs as a source. Those of an outer run are a batch, and so are those of a single row if they are many.
 *
 * A column is fetched when a stage or the sink first asks for it: an inner one from the table, and an outer one from
 * the pipeline below, which may be another join's. Only datums are gathered on the way up.
 */
#include "join/join.h"

#include "utils/datum.h"

/* A single outer row's pairs are batched if there are so many. */
#define FEWEST_PAIRS_OF_A_ROW 8
/* A batch of one pair costs more than that pair does by itself. */
#define FEWEST_PAIRS 2

static bool has_short_values(const Joining *join) {
    const Side *outer = &join->outer;
    TupleDesc descriptor = join->source.slot->tts_tupleDescriptor;

    slot_getsomeattrs(outer->row, outer->depth);
    for (int i = 0; i < join->outer_columns; i++) {
        int16 length = TupleDescAttr(descriptor, join->inner_columns + i)->attlen;
        Datum datum = outer->row->tts_values[outer->slot_columns[i]];

        if (outer->row->tts_isnull[outer->slot_columns[i]] || length > 0)
            continue;
        if ((length == -1 && is_in_memory(datum)) || datumGetSize(datum, false, length) > LONGEST_LAZY_VALUE)
            return false;
    }
    return true;
}

static inline bool can_batch(const Joining *join) {
    if (join->outer.row != NULL && (join->pairs.rows < first_rows(FEWEST_PAIRS_OF_A_ROW) || !has_short_values(join)))
        return false;
    if (join->is_looking_up ? join->lookups.fetcher.has_long_values
                            : join->table.contents.longest_row > LONGEST_LAZY_VALUE)
        return false;
    return lazy_can_load(&join->input);
}

static inline bool list_more(Joining *join) {
    if (!list_pairs(join))
        return false;
    join->unoffered = join->pairs.rows;
    join->is_batchable = can_batch(join);
    return true;
}

static bool next(Pipeline *pipeline, bool forward) {
    Joining *join = join_of(pipeline);
    Batch *batch = &pipeline->batch;

    Assert(forward);
    pipeline->is_loaded = false;
    if (unlikely(join->phase == JOIN_UNBUILT))
        join_build(join);
    if (unlikely(join->phase == JOIN_HANDED_OVER))
        return pipeline->source->methods->next(pipeline, forward);
    if (join->unoffered == 0 && !list_more(join)) {
        lazy_release(&join->input);
        return false;
    }
    join->is_streaming = !join->is_batchable;
    batch->is_unbatched = join->is_streaming;
    batch->offered = join->is_streaming ? PG_UINT64_MAX : join->unoffered;
    if (!join->is_streaming)
        join->unoffered = 0;
    return true;
}

static bool is_sparse(const Pipeline *pipeline pg_attribute_unused(), int rows) {
    return rows < FEWEST_PAIRS;
}

static inline bool is_aligned(const Joining *join) {
    return !has_repeats(join) && !(join->table.rules & HEAPSCAN_JOIN_ALWAYS_UNMATCHED);
}

/* The same value for all of `rows`: that of a single outer row, or NULL if there is none. */
static void repeat_value(const Side *outer, int column, uint64 rows, PairColumn *into) {
    int number = outer->slot_columns[column];

    if (outer->row == NULL || outer->row->tts_isnull[number]) {
        into->nulls |= rows;
        return;
    }
    for_each_row (pair, rows)
        into->datums[pair] = outer->row->tts_values[number];
}

static void gather_values(heapscan_vector from, const uint8 *picks, uint64 rows, PairColumn *into) {
    uint64 nulls = 0;

    for_each_row (pair, rows)
        into->datums[pair] = from.datums[picks[pair]];
    for_each_row (pair, from.nulls != 0 ? rows : 0)
        nulls |= (from.nulls >> picks[pair] & 1) << pair;
    into->nulls |= nulls;
}

static inline bool fetch_below(const Side *outer, int column, uint64 rows, heapscan_vector *vector, Failure *failure) {
    Pipeline *below = outer->sink->pipeline;

    return below->source->methods->fetch_vector(below, outer->sink->column_numbers[column], rows, vector, failure);
}

static bool fetch_rows(Joining *join, int column, uint64 rows, PairColumn *into, Failure *failure) {
    const Side *outer = &join->outer;
    heapscan_vector below;
    uint64_t nulls;

    if (column < join->inner_columns) {
        failure->evaluation = NULL;
        if (heapscan_join_column(join->table.join, &join->pairs, rows, column, (heapscan_datum *)into->datums, &nulls,
                                 &failure->error) != HEAPSCAN_OK)
            return false;
        into->nulls |= nulls;
    } else if (outer->sink == NULL) {
        repeat_value(outer, column - join->inner_columns, rows, into);
    } else if (fetch_below(outer, column - join->inner_columns, outer->run, &below, failure)) {
        gather_values(below, join->pairs.outer, rows, into);
    } else {
        return false;
    }
    return true;
}

static inline bool fetch_looked_up(Joining *join, int column, heapscan_vector *vector, Failure *failure) {
    if (!fetched_vector(&join->lookups.fetcher, join->lookups.places[column], vector, failure))
        return false;
    vector->nulls |= join->pairs.unmatched;
    return true;
}

static bool fetch_vector(Pipeline *pipeline, int column, uint64 rows, heapscan_vector *vector, Failure *failure) {
    Joining *join = join_of(pipeline);
    PairColumn *own = &join->columns[column];

    if (column < join->inner_columns && join->is_looking_up)
        return fetch_looked_up(join, column, vector, failure);
    if (column >= join->inner_columns && join->outer.sink != NULL && is_aligned(join))
        return fetch_below(&join->outer, column - join->inner_columns, rows, vector, failure);
    if (own->listing != join->listings) {
        own->listing = join->listings;
        own->fetched = 0;
        own->nulls = 0;
    }
    if (!is_within(rows, own->fetched) && !fetch_rows(join, column, rows & ~own->fetched, own, failure))
        return false;
    own->fetched |= rows;
    *vector = (heapscan_vector){.datums = (const heapscan_datum *)own->datums, .nulls = own->nulls};
    return true;
}

static void load(Pipeline *pipeline) {
    lazy_load(&join_of(pipeline)->input);
}

static pg_noinline void fetch_outer_vectors(Joining *join) {
    const Side *outer = &join->outer;

    for (int i = 0; i < join->outer_columns; i++)
        join->outer_vectors[i] = vector_of(outer->sink->pipeline, outer->sink->column_numbers[i], outer->run);
    join->has_outer_vectors = true;
}

static inline void store_outer_columns(Joining *join, Datum *values, bool *nulls) {
    const Side *outer = &join->outer;
    int count = join->outer_columns;

    if (outer->sink != NULL) {
        int row = join->pairs.outer[join->pair];

        if (unlikely(!join->has_outer_vectors))
            fetch_outer_vectors(join);
        for (int i = 0; i < count; i++) {
            values[i] = join->outer_vectors[i].datums[row];
            nulls[i] = (join->outer_vectors[i].nulls & ROW_BIT(row)) != 0;
        }
    } else if (outer->row != NULL) {
        slot_getsomeattrs(outer->row, outer->depth);
        for (int i = 0; i < count; i++) {
            values[i] = outer->row->tts_values[outer->slot_columns[i]];
            nulls[i] = outer->row->tts_isnull[outer->slot_columns[i]];
        }
    } else {
        memset(nulls, true, count);
    }
}

/* False if the stream ends: there are no more pairs, or the next ones make a batch. */
static inline bool stream_on(Joining *join) {
    if (join->unoffered == 0 && (!list_more(join) || join->is_batchable))
        return false;
    join->pair = pg_rightmost_one_pos64(join->unoffered);
    join->unoffered &= join->unoffered - 1;
    return true;
}

static void store_looked_up(Joining *join, TupleTableSlot *slot) {
    for (int i = 0; i < join->inner_columns; i++) {
        heapscan_vector vector;
        Failure failure;

        if (unlikely(!fetch_looked_up(join, i, &vector, &failure)))
            raise_for_batch(&failure.error, failure.evaluation);
        slot->tts_values[i] = vector.datums[join->pair];
        slot->tts_isnull[i] = (vector.nulls & ROW_BIT(join->pair)) != 0;
    }
}

static bool store_pair(Pipeline *pipeline, int row, RowValues values) {
    Joining *join = join_of(pipeline);

    if (values == VALUES_NONE)
        return true;
    if (!join->is_streaming)
        join->pair = row;
    else if (!stream_on(join))
        return false;

    TupleTableSlot *slot = reuse_virtual_slot(join->source.slot);

    if (join->is_looking_up)
        store_looked_up(join, slot);
    else if (join->inner_columns > 0)
        CALL(heapscan_join_row, join->table.join, join->pairs.build[join->pair], (heapscan_datum *)slot->tts_values,
             slot->tts_isnull, join->inner_columns);
    store_outer_columns(join, slot->tts_values + join->inner_columns, slot->tts_isnull + join->inner_columns);
    return true;
}

static void prepare(Pipeline *pipeline, heapscan_plan *plan pg_attribute_unused(), const ColumnUse *use) {
    Joining *join = join_of(pipeline);

    lazy_prepare(&join->input, pipeline, use);
    join->columns = palloc0(join->source.columns.descriptor->natts * sizeof(PairColumn));
}

/* With several pipelines below, the ids of one's build rows would be taken for another's. */
static int find_origin(Pipeline *pipeline, const Bitmapset *columns) {
    const Joining *join = join_of(pipeline);
    Bitmapset *columns_below = NULL;

    if (bms_next_member(columns, join->inner_columns - 1) < 0)
        return 0;
    if (bms_next_member(columns, -1) < join->inner_columns || list_length(join->outer.sinks) != 1)
        return -1;

    const SideSink *sink = linitial(join->outer.sinks);
    const Source *below = sink->pipeline->source;

    for (int column = -1; (column = bms_next_member(columns, column)) >= 0;)
        columns_below = bms_add_members(
            columns_below, mapped_columns(&below->columns, list_nth(sink->columns, column - join->inner_columns)));

    int origin = below->methods->find_origin != NULL ? below->methods->find_origin(sink->pipeline, columns_below) : -1;

    return origin >= 0 ? origin + 1 : -1;
}

static size_t identify_rows(Pipeline *pipeline, int origin, uint64 rows, uint32 *ids) {
    const Joining *join = join_of(pipeline);
    Pipeline *below = join->outer.sink != NULL ? join->outer.sink->pipeline : NULL;
    uint32 ids_below[HEAPSCAN_BATCH_ROWS];

    if (origin == 0 && join->is_looking_up)
        return 0;
    if (origin == 0) {
        uint32 shift = join->table.contents.id_shift;

        for (int pair = 0; pair < HEAPSCAN_BATCH_ROWS; pair++)
            ids[pair] = join->pairs.build[pair] >> shift;
        return join->table.contents.id_count;
    }
    if (below == NULL || below->source->methods->identify_rows == NULL)
        return 0;
    if (is_aligned(join))
        return below->source->methods->identify_rows(below, origin - 1, rows, ids);

    size_t count = below->source->methods->identify_rows(below, origin - 1, join->outer.run, ids_below);

    for_each_row (pair, count != 0 ? rows : 0)
        ids[pair] = ids_below[join->pairs.outer[pair]];
    return count;
}

const SourceMethods pair_source_methods = {
    .next = next,
    .is_sparse = is_sparse,
    .load = load,
    .store_row = store_pair,
    .prepare = prepare,
    .fetch_vector = fetch_vector,
    .find_origin = find_origin,
    .identify_rows = identify_rows,
};
