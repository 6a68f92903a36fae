/*
 * Whether a batch goes through the library, or its rows go to the server one by one.
 *
 * The second way costs what the server's own scan does. So wherever a batch may be work done in vain, or costs
 * more than it saves, that way is taken, and the scan does not lose.
 */
#ifndef HEAPSCAN_PIPELINE_POLICY_H
#define HEAPSCAN_PIPELINE_POLICY_H

#include "pipeline/backoff.h"

/* A scan that may stop at any row has saved about a batch's cost by the time that it has looked at this many. */
#define WARM_UP_ROWS 256
/* A page's last batch is often short, and says nothing about the table. */
#define SPARSE_BATCHES_TOLERATED 4

typedef struct BatchingPolicy {
    int warm_up; /* How many more rows go to the server first. */
    int sparse_batches;
    Backoff batching;
    int batch_rows;  /* The rows of the last batch, if it went through the library; else 0. */
    int handed_back; /* How many of them came back. */
} BatchingPolicy;

static inline void policy_warm_up(BatchingPolicy *policy) {
    policy->warm_up = setting_adaptive ? WARM_UP_ROWS : 0;
}

static inline bool policy_is_warming_up(BatchingPolicy *policy, int rows) {
    if (policy->warm_up <= 0)
        return false;
    policy->warm_up -= rows;
    return true;
}

/* `is_sparse` says that the batch has too few rows to pay for its fixed cost. */
static inline bool policy_allows_batch(BatchingPolicy *policy, bool is_sparse) {
    if (policy->batch_rows > 0)
        backoff_note(&policy->batching, 2 * policy->handed_back > policy->batch_rows);
    policy->batch_rows = 0;
    policy->handed_back = 0;
    policy->sparse_batches = is_sparse && setting_adaptive ? policy->sparse_batches + 1 : 0;
    if (policy->sparse_batches > SPARSE_BATCHES_TOLERATED) {
        policy->sparse_batches = SPARSE_BATCHES_TOLERATED;
        return false;
    }
    return !backoff_sits_out(&policy->batching);
}

#endif
