#include "prune/observer.h"

#include "executor/executor.h"

#include "internals/nodes.h"
#include "pipeline/statement.h"

/* A node has no room for an extension's data, so its observer is found through the statement. */
static inline RowObserver *observer_of(const PlanState *node) {
    ListCell *first = find_statement(node->state)->observers->elements;
    RowObserver *observer = lfirst(first);

    /* It moves to the front: each partition may have a sort of its own, and few at work at a time. */
    for (ListCell *cell = first + 1; observer->node != node; cell++) {
        RowObserver *passed = observer;

        observer = lfirst(cell);
        lfirst(cell) = passed;
    }
    lfirst(first) = observer;
    return observer;
}

static TupleTableSlot *run_observed(PlanState *node) {
    RowObserver *observer = observer_of(node);

    if (unlikely(!observer->is_under_way))
        observer->start(observer);

    TupleTableSlot *row = observer->run(node);

    observer->is_under_way = !TupIsNull(row);
    if (likely(observer->is_under_way))
        observer->see(observer, row);
    return row;
}

bool is_observed(const PlanState *node) {
    return function_of_node(node) == run_observed;
}

void attach_observer(RowObserver *observer, PlanState *node) {
    Statement *statement = find_statement(node->state);

    observer->node = node;
    observer->run = function_of_node(node);
    statement->observers = lappend(statement->observers, observer);
    ExecSetExecProcNode(node, run_observed);
}

void pause_observer(RowObserver *observer, bool pauses) {
    if (pauses && is_observed(observer->node))
        ExecSetExecProcNode(observer->node, observer->run);
    else if (!pauses && function_of_node(observer->node) == observer->run)
        ExecSetExecProcNode(observer->node, run_observed);
}
