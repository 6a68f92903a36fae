#include "prune/pruning.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

/* A pruner is judged after so many rows, and has failed if it dropped less than one in so many. */
#define ROWS_JUDGED 64
#define ROWS_PER_DROPPED_ROW 12

typedef struct PruneStage {
    Stage stage;
    List *prunings;
    uint64 asked, dropped; /* Of the current batch. */
} PruneStage;

static List *keys_and_guards(const Stage *stage, const Pipeline *pipeline pg_attribute_unused()) {
    List *prunings = ((const PruneStage *)stage)->prunings;
    List *expressions = NIL;
    ListCell *cell;

    foreach (cell, prunings) {
        const Pruning *pruning = lfirst(cell);

        expressions = list_concat(list_concat(expressions, pruning->keys), pruning->guards);
    }
    return expressions;
}

static void set_idle(Pruner *pruner, bool is_idle) {
    if (pruner->set_idle != NULL)
        pruner->set_idle(pruner, is_idle);
}

static bool translate_pruning(Pruning *pruning, Translator *translator) {
    ListCell *cell;

    pruning->key_nodes = palloc(list_length(pruning->keys) * sizeof(heapscan_expr));
    foreach (cell, pruning->keys) {
        int index = foreach_current_index(cell);

        if (!translate_expr(translator, lfirst(cell), pruning->pruner->key_types[index], &pruning->key_nodes[index]))
            return false;
    }
    foreach (cell, pruning->guards) {
        heapscan_expr node;

        /* A filter keeps the rows for which its own key is undecided. */
        if (list_member(pruning->keys, lfirst(cell)))
            continue;
        if (!translate_expr(translator, lfirst(cell), HEAPSCAN_TYPE_OTHER, &node))
            return false;
        pruning->guard_nodes = lappend_int(pruning->guard_nodes, node);
    }
    return true;
}

static bool computes_bytes(Node *node, void *context) {
    if (node == NULL)
        return false;
    if ((IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, CoerceViaIO) || IsA(node, SubscriptingRef)) &&
        !get_typbyval(exprType(node)) && exprType(node) != NUMERICOID)
        return true;
    return expression_tree_walker(node, computes_bytes, context);
}

static bool prepare(Stage *stage, Pipeline *pipeline, Translator *translator, ColumnUse *use) {
    ListCell *cell;

    foreach (cell, ((PruneStage *)stage)->prunings) {
        Pruning *pruning = lfirst(cell);
        int first_own = list_length(translator->constants);

        pruning->works = translate_pruning(pruning, translator);
        use->needs_buffer |= pruning->works && computes_bytes((Node *)list_make2(pruning->keys, pruning->guards), NULL);
        if (!pruning->works) {
            set_idle(pruning->pruner, true);
            forget_constants(translator, first_own);
        }
        /* The server need not evaluate a key for a row that is kept, as a join in between may drop it first. */
        mark_constants_ahead(translator, first_own);
    }
    use->batched = lappend(use->batched, keys_and_guards(stage, pipeline));
    return true;
}

/* A join that finds no first outer row never runs its inner side, which may be there to fail. */
static bool have_built(List *joins) {
    ListCell *cell;

    foreach (cell, joins)
        if (!*(const bool *)lfirst(cell))
            return false;
    return true;
}

static uint64 find_dropped(Pruning *pruning, const Evaluation *evaluation, uint64 rows) {
    Pruner *pruner = pruning->pruner;
    bool is_idle = backoff_sits_out(&pruning->backoff);
    ListCell *cell;

    set_idle(pruner, is_idle);
    if (is_idle || !have_built(pruning->joins) || !pruner->is_ready(pruner))
        return 0;
    CHECK_FOR_INTERRUPTS();
    for (int i = 0; evaluation->host_calls != NIL && i < list_length(pruning->keys); i++)
        evaluate_rows(evaluation, pruning->key_nodes[i], rows);

    uint64 dropped = rows & ~pruner->keep(pruner, evaluation, pruning->key_nodes, rows);

    foreach (cell, pruning->guard_nodes)
        dropped &= ~evaluate_rows(evaluation, lfirst_int(cell), dropped).undecided;
    pruning->asked = rows;
    return dropped;
}

static uint64 prune_batch(List *prunings, const Evaluation *evaluation, uint64 rows) {
    uint64 left = rows;
    ListCell *cell;

    foreach (cell, prunings) {
        Pruning *pruning = lfirst(cell);

        pruning->asked = 0;
        pruning->rows = is_pruning(pruning) && left != 0 ? find_dropped(pruning, evaluation, left) : 0;
        left &= ~pruning->rows;
    }
    return rows & ~left;
}

