/*
 * Custom Scan (HeapBatchUnnest), which gives a row for each element of its child's array column.
 *
 * The server sets up a function's call and a store for each array, which costs far more than a short array's elements
 * do. The rows and their order are the same. A loop's inner side is started for its rights and for EXPLAIN, and never
 * runs.
 */
#include "nodes/methods.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/arrayaccess.h"
#include "utils/lsyscache.h"

#include "internals/slots.h"

#define ELEMENT (-1)

typedef struct Unnest {
    CustomScanState node;
    UnnestOptions options;
    int *columns; /* For each of the scan tuple's: the child's column, from 0, or ELEMENT. */
    int depth;
    int16 length;
    bool by_value;
    char alignment;
    MemoryContext memory; /* For an array that had to be unpacked. */

    /* The child's current row. */
    TupleTableSlot *row;
    array_iter elements;
    int count, next;
} Unnest;

static void open_array(Unnest *unnest, Datum array) {
    reset_if_used(unnest->memory);

    MemoryContext caller = MemoryContextSwitchTo(unnest->memory);
    AnyArrayType *opened = DatumGetAnyArrayP(array);

    MemoryContextSwitchTo(caller);
    unnest->count = ArrayGetNItems(AARR_NDIM(opened), AARR_DIMS(opened));
    array_iter_setup(&unnest->elements, opened);
}

/* False at the end. */
static bool read_child(Unnest *unnest) {
    int array = unnest->options.array_column - 1;

    unnest->count = unnest->next = 0;
    unnest->row = ExecProcNode(outerPlanState(unnest));
    if (TupIsNull(unnest->row))
        return false;
    slot_getsomeattrs(unnest->row, unnest->depth);
    if (!unnest->row->tts_isnull[array])
        open_array(unnest, unnest->row->tts_values[array]);
    return true;
}

static TupleTableSlot *next_element(ScanState *node) {
    Unnest *unnest = (Unnest *)node;
    NullableDatum element = {.isnull = true};

    while (unnest->next >= unnest->count) {
        CHECK_FOR_INTERRUPTS();
        if (!read_child(unnest))
            return NULL;
        if (unnest->options.fills_outer)
            break;
    }
    if (unnest->next < unnest->count)
        element.value = array_iter_next(&unnest->elements, &element.isnull, unnest->next++, unnest->length,
                                        unnest->by_value, unnest->alignment);

    TupleTableSlot *slot = reuse_virtual_slot(node->ss_ScanTupleSlot);

    for (int i = 0; i < slot->tts_nvalid; i++) {
        int column = unnest->columns[i];

        slot->tts_values[i] = column == ELEMENT ? element.value : unnest->row->tts_values[column];
        slot->tts_isnull[i] = column == ELEMENT ? element.isnull : unnest->row->tts_isnull[column];
    }
    return slot;
}

static TupleTableSlot *execute(CustomScanState *node) {
    ExprContext *context = node->ss.ps.ps_ExprContext;

    while ((context->ecxt_scantuple = next_element(&node->ss)) != NULL) {
        CHECK_FOR_INTERRUPTS();
        reset_if_used(context->ecxt_per_tuple_memory);
        if (ExecQual(node->ss.ps.qual, context))
            return node->ss.ps.ps_ProjInfo != NULL ? ExecProject(node->ss.ps.ps_ProjInfo) : context->ecxt_scantuple;
        InstrCountFiltered1(node, 1);
    }
    return NULL;
}

static void begin(CustomScanState *node, EState *estate, int flags) {
    Unnest *unnest = (Unnest *)node;
    const CustomScan *plan = (const CustomScan *)node->ss.ps.plan;
    ListCell *cell;

    outerPlanState(node) = ExecInitNode(outerPlan(plan), estate, flags);
    innerPlanState(node) = ExecInitNode(innerPlan(plan), estate, flags);
    unnest->options = unnest_options(&plan->scan.plan);
    unnest->depth = unnest->options.array_column;
    unnest->columns = palloc(list_length(plan->custom_scan_tlist) * sizeof(int));
    foreach (cell, plan->custom_scan_tlist) {
        Var *column = (Var *)lfirst_node(TargetEntry, cell)->expr;
        bool is_childs = IsA(column, Var) && column->varno == OUTER_VAR;

        unnest->columns[foreach_current_index(cell)] = is_childs ? column->varattno - 1 : ELEMENT;
        unnest->depth = Max(unnest->depth, is_childs ? column->varattno : 0);
        /* This checks the right to call it. */
        if (!IsA(column, Var))
            ExecInitFunctionResultSet((Expr *)column, node->ss.ps.ps_ExprContext, &node->ss.ps);
    }

    const TargetEntry *array = list_nth(outerPlan(plan)->targetlist, unnest->options.array_column - 1);

    get_typlenbyvalalign(get_base_element_type(exprType((Node *)array->expr)), &unnest->length, &unnest->by_value,
                         &unnest->alignment);
    unnest->memory = AllocSetContextCreate(CurrentMemoryContext, "heapscan array", ALLOCSET_DEFAULT_SIZES);
}

static void end(CustomScanState *node) {
    ExecEndNode(outerPlanState(node));
    ExecEndNode(innerPlanState(node));
}

static void rescan(CustomScanState *node) {
    Unnest *unnest = (Unnest *)node;

    unnest->count = unnest->next = 0;
    /* Otherwise it is rescanned at its next row. */
    if (outerPlanState(node)->chgParam == NULL)
        ExecReScan(outerPlanState(node));
}

static const CustomExecMethods exec_methods = {
    .CustomName = UNNEST_NAME,
    .BeginCustomScan = begin,
    .ExecCustomScan = execute,
    .EndCustomScan = end,
    .ReScanCustomScan = rescan,
};

static Node *create_state(CustomScan *plan pg_attribute_unused()) {
    CustomScanState *node = (CustomScanState *)newNode(sizeof(Unnest), T_CustomScanState);

    node->methods = &exec_methods;
    return (Node *)node;
}

const CustomScanMethods unnest_plan_methods = {.CustomName = UNNEST_NAME, .CreateCustomScanState = create_state};
