/* The server's tuple slots and their memory, where its calls would cost more than the work. */
#ifndef HEAPSCAN_GLUE_SLOTS_H
#define HEAPSCAN_GLUE_SLOTS_H

#include "glue/server.h"

#include "nodes/execnodes.h"
#include "utils/memutils.h"

/* ExecClearTuple and ExecStoreVirtualTuple, without their calls. The caller then sets the values. */
static inline TupleTableSlot *reuse_virtual_slot(TupleTableSlot *slot) {
    if (unlikely(TTS_SHOULDFREE(slot)))
        ExecClearTuple(slot);
    /* An INSERT above may have left its row's place here, and a policy would see it for the next row. */
    ItemPointerSetInvalid(&slot->tts_tid);
    slot->tts_flags &= ~TTS_FLAG_EMPTY;
    slot->tts_nvalid = slot->tts_tupleDescriptor->natts;
    return slot;
}

/* A reset costs as much as a cheap call does, so it waits until the rows' garbage has outgrown the first block. */
static inline void free_row_garbage(ExprContext *context) {
    MemoryContext garbage = context->ecxt_per_tuple_memory;

    if (garbage->mem_allocated > ALLOCSET_DEFAULT_INITSIZE || garbage->firstchild != NULL || garbage->reset_cbs != NULL)
        MemoryContextReset(garbage);
}

#endif
