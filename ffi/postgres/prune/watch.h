/* Looking at the rows that one of the server's nodes returns, on their way to its parent. */
#ifndef HEAPSCAN_PRUNE_WATCH_H
#define HEAPSCAN_PRUNE_WATCH_H

#include "glue/glue.h"

#include "nodes/execnodes.h"

/* The parent must read the node to its end each time, as a Hash and a Sort do. */
typedef struct Watch Watch;

struct Watch {
    void (*start)(Watch *watch);
    void (*see)(Watch *watch, TupleTableSlot *row);
    void (*finish)(Watch *watch); /* Optional. */

    /* From `attach_watch` on. */
    PlanState *node;
    ExecProcNodeMtd run;
    bool is_under_way;
};

extern void attach_watch(Watch *watch, PlanState *node);

/*
 * A parallel hash join sets its function when it gets its shared memory, which ends a watch on it. A parallel scan
 * that starts later renews that. There may be none, so a watcher must find out for itself if it has missed rows.
 */
extern void renew_watches(const EState *estate);

/* While it is paused it costs nothing, and may miss the end of a run and the start of the next. */
extern void pause_watch(Watch *watch, bool pauses);

extern bool is_watched(const PlanState *node);

#endif
