#include "scan/filter.h"

#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "pgstat.h"
#include "utils/lsyscache.h"

/* Most values that stay in their tuple decompress to less. Larger ones go back to the server. */
#define DECOMPRESSION_BUFFER_SIZE (128 * 1024)

/* One argument of a scalar qual's function. */
typedef struct Argument {
    int column;
    Operand *operand; /* NULL for a column. */
    const heapscan_datum *datums;
} Argument;

typedef struct Step {
    heapscan_expr native;
    FunctionCallInfo call; /* NULL for a native qual. */
    FmgrInfo function;
    Argument arguments[FLEXIBLE_ARRAY_MEMBER];
} Step;

/* A batch runs ahead of a LIMIT, so the function must neither fail on a value nor show that it was called. */
static bool may_run_ahead(Oid function) {
    return func_volatile(function) == PROVOLATILE_IMMUTABLE && func_strict(function) && get_func_leakproof(function);
}

static Step *make_scalar_step(Filter *filter, Expr *qual) {
    if (!IsA(qual, OpExpr) && !IsA(qual, FuncExpr))
        return NULL;

    Oid function = IsA(qual, OpExpr) ? ((OpExpr *)qual)->opfuncid : ((FuncExpr *)qual)->funcid;
    List *arguments = IsA(qual, OpExpr) ? ((OpExpr *)qual)->args : ((FuncExpr *)qual)->args;
    int count = list_length(arguments);

    if (!may_run_ahead(function))
        return NULL;

    Step *step = palloc0(offsetof(Step, arguments) + count * sizeof(Argument));

    fmgr_info(function, &step->function);
    fmgr_info_set_expr((Node *)qual, &step->function);
    if (pgstat_track_functions > step->function.fn_stats)
        return NULL;
    step->call = palloc0(SizeForFunctionCallInfo(count));
    InitFunctionCallInfoData(*step->call, &step->function, count, exprInputCollation((Node *)qual), NULL, NULL);
    for (int i = 0; i < count; i++) {
        Expr *argument = list_nth(arguments, i);

        step->arguments[i].column = column_of(argument);
        if (step->arguments[i].column >= 0)
            CALL(heapscan_plan_select, filter->translator.plan, step->arguments[i].column);
        else if (is_operand(argument))
            step->arguments[i].operand = add_operand(&filter->translator, argument, HEAPSCAN_NO_ARGUMENT);
        else
            return NULL;
    }
    return step;
}

static void forget_operands(Filter *filter, int kept) {
    filter->translator.operands = list_truncate(filter->translator.operands, kept);
}

static bool batch_qual(Filter *filter, Expr *qual) {
    int operand_count = list_length(filter->translator.operands);
    heapscan_expr node;
    Step *step;

    if (translate_expr(&filter->translator, qual, HEAPSCAN_TYPE_BOOL, &node) &&
        (filter->steps != NIL || heapscan_plan_filter(filter->translator.plan, node, NULL) == HEAPSCAN_OK)) {
        filter->native_quals = lappend(filter->native_quals, qual);
        if (filter->steps != NIL) {
            step = palloc0(sizeof(Step));
            step->native = node;
            filter->steps = lappend(filter->steps, step);
        }
        return true;
    }
    forget_operands(filter, operand_count);
    if ((step = make_scalar_step(filter, qual)) == NULL) {
        forget_operands(filter, operand_count);
        return false;
    }
    filter->scalar_quals = lappend(filter->scalar_quals, qual);
    filter->steps = lappend(filter->steps, step);
    return true;
}

/* Whether a qual compares a plain column with an operand, which any row therefore needs. */
static bool is_plain_test(Expr *qual) {
    List *sides = IsA(qual, OpExpr)              ? ((OpExpr *)qual)->args
                  : IsA(qual, ScalarArrayOpExpr) ? ((ScalarArrayOpExpr *)qual)->args
                                                 : NIL;

    return list_length(sides) == 2 && ((column_of(linitial(sides)) >= 0 && is_operand(lsecond(sides))) ||
                                       (column_of(lsecond(sides)) >= 0 && is_operand(linitial(sides))));
}

