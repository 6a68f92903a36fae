// SELECT tree, sum(height) GROUP BY tree, over a chunk. A scan's batches go to heapscan_scan_group in the same way.
#include <stdio.h>
#include <stdlib.h>

#include "heapscan.h"

enum { TREE, HEIGHT, COLUMN_COUNT };
enum { ROWS = 200 };

static heapscan_error error;

static void check(heapscan_status status) {
    if (status != HEAPSCAN_OK) {
        fprintf(stderr, "group_by: %s\n", error.message);
        exit(1);
    }
}

int main(void) {
    static uint64_t chunk_memory[4096], aggregate_memory[8], table_memory[1024];
    const heapscan_type types[] = {HEAPSCAN_TYPE_TEXT, HEAPSCAN_TYPE_INT4};
    const char *trees[] = {"oak", "elm", "ash", "yew"};
    heapscan_chunk *chunk;
    check(heapscan_chunk_init(chunk_memory, sizeof chunk_memory, types, COLUMN_COUNT, ROWS, 1024, &chunk, &error));
    for (int row = 0; row < ROWS; row++) {
        heapscan_value values[] = {{.kind = HEAPSCAN_VALUE_BYTES, .bytes = trees[row % 4], .length = 3},
                                   {.kind = HEAPSCAN_VALUE_WORD, .word = row}};
        check(heapscan_chunk_push(chunk, values, COLUMN_COUNT, &error));
    }

    heapscan_aggregate *sum;
    check(heapscan_aggregate_init(aggregate_memory, sizeof aggregate_memory, HEAPSCAN_FUNCTION_SUM, HEAPSCAN_TYPE_INT4,
                                  &sum, &error));
    size_t count = 16; // Too few, to show how a table grows.
    uint64_t *words = malloc(count * sizeof *words), seed = 42;
    heapscan_groups *table;
    check(heapscan_groups_init(table_memory, sizeof table_memory, &types[TREE], 1, heapscan_aggregate_state_words(sum),
                               seed, words, count, &table, &error));

    for (uint32_t batch = 0; 64 * batch < ROWS; batch++) {
        uint64_t rows = ROWS - 64 * batch >= 64 ? UINT64_MAX : (UINT64_C(1) << ROWS % 64) - 1, left;
        heapscan_placed placed = {.missing = rows};
        for (;;) {
            check(heapscan_chunk_group(chunk, batch, table, NULL, (uint32_t[]){TREE}, 1, placed.missing, &placed,
                                       &error));
            if (placed.missing == 0)
                break;
            count *= 2;
            words = realloc(words, count * sizeof *words);
            check(heapscan_groups_move(table, words, count, &error));
        }
        check(heapscan_chunk_fold_rows(chunk, batch, sum, words, count, placed.groups, HEIGHT, rows, &left, &error));
    }

    uint64_t all = 0;
    for (uint32_t group = HEAPSCAN_NO_GROUP; (group = heapscan_groups_next(table, group)) != HEAPSCAN_NO_GROUP;) {
        char buffer[16];
        heapscan_value tree, total;
        check(heapscan_groups_key(table, group, 0, buffer, sizeof buffer, &tree, &error));
        check(heapscan_aggregate_result(sum, &words[group], NULL, 0, &total, &error));
        printf("%.*s %d\n", (int)tree.length, (const char *)tree.bytes, (int)total.word);
        all += total.word;
    }
    free(words);
    return heapscan_groups_count(table) == 4 && all == ROWS * (ROWS - 1) / 2 ? 0 : 1;
}
