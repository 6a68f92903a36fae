#include "pipeline/table.h"

#include "common/pg_prng.h"
#include "utils/memutils.h"

#include "glue/large_blocks.h"

#define FEWEST_WORDS 32
#define FIRST_WORDS (64 * 1024 / sizeof(uint64))
/* A table of fewer words than this grows before it is full, so that its index can stay nearly empty. */
#define SMALL_WORDS (1024 * 1024 / sizeof(uint64))
/* The library uses no more. */
#define MOST_WORDS ((size_t)1 << 31)

Table *make_table(Budget *budget, heapscan_type *types, int key_count, int state_words) {
    Table *table = palloc(sizeof(Table));

    *table = (Table){.budget = budget, .types = types, .key_count = key_count, .state_words = state_words};
    table->memory = palloc(heapscan_groups_size(key_count));
    budget->tables = lappend(budget->tables, table);
    return table;
}

void table_start(Table *table) {
    const Budget *budget = table->budget;
    size_t share = budget->limit / sizeof(uint64) / (4 * list_length(budget->tables));

    table->is_closed = false;
    if (table->words != NULL) {
        CALL(heapscan_groups_clear, table->groups);
        return;
    }
    table->word_count = Max(Min(FIRST_WORDS, share), FEWEST_WORDS);
    table->words = MemoryContextAlloc(budget->query, table->word_count * sizeof(uint64));
    CALL(heapscan_groups_init, table->memory, heapscan_groups_size(table->key_count), table->types, table->key_count,
         table->state_words, pg_prng_uint64(&pg_global_prng_state), table->words, table->word_count, &table->groups);
}

void table_stop_adding(Table *table) {
    CALL(heapscan_groups_close, table->groups);
    table->is_closed = true;
}

void table_release(Table *table) {
    if (table->words != NULL)
        pfree(table->words);
    table->words = NULL;
    table->word_count = 0;
}

Size memory_in_use(const Budget *budget) {
    Size size = MemoryContextMemAllocated(budget->extras, true);
    ListCell *cell;

    foreach (cell, budget->tables) {
        const Table *table = lfirst(cell);

        size += table->words != NULL ? heapscan_groups_words_used(table->groups) * sizeof(uint64) : 0;
    }
    return size;
}

static size_t words_unclaimed(const Budget *budget) {
    Size claimed = MemoryContextMemAllocated(budget->extras, true);
    ListCell *cell;

    foreach (cell, budget->tables)
        claimed += ((const Table *)lfirst(cell))->word_count * sizeof(uint64);
    return claimed < budget->limit ? (budget->limit - claimed) / sizeof(uint64) : 0;
}

/* The operating system moves a large block without copying it, and gives it pages only as they are written. */
static bool enlarge(Table *table) {
    const Budget *budget = table->budget;
    bool is_alone = list_length(budget->tables) == 1 && !budget->expects_extras;
    size_t unclaimed = words_unclaimed(budget);
    size_t more = is_alone ? Min(7 * table->word_count, unclaimed) : Min(table->word_count, unclaimed / 2);

    more = Min(more, MOST_WORDS - table->word_count);
    /* Each move makes the index again, which a little more room is not worth. */
    if (more < table->word_count / 8)
        return false;
    table->word_count += more;
    table->words = repalloc_huge(table->words, table->word_count * sizeof(uint64));
    ask_for_huge_pages(table->words, table->word_count * sizeof(uint64));
    CALL(heapscan_groups_move, table->groups, table->words, table->word_count);
    return true;
}

/* For a table that is full. False if the limit allows no more, and the table is then closed. */
static bool table_grow(Table *table) {
    if (!table->is_closed && !enlarge(table))
        table_stop_adding(table);
    return !table->is_closed;
}

/* After groups have been added: enlarges a small table early, and closes one that has reached a limit. */
static void table_check_memory(Table *table) {
    const Budget *budget = table->budget;
    bool is_small = table->word_count < SMALL_WORDS && table->word_count * sizeof(uint64) < budget->limit / 16;

    if (is_small && heapscan_groups_words_used(table->groups) > table->word_count / 4)
        enlarge(table);
    if (budget->most_groups != 0 && heapscan_groups_count(table->groups) >= budget->most_groups)
        table_stop_adding(table);
    if (!memory_is_unused(budget->extras) && memory_in_use(budget) > budget->limit)
        table_stop_adding(table);
}

void table_place_rows(Table *table, const Evaluation *evaluation, const uint32 *within, const heapscan_expr *keys,
                      uint64 rows, heapscan_placed *placed) {
    uint64 first = 0;

    do {
        CALL_FOR(evaluation, heapscan_scan_group, table->groups, within, keys, table->key_count - (within != NULL),
                 rows, placed);
        first |= placed->first;
        rows = placed->missing;
    } while (unlikely(rows != 0) && table_grow(table));
    placed->first = first;
    if (first != 0)
        table_check_memory(table);
}

bool table_place(Table *table, const heapscan_value *keys, uint32 *group, bool *is_first) {
    heapscan_error failure;

    do {
        heapscan_status status =
            heapscan_groups_place(table->groups, keys, table->key_count, group, is_first, &failure);

        if (status == HEAPSCAN_UNDECIDED)
            return false;
        if (status != HEAPSCAN_OK)
            glue_raise(&failure, NULL, InvalidBlockNumber);
    } while (*group == HEAPSCAN_NO_GROUP && table_grow(table));
    if (*is_first)
        table_check_memory(table);
    return true;
}
