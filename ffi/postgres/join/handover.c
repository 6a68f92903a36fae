/*
 * The server's join reads its two sides through feeders. So no child is run twice: the inner one's feed replays the
 * table's rows and then goes on with the child, and the outer one's starts with any row that has been read already.
 * The node's pipeline keeps its stages and its sink, and gets that join's rows from another source.
 */
#include "join/join.h"

#include "nodes/makefuncs.h"

#include "glue/large_blocks.h"
#include "internals/hash_join.h"
#include "pipeline/feeder.h"
#include "source/child.h"

/* The table's memory goes back in such steps, while the server's fills. */
#define DISCARDED_AT_A_TIME (256 * 1024)

static void discard_replayed(Joining *join) {
    Handover *handover = &join->handover;
    /* A row's record starts less than 64 kB before the word that has its number. */
    Size needless = Max(handover->replayed * sizeof(uint64), 64 * 1024) - 64 * 1024;

    if (join->table.words == NULL || needless < handover->discarded + DISCARDED_AT_A_TIME)
        return;
    discard_pages((char *)join->table.words + handover->discarded, needless - handover->discarded);
    handover->discarded = needless;
}

static TupleTableSlot *replay_row(Joining *join) {
    Handover *handover = &join->handover;
    const Side *inner = &join->inner;

    handover->replayed =
        join->table.join != NULL ? heapscan_join_next(join->table.join, handover->replayed) : HEAPSCAN_NO_ROW;
    if (handover->replayed == HEAPSCAN_NO_ROW) {
        handover->has_stored_rows = false;
        stop_sharing(&join->sharing, &join->table);
        return NULL;
    }
    discard_replayed(join);
    CALL(heapscan_join_row, join->table.join, handover->replayed, (heapscan_datum *)handover->values, handover->nulls,
         inner->column_count);

    TupleTableSlot *slot = reuse_virtual_slot(handover->slot);

    for (int i = 0; i < inner->column_count; i++) {
        slot->tts_values[inner->slot_columns[i]] = handover->values[i];
        slot->tts_isnull[inner->slot_columns[i]] = handover->nulls[i];
    }
    return slot;
}

static TupleTableSlot *next_inner_row(void *context) {
    Joining *join = context;
    Handover *handover = &join->handover;

    if (unlikely(!handover->is_feeding)) {
        await_other_feeds(&join->sharing);
        key_filter_forget(&join->key_filter);
    }

    TupleTableSlot *row = handover->has_stored_rows ? replay_row(join) : NULL;

    if (row == NULL)
        row = side_next_row(&join->inner);
    handover->is_feeding = row != NULL;
    if (row != NULL)
        key_filter_see(&join->key_filter, row);
    else
        key_filter_publish(&join->key_filter);
    return row;
}

static TupleTableSlot *next_outer_row(void *context) {
    Joining *join = context;
    Handover *handover = &join->handover;
    const Pipeline *pipeline = join->pipeline;

    join->has_built = has_hash_table(handover->server);
    join->outer.is_drained = join->has_built && is_drained(pipeline);
    /* Rows that nothing batched is done with would only be unpacked again. */
    handover->packs_rows =
        join->outer.is_drained && join->options.is_quiet && pipeline->sink->stage.methods != &row_sink_methods;
    if (is_jit_due(&handover->jit, 1))
        compile_late(&handover->jit, pipeline->node->state, row_expressions_of_join(handover->server));
    return side_next_row(&join->outer);
}

static void rescan_inner(void *context) {
    Joining *join = context;

    /* A merge join may have ended without asking for them. */
    join->handover.has_stored_rows &= join->options.original == NULL;
    side_rescan(&join->inner);
}

static void rescan_outer(void *context) {
    side_rescan(&((Joining *)context)->outer);
}

static Plan *feeder_for(const Plan *input) {
    return make_feeder(input, bms_add_range(NULL, 0, list_length(input->targetlist) - 1), false);
}

static PlanState *bottom_of(PlanState *side) {
    return outerPlanState(side) != NULL ? outerPlanState(side) : side;
}

void handover_init(Joining *join, PlanState *node, int flags) {
    const Plan *plan = node->plan;
    Plan *replaced = server_join_above(plan, feeder_for(outerPlan(plan)), feeder_for(innerPlan(plan)));
    PlanState *server = ExecInitNode(replaced, node->state, flags);
    Feed outer = {next_outer_row, rescan_outer, join}, inner = {next_inner_row, rescan_inner, join};

    connect_feeder(bottom_of(outerPlanState(server)), join->options.is_flipped ? inner : outer);
    connect_feeder(bottom_of(innerPlanState(server)), join->options.is_flipped ? outer : inner);
    join->handover.server = (JoinState *)server;
}

static Source *make_server_source(Joining *join) {
    List *columns = NIL;
    ListCell *cell;

    foreach (cell, join->handover.server->ps.plan->targetlist)
        columns = lappend(columns, makeVarFromTargetEntry(INDEX_VAR, lfirst(cell)));
    return make_child_source(&join->handover.server->ps, columns, NIL, &join->handover.packs_rows);
}

void hand_over_join(Joining *join, bool has_looked) {
    Handover *handover = &join->handover;
    Pipeline *pipeline = join->pipeline;
    EState *estate = pipeline->node->state;
    MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);

    join->phase = JOIN_HANDED_OVER;
    join->has_built = false;
    join->key_filter.is_fed = true;
    side_stop_runs(&join->outer);
    side_stop_runs(&join->inner);
    vouch_for_outer_rows(handover->server, !has_looked && join->has_outer_rows);
    handover->has_stored_rows = true;
    /* The columns that nothing reads stay NULL. */
    handover->slot = ExecInitNullTupleSlot(estate, ExecGetResultType(join->inner.child), &TTSOpsVirtual);
    handover->values = palloc(join->inner.column_count * sizeof(Datum));
    handover->nulls = palloc(join->inner.column_count * sizeof(bool));
    pipeline->source = make_server_source(join);
    if (pipeline->evaluation.library != NULL)
        pipeline->source->methods->prepare(pipeline, NULL, &pipeline->use);
    MemoryContextSwitchTo(caller);
}

/* The server's join decides whether its table stays, and rescans the children through their feeders. */
void handover_rescan(Joining *join) {
    PlanState *server = &join->handover.server->ps;

    side_let_go(&join->outer);
    /* A Sort that has not run would go on after the row that was read before the build. */
    if (join->options.original != NULL && !join->outer.has_ended)
        side_rescan(&join->outer);
    if (join->pipeline->node->chgParam != NULL)
        UpdateChangedParamSet(server, join->pipeline->node->chgParam);
    ExecReScan(server);
    join->handover.packs_rows = false;
    join->has_built = has_hash_table(join->handover.server);
    if (!join->has_built)
        key_filter_forget(&join->key_filter);
}