void filter_init(Filter *filter, ScanState *node, List *quals, int spare_nodes) {
    int batched = 0;

    filter->translator =
        start_translation(RelationGetDescr(node->ss_currentRelation), nodes_needed(quals) + spare_nodes);
    filter->context = node->ps.ps_ExprContext;
    while (batched < list_length(quals) && batch_qual(filter, list_nth(quals, batched))) {
        if (batched++ == 0 && is_plain_test(linitial(quals)))
            filter->first_qual_operands = list_length(filter->translator.operands);
    }
    filter->row_quals = list_copy_tail(quals, batched);
    /* Preparing a qual also checks the right to call its functions, native ones included. */
    filter->batched = ExecInitQual(list_truncate(list_copy(quals), batched), &node->ps);
    filter->by_row = ExecInitQual(filter->row_quals, &node->ps);
}

void filter_start(Filter *filter, heapscan_backend backend) {
    size_t size = heapscan_scan_size(filter->translator.plan);

    CALL(heapscan_scan_init, palloc(size), size, filter->translator.plan, backend, &filter->scan);
}

void filter_resume(Filter *filter) {
    if (filter->translator.reads_varlenas) {
        filter->decompression_buffer =
            MemoryContextAlloc(filter->context->ecxt_per_query_memory, DECOMPRESSION_BUFFER_SIZE);
        CALL(heapscan_scan_set_decompression_buffer, filter->scan, filter->decompression_buffer,
             DECOMPRESSION_BUFFER_SIZE);
    }
    filter->running = true;
}

void filter_pause(Filter *filter) {
    if (filter->decompression_buffer) {
        CALL(heapscan_scan_set_decompression_buffer, filter->scan, NULL, 0);
        pfree(filter->decompression_buffer);
        filter->decompression_buffer = NULL;
    }
    unbind_operands(filter);
    ResetExprContext(filter->context);
    filter->running = false;
}

static heapscan_outcome call_for_rows(Filter *filter, const Pages *pages, Step *step, uint64 rows) {
    FunctionCallInfo call = step->call;
    heapscan_outcome outcome = {0};
    uint64 valued = rows;

    for (int i = 0; i < call->nargs; i++) {
        Argument *argument = &step->arguments[i];
        heapscan_vector vector;

        if (argument->operand == NULL) {
            CALL_ON_PAGE(pages->scan->rs_base.rs_rd, pages->block, heapscan_scan_column, filter->scan, argument->column,
                         &vector);
            argument->datums = vector.datums;
            valued &= ~vector.nulls;
        } else if (argument->operand->status != OPERAND_BOUND) {
            argument->operand->status = OPERAND_AWAITED;
            outcome.undecided = rows;
        } else if (argument->operand->value.isnull) {
            valued = 0;
        }
    }

    MemoryContext caller = MemoryContextSwitchTo(filter->context->ecxt_per_tuple_memory);

    for_each_row (row, valued & ~outcome.undecided) {
        for (int i = 0; i < call->nargs; i++)
            call->args[i].value =
                step->arguments[i].operand ? step->arguments[i].operand->value.value : step->arguments[i].datums[row];
        call->isnull = false;

        bool passed = DatumGetBool(FunctionCallInvoke(call));

        outcome.truth |= (uint64)(passed & !call->isnull) << row;
        /* A function may have fetched a large value. */
        if (!CurrentMemoryContext->isReset)
            MemoryContextReset(CurrentMemoryContext);
    }
    MemoryContextSwitchTo(caller);
    return outcome;
}

heapscan_found filter_batch(Filter *filter, const Pages *pages, int batch) {
    Relation relation = pages->scan->rs_base.rs_rd;
    heapscan_found found;
    ListCell *cell;

    CALL_ON_PAGE(relation, pages->block, heapscan_scan_batch, filter->scan, batch, &found);
    foreach (cell, filter->steps) {
        Step *step = lfirst(cell);
        heapscan_outcome outcome;

        if (found.rows == 0)
            break;
        if (step->call)
            outcome = call_for_rows(filter, pages, step, found.rows);
        else
            CALL_ON_PAGE(relation, pages->block, heapscan_scan_evaluate, filter->scan, step->native, found.rows,
                         &outcome);
        found.rows = outcome.truth;
        found.undecided |= outcome.undecided;
        CALL(heapscan_scan_retain, filter->scan, found.rows | found.undecided);
    }
    return found;
}
