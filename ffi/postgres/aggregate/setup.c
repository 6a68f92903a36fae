/* Setting a Grouping up from its plan node, and starting and ending its runs. */
#include "aggregate/grouping.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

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

/* The server has a sort for each DISTINCT call, but only the one below the aggregate for all that are presorted. */
static int sort_kilobytes_for(const Aggref *call, List *entries) {
    int sharers = 0;
    ListCell *cell;

    foreach (cell, is_presorted(call) ? entries : NIL) {
        const Expr *other = lfirst_node(TargetEntry, cell)->expr;

        sharers += IsA(other, Aggref) && is_presorted((const Aggref *)other);
    }
    return work_mem / Max(sharers, 1);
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
    if (output->native == NULL) {
        transition->collector = has_own_order(call) ? make_collector(call, grouping->server) : NULL;
        grouping->has_collectors |= transition->collector != NULL;
        grouping->server_calls_may_fail |= transition_may_fail(call);
        return transition;
    }
    transition->native = output->native;
    transition->aggregate = output->aggregate;
    transition->first_word = grouping->state_words;
    grouping->state_words += heapscan_aggregate_state_words(output->aggregate);
    if (call->aggdistinct != NIL) {
        int kilobytes = sort_kilobytes_for(call, ((CustomScan *)node->plan)->custom_scan_tlist);

        transition->distinct = make_distinct(call, is_grouped, kilobytes, &grouping->budget);
        grouping->distinct_count++;
    }
    return transition;
}

static bool may_be_too_long(heapscan_type type) {
    return type == HEAPSCAN_TYPE_NUMERIC || type == HEAPSCAN_TYPE_TEXT || type == HEAPSCAN_TYPE_BPCHAR;
}

static void make_budget(Grouping *grouping) {
    grouping->extras_context = CreateWorkExprContext(grouping->node->ss.ps.state);
    grouping->budget =
        (Budget){.query = CurrentMemoryContext, .extras = grouping->extras_context->ecxt_per_tuple_memory};
}

void grouping_init(Grouping *grouping, CustomScanState *node, AggregateOptions options, AggState *server) {
    List *entries = ((CustomScan *)node->ss.ps.plan)->custom_scan_tlist;
    const Agg *aggregate = options.aggregate;
    bool is_grouped = has_groups(options);
    heapscan_type *key_types = palloc(aggregate->numCols * sizeof(heapscan_type));
    bool may_have_extras = false, has_inexact_key = false;
    ListCell *cell;

    *grouping = (Grouping){.node = node,
                           .is_sorted = is_grouped && options.sort != NULL,
                           .key_count = is_grouped ? aggregate->numCols : 0,
                           .extras_word = -1,
                           .server = server};
    make_budget(grouping);
    grouping->outputs = palloc0(list_length(entries) * sizeof(Output));
    grouping->transitions = palloc(list_length(entries) * sizeof(Transition));
    grouping->keys = palloc(grouping->key_count * sizeof(heapscan_value));
    grouping->key_datums = palloc(grouping->key_count * sizeof(NullableDatum));
    for (int i = 0; i < grouping->key_count; i++) {
        key_types[i] = key_type_of(aggregate->grpOperators[i], aggregate->grpCollations[i]);
        may_have_extras |= key_types[i] == HEAPSCAN_TYPE_NUMERIC;
        has_inexact_key |= key_types[i] == HEAPSCAN_TYPE_OTHER;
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
        if (list_member_int(options.native_transitions, output->call->aggtransno)) {
            output->native = find_native_aggregate(output->call);
            output->aggregate = make_aggregate(output->native, is_grouped);
            may_have_extras |= may_be_too_long(output->native->type);
        }
        grouping->has_server_calls |= output->native == NULL;
        output->transition = transition_for(grouping, output, is_grouped);
    }

    Budget *budget = &grouping->budget;

    budget->expects_extras = grouping->has_server_calls || grouping->column_count > grouping->key_count;
    if (may_have_extras || budget->expects_extras)
        grouping->extras_word = grouping->state_words++;
    if (has_inexact_key) {
        key_types[0] = HEAPSCAN_TYPE_INT8;
        budget->expects_extras = true;
        grouping->table = make_table(budget, key_types, 1, grouping->state_words);
        grouping->dictionary = make_dictionary(aggregate, outerPlan(node->ss.ps.plan), grouping->table);
    } else if (is_grouped) {
        grouping->table = make_table(budget, key_types, grouping->key_count, grouping->state_words);
    } else {
        grouping->only_states = palloc(grouping->state_words * sizeof(uint64));
    }
}

