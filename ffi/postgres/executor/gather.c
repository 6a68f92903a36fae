#include "executor/gather.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "aggregate/server_plan.h"
#include "glue/slots.h"
#include "scan/statement.h"

/* With less, fixed costs spoil the server's estimate of a group's size, and it makes more passes over its files. */
#define LEAST_SERVER_MEMORY (128 * 1024)

static pg_noinline void compile_row_work(BatchAggregate *aggregate) {
    const Grouping *grouping = &aggregate->grouping;
    List *expressions = list_make2(grouping->server->phase->evaltrans, aggregate->deferred.is_same_group);

    for (Transition *each = grouping->transitions; each < grouping->transitions + grouping->transition_count; each++)
        expressions = list_concat(lappend(expressions, each->condition), each->arguments);
    compile_late(&aggregate->jit, aggregate->node.ss.ps.state, expressions);
}

TupleTableSlot *next_row_for_server(void *state) {
    BatchAggregate *aggregate = state;
    PlanState *node = &aggregate->node.ss.ps;
    ExprContext *context = node->ps_ExprContext;
    TupleTableSlot *first = aggregate->first_input;
    bool is_added = true;

    aggregate->first_input = NULL;
    if (first != NULL)
        return first;
    while (is_added) {
        free_row_garbage(context);
        context->ecxt_outertuple = ExecProcNode(outerPlanState(node));
        if (TupIsNull(context->ecxt_outertuple))
            return NULL;
        if (is_jit_due(&aggregate->jit, 1))
            compile_row_work(aggregate);

        MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

        is_added = grouping_add_row(&aggregate->grouping);
        MemoryContextSwitchTo(caller);
    }
    if (node->instrument != NULL)
        node->instrument->ROWS_TO_SERVER++;
    return context->ecxt_outertuple;
}

/* The server's sorted plan computes a group each time that it is read, and only then. */
static Intake choose_intake(const BatchAggregate *aggregate) {
    const AggregateOptions *options = &aggregate->options;
    const EState *estate = aggregate->node.ss.ps.state;
    const Statement *statement = find_statement(estate);
    bool may_pause = statement == NULL || statement->is_counted || (estate->es_top_eflags & EXEC_FLAG_REWIND);
    bool is_read_later = aggregate->grouping.is_sorted || aggregate->keeps_groups;

    if (options->sort == NULL)
        return INTAKE_ALL;
    if (is_read_later && options->calls_are_stable && (may_pause || !options->settings_hold))
        return INTAKE_NONE;
    if (aggregate->keeps_groups && options->calls_have_parameters)
        return INTAKE_NONE;
    if (options->extent == EXTENT_END || (options->extent == EXTENT_AS_ASKED && !may_pause))
        return INTAKE_ALL;
    return aggregate->grouping.has_server_calls ? INTAKE_NONE : INTAKE_FOLDED;
}

void fetch_server_row(BatchAggregate *aggregate) {
    AggState *server = aggregate->grouping.server;

    /* Our own groups have had its functions use other memory. A sorted aggregate sets this for each group. */
    server->curaggcontext = server->hashcontext;

    TupleTableSlot *row = ExecProcNode(&server->ss.ps);

    aggregate->server_has_ended = TupIsNull(row);
    aggregate->server_row = aggregate->server_has_ended ? NULL : row;
}

void start_rest(BatchAggregate *aggregate) {
    aggregate->server_row = NULL;
    aggregate->server_has_ended = true;
    aggregate->deferred.next = NULL;
    if (aggregate->rest == REST_SERVER)
        fetch_server_row(aggregate);
    else if (aggregate->rest == REST_DEFERRED)
        deferred_start(&aggregate->deferred);
}

static void prepare_server_for_rows(BatchAggregate *aggregate) {
    Grouping *grouping = &aggregate->grouping;
    Size limit = get_hash_memory_limit();
    Size taken = Min(memory_in_use(&grouping->budget), grouping->budget.limit);

    if (aggregate->rest == REST_DEFERRED)
        deferred_choose_order(&aggregate->deferred, aggregate->options.sort, aggregate->order.count);
    else if (grouping->is_sorted)
        set_sorted_columns(grouping->server, aggregate->options.sort->numCols);
    note_new_input(grouping->server);
    ExecReScan(&grouping->server->ss.ps);
    /* This holds for its first pass. It sets the whole limit for the later ones, when our table has gone. */
    grouping->server->hash_mem_limit = Max(limit - Min(taken, limit), Min(limit / 4 * 3, LEAST_SERVER_MEMORY));
}

void gather_groups(BatchAggregate *aggregate) {
    PlanState *node = &aggregate->node.ss.ps;
    Grouping *grouping = &aggregate->grouping;
    Intake intake = choose_intake(aggregate);

    grouping_start(grouping, intake);
    aggregate->first_input = next_row_for_server(aggregate);
    if (aggregate->first_input == NULL)
        aggregate->rest = REST_NONE;
    else
        aggregate->rest = grouping->is_sorted && intake != INTAKE_NONE ? REST_DEFERRED : REST_SERVER;
    if (aggregate->rest != REST_NONE)
        prepare_server_for_rows(aggregate);
    start_rest(aggregate);
    grouping_finish(grouping);
    aggregate->peak_memory = Max(aggregate->peak_memory, memory_in_use(&grouping->budget));
    if (node->instrument != NULL && grouping->table != NULL)
        node->instrument->GROUPS_KEPT += heapscan_groups_count(grouping->table->groups);
    aggregate->has_gathered = true;
}
