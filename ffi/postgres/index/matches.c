/*
 * The index nodes are the server's, and evaluate their own keys. B-tree scans, and each AND or OR above one, are run
 * from here into the library's bitmap. Any other node fills the server's bitmap, which is read as it is if it is all.
 */
#include "index/matches.h"

#include "access/transam.h"
#include "catalog/pg_am.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "index/btree.h"
#include "index/lossy_pages.h"
#include "pipeline/statement.h"

/* Room is made for all TIDs of a leaf page before it is known how many of their pages are new. */
#define SPARE_PAGES 1400
#define FEWEST_PAGES 32

typedef struct Inputs {
    PlanState **nodes;
    int count;
} Inputs;

static Inputs inputs_of(const PlanState *node) {
    if (IsA(node, BitmapAndState))
        return (Inputs){((const BitmapAndState *)node)->bitmapplans, ((const BitmapAndState *)node)->nplans};
    if (IsA(node, BitmapOrState))
        return (Inputs){((const BitmapOrState *)node)->bitmapplans, ((const BitmapOrState *)node)->nplans};
    return (Inputs){0};
}

static bool has_btree(const PlanState *node) {
    Inputs inputs = inputs_of(node);

    check_stack_depth();
    for (int i = 0; i < inputs.count; i++)
        if (has_btree(inputs.nodes[i]))
            return true;
    return is_btree_scan(node);
}

/* BRIN adds lossy pages however much room there is, and an extension's method may. */
static bool finds_only_tids(const PlanState *node) {
    Inputs inputs = inputs_of(node);

    check_stack_depth();
    if (IsA(node, BitmapIndexScanState)) {
        Oid method = ((const BitmapIndexScanState *)node)->biss_RelationDesc->rd_rel->relam;

        return method < FirstGenbkiObjectId && method != BRIN_AM_OID;
    }
    for (int i = 0; i < inputs.count; i++)
        if (!finds_only_tids(inputs.nodes[i]))
            return false;
    return true;
}

/* The library's bitmap turns other pages lossy than the server's. Where a query could show that, none may be lossy. */
static bool can_use_own_bitmap(const Matches *matches) {
    const PlanState *top = outerPlanState(matches->node);

    if (!has_btree(top))
        return false;
    return !matches->lossy_pages_matter || (finds_only_tids(top) && stays_exact(matches->node->ss_currentRelation));
}

/* An AND first holds all that its first input finds. */
static void clear_for(const Matches *matches, TidSet *set, const PlanState *node) {
    double rows = (IsA(node, BitmapAndState) ? inputs_of(node).nodes[0] : node)->plan->plan_rows;
    double table_pages = Max(matches->node->ss_currentRelation->rd_rel->relpages, 0);

    tid_set_clear(set, Min(2 * rows + FEWEST_PAGES, table_pages + SPARE_PAGES));
}

static void add_servers_matches(TidSet *set, PlanState *node) {
    TIDBitmap *bitmap = (TIDBitmap *)MultiExecProcNode(node);
    ItemPointerData tids[MaxHeapTuplesPerPage];
    TbmPages pages;

    for (tbm_pages_begin(&pages, bitmap); tbm_pages_next(&pages);) {
        CHECK_FOR_INTERRUPTS();
        for (int i = 0; i < pages.count; i++)
            ItemPointerSet(&tids[i], pages.block, pages.offsets[i]);
        if (pages.lossy)
            tid_set_add_page(set, pages.block);
        else
            tid_set_add(set, tids, pages.count, sizeof(ItemPointerData), pages.recheck);
    }
    tbm_free(bitmap);
}

static void add_matches(Matches *matches, TidSet *set, PlanState *node);

/* Like the server, it searches no further index once nothing is left. */
static void find_common_matches(Matches *matches, TidSet *empty, Inputs inputs) {
    add_matches(matches, empty, inputs.nodes[0]);
    for (int i = 1; i < inputs.count && !tid_set_is_empty(empty); i++) {
        TidSet other = {0};

        clear_for(matches, &other, inputs.nodes[i]);
        add_matches(matches, &other, inputs.nodes[i]);
        tid_set_keep_common(empty, &other);
        tid_set_free(&other);
    }
}

