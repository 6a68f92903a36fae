#include "scan/projection.h"

#include "translate/translate.h"

static const heapscan_vector *source_of(const TargetEntry *output, const ScanSlot *slot) {
    int column = column_of(output->expr);

    for (int i = 0; i < slot->column_count; i++)
        if (slot->columns[i].column == column)
            return &slot->columns[i].vector;
    return NULL;
}

Projection find_projection(const ScanState *node, const ScanSlot *slot) {
    List *outputs = node->ps.plan->targetlist;
    ListCell *cell;

    if (node->ps.ps_ProjInfo == NULL)
        return (Projection){0};

    const heapscan_vector **sources = palloc(list_length(outputs) * sizeof(heapscan_vector *));

    foreach (cell, outputs) {
        const heapscan_vector *source = source_of(lfirst_node(TargetEntry, cell), slot);

        if (source == NULL)
            return (Projection){0};
        sources[foreach_current_index(cell)] = source;
    }
    return (Projection){.result = node->ps.ps_ResultTupleSlot, .sources = sources};
}
