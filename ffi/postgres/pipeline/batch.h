/* Up to 64 rows on their way through a pipeline. Bit r of each mask is row r. */
#ifndef HEAPSCAN_PIPELINE_BATCH_H
#define HEAPSCAN_PIPELINE_BATCH_H

#include "glue/glue.h"

typedef struct Batch {
    /* From the source. */
    int number;         /* Among the batches of the library's input. */
    uint64 offered;     /* All of its rows. */
    uint64 withheld;    /* Those that the library could not be given. */
    bool needs_recheck; /* An index's conditions are not known to hold. */
    bool is_unbatched;  /* It does not go through the library, so all of its rows are undecided. */

    /*
     * From the stages. A row that has not passed is the server's from the first stage on. One that has passed and is
     * undecided too is so only for the sink.
     */
    uint64 passed, undecided;
    uint64 left; /* Those that have passed, but for an expression that the server has to evaluate in their turn. */

    /* The sink's. */
    uint64 ahead; /* Those of `passed` and `undecided` that it has not come to, going forward. */
    int row;      /* The last one that it has returned. */
    bool has_begun;
    uint64 direct; /* Those that need nothing of the server's on their way out. */
} Batch;

static inline bool is_within(uint64 rows, uint64 others) {
    return (rows & ~others) == 0;
}

/* The rules that hold after each stage. */
static inline void check_masks(const Batch *batch pg_attribute_unused()) {
    Assert(is_within(batch->passed | batch->undecided, batch->offered));
    Assert(is_within(batch->withheld, batch->undecided & ~batch->passed));
    Assert(is_within(batch->left, batch->passed));
    Assert(is_within(batch->ahead, batch->passed | batch->undecided));
    Assert(is_within(batch->direct, batch->passed & ~batch->left));
    Assert(!batch->is_unbatched || (batch->passed == 0 && batch->undecided == batch->offered));
}

#endif
