#include "join/join.h"

#include "common/pg_prng.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "settings.h"
#include "translate/functions.h"

/* The columns of one side that the scan tuple has, as Vars over that child's outputs. */
static List *columns_of_side(const Plan *plan, int side) {
    List *columns = NIL;
    ListCell *cell;

    foreach (cell, ((const CustomScan *)plan)->custom_scan_tlist) {
        Var *column = (Var *)lfirst_node(TargetEntry, cell)->expr;

        if (column->varno == side)
            columns = lappend(columns, makeVar(OUTER_VAR, column->varattno, column->vartype, column->vartypmod,
                                               column->varcollid, 0));
    }
    return columns;
}

/* `argument` is 0 for the outer side, and 1 for the inner. */
static heapscan_type *key_types_of(const HashJoin *join, int argument) {
    heapscan_type *types = palloc(list_length(join->hashoperators) * sizeof(heapscan_type));
    NativeFunction native = {0};

    for (int i = 0; i < list_length(join->hashoperators); i++) {
        find_native_equality(list_nth_oid(join->hashoperators, i), list_nth_oid(join->hashcollations, i), &native);
        types[i] = native.arguments[argument];
    }
    return types;
}

/* Where quals have a say in a match, the table gives all candidates, and join/match.c does the rest. */
static heapscan_join_rules rules_of(JoinKind kind, bool has_quals) {
    heapscan_join_rules rules = kind.fills_inner ? HEAPSCAN_JOIN_NULL_KEYS : 0;

    if (has_quals)
        return rules | (kind.fills_outer ? HEAPSCAN_JOIN_ALWAYS_UNMATCHED : 0);
    if (kind.fills_outer)
        rules |= HEAPSCAN_JOIN_UNMATCHED;
    if (!kind.emits_matches && !kind.fills_inner)
        return rules | HEAPSCAN_JOIN_NO_MATCH;
    return rules | (kind.stops_at_match ? HEAPSCAN_JOIN_FIRST_MATCH : 0);
}

static void init_sides(Joining *join, PlanState *node) {
    const HashJoin *replaced = join->options.join;
    List *inner_keys = ((const Hash *)innerPlan(replaced))->hashkeys;
    List *inner_columns = columns_of_side(node->plan, INNER_VAR);
    List *outer_columns = columns_of_side(node->plan, OUTER_VAR);

    join->inner_columns = list_length(inner_columns);
    join->outer_columns = list_length(outer_columns);
    /* Keys are evaluated over packed rows too, and after a handover over what the table has kept. */
    outer_columns = map_columns_of(list_make2(outer_columns, replaced->hashkeys)).variables;
    inner_columns = map_columns_of(list_make2(inner_columns, inner_keys)).variables;
    join->inner =
        (Side){.is_build = true, .needs_all_keys = join->kind.fills_inner, .is_drained = true, .reads_ahead = true};
    join->outer = (Side){.needs_all_keys = join->kind.fills_outer};
    side_init(&join->inner, node, innerPlanState(node), inner_keys, key_types_of(replaced, 1), inner_columns);
    side_init(&join->outer, node, outerPlanState(node), replaced->hashkeys, key_types_of(replaced, 0), outer_columns);
    packer_init(&join->packer, &join->outer, node, join->options.settings_hold);
}

static void init_lookups(Joining *join, PlanState *node, int flags) {
    /* This checks the right to call their operators, as the server's index scan would. */
    ExecInitQual(join->options.loop.conditions, node);
    lookups_init(&join->lookups, node, join->options.loop, &join->outer, columns_of_side(node->plan, INNER_VAR),
                 join->table.rules, join->kind.stops_at_match, flags);
}

void join_init(Joining *join, Pipeline *pipeline, PlanState *node, JoinOptions options, int flags) {
    TupleTableSlot *slot = ((ScanState *)node)->ss_ScanTupleSlot;

    join->source = (Source){.methods = &pair_source_methods,
                            .columns = map_whole_side(INDEX_VAR, slot->tts_tupleDescriptor),
                            .slot = slot,
                            .may_be_short = true,
                            .has_memory = true};
    join->pipeline = pipeline;
    join->options = options;
    join->most_pairs = HEAPSCAN_BATCH_ROWS;
    join->kind = kind_of_join(&options.join->join);
    if (!is_loop(&options))
        handover_init(join, node, flags);
    init_sides(join, node);
    join_table_init(&join->table, &join->inner, rules_of(join->kind, join_quals(node->plan) != NIL),
                    marks_inner_rows(join->kind));
    if (is_loop(&options))
        init_lookups(join, node, flags);
    join->key_filter = (KeyFilter){.table = &join->table, .has_built = &join->has_built};
    join->outer_vectors = palloc(join->outer.column_count * sizeof(heapscan_vector));
}

