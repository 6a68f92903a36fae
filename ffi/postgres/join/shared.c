#include "join/shared.h"

#include "common/pg_prng.h"
#include "miscadmin.h"
#include "utils/wait_event.h"

#include "glue/large_blocks.h"
#include "glue/poll.h"

enum { GATHERING, ALLOCATING, COPYING, INDEXING, PROBING };

/* Rows are moved so many bytes at a time, so that few are in memory twice. */
#define COPIED_AT_A_TIME (1024 * 1024)
/* The library uses no more. */
#define MOST_SHARED_BYTES (((Size)1 << 31) * sizeof(uint64))

void shared_table_init(SharedTable *shared, int processes) {
    *shared = (SharedTable){.seed = pg_prng_uint64(&pg_global_prng_state)};
    shared->pool.limit = Min(get_hash_memory_limit() * (double)processes, (double)MOST_SHARED_BYTES);
    pg_atomic_init_u64(&shared->pool.claimed, 0);
    pg_atomic_init_u32(&shared->handover_phase, 0);
    pg_atomic_init_u64(&shared->row_words, 0);
    pg_atomic_init_u32(&shared->holders, 0);
    BarrierInit(&shared->phases, 0);
}

static void free_block(const Sharing *sharing, dsa_pointer *block) {
    if (DsaPointerIsValid(*block))
        dsa_free(sharing->area, *block);
    *block = InvalidDsaPointer;
}

static void free_blocks(const Sharing *sharing) {
    free_block(sharing, &sharing->shared->rows);
    free_block(sharing, &sharing->shared->index);
    free_block(sharing, &sharing->shared->marks);
}

static void *allocate_block(const Sharing *sharing, dsa_pointer *block, Size size, int flags) {
    *block = dsa_allocate_extended(sharing->area, Max(size, 1), DSA_ALLOC_HUGE | flags);
    return dsa_get_address(sharing->area, *block);
}

static uint64 *shared_rows(const Sharing *sharing) {
    return dsa_get_address(sharing->area, sharing->shared->rows);
}

/* Where a process's rows lie in the shared block. */
typedef struct Part {
    size_t offset, words;
} Part;

static Part gather(SharedTable *shared, JoinTable *table) {
    while (pg_atomic_read_u32(&shared->handover_phase) == 0 && side_read(table->side))
        if (!join_table_add(table))
            pg_atomic_write_u32(&shared->handover_phase, GATHERING + 1);
    join_table_survey(table);

    size_t words = table->contents.row_words;

    pg_atomic_fetch_add_u32(&shared->holders, words > 0);
    return (Part){pg_atomic_fetch_add_u64(&shared->row_words, words), words};
}

static void move_rows(JoinTable *table, char *to) {
    char *from = (char *)table->words;

    join_table_survey(table);

    Size size = table->contents.row_words * sizeof(uint64);

    for (Size done = 0; done < size; done += COPIED_AT_A_TIME) {
        Size part = Min(size - done, COPIED_AT_A_TIME);

        CHECK_FOR_INTERRUPTS();
        memcpy(to + done, from + done, part);
        discard_pages(from + done, part);
    }
    join_table_release(table);
}

static void make_index(Sharing *sharing, JoinTable *table) {
    SharedTable *shared = sharing->shared;

    CALL_POLLED(heapscan_join_adopt, table->join, shared_rows(sharing), pg_atomic_read_u64(&shared->row_words),
                serve_interrupts, NULL);
    shared->index_words = join_table_room_for_index(table, shared->pool.limit);

    uint64 *index = allocate_block(sharing, &shared->index, shared->index_words * sizeof(uint64), 0);

    if (!join_table_index(table, index, shared->index_words)) {
        free_block(sharing, &shared->index);
        pg_atomic_write_u32(&shared->handover_phase, INDEXING + 1);
    } else if (table->has_marks) {
        allocate_block(sharing, &shared->marks, table->contents.id_count, DSA_ALLOC_ZERO);
    }
}

