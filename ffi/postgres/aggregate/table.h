/* The library's group tables, in memory that grows within one node's limit. */
#ifndef HEAPSCAN_AGGREGATE_TABLE_H
#define HEAPSCAN_AGGREGATE_TABLE_H

#include "glue/glue.h"
#include "internals/memory.h"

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
    uint64 *words; /* NULL until it is opened. It moves when the table grows. */
    size_t word_count;
    bool is_closed;
} Table;

extern Table *make_table(Budget *budget, heapscan_type *types, int key_count, int state_words);

/* Makes it empty, and ready for rows. */
extern void table_start(Table *table);
extern void table_stop_adding(Table *table);
extern void table_release(Table *table);

/* For a table that is full. False if the limit allows no more, and the table is then closed. */
extern bool table_grow(Table *table);

/* After groups have been added. */
extern void table_check_memory(Table *table);

/* Gives a row its group, or HEAPSCAN_NO_GROUP if the table is closed. False for a numeric that is too long. */
extern bool table_place(Table *table, const heapscan_value *keys, uint32 *group, bool *is_first);

extern Size memory_in_use(const Budget *budget);

#endif
