/* Looking at the rows that one of the server's nodes returns, on their way to its parent. */
#ifndef HEAPSCAN_PRUNE_OBSERVER_H
#define HEAPSCAN_PRUNE_OBSERVER_H

#include "glue/glue.h"

#include "nodes/execnodes.h"

/* The parent must read the node to its end each time, as a Sort does. */
typedef struct RowObserver RowObserver;

struct RowObserver {
    void (*start)(RowObserver *observer);
    void (*see)(RowObserver *observer, TupleTableSlot *row);

    /* From `attach_observer` on. */
    PlanState *node;
    ExecProcNodeMtd run;
    bool is_under_way;
};

extern void attach_observer(RowObserver *observer, PlanState *node);

/* While it is paused it costs nothing, and may miss the end of a run and the start of the next. */
extern void pause_observer(RowObserver *observer, bool pauses);

extern bool is_observed(const PlanState *node);

#endif
