/* The library's join table, in memory that grows within the hash memory. */
#ifndef HEAPSCAN_JOIN_TABLE_H
#define HEAPSCAN_JOIN_TABLE_H

#include "join/side.h"

/* What the processes of a Parallel Hash may take together. */
typedef struct PooledMemory {
    Size limit;
    pg_atomic_uint64 claimed;
} PooledMemory;

typedef struct JoinTable {
    MemoryContext memory;
    Side *side;
    heapscan_join_rules rules;
    bool has_marks;
    TupleDesc descriptor;
    heapscan_layout *layout;
    heapscan_value *values; /* Of one row. */
    void *handle_memory;

    /* From `join_table_start` on. */
    heapscan_join *join;
    PooledMemory *pool; /* NULL if it has the hash memory to itself. */
    uint64 *words;      /* Its own rows. */
    size_t allowed_words, allocated_words;

    /* Once it is complete. */
    heapscan_join_contents contents;
    uint64 *index; /* NULL if the table is shared. */
    uint8 *marks;  /* By id: whether a row has had a match. */
} JoinTable;

/* Its columns are those of `side`. */
extern void join_table_init(JoinTable *table, Side *side, heapscan_join_rules rules, bool has_marks);

/* Makes it empty. */
extern void join_table_start(JoinTable *table, uint64 seed, PooledMemory *pool);

/* Adds what the side holds. False if a row does not fit, or cannot be stored at all. The side then holds the rest. */
extern bool join_table_add(JoinTable *table);

/* Brings `contents` up to date. */
extern void join_table_survey(JoinTable *table);

/* How many words an index gets if all must fit in `limit`. That may be too few. */
extern size_t join_table_room_for_index(JoinTable *table, Size limit);

/* Indexes the rows in these words. False if they are too few. */
extern bool join_table_index(JoinTable *table, uint64 *words, size_t count);

/* Indexes the rows in memory of its own, and makes their marks. False if that would pass the hash memory. */
extern bool join_table_complete(JoinTable *table);

extern Size join_table_size(const JoinTable *table);

/* Frees what is its own, and leaves the library's table empty. */
extern void join_table_release(JoinTable *table);

static inline uint8 *mark_of(const JoinTable *table, uint32 row) {
    return &table->marks[row >> table->contents.id_shift];
}

#endif
