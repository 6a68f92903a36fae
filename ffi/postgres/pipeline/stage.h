/*
 * The steps between a source and the node above. A stage narrows a batch's masks, and knows neither what comes before
 * it nor what comes after. Whatever it cannot decide for a batch, it has the server decide for one row at a time, in
 * the rows' order. So errors and calls come where they would in the server's own plan.
 */
#ifndef HEAPSCAN_PIPELINE_STAGE_H
#define HEAPSCAN_PIPELINE_STAGE_H

#include "pipeline/source.h"
#include "translate/translate.h"

typedef struct Stage Stage;

typedef struct StageMethods {
    bool stays_last; /* It drops no row, and has work only for those that all others keep. */

    /* All that the library's plan needs room for. */
    List *(*expressions)(const Stage *stage, const Pipeline *pipeline);

    /* Once, when that plan is made. It adds to `use`. False if the library can do nothing for the stage. */
    bool (*prepare)(Stage *stage, Pipeline *pipeline, Translator *translator, ColumnUse *use);

    /* The rest is optional. This narrows the batch. It runs again if the library is given more to decide with. */
    void (*run)(Stage *stage, Pipeline *pipeline);

    /* After the last such run for a batch. */
    void (*finish)(Stage *stage, Pipeline *pipeline);

    /* For the row in the slot, which all earlier stages have accepted. The batch may not have been run. */
    bool (*accepts_row)(Stage *stage, Pipeline *pipeline, int row);

    /* Each ExprState that `accepts_row` may run. Some may be NULL. */
    List *(*row_expressions)(const Stage *stage);

    void (*restart)(Stage *stage);
} StageMethods;

typedef enum StageState {
    STAGE_UNPREPARED,
    STAGE_IDLE, /* It has been prepared, and has no work for the library. */
    STAGE_READY,
    STAGE_RUNNING, /* From its first run for a batch until that is finished. */
} StageState;

/* A stage with a state of its own starts with this. */
struct Stage {
    const StageMethods *methods;
    Stage *next;
    StageState state;
};

/* The last stage. It pulls the batches, and returns any rows that leave the pipeline. */
typedef struct Sink {
    Stage stage;
    TupleTableSlot *(*next_row)(Pipeline *pipeline);
    const bool *is_drained; /* Unless NULL: whether all rows will be read, as far as is known at the moment. */
} Sink;

static inline bool is_at_work(const Stage *stage) {
    return stage->state >= STAGE_READY;
}

#endif