/* The rows did fit, but their index did not. Each feeds its own, so that none waits while one feeds them all. */
static void take_rows_back(Sharing *sharing, JoinTable *table, Part own) {
    sharing->holds_rows = own.words > 0;
    CALL_POLLED(heapscan_join_adopt, table->join, sharing->holds_rows ? shared_rows(sharing) + own.offset : NULL,
                own.words, serve_interrupts, NULL);
}

static void open_table(Sharing *sharing, JoinTable *table) {
    SharedTable *shared = sharing->shared;

    CALL(heapscan_join_open, table->join, shared_rows(sharing), pg_atomic_read_u64(&shared->row_words),
         dsa_get_address(sharing->area, shared->index), shared->index_words);
    join_table_survey(table);
    table->marks = dsa_get_address(sharing->area, shared->marks);
    sharing->role = SHARING_PROBES;
}

Built build_together(Sharing *sharing, JoinTable *table, dsa_area *area) {
    SharedTable *shared = sharing->shared;
    bool is_chosen = false;
    Part own = {0};

    Assert(sharing->role == SHARING_DETACHED);
    sharing->area = area;
    join_table_start(table, shared->seed, &shared->pool);
    for (int phase = BarrierAttach(&shared->phases);; phase++) {
        int handover_phase = pg_atomic_read_u32(&shared->handover_phase);
        bool is_handed_over = handover_phase != 0 && phase >= handover_phase;

        if (phase > (is_handed_over ? handover_phase : PROBING)) {
            BarrierDetach(&shared->phases);
            return is_handed_over ? BUILT_TOO_LARGE : BUILT_TOO_LATE;
        }
        if (is_handed_over) {
            sharing->role = SHARING_HANDS_OVER;
            if (handover_phase == INDEXING + 1)
                take_rows_back(sharing, table, own);
            return BUILT_TOO_LARGE;
        }
        if (phase == PROBING) {
            open_table(sharing, table);
            return BUILT_TABLE;
        }
        if (phase == GATHERING)
            own = gather(shared, table);
        else if (phase == ALLOCATING && is_chosen)
            allocate_block(sharing, &shared->rows, pg_atomic_read_u64(&shared->row_words) * sizeof(uint64), 0);
        else if (phase == COPYING)
            move_rows(table, (char *)(shared_rows(sharing) + own.offset));
        else if (phase == INDEXING && is_chosen)
            make_index(sharing, table);
        is_chosen = BarrierArriveAndWait(&shared->phases, WAIT_EVENT_HASH_BUILD_HASH_INNER);
    }
}

bool end_probing_together(Sharing *sharing) {
    Assert(sharing->role == SHARING_PROBES);
    sharing->role = BarrierArriveAndDetachExceptLast(&sharing->shared->phases) ? SHARING_IS_LAST : SHARING_DETACHED;
    return sharing->role == SHARING_IS_LAST && !sharing->shared->was_left;
}

void await_other_feeds(Sharing *sharing) {
    if (sharing->role != SHARING_HANDS_OVER)
        return;
    BarrierArriveAndWait(&sharing->shared->phases, WAIT_EVENT_HASH_BUILD_HASH_INNER);
    BarrierDetach(&sharing->shared->phases);
    sharing->role = SHARING_DETACHED;
}

void stop_sharing(Sharing *sharing, JoinTable *table) {
    Assert(sharing->role != SHARING_HANDS_OVER);
    join_table_release(table);
    if (sharing->role == SHARING_PROBES) {
        sharing->shared->was_left = true;
        end_probing_together(sharing);
    }
    if (sharing->role == SHARING_IS_LAST ||
        (sharing->holds_rows && pg_atomic_sub_fetch_u32(&sharing->shared->holders, 1) == 0))
        free_blocks(sharing);
    if (sharing->role == SHARING_IS_LAST)
        BarrierDetach(&sharing->shared->phases);
    sharing->role = SHARING_DETACHED;
    sharing->holds_rows = false;
}
