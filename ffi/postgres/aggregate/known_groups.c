#include "aggregate/known_groups.h"

#include "settings.h"

/* Clearing the groups of so many ids costs about what looking one up does. */
#define IDS_PER_ROW 32

void known_groups_init(KnownGroups *known, Pipeline *pipeline, List *keys) {
    const Source *source = pipeline->source;

    known->origin = -1;
    if (source->methods->find_origin != NULL && keys != NIL)
        known->origin = source->methods->find_origin(pipeline, mapped_columns(&source->columns, keys));
}

static void forget(KnownGroups *known, uint64 run) {
    if (known->groups != NULL)
        pfree(known->groups);
    known->groups = NULL;
    known->rows_seen = 0;
    known->run = run;
}

static bool has_groups_for(KnownGroups *known, const Pipeline *pipeline, size_t id_count, uint64 rows) {
    if (likely(known->groups != NULL))
        return true;
    known->rows_seen += pg_popcount64(rows);
    if (known->rows_seen * IDS_PER_ROW < id_count && setting_adaptive)
        return false;
    known->groups = MemoryContextAllocExtended(pipeline->node->state->es_query_cxt, id_count * sizeof(uint32),
                                               MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
    return true;
}

void recall_groups(KnownGroups *known, Pipeline *pipeline, uint64 run, uint64 rows, uint32 *groups) {
    const SourceMethods *methods = pipeline->source->methods;
    /* A join that has handed over is another kind of source. */
    size_t id_count = methods->identify_rows ? methods->identify_rows(pipeline, known->origin, rows, known->ids) : 0;
    uint64 found = 0;

    if (unlikely(known->run != run))
        forget(known, run);
    known->has_ids = id_count != 0 && has_groups_for(known, pipeline, id_count, rows);
    for_each_row (row, known->has_ids ? rows : 0) {
        groups[row] = known->groups[known->ids[row]];
        found |= (uint64)(groups[row] != HEAPSCAN_NO_GROUP) << row;
    }
    known->rows = found;
}