/* If there is no outer row, the inner side is never run. */
static bool looks_before_building(const Joining *join) {
    const Plan *hash = innerPlan(join->options.join);
    bool is_cheap = join->outer.child->plan->startup_cost < hash->total_cost;

    if (join->kind.fills_inner || join->sharing.shared != NULL)
        return false;
    return join->kind.fills_outer || (is_cheap && !join->has_outer_rows);
}

static Built build_alone(Joining *join) {
    join_table_start(&join->table, pg_prng_uint64(&pg_global_prng_state), NULL);
    while (side_read(&join->inner))
        if (!join_table_add(&join->table))
            return BUILT_TOO_LARGE;
    return join_table_complete(&join->table) ? BUILT_TABLE : BUILT_TOO_LARGE;
}

static void finish(Joining *join) {
    join->phase = JOIN_DONE;
    if (join->sharing.shared != NULL)
        stop_sharing(&join->sharing, &join->table);
}

static void start_probing(Joining *join) {
    join->phase = JOIN_PROBING;
    join->has_outer_rows = false;
    join->key_filter.has_dropped = false;
}

static void note_table(Joining *join) {
    join->probes_as_fast = join->table.contents.is_direct;
    if (join_table_size(&join->table) > join->peak_memory) {
        join->peak_memory = join_table_size(&join->table);
        join->built = join->table.contents;
    }
}

void join_build(Joining *join) {
    Assert(join->phase == JOIN_UNBUILT && !join->has_built);
    if (is_loop(&join->options)) {
        join->is_looking_up = true;
        join->most_pairs = is_drained(join->pipeline) ? HEAPSCAN_BATCH_ROWS : 1;
        start_probing(join);
        return;
    }

    bool looks = looks_before_building(join);

    if (join->is_for_server) {
        hand_over_join(join, false);
        return;
    }
    if (looks)
        join->has_outer_rows = side_read(&join->outer);
    if (looks && !join->has_outer_rows) {
        join->phase = JOIN_DONE;
        return;
    }

    dsa_area *area = join->pipeline->node->state->es_query_dsa;
    Built built = join->sharing.shared != NULL ? build_together(&join->sharing, &join->table, area) : build_alone(join);

    join->has_built = true;
    join->holds_unprobed = looks;
    join->probes_as_fast = false;
    if (built == BUILT_TOO_LARGE) {
        hand_over_join(join, looks);
        return;
    }
    if (built == BUILT_TABLE)
        note_table(join);
    if (built == BUILT_TOO_LATE || (join->table.contents.rows == 0 && !join->kind.fills_outer))
        finish(join);
    else
        start_probing(join);
}

static pg_noinline void build_for_loop(Joining *join) {
    MemoryContext caller = MemoryContextSwitchTo(join->pipeline->node->state->es_query_cxt);

    join->has_built = build_alone(join) == BUILT_TABLE;
    MemoryContextSwitchTo(caller);
    join->is_looking_up = !join->has_built;
    if (join->has_built) {
        note_table(join);
        return;
    }
    join->lookups.options.may_build = false;
    join_table_release(&join->table);
    side_rescan(&join->inner);
}

static void probe_run(Joining *join) {
    Side *outer = &join->outer;
    Pipeline *below = outer->sink->pipeline;

    if (join->is_looking_up)
        join->probe.ahead = look_up(&join->lookups, join->pipeline);
    else
        CALL_FOR(&below->evaluation, heapscan_scan_probe, join->table.join, outer->sink->key_nodes, outer->key_count,
                 outer->run, &join->probe);
    /* The other columns are fetched only for rows that have pairs. */
    if (join->probe.ahead != outer->run && join->probe.ahead != 0)
        CALL(heapscan_scan_retain, below->evaluation.library, join->probe.ahead | below->batch.ahead);
    outer->run = join->probe.ahead;
}

/* A numeric that is too long for the library even without its trailing zeros equals none in the table. */
static pg_noinline void probe_long_keys(Joining *join) {
    Side *outer = &join->outer;

    side_trim_keys(outer);
    if (heapscan_join_probe(join->table.join, outer->key_types, outer->key_values, outer->key_count, &join->probe,
                            NULL) != HEAPSCAN_UNDECIDED)
        return;
    memset(outer->key_values, 0, outer->key_count * sizeof(heapscan_value));
    CALL(heapscan_join_probe, join->table.join, outer->key_types, outer->key_values, outer->key_count, &join->probe);
}

static void probe_row(Joining *join) {
    Side *outer = &join->outer;
    heapscan_error failure;

    if (join->is_looking_up) {
        join->probe.ahead = look_up(&join->lookups, join->pipeline);
        return;
    }
    side_evaluate_keys(outer, outer->row);

    heapscan_status status = heapscan_join_probe(join->table.join, outer->key_types, outer->key_values,
                                                 outer->key_count, &join->probe, &failure);

    if (unlikely(status == HEAPSCAN_UNDECIDED))
        probe_long_keys(join);
    else if (unlikely(status != HEAPSCAN_OK))
        glue_raise(&failure, NULL, InvalidBlockNumber);
}

