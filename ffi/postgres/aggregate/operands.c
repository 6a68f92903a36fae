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

void add_call_operand(Operands *operands, const Aggref *call, const NativeAggregate *native, int number) {
    Operand *operand = make_operand(NULL, HEAPSCAN_TYPE_OTHER);

    operand->condition = call->aggfilter;
    operand->number = number;
    if (native != NULL) {
        operand->expression = first_argument(call);
        operand->type = call->aggdistinct ? distinct_type_of(call) : native->type;
        operands->calls = lappend(operands->calls, operand);
    } else {
        operand->fed_call = call;
        operand->fed_expressions = arguments_of(call);
        operands->fed_calls = lappend(operands->fed_calls, operand);
    }
}

bool has_inexact_key(List *keys) {
    ListCell *cell;

    foreach (cell, keys)
        if (((Operand *)lfirst(cell))->type == HEAPSCAN_TYPE_OTHER)
            return true;
    return false;
}

static List *restate(List *operands, const Plan *input) {
    List *restated = NIL;
    ListCell *cell;

    foreach (cell, operands) {
        Operand *copy = memcpy(palloc(sizeof(Operand)), lfirst(cell), sizeof(Operand));

        copy->expression = (Expr *)substitute_outputs((Node *)copy->expression, input);
        copy->fed_expressions = (List *)substitute_outputs((Node *)copy->fed_expressions, input);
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
    Operands below = {.keys = restate(operands.keys, input),
                      .calls = restate(operands.calls, input),
                      .fed_calls = restate(operands.fed_calls, input),
                      .may_defer_rows = operands.may_defer_rows};
    ListCell *cell;

    foreach (cell, input->targetlist) {
        Expr *output = lfirst_node(TargetEntry, cell)->expr;
        const Expr *bare = without_relabeling(output);

        if (!IsA(bare, Var) && !IsA(bare, Const) && !is_evaluated_for_all_rows(below.keys, output))
            below.outputs = lappend(below.outputs, make_operand(output, HEAPSCAN_TYPE_OTHER));
    }
    return below;
}

List *expressions_of(Operands operands) {
    List *expressions = NIL;
    ListCell *cell;

    foreach (cell, list_concat(list_concat(list_concat_copy(operands.keys, operands.outputs), operands.calls),
                               operands.fed_calls)) {
        const Operand *operand = lfirst(cell);

        expressions = lappend(lappend(expressions, operand->expression), operand->condition);
        expressions = list_concat(expressions, operand->fed_expressions);
    }
    return expressions;
}

static bool translate_value(Translator *translator, Operand *operand) {
    operand->condition_node = HEAPSCAN_NO_ARGUMENT;
    operand->node = HEAPSCAN_NO_ARGUMENT;
    if (operand->condition &&
        !translate_expr(translator, operand->condition, HEAPSCAN_TYPE_BOOL, &operand->condition_node))
        return false;
    if (operand->fed_call != NULL)
        operand->arguments =
            translate_arguments(translator, operand->fed_expressions, ignores_repeats(operand->fed_call));
    if (operand->expression == NULL)
        return operand->fed_call == NULL || operand->arguments != NULL;

    /* Only a column's NULLs and its by-value datums are sure to be there. */
    bool is_plain = operand->type == HEAPSCAN_TYPE_OTHER || get_typbyval(exprType((Node *)operand->expression));

    operand->may_be_undecided = !is_column(operand->expression) || !is_plain;
    operand->is_bytes = !is_plain && operand->type != HEAPSCAN_TYPE_NUMERIC;
    return translate_expr(translator, operand->expression, operand->type, &operand->node);
}

static bool translate_all(Translator *translator, List *operands) {
    ListCell *cell;

    foreach (cell, operands)
        if (!translate_value(translator, lfirst(cell)))
            return false;
    return true;
}

static bool translate_keys(Translator *translator, Operands *operands) {
    List *keys = NIL;
    ListCell *cell;

    if (!has_inexact_key(operands->keys))
        return translate_all(translator, operands->keys);
    foreach (cell, operands->keys)
        keys = lappend(keys, ((Operand *)lfirst(cell))->expression);
    operands->inexact_keys = translate_arguments(translator, keys, true);
    return operands->inexact_keys != NULL;
}

/* Returns those that can be translated. */
static List *translate_calls(Translator *translator, List *calls) {
    List *translated = NIL;
    ListCell *cell;

    foreach (cell, calls) {
        int constant_count = list_length(translator->constants);

        if (translate_value(translator, lfirst(cell)))
            translated = lappend(translated, lfirst(cell));
        else
            forget_constants(translator, constant_count);
    }
    return translated;
}

static List *without_fallible(List *fed_calls) {
    ListCell *cell;

    foreach (cell, fed_calls)
        if (transition_may_fail(((Operand *)lfirst(cell))->fed_call))
            fed_calls = foreach_delete_current(fed_calls, cell);
    return fed_calls;
}

bool translate_operands(Translator *translator, Operands *operands) {
    bool follows_row_quals = translator->boldest_call == CALL_HARMLESS;
    int call_count = list_length(operands->calls) + list_length(operands->fed_calls);

    if (!follows_row_quals)
        translator->boldest_call = CALL_LEARNT;
    if (!translate_keys(translator, operands) || !translate_all(translator, operands->outputs))
        return false;
    if (!follows_row_quals && operands->may_defer_rows)
        translator->boldest_call = CALL_TRIED;
    operands->constants_before_calls = list_length(translator->constants);
    operands->calls = translate_calls(translator, operands->calls);
    operands->fed_calls = translate_calls(translator, operands->fed_calls);
    /* A batch's rows are fed after the server has done all else that it does for them. */
    if (follows_row_quals || list_length(operands->calls) + list_length(operands->fed_calls) < call_count)
        operands->fed_calls = without_fallible(operands->fed_calls);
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
static uint64 evaluate_list(const Evaluation *evaluation, List *operands, uint64 rows, uint64 undecided) {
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
        if (operand->arguments != NULL)
            undecided |= evaluate_arguments(evaluation, operand->arguments, operand->rows);
        /* A column of bytes needs only the second of these. */
        if (operand->may_be_undecided && (!operand->is_bytes || !is_column(operand->expression)))
            undecided |= evaluate_rows(evaluation, operand->node, operand->rows).undecided;
        if (operand->is_bytes) {
            CALL_FOR(evaluation, heapscan_scan_unpack, operand->node, operand->rows & ~undecided, LONGEST_VALUE,
                     &outcome);
            undecided |= outcome.undecided;
        }
    }
    return undecided;
}

uint64 evaluate_operands(const Evaluation *evaluation, const Operands *operands, uint64 rows, uint64 grouped) {
    uint64 keyed = rows & ~grouped;
    uint64 undecided = 0;

    if (keyed != 0 && operands->inexact_keys != NULL)
        undecided = evaluate_arguments(evaluation, operands->inexact_keys, keyed);
    else if (keyed != 0)
        undecided = evaluate_list(evaluation, operands->keys, keyed, 0);
    undecided = evaluate_list(evaluation, operands->outputs, rows, undecided);
    undecided = evaluate_list(evaluation, operands->calls, rows, undecided);
    return evaluate_list(evaluation, operands->fed_calls, rows, undecided);
}
