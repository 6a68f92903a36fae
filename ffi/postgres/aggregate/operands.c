#include "aggregate/operands.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "aggregate/datums.h"

static Operand *make_operand(Expr *expression, heapscan_type type) {
    Operand *operand = palloc(sizeof(Operand));

    *operand = (Operand){.expression = expression, .type = type};
    return operand;
}

List *key_operands(const Agg *aggregate, const Plan *input) {
    List *keys = NIL;

    for (int i = 0; i < aggregate->numCols; i++) {
        Var *column = makeVarFromTargetEntry(OUTER_VAR, list_nth(input->targetlist, aggregate->grpColIdx[i] - 1));

        keys = lappend(
            keys, make_operand((Expr *)column, key_type_of(aggregate->grpOperators[i], aggregate->grpCollations[i])));
    }
    return keys;
}

Operand *call_operand(const Aggref *call, const NativeAggregate *native, int number) {
    Operand *operand = make_operand(first_argument(call), call->aggdistinct ? distinct_type_of(call) : native->type);

    operand->condition = call->aggfilter;
    operand->number = number;
    return operand;
}

static List *restate(List *operands, const Plan *input) {
    List *restated = NIL;
    ListCell *cell;

    foreach (cell, operands) {
        Operand *copy = memcpy(palloc(sizeof(Operand)), lfirst(cell), sizeof(Operand));

        copy->expression = (Expr *)substitute_outputs((Node *)copy->expression, input);
        copy->condition = (Expr *)substitute_outputs((Node *)copy->condition, input);
        restated = lappend(restated, copy);
    }
    return restated;
}

static bool is_evaluated_for_all_rows(List *operands, const Expr *expression) {
    ListCell *cell;

    foreach (cell, operands) {
        const Operand *operand = lfirst(cell);

        if (operand->expression == expression && operand->condition == NULL)
            return true;
    }
    return false;
}

Operands operands_below(Operands operands, const Plan *input) {
    Operands below = {.keys = restate(operands.keys, input), .calls = restate(operands.calls, input)};
    ListCell *cell;

    foreach (cell, input->targetlist) {
        Expr *output = lfirst_node(TargetEntry, cell)->expr;
        const Expr *bare = without_relabeling(output);

        if (!IsA(bare, Var) && !IsA(bare, Const) && !is_evaluated_for_all_rows(below.keys, output))
            below.outputs = lappend(below.outputs, make_operand(output, glue_type(exprType((Node *)bare))));
    }
    return below;
}

List *expressions_of(Operands operands) {
    List *expressions = NIL;
    ListCell *cell;

    foreach (cell, list_concat(list_concat_copy(operands.keys, operands.outputs), operands.calls)) {
        const Operand *operand = lfirst(cell);

        expressions = lappend(lappend(expressions, operand->expression), operand->condition);
    }
    return expressions;
}

static bool translate_value(Translator *translator, Operand *operand) {
    operand->condition_node = HEAPSCAN_NO_ARGUMENT;
    operand->node = HEAPSCAN_NO_ARGUMENT;
    if (operand->condition &&
        !translate_expr(translator, operand->condition, HEAPSCAN_TYPE_BOOL, &operand->condition_node))
        return false;
    if (operand->expression == NULL)
        return true;

    /* Only a column's NULLs and its by-value datums are sure to be there. */
    bool is_plain = operand->type == HEAPSCAN_TYPE_OTHER || get_typbyval(exprType((Node *)operand->expression));

    operand->may_be_undecided = !is_column(operand->expression) || !is_plain;
    operand->is_bytes = !is_plain && operand->type != HEAPSCAN_TYPE_NUMERIC;
    return translate_expr(translator, operand->expression, operand->type, &operand->node);
}

bool translate_operands(Translator *translator, Operands *operands) {
    List *translated = NIL;
    ListCell *cell;

    foreach (cell, list_concat_copy(operands->keys, operands->outputs))
        if (!translate_value(translator, lfirst(cell)))
            return false;
    operands->constants_before_calls = list_length(translator->constants);
    foreach (cell, operands->calls) {
        int constant_count = list_length(translator->constants);

        if (translate_value(translator, lfirst(cell)))
            translated = lappend(translated, lfirst(cell));
        else
            forget_constants(translator, constant_count);
    }
    operands->calls = translated;
    return true;
}

static bool always_evaluates(Expr *expression, const Expr *part) {
    List *evaluated = NIL;
    ListCell *cell;

    if (expression == NULL)
        return false;
    expression = without_relabeling(expression);
    if (IsA(expression, OpExpr))
        evaluated = ((OpExpr *)expression)->args;
    else if (IsA(expression, FuncExpr))
        evaluated = ((FuncExpr *)expression)->args;
    else if (IsA(expression, ScalarArrayOpExpr))
        evaluated = ((ScalarArrayOpExpr *)expression)->args;
    else if (IsA(expression, BoolExpr))
        evaluated = list_make1(linitial(((BoolExpr *)expression)->args));
    else if (IsA(expression, CaseExpr) && ((CaseExpr *)expression)->arg == NULL)
        evaluated = list_make1(linitial_node(CaseWhen, ((CaseExpr *)expression)->args)->expr);
    foreach (cell, evaluated)
        if (always_evaluates(lfirst(cell), part))
            return true;
    return expression == part;
}

void mark_conditional_constants_ahead(Translator *translator, const Operands *operands) {
    ListCell *each, *cell;

    for_each_from (each, translator->constants, operands->constants_before_calls) {
        RuntimeConstant *constant = lfirst(each);
        bool is_certain = false;

        foreach (cell, operands->calls) {
            const Operand *call = lfirst(cell);

            is_certain =
                is_certain || always_evaluates(call->condition ? call->condition : call->expression, constant->source);
        }
        constant->runs_ahead |= !is_certain;
    }
}

/* A row that is undecided goes no further: the server may never get to its next operand. */
static uint64 evaluate_list(const Evaluation *evaluation, List *operands, uint32 longest, uint64 rows,
                            uint64 undecided) {
    ListCell *cell;

    foreach (cell, operands) {
        Operand *operand = lfirst(cell);
        heapscan_outcome outcome;

        CHECK_FOR_INTERRUPTS();
        operand->rows = rows & ~undecided;
        if (operand->condition_node != HEAPSCAN_NO_ARGUMENT) {
            outcome = evaluate_rows(evaluation, operand->condition_node, operand->rows);
            operand->rows = outcome.truth;
            undecided |= outcome.undecided;
        }
        /* A column of bytes needs only the second of these. */
        if (operand->may_be_undecided && (!operand->is_bytes || !is_column(operand->expression)))
            undecided |= evaluate_rows(evaluation, operand->node, operand->rows).undecided;
        if (operand->is_bytes) {
            CALL_FOR(evaluation, heapscan_scan_unpack, operand->node, operand->rows & ~undecided, longest, &outcome);
            undecided |= outcome.undecided;
        }
    }
    return undecided;
}

uint64 evaluate_operands(const Evaluation *evaluation, const Operands *operands, uint64 rows, uint64 grouped) {
    uint64 keyed = rows & ~grouped;
    uint64 undecided = keyed != 0 ? evaluate_list(evaluation, operands->keys, LONGEST_VALUE, keyed, 0) : 0;

    undecided = evaluate_list(evaluation, operands->outputs, PG_UINT32_MAX, rows, undecided);
    return evaluate_list(evaluation, operands->calls, LONGEST_VALUE, rows, undecided);
}
