/* Setting a Grouping up from its plan node, and starting and ending its runs. */
#include "aggregate/grouping.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "aggregate/server_plan.h"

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

/* Where there are many states, sums of numerics take the short one. */
static heapscan_aggregate *make_aggregate(const NativeAggregate *native, bool is_grouped) {
    heapscan_function function = native->function;
    size_t size = heapscan_aggregate_size();
    heapscan_aggregate *aggregate;

    if (is_grouped && native->partial == PARTIAL_NUMERIC_SUM)
        function = function == HEAPSCAN_FUNCTION_SUM ? HEAPSCAN_FUNCTION_SHORT_SUM : HEAPSCAN_FUNCTION_SHORT_AVERAGE;
    CALL(heapscan_aggregate_init, palloc(size), size, function, native->type, &aggregate);
    return aggregate;
}

static Transition *transition_for(Grouping *grouping, const Output *output, bool is_grouped) {
    PlanState *node = &grouping->node->ss.ps;
    const Aggref *call = output->call;
    ListCell *cell;

    for (int i = 0; i < grouping->transition_count; i++)
        if (grouping->transitions[i].call->aggtransno == call->aggtransno)
            return &grouping->transitions[i];

    Transition *transition = &grouping->transitions[grouping->transition_count];

    *transition = (Transition){.grouping = grouping, .number = grouping->transition_count++, .call = call};
    transition->condition = call->aggfilter ? ExecInitQual(list_make1(call->aggfilter), node) : NULL;
    if (list_length(call->args) == 1 && IsA(first_argument(call), Var))
        transition->column = ((Var *)first_argument(call))->varattno;
    foreach (cell, transition->column ? NIL : call->args)
        transition->arguments =
            lappend(transition->arguments, ExecInitExpr(lfirst_node(TargetEntry, cell)->expr, node));
    if (output->native == NULL)
        return transition;
    transition->native = output->native;
    transition->aggregate = output->aggregate;
    transition->first_word = grouping->state_words;
    grouping->state_words += heapscan_aggregate_state_words(output->aggregate);
    if (call->aggdistinct != NIL)
        transition->distinct = make_distinct(call, is_grouped, &grouping->budget, node->state);
    return transition;
}

static bool may_be_too_long(heapscan_type type) {
    return type == HEAPSCAN_TYPE_NUMERIC || type == HEAPSCAN_TYPE_TEXT || type == HEAPSCAN_TYPE_BPCHAR;
}

void grouping_init(Grouping *grouping, CustomScanState *node) {
    List *entries = ((CustomScan *)node->ss.ps.plan)->custom_scan_tlist;
    AggregateChoices choices = aggregate_choices(node->ss.ps.plan);
    const Agg *aggregate = choices.aggregate;
    bool is_grouped = aggregate->aggstrategy != AGG_PLAIN;
    heapscan_type *key_types = palloc(aggregate->numCols * sizeof(heapscan_type));
    bool has_server_calls = false, may_have_extras = false;
    ListCell *cell;

    *grouping = (Grouping){.node = node, .key_count = aggregate->numCols, .extras_word = -1};
    grouping->outputs = palloc0(list_length(entries) * sizeof(Output));
    grouping->transitions = palloc(list_length(entries) * sizeof(Transition));
    grouping->keys = palloc(grouping->key_count * sizeof(heapscan_value));
    for (int i = 0; i < grouping->key_count; i++) {
        key_types[i] = key_type_of(aggregate->grpOperators[i], aggregate->grpCollations[i]);
        may_have_extras |= key_types[i] == HEAPSCAN_TYPE_NUMERIC;
    }
    foreach (cell, entries) {
        Expr *expression = lfirst_node(TargetEntry, cell)->expr;
        Output *output = &grouping->outputs[grouping->output_count++];

        if (IsA(expression, Var)) {
            output->input_column = ((Var *)expression)->varattno - 1;
            get_typlenbyval(((Var *)expression)->vartype, &output->length, &output->by_value);
            grouping->column_count++;
            continue;
        }
        output->call = castNode(Aggref, expression);
        check_right_to_call(output->call->aggfnoid);
        if (list_member_int(choices.native_transitions, output->call->aggtransno)) {
            output->native = find_native_aggregate(output->call);
            output->aggregate = make_aggregate(output->native, is_grouped);
            may_have_extras |= may_be_too_long(output->native->type);
        }
        has_server_calls |= output->native == NULL;
        output->transition = transition_for(grouping, output, is_grouped);
    }

    Budget *budget = &grouping->budget;

    grouping->extras_context = CreateWorkExprContext(node->ss.ps.state);
    budget->query = CurrentMemoryContext;
    budget->extras = grouping->extras_context->ecxt_per_tuple_memory;
    budget->expects_extras = has_server_calls || grouping->column_count > grouping->key_count;
    if (may_have_extras || budget->expects_extras)
        grouping->extras_word = grouping->state_words++;
    if (is_grouped)
        grouping->table = make_table(budget, key_types, grouping->key_count, grouping->state_words);
    else
        grouping->only_states = palloc(grouping->state_words * sizeof(uint64));
    if (has_server_calls)
        idle_aggregate(grouping);
}

AggState *idle_aggregate(Grouping *grouping) {
    if (grouping->idle == NULL) {
        grouping->idle = start_idle_aggregate(grouping->node);
        grouping->idle->curaggcontext = grouping->extras_context;
    }
    return grouping->idle;
}

void grouping_start(Grouping *grouping) {
    ListCell *cell;

    /* The rest is for the server's aggregate, should it have to take over. */
    grouping->budget.limit = get_hash_memory_limit() / 8 * 7;
    grouping->note = (Note){0};
    ReScanExprContext(grouping->extras_context);
    foreach (cell, grouping->budget.tables)
        table_start(lfirst(cell));
    if (grouping->table == NULL)
        memset(grouping->only_states, 0, grouping->state_words * sizeof(uint64));
}

static void take_distinct(void *transition, uint32 group, Datum value) {
    transition_add(transition, group, value);
}

void grouping_finish(Grouping *grouping) {
    MemoryContext scratch = grouping->node->ss.ps.ps_ExprContext->ecxt_per_tuple_memory;

    for (Transition *each = grouping->transitions; each < grouping->transitions + grouping->transition_count; each++)
        if (each->distinct != NULL)
            distinct_finish(each->distinct, scratch, take_distinct, each);
}

void grouping_release(Grouping *grouping) {
    ListCell *cell;

    ReScanExprContext(grouping->extras_context);
    foreach (cell, grouping->budget.tables)
        table_release(lfirst(cell));
    for (int i = 0; i < grouping->transition_count; i++)
        if (grouping->transitions[i].distinct != NULL)
            distinct_drop_sort(grouping->transitions[i].distinct);
}
