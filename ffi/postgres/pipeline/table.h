/* The library's group tables, in memory that grows within one node's limit. */
#ifndef HEAPSCAN_PIPELINE_TABLE_H
#define HEAPSCAN_PIPELINE_TABLE_H

#include "pipeline/evaluation.h"

typedef struct Budget {
    MemoryContext query;  /* For the tables. */
    MemoryContext extras; /* What the server keeps for groups counts too. */
    bool expects_extras;
    List *tables;
    Size limit;
    size_t most_groups; /* A table is closed once it has so many, unless this is 0. */
} Budget;

typedef struct Table {
    Budget *budget;
    heapscan_type *types;
    int key_count, state_words;

    void *memory;
    heapscan_groups *groups;
    uint64 *words; /* NULL until it is started. It moves when the table grows. */
    size_t word_count;
    bool is_closed;
} Table;

extern Table *make_table(Budget *budget, heapscan_type *types, int key_count, int state_words);

/* Makes it empty, and ready for rows. */
extern void table_start(Table *table);
extern void table_stop_adding(Table *table);
extern void table_release(Table *table);

/* Like heapscan_scan_group. Rows are missing only if the table is closed. */
extern void table_place_rows(Table *table, const Evaluation *evaluation, const uint32 *within,
                             const heapscan_expr *keys, uint64 rows, heapscan_placed *placed);

/* Gives a row its group, or HEAPSCAN_NO_GROUP if the table is closed. False for a numeric that is too long. */
extern bool table_place(Table *table, const heapscan_value *keys, uint32 *group, bool *is_first);

extern Size memory_in_use(const Budget *budget);

#endif