static void count(Pruning *pruning, uint64 rows) {
    int dropped = pg_popcount64(pruning->rows & rows);

    pruning->total += dropped;
    pruning->dropped += dropped;
    pruning->offered += pg_popcount64(pruning->asked & rows);
    if (pruning->offered < ROWS_JUDGED)
        return;
    backoff_note(&pruning->backoff, pruning->dropped * ROWS_PER_DROPPED_ROW < pruning->offered);
    pruning->offered = 0;
    pruning->dropped = 0;
}

static void count_pruned(List *prunings, uint64 rows) {
    ListCell *cell;

    foreach (cell, prunings)
        count(lfirst(cell), rows);
}

/* After a row-by-row qual, a row is dropped only in its turn: the qual must still be evaluated for it. */
static void run(Stage *stage, Pipeline *pipeline) {
    PruneStage *prune = (PruneStage *)stage;
    Batch *batch = &pipeline->batch;

    prune->asked = batch->passed;
    prune->dropped = batch->passed != 0 ? prune_batch(prune->prunings, &pipeline->evaluation, batch->passed) : 0;
    if (pipeline->has_row_quals || prune->dropped == 0)
        return;
    batch->passed &= ~prune->dropped;
    CALL(heapscan_scan_retain, pipeline->evaluation.library, batch->passed | batch->undecided);
}

static void finish(Stage *stage, Pipeline *pipeline) {
    const PruneStage *prune = (PruneStage *)stage;

    if (!pipeline->has_row_quals && prune->asked != 0)
        count_pruned(prune->prunings, prune->asked);
}

/* The row has passed all quals. Only now may it count: row security might have hidden it. */
static bool accepts_row(Stage *stage, Pipeline *pipeline, int row) {
    const PruneStage *prune = (PruneStage *)stage;

    if (!(pipeline->batch.passed & ROW_BIT(row)))
        return true;
    count_pruned(prune->prunings, ROW_BIT(row));
    return !(prune->dropped & ROW_BIT(row));
}

static void restart(Stage *stage) {
    ListCell *cell;

    foreach (cell, ((PruneStage *)stage)->prunings) {
        Pruner *pruner = ((Pruning *)lfirst(cell))->pruner;

        if (pruner->restart != NULL)
            pruner->restart(pruner);
    }
}

static const StageMethods methods = {
    .expressions = keys_and_guards,
    .prepare = prepare,
    .run = run,
    .finish = finish,
    .accepts_row = accepts_row,
    .restart = restart,
};

static PruneStage *find_stage(const Pipeline *pipeline) {
    Stage *stage = pipeline->stages;

    while (stage != NULL && stage->methods != &methods)
        stage = stage->next;
    return (PruneStage *)stage;
}

void add_pruning(Pipeline *pipeline, Pruning *pruning) {
    PruneStage *prune = find_stage(pipeline);

    if (prune == NULL) {
        prune = palloc0(sizeof(PruneStage));
        prune->stage.methods = &methods;
        append_stage(pipeline, &prune->stage);
    }
    prune->prunings = lcons(pruning, prune->prunings);
}

List *prunings_of(const Pipeline *pipeline) {
    const PruneStage *prune = find_stage(pipeline);

    return prune != NULL ? prune->prunings : NIL;
}

uint64 pruner_id(const Plan *plan, List *key_numbers) {
    uint32 keys = 0;
    ListCell *cell;

    foreach (cell, key_numbers)
        keys = hash_combine(keys, hash_bytes_uint32(lfirst_int(cell)));
    /* The node's number is the high half. */
    return (uint64)plan->plan_node_id << 32 | keys;
}

void create_shared_pruners(List *prunings, SharedPruner *shared) {
    ListCell *cell;

    foreach (cell, prunings) {
        Pruning *pruning = lfirst(cell);

        pruning->shared = &shared[foreach_current_index(cell)];
        pruning->shared->id = pruning->pruner->id;
        pg_atomic_init_u64(&pruning->shared->total, 0);
    }
}

void join_shared_pruners(List *prunings, SharedPruner *shared, int count) {
    ListCell *cell;

    foreach (cell, prunings) {
        Pruning *pruning = lfirst(cell);

        for (SharedPruner *each = shared; each < shared + count; each++)
            if (each->id == pruning->pruner->id)
                pruning->shared = each;
    }
}
