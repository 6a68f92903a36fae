/* Making the library's plan: late, as a scan may stop before it needs one, and once, when its sink is known. */
#include "scan/scan.h"

#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"

void attach_sink(BatchScan *scan, const Sink *sink) {
    Assert(scan->library == NULL);
    /* A scan that only rechecks rows has no batches for a sink. */
    if (scan->node.ss.ps.state->es_epq_active != NULL)
        return;
    scan->sink = sink;
    ExecSetExecProcNode(&scan->node.ss.ps, sink->run);
}

/* A plain column that the parent does not read is only there to save a projection. */
static List *outputs_in_use(const Plan *plan) {
    List *wanted = scan_options(plan).outputs;
    ListCell *next_wanted = list_head(wanted);
    List *outputs = NIL;
    ListCell *cell;

    foreach (cell, plan->targetlist) {
        TargetEntry *output = lfirst_node(TargetEntry, cell);
        bool is_wanted = next_wanted != NULL && lfirst_int(next_wanted) == output->resno;

        if (is_wanted)
            next_wanted = lnext(wanted, next_wanted);
        if (is_wanted || !IsA(output->expr, Var) || ((Var *)output->expr)->varattno == 0)
            outputs = lappend(outputs, output->expr);
    }
    return outputs;
}

static void choose_columns(BatchScan *scan, heapscan_plan *plan) {
    ScanState *node = &scan->node.ss;
    List *outputs = outputs_in_use(node->ps.plan);
    bool returns_few = scan->sink_works && scan->sink->takes_rows;
    Bitmapset *filled = columns_of(node, list_make2(scan->filter.slot_quals, returns_few ? NIL : outputs));
    List *batched =
        list_make5(pruning_expressions(scan->prunings), scan->filter.native_quals, scan->filter.scalar_quals,
                   scan->filter.partial_quals, scan->sink_works ? scan->sink->expressions : NIL);

    slot_prepare(&scan->slot, node, plan, filled, columns_of(node, list_make2(all_scan_quals(node->ps.plan), outputs)));
    scan->batched_depth = depth_of(node, columns_of(node, batched));
}

static void choose_way_out(BatchScan *scan) {
    /* The server's quals read the scan's slot, and a sink that works on the batch returns rows in its own way. */
    if (scan->filter.row_quals != NIL || scan->sink->evaluate != NULL)
        return;
    scan->projection = find_projection(&scan->node.ss, &scan->slot);
    scan->has_direct_rows = scan->node.ss.ps.ps_ProjInfo == NULL || scan->projection.result != NULL;
}

static bool is_denied(Oid function, void *context pg_attribute_unused()) {
#if PG_VERSION_NUM >= 160000
    return object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE) != ACLCHECK_OK;
#else
    return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE) != ACLCHECK_OK;
#endif
}

static bool has_denied_call(Node *node, void *context) {
    return node != NULL &&
           (check_functions_in_node(node, is_denied, NULL) || expression_tree_walker(node, has_denied_call, context));
}

/*
 * Rights count only at the executor's start, but the server checks them whenever it makes an expression's state. That
 * must not fail here: not for whoever fetches from a definer's cursor, and not after a REVOKE between two fetches.
 */
static bool has_rights_still(const BatchScan *scan, List *expressions) {
    return GetUserId() == scan->user && !has_denied_call((Node *)expressions, NULL);
}

static void make_library(BatchScan *scan, List *expressions) {
    ScanState *node = &scan->node.ss;
    Translator translator = start_translation(RelationGetDescr(node->ss_currentRelation), expressions,
                                              scan_options(node->ps.plan).settings_hold);

    filter_prepare(&scan->filter, node, &translator);
    prepare_prunings(scan->prunings, &translator);

    int constants_of_quals = list_length(translator.constants);

    scan->sink_works = scan->sink->prepare != NULL && scan->sink->prepare(scan, &translator);
    if (!scan->sink_works)
        forget_constants(&translator, constants_of_quals);
    choose_columns(scan, translator.plan);
    choose_way_out(scan);
    scan->reads_varlenas = translator.reads_varlenas;

    size_t size = heapscan_scan_size(translator.plan);

    CALL(heapscan_scan_init, palloc(size), size, translator.plan, scan->backend, &scan->library);
    CALL(heapscan_scan_hand_back_undecided, scan->library);
    CALL(heapscan_scan_set_work_limit, scan->library, WORK_PER_CALL);
    scan->evaluation = (Evaluation){.library = scan->library,
                                    .page = &scan->source.page,
                                    .host_calls = translator.host_calls,
                                    .scratch = node->ps.ps_ExprContext->ecxt_per_tuple_memory};
    constants_init(&scan->constants, translator.constants, scan->library, &node->ps);
}

bool prepare_scan(BatchScan *scan) {
    if (scan->library != NULL)
        return true;

    PlanState *node = &scan->node.ss.ps;
    MemoryContext caller = MemoryContextSwitchTo(node->state->es_query_cxt);

    if (scan->expressions == NIL)
        scan->expressions =
            list_make3(all_scan_quals(node->plan), pruning_expressions(scan->prunings), scan->sink->expressions);
    if (has_rights_still(scan, scan->expressions)) {
        int jit_flags = suspend_jit(node->state);

        make_library(scan, scan->expressions);
        node->state->es_jit_flags = jit_flags;
    }
    MemoryContextSwitchTo(caller);
    return scan->library != NULL;
}
