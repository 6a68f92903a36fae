#include "aggregate/aggregation.h"

#include "access/parallel.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "aggregate/server_plan.h"
#include "internals/aggregate_node.h"
#include "internals/memory.h"
#include "settings.h"

/* With less, rows that do not fit take many more passes. */
#define LEAST_SPARE_MEMORY (128 * 1024)
#define FEWEST_ROWS_JUDGED 8192
/* They stay in the CPU's cache. The rest of the batch that ends them is added row by row. */
#define STREAMED_GROUPS 1024

static pg_noinline void compile_row_work(Aggregation *aggregation) {
    const Grouping *grouping = &aggregation->grouping;
    List *expressions = list_make2(transitions_of(grouping->server), aggregation->deferred.is_same_group);

    for (Transition *each = grouping->transitions; each < grouping->transitions + grouping->transition_count; each++)
        expressions = list_concat(lappend(expressions, each->condition), each->arguments);
    compile_late(&aggregation->jit, aggregation->grouping.node->ss.ps.state, expressions);
}

/* For the rows that the table does not take. */
static Size spare_memory(const Grouping *grouping) {
    Size limit = get_hash_memory_limit();
    Size taken = Min(memory_in_use(&grouping->budget), grouping->budget.limit);

    return Max(limit - Min(taken, limit), Min(limit / 4 * 3, LEAST_SPARE_MEMORY));
}

static pg_noinline bool start_spilling(Aggregation *aggregation) {
    const Grouping *grouping = &aggregation->grouping;
    PlanState *node = &grouping->node->ss.ps;

    if (aggregation->options.aggregate->aggstrategy != AGG_HASHED || !grouping->table->is_closed)
        return false;
    if (aggregation->spill == NULL) {
        MemoryContext caller = MemoryContextSwitchTo(node->state->es_query_cxt);
        Bitmapset *columns = columns_read(node->plan, aggregation->options);

        aggregation->spill = make_spill(node, aggregation->options.aggregate, columns);
        aggregation->spilled_input = aggregation->make_input(aggregation, aggregation->spill->reader);
        MemoryContextSwitchTo(caller);
    }
    return spill_open(aggregation->spill, heapscan_groups_count(grouping->table->groups), spare_memory(grouping));
}

/* Adds the node's outer tuple to its group, or spills it. False if it must go to the replaced nodes. */
static inline bool take_row(Aggregation *aggregation, bool may_spill) {
    Grouping *grouping = &aggregation->grouping;
    const bool *is_evaluated = grouping->note.is_folded;

    if (grouping_add_row(grouping))
        return true;
    if (!may_spill || (!spill_is_open(aggregation->spill) && !start_spilling(aggregation)))
        return false;
    /* The server fails for such a row before it returns any group, even if it spills the row. */
    grouping_try_arguments(grouping, is_evaluated);
    spill_row(aggregation->spill, grouping->node->ss.ps.ps_ExprContext->ecxt_outertuple);
    return true;
}

/* Takes the rows of the pass's input, and returns the next that must go to the replaced nodes. */
static TupleTableSlot *take_rows(Aggregation *aggregation, bool may_spill) {
    PlanState *node = &aggregation->grouping.node->ss.ps;
    ExprContext *context = node->ps_ExprContext;
    bool is_taken = true;

    while (is_taken) {
        free_row_garbage(context);
        context->ecxt_outertuple =
            aggregation->reading != NULL ? run_pipeline(aggregation->reading) : ExecProcNode(outerPlanState(node));
        if (TupIsNull(context->ecxt_outertuple))
            return NULL;
        if (is_jit_due(&aggregation->jit, 1))
            compile_row_work(aggregation);

        MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

        is_taken = take_row(aggregation, may_spill);
        MemoryContextSwitchTo(caller);
    }
    if (node->instrument != NULL)
        node->instrument->ROWS_TO_SERVER++;
    return context->ecxt_outertuple;
}

/* The replaced nodes' feed. Since they have rows of some groups, nothing more of this pass can be spilled. */
static TupleTableSlot *next_row_for_server(void *state) {
    Aggregation *aggregation = state;
    TupleTableSlot *first = aggregation->first_input;

    aggregation->first_input = NULL;
    return first != NULL ? first : take_rows(aggregation, false);
}

static bool may_have_workers(const EState *estate) {
    return IsParallelWorker() || (estate->es_use_parallel_mode && max_parallel_workers > 0);
}

