#include "scan/scalar.h"

#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "pgstat.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

typedef struct Argument {
    int column;
    Invariant *invariant; /* NULL for a column. */
    const heapscan_datum *datums;
} Argument;

struct ScalarQual {
    FunctionCallInfo call;
    FmgrInfo function;
    Argument arguments[FLEXIBLE_ARRAY_MEMBER];
};

/* A batch runs ahead of a LIMIT, so the function must neither fail on a value nor show that it was called. */
static bool may_run_ahead(Oid function) {
    return func_volatile(function) == PROVOLATILE_IMMUTABLE && func_strict(function) && get_func_leakproof(function);
}

ScalarQual *make_scalar_qual(Translator *translator, Expr *source) {
    if (!IsA(source, OpExpr) && !IsA(source, FuncExpr))
        return NULL;

    Oid function = IsA(source, OpExpr) ? ((OpExpr *)source)->opfuncid : ((FuncExpr *)source)->funcid;
    List *arguments = IsA(source, OpExpr) ? ((OpExpr *)source)->args : ((FuncExpr *)source)->args;
    int count = list_length(arguments);

    if (!may_run_ahead(function))
        return NULL;

    ScalarQual *qual = palloc0(offsetof(ScalarQual, arguments) + count * sizeof(Argument));

    fmgr_info(function, &qual->function);
    fmgr_info_set_expr((Node *)source, &qual->function);
    if (pgstat_track_functions > qual->function.fn_stats)
        return NULL;
    qual->call = palloc0(SizeForFunctionCallInfo(count));
    InitFunctionCallInfoData(*qual->call, &qual->function, count, exprInputCollation((Node *)source), NULL, NULL);
    for (int i = 0; i < count; i++) {
        Expr *argument = list_nth(arguments, i);

        qual->arguments[i].column = column_of(argument);
        if (qual->arguments[i].column >= 0)
            CALL(heapscan_plan_select, translator->plan, qual->arguments[i].column);
        else if (is_invariant(translator, argument))
            qual->arguments[i].invariant = add_invariant(translator, argument, HEAPSCAN_NO_ARGUMENT);
        else
            return NULL;
    }
    return qual;
}

heapscan_outcome run_scalar_qual(ScalarQual *qual, heapscan_scan *library, const PinnedPage *page, uint64 rows,
                                 MemoryContext scratch) {
    FunctionCallInfo call = qual->call;
    heapscan_outcome outcome = {0};
    uint64 valued = rows;

    for (int i = 0; i < call->nargs; i++) {
        Argument *argument = &qual->arguments[i];
        heapscan_vector vector;

        if (argument->invariant == NULL) {
            CALL_ON(page, heapscan_scan_column, library, argument->column, &vector);
            argument->datums = vector.datums;
            valued &= ~vector.nulls;
        } else if (argument->invariant->status != INVARIANT_BOUND) {
            argument->invariant->status = INVARIANT_AWAITED;
            outcome.undecided = rows;
        } else if (argument->invariant->value.isnull) {
            valued = 0;
        }
    }

    MemoryContext caller = MemoryContextSwitchTo(scratch);

    for_each_row (row, valued & ~outcome.undecided) {
        CHECK_FOR_INTERRUPTS();
        for (int i = 0; i < call->nargs; i++) {
            const Argument *argument = &qual->arguments[i];

            call->args[i].value = argument->invariant ? argument->invariant->value.value : argument->datums[row];
        }
        call->isnull = false;

        bool passed = DatumGetBool(FunctionCallInvoke(call));

        outcome.truth |= (uint64)(passed & !call->isnull) << row;
        /* A function may have fetched a large value. */
        if (!scratch->isReset)
            MemoryContextReset(scratch);
    }
    MemoryContextSwitchTo(caller);
    return outcome;
}
