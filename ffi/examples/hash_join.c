// SELECT sale, name FROM sales LEFT JOIN trees ON trees.id = sales.tree. The sales are a host's own vectors here, and
// a scan of pages is probed in the same way.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "heapscan.h"

static heapscan_error error;

static void check(heapscan_status status) {
    if (status != HEAPSCAN_OK) {
        fprintf(stderr, "hash_join: %s\n", error.message);
        exit(1);
    }
}

static heapscan_layout *layout_of(heapscan_column column) {
    size_t size = heapscan_layout_size(&column, 1);
    static uint64_t memory[2][64], used;
    heapscan_layout *layout;
    check(heapscan_layout_init(memory[used++], size, &column, 1, &layout, &error));
    return layout;
}

static heapscan_join *table_of_trees(void) {
    static uint64_t memory[256], words[64], index[128];
    const char *names[] = {"oak", "elm", "ash"};
    const heapscan_type key_type = HEAPSCAN_TYPE_INT4;
    heapscan_layout *columns = layout_of((heapscan_column){.length = -1, .alignment = 4});
    heapscan_join *join;
    check(heapscan_join_init(memory, sizeof memory, &key_type, 1, columns, HEAPSCAN_JOIN_UNMATCHED, 42, &join, &error));
    check(heapscan_join_move(join, words, 64, &error));
    for (int id = 0; id < 3; id++) {
        heapscan_value key = {.kind = HEAPSCAN_VALUE_WORD, .word = id};
        heapscan_value name = {.kind = HEAPSCAN_VALUE_BYTES, .bytes = names[id], .length = strlen(names[id])};
        bool is_added; // If not, a host gives it more words with heapscan_join_move.
        check(heapscan_join_add(join, &key, 1, &name, 1, &is_added, &error));
        if (!is_added)
            exit(1);
    }
    check(heapscan_join_index(join, index, 128, NULL, NULL, &error));
    return join;
}

int main(void) {
    static uint64_t plan_memory[512], scan_memory[2048], area[128];
    heapscan_join *trees = table_of_trees();
    heapscan_layout *sales =
        layout_of((heapscan_column){.length = 8, .alignment = 8, .flags = HEAPSCAN_COLUMN_BY_VALUE});
    heapscan_plan *plan;
    heapscan_expr tree;
    heapscan_scan *scan;
    check(heapscan_plan_init(plan_memory, sizeof plan_memory, sales, 1, &plan, &error));
    check(heapscan_plan_column(plan, 0, HEAPSCAN_TYPE_INT8, &tree, &error));
    check(heapscan_scan_init(scan_memory, sizeof scan_memory, plan, HEAPSCAN_BACKEND_AUTO, &scan, &error));

    const heapscan_datum sold[64] = {2, 0, 7, 2};
    const heapscan_vector vector = {.datums = sold};
    heapscan_found found;
    heapscan_probe probe;
    int matches = 0;
    check(heapscan_scan_vectors(scan, &vector, 1, 0xf, area, sizeof area, &error));
    check(heapscan_scan_next(scan, &found, &error));
    check(heapscan_scan_probe(scan, trees, &tree, 1, found.rows, &probe, &error));
    while (probe.ahead != 0) {
        heapscan_pairs pairs;
        heapscan_datum names[64];
        uint64_t nulls;
        check(heapscan_join_pairs(trees, &probe, HEAPSCAN_BATCH_ROWS, &pairs, &error));
        check(heapscan_join_column(trees, &pairs, pairs.rows, 0, names, &nulls, &error));
        for (int pair = 0; pair < 64; pair++) {
            heapscan_varlena_info name = {.bytes = "NULL", .length = 4};
            if (!(pairs.rows >> pair & 1))
                continue;
            if (!(nulls >> pair & 1))
                check(heapscan_varlena_inspect(names[pair], &name, &error));
            printf("%d %.*s\n", pairs.outer[pair], (int)name.length, (const char *)name.bytes);
            matches += !(nulls >> pair & 1);
        }
    }
    return matches == 3 ? 0 : 1;
}
