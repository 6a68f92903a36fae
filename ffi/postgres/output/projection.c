#include "output/projection.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "translate/conditionals.h"

#define NUMERIC_STRIDE MAXALIGN(VARHDRSZ + HEAPSCAN_NUMERIC_SIZE)

List *computed_outputs(const Pipeline *pipeline) {
    List *computed = NIL;
    ListCell *cell;

    foreach (cell, pipeline->projection != NULL ? pipeline->node->plan->targetlist : NIL) {
        Expr *output = without_relabeling(lfirst_node(TargetEntry, cell)->expr);

        if (!IsA(output, Var) && !IsA(output, Const))
            computed = lappend(computed, output);
    }
    return computed;
}

/* The server passes a text, or a numeric that it has only chosen, on as it is stored. That can show, in its size. */
static bool can_be_made_anew(Expr *output) {
    Oid type = exprType((Node *)output);

    if (type == NUMERICOID)
        return !is_conditional(output);
    return glue_type(type) != HEAPSCAN_TYPE_OTHER && get_typbyval(type);
}

static bool prepare_output(ProjectedColumn *output, Expr *expression, Translator *translator) {
    *output =
        (ProjectedColumn){.column = mapped_column(&translator->columns, expression), .node = HEAPSCAN_NO_ARGUMENT};
    if (output->column >= 0)
        return ADD(select, output->column);
    if (!IsA(expression, Const) && !can_be_made_anew(expression))
        return false;
    output->datums = palloc(HEAPSCAN_BATCH_ROWS * sizeof(Datum));
    output->vector.datums = (const heapscan_datum *)output->datums;
    if (IsA(expression, Const)) {
        for (int row = 0; row < HEAPSCAN_BATCH_ROWS; row++)
            output->datums[row] = ((Const *)expression)->constvalue;
        output->vector.nulls = ((Const *)expression)->constisnull ? PG_UINT64_MAX : 0;
        return true;
    }

    heapscan_type type = glue_type(exprType((Node *)expression));

    if (IsA(expression, Var) || !translate_expr(translator, expression, type, &output->node))
        return false;
    if (type == HEAPSCAN_TYPE_NUMERIC)
        output->numerics = palloc(HEAPSCAN_BATCH_ROWS * NUMERIC_STRIDE);
    return true;
}

static bool has_stable_constant(List *constants, int first) {
    ListCell *cell;

    for_each_from (cell, constants, first)
        if (((RuntimeConstant *)lfirst(cell))->is_stable)
            return true;
    return false;
}

bool prepare_projection(Projection *projection, const Pipeline *pipeline, Translator *translator) {
    List *entries = pipeline->node->plan->targetlist;
    ProjectedColumn *outputs = palloc(list_length(entries) * sizeof(ProjectedColumn));
    int constant_count = list_length(translator->constants);
    int host_call_count = list_length(translator->host_calls);
    bool is_native = true;
    ListCell *cell;

    foreach (cell, entries)
        is_native = is_native && prepare_output(&outputs[foreach_current_index(cell)],
                                                without_relabeling(lfirst_node(TargetEntry, cell)->expr), translator);
    /* A function of the server's costs no less here. */
    is_native = is_native && list_length(translator->host_calls) == host_call_count;
    translator->host_calls = list_truncate(translator->host_calls, host_call_count);
    /* A stable value would make each fetch from a cursor start row by row, quals and all. */
    if (!is_native || (pipeline->statement->is_counted && has_stable_constant(translator->constants, constant_count)))
        return false;
    *projection = (Projection){pipeline->node->ps_ResultTupleSlot, outputs, computed_outputs(pipeline)};
    return true;
}

static inline int output_count(const Projection *projection) {
    return projection->result->tts_tupleDescriptor->natts;
}

/* A row that is undecided goes no further: the server may never get to its next output. */
uint64 evaluate_projection(const Projection *projection, const Evaluation *evaluation, uint64 rows) {
    uint64 undecided = 0;

    for (int i = 0; i < output_count(projection); i++) {
        if (projection->outputs[i].node == HEAPSCAN_NO_ARGUMENT)
            continue;
        CHECK_FOR_INTERRUPTS();
        undecided |= evaluate_rows(evaluation, projection->outputs[i].node, rows & ~undecided).undecided;
    }
    return undecided;
}

static Datum numeric_at(char *place, const heapscan_numeric *numeric) {
    heapscan_value contents;

    CALL(heapscan_numeric_write, numeric, place + VARHDRSZ, HEAPSCAN_NUMERIC_SIZE, &contents);
    Assert(contents.bytes == place + VARHDRSZ);
    SET_VARSIZE(place, VARHDRSZ + contents.length);
    return PointerGetDatum(place);
}

static void fetch_computed(ProjectedColumn *output, const Evaluation *evaluation, uint64 rows) {
    heapscan_values values;

    CALL_FOR(evaluation, heapscan_scan_values, output->node, rows, &values);
    Assert(values.undecided == 0);
    output->vector.nulls = ~values.rows;
    if (values.value_type == HEAPSCAN_TYPE_NUMERIC) {
        for_each_row (row, values.rows)
            output->datums[row] = numeric_at(output->numerics + row * NUMERIC_STRIDE, &values.numerics[row]);
    } else if (values.value_type == HEAPSCAN_TYPE_BOOL) {
        for_each_row (row, values.rows)
            output->datums[row] = BoolGetDatum(values.truth >> row & 1);
    } else {
        memcpy(output->datums, values.words, sizeof(values.words));
    }
}

void fetch_projection(Projection *projection, Pipeline *pipeline, uint64 rows) {
    for (int i = 0; i < output_count(projection); i++) {
        ProjectedColumn *output = &projection->outputs[i];

        if (output->column >= 0)
            output->vector = vector_of(pipeline, output->column, rows);
        else if (output->node != HEAPSCAN_NO_ARGUMENT)
            fetch_computed(output, &pipeline->evaluation, rows);
    }
}
