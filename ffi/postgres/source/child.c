#include "source/child.h"

#include "access/parallel.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "internals/nodes.h"
#include "internals/slots.h"
#include "source/vectors.h"

/* A batch of fewer rows costs more than its rows do one by one. */
#define FEWEST_ROWS 8

typedef struct ChildSource {
    Source source;
    PlanState *child;
    const bool *reads_ahead;
    bool defers_errors;
    List *parameters; /* Those of the fallible expressions that a subquery may set. */

    /* From `prepare` on. */
    Vectors vectors;
    int *slot_columns; /* Where the child has each of the vectors' columns. */
    int depth;         /* How many of its columns that takes. */
    TupleTableSlot *unpacked;

    bool has_ended;
    ErrorData *deferred_error;

    /* The current batch. */
    bool is_packed;
    int count;            /* The rows that have been read for it. */
    int earlier_count;    /* Likewise for the batch before. */
    TupleTableSlot *held; /* Its last row, if that could not be packed. It is still in the child's slot. */
} ChildSource;

static inline ChildSource *child_of(const Pipeline *pipeline) {
    return (ChildSource *)pipeline->source;
}

static void start(Pipeline *pipeline, bool may_stop pg_attribute_unused()) {
    child_of(pipeline)->has_ended = false;
}

/* Such a subquery could run anything, and must not while an error waits. */
static bool has_pending_subquery(const ChildSource *source) {
    ListCell *cell;

    foreach (cell, source->parameters)
        if (is_parameter_pending(source->child->state, lfirst_int(cell)))
            return true;
    return false;
}

static bool next(Pipeline *pipeline, bool forward pg_attribute_unused()) {
    ChildSource *source = child_of(pipeline);

    Assert(forward);
    if (unlikely(source->deferred_error != NULL))
        ReThrowError(source->deferred_error);
    if (source->has_ended)
        return false;
    source->earlier_count = source->count;
    source->count = 0;
    source->is_packed = false;
    source->held = NULL;
    pipeline->is_loaded = false;
    pipeline->batch.offered = PG_UINT64_MAX;
    pipeline->batch.is_unbatched =
        (source->reads_ahead != NULL && !*source->reads_ahead) || has_pending_subquery(source);
    return true;
}

/* Rescans may be short, and long values end batches early. One batch is much like the last. */
static bool is_sparse(const Pipeline *pipeline, int rows pg_attribute_unused()) {
    return child_of(pipeline)->earlier_count < FEWEST_ROWS;
}

static inline TupleTableSlot *read_row(ChildSource *source) {
    TupleTableSlot *row = ExecProcNode(source->child);

    if (unlikely(TupIsNull(row))) {
        source->has_ended = true;
        return NULL;
    }
    source->count++;
    return row;
}

static inline bool pack_row(ChildSource *source, TupleTableSlot *row, int number) {
    Vectors *vectors = &source->vectors;

    slot_getsomeattrs(row, source->depth);
    for (int i = 0; i < vectors->count; i++) {
        int column = source->slot_columns[i];

        if (unlikely(!vectors_set(vectors, i, number, row->tts_values[column], row->tts_isnull[column])))
            return false;
    }
    return true;
}

static pg_noinline void pack_rows(ChildSource *source) {
    vectors_clear(&source->vectors);
    while (source->count < HEAPSCAN_BATCH_ROWS) {
        TupleTableSlot *row = read_row(source);

        if (row == NULL)
            return;
        if (unlikely(!pack_row(source, row, source->count - 1))) {
            source->held = row;
            return;
        }
    }
}

/* Whether it is one that built-in functions raise for their arguments, and not a cancel, damage or the like. */
static bool is_about_rows(int error) {
    switch (ERRCODE_TO_CATEGORY(error)) {
    case ERRCODE_CARDINALITY_VIOLATION:
    case ERRCODE_DATA_EXCEPTION:
    case ERRCODE_FEATURE_NOT_SUPPORTED:
    case ERRCODE_PROGRAM_LIMIT_EXCEEDED:
        return true;
    default:
        return false;
    }
}

/*
 * The server would have given the sink the rows before the one that fails, and one of those may fail too. So the error
 * waits for the end of their batch. Until then only built-in functions run, and no row leaves the node.
 *
 * The child names only built-in functions too. But it may have compared values of a user's type, and an error inside a
 * SECURITY DEFINER function leaves its owner the current user.
 */