/* The server's sorted plan computes a group each time that it is read, and only then. */
static Intake choose_intake(const Aggregation *aggregation) {
    const AggregateOptions *options = &aggregation->options;
    const EState *estate = aggregation->grouping.node->ss.ps.state;
    const Statement *statement = find_statement(estate);
    bool may_pause = statement->is_counted || (estate->es_top_eflags & EXEC_FLAG_REWIND);
    bool is_read_later = aggregation->grouping.is_sorted || aggregation->keeps_groups;

    if (options->streams && options->extent != EXTENT_END && may_pause)
        return INTAKE_NONE;
    if (options->sort == NULL)
        return INTAKE_ALL;
    /* A collector's state may not give its result twice. */
    if (aggregation->keeps_groups && aggregation->grouping.has_collectors)
        return INTAKE_NONE;
    if (options->calls_round && !may_have_workers(estate))
        return INTAKE_NONE;
    if (is_read_later && options->calls_are_stable && (may_pause || !options->settings_hold))
        return INTAKE_NONE;
    if (aggregation->keeps_groups && options->calls_have_parameters)
        return INTAKE_NONE;
    if (options->extent == EXTENT_END || (options->extent == EXTENT_AS_ASKED && !may_pause))
        return INTAKE_ALL;
    return aggregation->grouping.server_calls_may_fail ? INTAKE_NONE : INTAKE_FOLDED;
}

static void fetch_server_row(Aggregation *aggregation) {
    aggregation->server_row = next_server_group(aggregation->grouping.server);
    aggregation->server_has_ended = TupIsNull(aggregation->server_row);
    aggregation->has_server_row = !aggregation->server_has_ended;
}

/* Goes to the first of the other groups. After a rescan the replaced nodes may still have them. */
static void start_rest(Aggregation *aggregation) {
    aggregation->has_server_row = false;
    aggregation->server_has_ended = true;
    aggregation->deferred.next = NULL;
    if (aggregation->rest == REST_SERVER)
        fetch_server_row(aggregation);
    else if (aggregation->rest == REST_DEFERRED)
        deferred_start(&aggregation->deferred);
}

static void prepare_server_for_rows(Aggregation *aggregation) {
    Grouping *grouping = &aggregation->grouping;

    if (aggregation->rest == REST_DEFERRED)
        deferred_choose_order(&aggregation->deferred, aggregation->options.sort, aggregation->order.count);
    else if (grouping->is_sorted)
        set_sorted_columns(grouping->server, aggregation->options.sort->numCols);
    rescan_for_new_input(grouping->server);
    /* That is for its first pass. Our table has gone before the later ones. */
    limit_hash_memory(grouping->server, spare_memory(grouping));
}

/*
 * A scan's own gain makes up for a table that saves nothing, and a child has none. If nine tenths of the first
 * sixteenth of its rows are new groups, a group has less than four rows in all.
 */
static double rows_to_judge(const Aggregation *aggregation) {
    if (aggregation->input == NULL || !aggregation->grouping.is_sorted || !setting_adaptive)
        return 0;
    return Max(aggregation->options.sort->plan.plan_rows / 16, FEWEST_ROWS_JUDGED);
}

/* Starts a stream's next groups with the row that has ended the last. Failing that, the server gets all the rest. */
static void add_held_row(Aggregation *aggregation) {
    Grouping *grouping = &aggregation->grouping;
    ExprContext *context = grouping->node->ss.ps.ps_ExprContext;
    MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

    context->ecxt_outertuple = aggregation->first_input;
    if (grouping_add_row(grouping)) {
        aggregation->first_input = NULL;
    } else {
        grouping->intake = INTAKE_NONE;
        table_stop_adding(grouping->table);
    }
    MemoryContextSwitchTo(caller);
}

static void gather_groups(Aggregation *aggregation) {
    PlanState *node = &aggregation->grouping.node->ss.ps;
    Grouping *grouping = &aggregation->grouping;
    Intake intake = choose_intake(aggregation);

    grouping_start(grouping, intake);
    grouping->rows_to_judge = rows_to_judge(aggregation);
    if (aggregation->has_gathered && grouping->streams)
        add_held_row(aggregation);
    else
        aggregation->first_input = NULL;
    if (aggregation->first_input == NULL)
        aggregation->first_input = take_rows(aggregation, !aggregation->is_read_again);
    if (spill_is_open(aggregation->spill))
        spill_close(aggregation->spill);
    if (aggregation->first_input == NULL)
        aggregation->rest = REST_NONE;
    else if (grouping->streams)
        aggregation->rest = grouping->intake != INTAKE_NONE ? REST_UNREAD : REST_SERVER;
    else
        aggregation->rest = grouping->is_sorted && intake != INTAKE_NONE ? REST_DEFERRED : REST_SERVER;
    if (aggregation->rest == REST_SERVER || aggregation->rest == REST_DEFERRED)
        prepare_server_for_rows(aggregation);
    start_rest(aggregation);
    grouping_finish(grouping);
    aggregation->peak_memory = Max(aggregation->peak_memory, memory_in_use(&grouping->budget));
    if (node->instrument != NULL && grouping->table != NULL)
        node->instrument->GROUPS_KEPT += heapscan_groups_count(grouping->table->groups);
    aggregation->has_gathered = true;
}

