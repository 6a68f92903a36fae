#include "prune/watch.h"

#include "executor/executor.h"

#include "scan/statement.h"

/* A node has no room for an extension's data, so its watch is found through the statement. */
static inline Watch *watch_of(const PlanState *node) {
    ListCell *first = find_statement(node->state)->watches->elements;
    Watch *watch = lfirst(first);

    /* It moves to the front: a partitionwise join has a watch for each partition, and few at work at a time. */
    for (ListCell *cell = first + 1; watch->node != node; cell++) {
        Watch *passed = watch;

        watch = lfirst(cell);
        lfirst(cell) = passed;
    }
    lfirst(first) = watch;
    return watch;
}

static TupleTableSlot *run_watched(PlanState *node) {
    Watch *watch = watch_of(node);

    if (unlikely(!watch->is_under_way))
        watch->start(watch);

    TupleTableSlot *row = watch->run(node);

    watch->is_under_way = !TupIsNull(row);
    if (likely(watch->is_under_way))
        watch->see(watch, row);
    else if (watch->finish != NULL)
        watch->finish(watch);
    return row;
}

bool is_watched(const PlanState *node) {
    return node->ExecProcNodeReal == run_watched;
}

void attach_watch(Watch *watch, PlanState *node) {
    Statement *statement = find_statement(node->state);

    watch->node = node;
    watch->run = node->ExecProcNodeReal;
    statement->watches = lappend(statement->watches, watch);
    ExecSetExecProcNode(node, run_watched);
}

void pause_watch(Watch *watch, bool pauses) {
    if (pauses && is_watched(watch->node))
        ExecSetExecProcNode(watch->node, watch->run);
    else if (!pauses && watch->node->ExecProcNodeReal == watch->run)
        ExecSetExecProcNode(watch->node, run_watched);
}

void renew_watches(const EState *estate) {
    ListCell *cell;

    foreach (cell, find_statement(estate)->watches) {
        Watch *watch = lfirst(cell);

        if (is_watched(watch->node))
            continue;
        watch->run = watch->node->ExecProcNodeReal;
        ExecSetExecProcNode(watch->node, run_watched);
    }
}