static void pack_rows_up_to_error(ChildSource *source) {
    MemoryContext caller = CurrentMemoryContext;
    Oid user = GetUserId();

    PG_TRY();
    { pack_rows(source); }
    PG_CATCH();
    {
        if (!is_about_rows(geterrcode()) || source->count == 0 || GetUserId() != user)
            PG_RE_THROW();
        MemoryContextSwitchTo(source->child->state->es_query_cxt);
        source->deferred_error = CopyErrorData();
        FlushErrorState();
        MemoryContextSwitchTo(caller);
    }
    PG_END_TRY();
}

static void load(Pipeline *pipeline) {
    ChildSource *source = child_of(pipeline);
    Batch *batch = &pipeline->batch;

    if (!source->is_packed) {
        /* A leader also raises its workers' errors, which come in no order and must end the workers at once. */
        if (source->defers_errors && !ParallelContextActive())
            pack_rows_up_to_error(source);
        else
            pack_rows(source);
        source->is_packed = true;
        batch->offered = first_rows(source->count);
        batch->withheld = source->held != NULL ? ROW_BIT(source->count - 1) : 0;
        pipeline->counts[ROWS_BATCHED] += source->count;
    }
    vectors_load(&source->vectors, &pipeline->evaluation, batch->offered & ~batch->withheld);
}

static bool store_child_row(Pipeline *pipeline, int row, RowValues values) {
    ChildSource *source = child_of(pipeline);

    if (values == VALUES_NONE)
        return true;
    if (!source->is_packed) {
        Assert(row == source->count);
        source->source.slot = read_row(source);
    } else if (pipeline->batch.withheld & ROW_BIT(row)) {
        source->source.slot = source->held;
    } else {
        source->source.slot = reuse_virtual_slot(source->unpacked);
        for (int i = 0; i < source->vectors.count; i++)
            vectors_get(&source->vectors, i, row, source->unpacked, source->slot_columns[i]);
    }
    pipeline->context->ecxt_scantuple = source->source.slot;
    return source->source.slot != NULL;
}

static void prepare(Pipeline *pipeline, heapscan_plan *plan pg_attribute_unused(),
                    const ColumnUse *use pg_attribute_unused()) {
    ChildSource *source = child_of(pipeline);
    const ColumnMap *columns = &source->source.columns;
    ListCell *cell;

    vectors_init(&source->vectors, columns->descriptor);
    source->slot_columns = palloc(source->vectors.count * sizeof(int));
    foreach (cell, columns->variables) {
        AttrNumber number = lfirst_node(Var, cell)->varattno;

        source->slot_columns[foreach_current_index(cell)] = number - 1;
        source->depth = Max(source->depth, number);
    }
    /* The columns that nothing reads stay NULL. */
    source->unpacked = ExecInitNullTupleSlot(source->child->state, ExecGetResultType(source->child), &TTSOpsVirtual);
}

/* The child is its node's to rescan. */
static void restart(Pipeline *pipeline pg_attribute_unused()) {
    Assert(child_of(pipeline)->deferred_error == NULL);
}

static bool fetch_vector(Pipeline *pipeline, int column, uint64 rows pg_attribute_unused(), heapscan_vector *vector,
                         Failure *failure pg_attribute_unused()) {
    *vector = child_of(pipeline)->vectors.vectors[column];
    return true;
}

static const SourceMethods methods = {
    .start = start,
    .next = next,
    .is_sparse = is_sparse,
    .load = load,
    .store_row = store_child_row,
    .prepare = prepare,
    .restart = restart,
    .fetch_vector = fetch_vector,
};

static bool note_parameters(Node *node, void *parameters) {
    if (node != NULL && IsA(node, Param) && ((Param *)node)->paramkind == PARAM_EXEC)
        *(List **)parameters = list_append_unique_int(*(List **)parameters, ((Param *)node)->paramid);
    return expression_tree_walker(node, note_parameters, parameters);
}

Source *make_child_source(PlanState *child, List *columns, List *fallible, const bool *reads_ahead) {
    ChildSource *source = palloc0(sizeof(ChildSource));

    source->source = (Source){.methods = &methods, .columns = map_columns_of(columns), .may_be_short = true};
    source->child = child;
    source->reads_ahead = reads_ahead;
    source->defers_errors = fallible != NIL;
    note_parameters((Node *)fallible, &source->parameters);
    return &source->source;
}