void aggregation_init(Aggregation *aggregation, CustomScanState *node, AggregateOptions options, int flags) {
    Grouping *grouping = &aggregation->grouping;
    Feed feed = {.next_row = next_row_for_server, .context = aggregation};

    aggregation->options = options;
    aggregation->jit = start_late_jit(node->ss.ps.state, !setting_adaptive);
    aggregation->keeps_groups = keeps_groups(options, flags);
    grouping_init(grouping, node, options, start_replaced_aggregate(node, options, feed, flags));
    grouping->streams = options.streams;
    grouping->budget.most_groups = options.streams ? STREAMED_GROUPS : 0;
    order_init(&aggregation->order, grouping, options.sort);
    if (grouping->is_sorted)
        deferred_init(&aggregation->deferred, grouping, options.aggregate);
}

void start_groups(Aggregation *aggregation) {
    const Grouping *grouping = &aggregation->grouping;

    aggregation->reading = aggregation->input;
    if (aggregation->has_gathered)
        start_rest(aggregation);
    else
        gather_groups(aggregation);
    order_start(&aggregation->order);
    /* Only an aggregate without GROUP BY has a group of no rows. */
    if (grouping->table == NULL && !grouping->has_rows)
        aggregation->order.has_group =
            aggregation->options.aggregate->aggstrategy == AGG_PLAIN && aggregation->rest == REST_NONE;
}

/* Our table then makes room for its later passes, and a rescan must gather again. */
static bool server_has_spilled(const Aggregation *aggregation) {
    return aggregation->rest == REST_SERVER && has_spilled(aggregation->grouping.server);
}

static bool has_server_group(Aggregation *aggregation) {
    if (server_has_spilled(aggregation) && aggregation->grouping.table->words != NULL)
        grouping_release(&aggregation->grouping);
    if (!aggregation->has_server_row && !aggregation->server_has_ended)
        fetch_server_row(aggregation);
    return aggregation->has_server_row;
}

static bool start_next_pass(Aggregation *aggregation) {
    if (aggregation->spill == NULL || !spill_next_part(aggregation->spill))
        return false;
    /* A part may be small, and a large table would be slow to clear and to search. */
    grouping_release(&aggregation->grouping);
    /* That frees its groups too. */
    if (aggregation->rest == REST_SERVER)
        rescan_for_new_input(aggregation->grouping.server);
    restart_pipeline(aggregation->spilled_input);
    aggregation->reading = aggregation->spilled_input;
    return true;
}

bool has_later_group(Aggregation *aggregation) {
    while (aggregation->rest == REST_UNREAD || (!has_server_group(aggregation) && start_next_pass(aggregation))) {
        gather_groups(aggregation);
        order_start(&aggregation->order);
        if (aggregation->order.has_group)
            return true;
    }
    return aggregation->has_server_row;
}

/* The table's groups and the deferred rows are both in the Sort's order, and are merged. The server's groups follow. */
GroupPlace take_next_group(Aggregation *aggregation) {
    GroupOrder *order = &aggregation->order;
    TupleTableSlot *deferred_row = aggregation->deferred.next;

    Assert(aggregation->has_gathered && (deferred_row == NULL || aggregation->rest == REST_DEFERRED));
    if (!order->has_group && deferred_row == NULL) {
        Assert(aggregation->has_server_row);
        aggregation->has_server_row = false;
        return (GroupPlace){.kind = GROUP_OF_SERVER};
    }

    int sign = deferred_row == NULL ? -1 : order->has_group ? order_compare(order, deferred_row) : 1;
    bool is_in_table = sign <= 0, is_deferred = sign >= 0;
    GroupPlace place = {is_deferred ? GROUP_DEFERRED : GROUP_IN_TABLE, is_in_table ? order->group : HEAPSCAN_NO_GROUP};

    if (is_deferred)
        deferred_take_group(&aggregation->deferred, place.group);
    if (is_in_table)
        order_advance(order);
    return place;
}

bool keep_groups(Aggregation *aggregation, bool is_input_same) {
    bool has_spilled_rows = aggregation->spill != NULL && aggregation->spill->file != NULL;

    aggregation->is_read_again = is_input_same && (has_spilled_rows || aggregation->is_read_again);
    if (has_spilled_rows)
        spill_reset(aggregation->spill);
    if (!is_input_same || !aggregation->keeps_groups || has_spilled_rows || server_has_spilled(aggregation))
        aggregation->has_gathered = false;
    if (aggregation->has_gathered && aggregation->rest != REST_NONE)
        ExecReScan(&aggregation->grouping.server->ss.ps);
    return aggregation->has_gathered;
}

uint64 disk_kilobytes(const Aggregation *aggregation) {
    uint64 own = aggregation->spill != NULL ? aggregation->spill->most_kilobytes : 0;

    return own + spilled_kilobytes(aggregation->grouping.server);
}

void aggregation_end(Aggregation *aggregation) {
    if (aggregation->spill != NULL)
        spill_end(aggregation->spill);
    order_end(&aggregation->order);
    deferred_end(&aggregation->deferred);
    grouping_release(&aggregation->grouping);
    ExecEndNode(&aggregation->grouping.server->ss.ps);
}
