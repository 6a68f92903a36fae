// Threads share a layout, a plan and a page, while the main thread changes the page's hint bits.
// Each binds a limit of its own, which the others must not see.
#include "fixture.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 3000, SWEEPS = 100, COMMITTED = 100, ABORTED = 101 };
enum { XMIN_COMMITTED = 0x0100, XMIN_INVALID = 0x0200 };

struct worker {
    pthread_t thread;
    const heapscan_plan *plan;
    const char *page;
    void *scan_memory;
    heapscan_collector *collector;
    heapscan_expr limit;
    int odd_ids; // How many lie below its limit.
    atomic_int *sweeps, *finished;
    int right_answers, wrong_answers;
};

static bool did_commit(void *context, uint32_t xid, bool *answer) {
    (void)context;
    *answer = xid == COMMITTED;
    return true;
}

// Gives 0 if a call fails: the assertions are for the main thread only.
static uint64_t sum_amounts(heapscan_scan *scan, const struct worker *worker) {
    if (heapscan_scan_page(scan, worker->collector, worker->page, PAGE, NULL) != HEAPSCAN_OK)
        return 0;
    uint64_t sum = 0;
    for (heapscan_found found; heapscan_scan_next(scan, &found, NULL) == HEAPSCAN_OK;) {
        heapscan_vector amounts;
        if (found.end)
            return sum;
        if (heapscan_scan_column(scan, AMOUNT, &amounts, NULL) != HEAPSCAN_OK)
            break;
        for (uint64_t rows = found.rows & ~amounts.nulls; rows; rows &= rows - 1)
            sum += amounts.datums[__builtin_ctzll(rows)];
    }
    return 0;
}

static void *work(void *argument) {
    struct worker *worker = argument;
    heapscan_scan *scan;
    size_t size = heapscan_scan_size(worker->plan);
    heapscan_value limit = word(2 * worker->odd_ids);
    uint64_t expected = 10 * worker->odd_ids * worker->odd_ids;
    if (heapscan_scan_init(worker->scan_memory, size, worker->plan, backend, &scan, NULL) == HEAPSCAN_OK &&
        heapscan_scan_bind(scan, worker->limit, &limit, NULL) == HEAPSCAN_OK) {
        // However the threads are scheduled, the bits change between a worker's first scan and its last.
        int first_sweep = *worker->sweeps;
        for (int round = 0; round < ROUNDS || *worker->sweeps - first_sweep < SWEEPS; round++)
            ++*(sum_amounts(scan, worker) == expected ? &worker->right_answers : &worker->wrong_answers);
    }
    ++*worker->finished;
    return NULL;
}

TEST(hint_bits_do_not_disturb_scans_of_a_shared_plan) {
    heapscan_layout *layout = table_layout();
    char *page = empty_page();
    uint16_t *infomasks[ROWS + 1];
    for (int id = 1; id <= ROWS; id++) {
        insert_row(page, layout, id, &(heapscan_origin){.xid = id % 2 ? COMMITTED : ABORTED});
        infomasks[id] = (uint16_t *)(tuple_at(page, id) + INFOMASK_OFFSET);
    }
    heapscan_plan *plan = plan_of(layout, 3);
    heapscan_expr limit = constant(plan, HEAPSCAN_TYPE_INT4, word(0)), qual;
    OK(heapscan_plan_compare, plan, column(plan, ID), HEAPSCAN_LESS, limit, &qual);
    OK(heapscan_plan_filter, plan, qual);
    OK(heapscan_plan_select, plan, AMOUNT);

    atomic_int sweeps = 0, finished = 0;
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        workers[i] = (struct worker){.plan = plan,
                                     .page = page,
                                     .scan_memory = allocate(heapscan_scan_size(plan)),
                                     .collector = latest_collector(&(heapscan_host){.did_commit = did_commit}),
                                     .limit = limit,
                                     .odd_ids = 40 + i,
                                     .sweeps = &sweeps,
                                     .finished = &finished};
    int started = 0;
    while (started < THREADS && pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
        started++;
    // A server never takes a hint back. Doing so here keeps the bits changing for as long as the scans run.
    for (; finished < started; sweeps++)
        for (int id = 1; id <= ROWS; id++)
            __atomic_fetch_xor(infomasks[id], id % 2 ? XMIN_COMMITTED : XMIN_INVALID, __ATOMIC_RELAXED);
    for (int i = 0; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < THREADS; i++)
        CHECK(workers[i].right_answers >= ROUNDS && workers[i].wrong_answers == 0);
}
