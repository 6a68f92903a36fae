/* What the server's scan does to a table beside reading it, for many rows at once. */
#ifndef HEAPSCAN_INTERNALS_TABLES_H
#define HEAPSCAN_INTERNALS_TABLES_H

#include "glue/server.h"

#include "pgstat.h"

#if PG_VERSION_NUM >= 160000
#define TABLE_COUNT(relation, name) ((relation)->pgstat_info->counts.name)
#else
#define TABLE_COUNT(relation, name) ((relation)->pgstat_info->t_counts.t_##name)
#endif

/* For pg_stat_all_tables. Rows that an index has led to count as fetched. */
static inline void count_rows_read(Relation relation, int count, bool by_index) {
    if (!pgstat_should_count_relation(relation))
        return;
    if (by_index)
        TABLE_COUNT(relation, tuples_fetched) += count;
    else
        TABLE_COUNT(relation, tuples_returned) += count;
}

/* A page of the visibility map has two bits for each of so many blocks. The lower says that all rows are visible. */
#define BLOCKS_PER_MAP_PAGE ((BLCKSZ - MAXALIGN(SizeOfPageHeaderData)) * 4)

/* `visibilitymap_get_status` without its calls, for a pinned page of the map and a place in that. */
static inline bool is_marked_all_visible(Page map, uint32 place) {
    return ((const volatile uint8 *)PageGetContents(map))[place / 4] >> place % 4 * 2 & 1;
}

/* Under the share lock, on a page where the server has just set the same hint for the same transaction. */
static inline void repeat_xmin_hint(HeapTupleHeader header) {
    header->t_infomask |= HEAP_XMIN_COMMITTED;
}

#endif
