/* A projection that only picks columns. It reads the library's vectors, and needs no filled slot or interpreter. */
#ifndef HEAPSCAN_SCAN_PROJECTION_H
#define HEAPSCAN_SCAN_PROJECTION_H

#include "glue/glue.h"

#include "glue/slots.h"
#include "scan/slot.h"

typedef struct Projection {
    TupleTableSlot *result;          /* NULL if the server must project, or nobody needs to. */
    const heapscan_vector **sources; /* One for each output. */
} Projection;

/* For a slot that has been prepared. */
extern Projection find_projection(const ScanState *node, const ScanSlot *slot);

/* For a row that has passed, in a batch whose columns have been fetched. */
static inline TupleTableSlot *project_from_vectors(const Projection *projection, int row) {
    TupleTableSlot *result = reuse_virtual_slot(projection->result);
    const heapscan_vector **sources = projection->sources;
    Datum *values = result->tts_values;
    bool *nulls = result->tts_isnull;

    for (int i = 0, count = result->tts_nvalid; i < count; i++) {
        values[i] = sources[i]->datums[row];
        nulls[i] = (sources[i]->nulls & ROW_BIT(row)) != 0;
    }
    return result;
}

#endif