static void end_probing(Joining *join) {
    bool has_all_marks = join->sharing.shared == NULL || end_probing_together(&join->sharing);

    join->last_filled = HEAPSCAN_NO_ROW;
    if (join->kind.fills_inner && has_all_marks)
        join->phase = JOIN_FILLING;
    else
        finish(join);
}

static inline void probe_next(Joining *join) {
    Side *outer = &join->outer;

    outer->is_drained = is_drained(join->pipeline);
    outer->reads_ahead = outer->is_drained && join->options.is_quiet;
    if (!join->holds_unprobed && !read_through_packer(&join->packer)) {
        end_probing(join);
        return;
    }
    if (join->is_looking_up && is_build_due(&join->lookups, join->inner.child->plan))
        build_for_loop(join);
    join->holds_unprobed = false;
    join->has_outer_rows = true;
    join->has_outer_vectors = false;
    join->probes++;
    if (outer->sink != NULL)
        probe_run(join);
    else
        probe_row(join);
}

/* False if it has found none yet. */
static bool list_unmatched(Joining *join) {
    const JoinTable *table = &join->table;
    bool is_end;

    CALL(heapscan_join_unmarked, table->join, table->marks, table->contents.id_count, &join->last_filled, &join->pairs,
         &is_end);
    if (is_end)
        finish(join);
    return join->pairs.rows != 0;
}

/* False if there turns out to be none. */
static inline bool list_matches(Joining *join) {
    if (join->is_looking_up)
        list_looked_up(&join->lookups, &join->probe.ahead, join->most_pairs, &join->pairs);
    else
        CALL(heapscan_join_pairs, join->table.join, &join->probe, join->most_pairs, &join->pairs);
    join->most_pairs = Min(2 * join->most_pairs, HEAPSCAN_BATCH_ROWS);
    return join->pairs.rows != 0;
}

bool list_pairs(Joining *join) {
    join->listings++;
    while (join->phase == JOIN_PROBING) {
        CHECK_FOR_INTERRUPTS();
        if (join->probe.ahead == 0)
            probe_next(join);
        else if (list_matches(join))
            return true;
    }
    while (join->phase == JOIN_FILLING) {
        CHECK_FOR_INTERRUPTS();
        if (list_unmatched(join))
            return true;
    }
    return false;
}

void skip_partners(Joining *join, int pair) {
    int row = join->pairs.outer[pair];

    join->unoffered &= ~later_partners(&join->pairs, pair);
    if (!(join->probe.ahead & ROW_BIT(row)))
        return;
    if (join->is_looking_up) {
        join->probe.ahead &= ~ROW_BIT(row);
        return;
    }
    CALL(heapscan_probe_skip, &join->probe, row);
    if (setting_adaptive)
        join->most_pairs = pair + 1;
}

static void drop_table(Joining *join) {
    if (join->sharing.shared != NULL)
        stop_sharing(&join->sharing, &join->table);
    join_table_release(&join->table);
    key_filter_forget(&join->key_filter);
    join->has_built = false;
    side_rescan(&join->inner);
}

/* A shared table goes with each run. The Hash's parameters include those of its keys. */
static bool has_inner_side_changed(const Joining *join) {
    const Plan *hash = innerPlan(join->options.join);

    return join->table.index == NULL || join->inner.child->chgParam != NULL ||
           bms_overlap(join->pipeline->node->chgParam, hash->allParam);
}

void join_rescan(Joining *join) {
    join->has_outer_rows |= join->key_filter.has_dropped;
    join->key_filter.has_dropped = false;
    join->probe.ahead = 0;
    join->unoffered = 0;
    join->holds_unprobed = false;
    join->outer.is_drained = false;
    join->outer.reads_ahead = false;
    packer_restart(&join->packer);
    if (join->phase == JOIN_HANDED_OVER) {
        handover_rescan(join);
        return;
    }
    /* What a loop has spent counts towards a table that would still be of use. */
    if (is_loop(&join->options) && bms_overlap(join->pipeline->node->chgParam, join->inner.child->plan->allParam))
        join->lookups.spent = 0;
    if (join->has_built && has_inner_side_changed(join))
        drop_table(join);
    if (join->has_built && join->table.has_marks)
        memset(join->table.marks, 0, join->table.contents.id_count);
    if (join->has_built)
        start_probing(join);
    else
        join->phase = JOIN_UNBUILT;
    side_rescan(&join->outer);
}

void join_leave(Joining *join) {
    if (join->sharing.shared == NULL)
        return;
    stop_sharing(&join->sharing, &join->table);
    if (join->phase == JOIN_PROBING || join->phase == JOIN_FILLING)
        join->phase = JOIN_DONE;
}
