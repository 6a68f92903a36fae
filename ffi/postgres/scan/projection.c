#include "scan/projection.h"

#include "translate/translate.h"

static const heapscan_vector *source_of(const TargetEntry *output, const ScanSlot *slot) {
    int column = column_of(output->expr);
    int index = column >= 0 ? bms_member_index(slot->filled, column) : -1;

    return index >= 0 ? &slot->columns[index].vector : NULL;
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
