/*
 * Custom Scan (HeapBatchAggregate), which takes the place of an Aggregate without GROUP BY.
 *
 * Its input stays as planned: a scan, or an Append of partitions with all its pruning and parallelism.
 * The batch scans in there fold their rows straight into this node's accumulators. Rows that they
 * cannot, and those of any other kind of scan, arrive as usual and are added one by one.
 */
#include "executor/nodes.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "executor/nodeAgg.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "aggregate/total.h"

typedef struct Call {
    Total total;
    ExprState *argument, *condition;
    bool is_partial;
} Call;

typedef struct BatchAggregate {
    CustomScanState node;
    Call *calls;
    int call_count;
    bool done;
} BatchAggregate;

static void check_right_to_call(Oid aggregate) {
#if PG_VERSION_NUM >= 160000
    AclResult result = object_aclcheck(ProcedureRelationId, aggregate, GetUserId(), ACL_EXECUTE);
#else
    AclResult result = pg_proc_aclcheck(aggregate, GetUserId(), ACL_EXECUTE);
#endif

    if (result != ACLCHECK_OK)
        aclcheck_error(result, OBJECT_AGGREGATE, get_func_name(aggregate));
    InvokeFunctionExecuteHook(aggregate);
}

static void attach_folds(PlanState *input, List *folds) {
    if (is_batch_scan(input->plan)) {
        attach_sink((BatchScan *)input, make_fold_sink(folds_below(folds, input->plan)));
    } else if (passes_rows_through(input->plan)) {
        folds = folds_below(folds, input->plan);
        if (!IsA(input, AppendState))
            attach_folds(outerPlanState(input), folds);
        for (int i = 0; IsA(input, AppendState) && i < ((AppendState *)input)->as_nplans; i++)
            attach_folds(((AppendState *)input)->appendplans[i], folds);
    }
}

static void begin(CustomScanState *node, EState *estate, int flags) {
    BatchAggregate *aggregate = (BatchAggregate *)node;
    CustomScan *plan = (CustomScan *)node->ss.ps.plan;
    List *folds = NIL;

    outerPlanState(node) = ExecInitNode(outerPlan(plan), estate, flags);
    aggregate->call_count = list_length(plan->custom_scan_tlist);
    aggregate->calls = palloc0(aggregate->call_count * sizeof(Call));
    for (int i = 0; i < aggregate->call_count; i++) {
        const Aggref *source = castNode(Aggref, list_nth_node(TargetEntry, plan->custom_scan_tlist, i)->expr);
        Call *call = &aggregate->calls[i];
        const NativeAggregate *native = find_native_aggregate(source->aggfnoid);
        Fold *fold = fold_of(source, native);

        check_right_to_call(source->aggfnoid);
        total_init(&call->total, native, fold->argument, estate);
        call->argument = ExecInitExpr(fold->argument, &node->ss.ps);
        call->condition = fold->condition ? ExecInitQual(list_make1(fold->condition), &node->ss.ps) : NULL;
        call->is_partial = DO_AGGSPLIT_SKIPFINAL(source->aggsplit);
        fold->accumulator = call->total.accumulator;
        folds = lappend(folds, fold);
    }
    attach_folds(outerPlanState(node), folds);
}

static void add_row(BatchAggregate *aggregate, ExprContext *context) {
    for (Call *call = aggregate->calls; call < aggregate->calls + aggregate->call_count; call++) {
        Datum value = 0;
        bool is_null = false;

        if (!ExecQual(call->condition, context))
            continue;
        if (call->argument)
            value = ExecEvalExpr(call->argument, context, &is_null);
        if (!is_null)
            total_add(&call->total, value);
    }
}

static TupleTableSlot *execute(CustomScanState *node) {
    BatchAggregate *aggregate = (BatchAggregate *)node;
    ExprContext *context = node->ss.ps.ps_ExprContext;
    TupleTableSlot *results = node->ss.ss_ScanTupleSlot;
    MemoryContext caller = CurrentMemoryContext;

    if (aggregate->done)
        return NULL;
    aggregate->done = true;
    for (;;) {
        ResetExprContext(context);
        context->ecxt_outertuple = ExecProcNode(outerPlanState(node));
        if (TupIsNull(context->ecxt_outertuple))
            break;
        MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
        add_row(aggregate, context);
        MemoryContextSwitchTo(caller);
    }

    ExecClearTuple(results);
    MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
    for (int i = 0; i < aggregate->call_count; i++) {
        Call *call = &aggregate->calls[i];
        NullableDatum result = call->is_partial ? total_partial(&call->total) : total_result(&call->total);

        results->tts_values[i] = result.value;
        results->tts_isnull[i] = result.isnull;
    }
    MemoryContextSwitchTo(caller);
    context->ecxt_scantuple = ExecStoreVirtualTuple(results);
    if (!ExecQual(node->ss.ps.qual, context)) {
        InstrCountFiltered1(node, 1);
        return NULL;
    }
    return node->ss.ps.ps_ProjInfo ? ExecProject(node->ss.ps.ps_ProjInfo) : results;
}

static void end(CustomScanState *node) {
    ExecEndNode(outerPlanState(node));
}

static void rescan(CustomScanState *node) {
    BatchAggregate *aggregate = (BatchAggregate *)node;

    for (int i = 0; i < aggregate->call_count; i++)
        total_reset(&aggregate->calls[i].total);
    aggregate->done = false;
    /* Otherwise it is rescanned at its next row. Either way the scans evaluate our invariants again. */
    if (outerPlanState(node)->chgParam == NULL)
        ExecReScan(outerPlanState(node));
}

static const CustomExecMethods exec_methods = {
    .CustomName = AGGREGATE_NAME,
    .BeginCustomScan = begin,
    .ExecCustomScan = execute,
    .EndCustomScan = end,
    .ReScanCustomScan = rescan,
};

static Node *create_state(CustomScan *plan pg_attribute_unused()) {
    CustomScanState *node = (CustomScanState *)newNode(sizeof(BatchAggregate), T_CustomScanState);

    node->methods = &exec_methods;
    return (Node *)node;
}

const CustomScanMethods aggregate_plan_methods = {.CustomName = AGGREGATE_NAME, .CreateCustomScanState = create_state};