Grouping *make_single_grouping(const Grouping *whole) {
    MemoryContext caller = MemoryContextSwitchTo(whole->budget.query);
    Grouping *single = memcpy(palloc(sizeof(Grouping)), whole, sizeof(Grouping));

    single->is_sorted = false;
    single->table = NULL;
    single->dictionary = NULL;
    single->note = (FoldedRow){0};
    /* Its caller keeps the group's first row. */
    single->key_count = single->column_count = 0;
    make_budget(single);
    single->only_states = palloc(whole->state_words * sizeof(uint64));
    single->transitions = palloc(whole->transition_count * sizeof(Transition));
    for (int i = 0; i < whole->transition_count; i++) {
        Transition *transition = &single->transitions[i];

        *transition = whole->transitions[i];
        transition->grouping = single;
        if (transition->distinct != NULL)
            transition->distinct =
                make_deferred_distinct(transition->distinct, (Size)work_mem * 1024 / whole->distinct_count);
    }
    single->outputs = palloc(whole->output_count * sizeof(Output));
    for (int i = whole->column_count; i < whole->output_count; i++) {
        single->outputs[i] = whole->outputs[i];
        single->outputs[i].transition = &single->transitions[whole->outputs[i].transition->number];
    }
    MemoryContextSwitchTo(caller);
    return single;
}

void grouping_start(Grouping *grouping, Intake intake) {
    ListCell *cell;

    /* The last eighth is for the rows that the table does not take. */
    if (grouping->budget.tables != NIL)
        grouping->budget.limit = get_hash_memory_limit() / 8 * 7;
    grouping->runs++;
    grouping->intake = intake;
    grouping->checked_extras = 0;
    grouping->rows_offered = 0;
    grouping->has_rows = false;
    grouping->note.is_folded = NULL;
    /* For deferred rows this comes once a group, and most groups leave nothing there. */
    if (!memory_is_unused(grouping->budget.extras) || grouping->extras_context->ecxt_callbacks != NULL)
        ReScanExprContext(grouping->extras_context);
    foreach (cell, grouping->budget.tables)
        table_start(lfirst(cell));
    if (grouping->dictionary != NULL)
        dictionary_start(grouping->dictionary);
    for (int i = 0; grouping->has_collectors && i < grouping->transition_count; i++)
        if (grouping->transitions[i].collector != NULL)
            collector_begin(grouping->transitions[i].collector, HEAPSCAN_NO_GROUP);
    if (grouping->table == NULL)
        memset(grouping->only_states, 0, grouping->state_words * sizeof(uint64));
}

static void take_distinct(void *transition, Datum value) {
    transition_add(transition, 0, value);
}

void grouping_finish(Grouping *grouping) {
    MemoryContext scratch = grouping->node->ss.ps.ps_ExprContext->ecxt_per_tuple_memory;

    for (int i = 0; grouping->distinct_count > 0 && i < grouping->transition_count; i++) {
        Distinct *distinct = grouping->transitions[i].distinct;

        if (distinct == NULL)
            continue;
        /* Deferred rows will only look their values up. */
        if (distinct->is_grouped)
            table_stop_adding(distinct->table);
        distinct_finish(distinct, scratch, take_distinct, &grouping->transitions[i]);
        distinct->earlier_group = HEAPSCAN_NO_GROUP;
    }
}

void grouping_release(Grouping *grouping) {
    ListCell *cell;

    ReScanExprContext(grouping->extras_context);
    foreach (cell, grouping->budget.tables)
        table_release(lfirst(cell));
    for (Transition *each = grouping->transitions; each < grouping->transitions + grouping->transition_count; each++) {
        if (each->distinct != NULL)
            distinct_release(each->distinct);
        if (each->collector != NULL)
            collector_release(each->collector);
    }
}