static void add_common_matches(Matches *matches, TidSet *set, PlanState *node) {
    TidSet common = {0};

    if (tid_set_is_empty(set)) {
        find_common_matches(matches, set, inputs_of(node));
        return;
    }
    clear_for(matches, &common, node);
    find_common_matches(matches, &common, inputs_of(node));
    tid_set_add_all(set, &common);
    tid_set_free(&common);
}

static int64 add_index_matches(Matches *matches, TidSet *set, BitmapIndexScanState *scan) {
    /* A rescan is what evaluates run-time keys. */
    if (scan->biss_NumRuntimeKeys != 0 && !scan->biss_RuntimeKeysReady)
        ExecReScan(&scan->ss.ps);
    return add_btree_matches(set, scan->biss_ScanDesc, matches->node->ss_currentRelation, matches->leaf_pages);
}

static void add_matches(Matches *matches, TidSet *set, PlanState *node) {
    Inputs inputs = inputs_of(node);
    int64 tid_count = 0;

    if (!has_btree(node)) {
        add_servers_matches(set, node);
        return;
    }
    CHECK_FOR_INTERRUPTS();
    if (node->chgParam != NULL)
        ExecReScan(node);
    if (node->instrument != NULL)
        InstrStartNode(node->instrument);
    if (IsA(node, BitmapIndexScanState))
        tid_count = add_index_matches(matches, set, (BitmapIndexScanState *)node);
    else if (IsA(node, BitmapAndState))
        add_common_matches(matches, set, node);
    else
        for (int i = 0; i < inputs.count; i++)
            add_matches(matches, set, inputs.nodes[i]);
    if (node->instrument != NULL)
        InstrStopNode(node->instrument, tid_count);
}

void matches_init(Matches *matches, ScanState *node, uint64 *leaf_pages) {
    bool may_pause = find_statement(node->ps.state)->is_counted;

    *matches = (Matches){
        .node = node, .leaf_pages = leaf_pages, .lossy_pages_matter = lossy_pages_matter(node->ps.plan, may_pause)};
}

void matches_find(Matches *matches) {
    PlanState *top = outerPlanState(matches->node);
    MemoryContext caller = MemoryContextSwitchTo(top->state->es_query_cxt);
    dsa_area *area = top->state->es_query_dsa;

    /* The nodes of a parallel plan would put the server's bitmap there, where nobody reads or frees it. */
    top->state->es_query_dsa = NULL;
    if (can_use_own_bitmap(matches)) {
        clear_for(matches, &matches->own, top);
        add_matches(matches, &matches->own, top);
    } else {
        matches->servers = (TIDBitmap *)MultiExecProcNode(top);
    }
    top->state->es_query_dsa = area;
    matches_rewind(matches);
    MemoryContextSwitchTo(caller);
}

void matches_rewind(Matches *matches) {
    matches->cursor = 0;
    if (matches->servers != NULL)
        tbm_pages_begin(&matches->pages, matches->servers);
}

bool matches_next(Matches *matches, heapscan_bitmap_page *entry) {
    const TbmPages *pages = &matches->pages;

    if (matches->servers == NULL)
        return tid_set_next(&matches->own, &matches->cursor, entry);
    if (!tbm_pages_next(&matches->pages))
        return false;
    *entry = (heapscan_bitmap_page){.block = pages->block, .lossy = pages->lossy, .recheck = pages->recheck};
    for (int i = 0; i < pages->count; i++)
        add_line(&entry->roots, pages->offsets[i]);
    return true;
}

void matches_forget(Matches *matches) {
    tbm_pages_end(&matches->pages);
    if (matches->servers != NULL)
        tbm_free(matches->servers);
    matches->servers = NULL;
}

void matches_release(Matches *matches) {
    matches_forget(matches);
    tid_set_free(&matches->own);
}
