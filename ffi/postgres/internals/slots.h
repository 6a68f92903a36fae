/* The server's tuple slots, where its calls would cost more than the work. */
#ifndef HEAPSCAN_INTERNALS_SLOTS_H
#define HEAPSCAN_INTERNALS_SLOTS_H

#include "glue/server.h"

#include "nodes/execnodes.h"

#include "internals/memory.h"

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

/* ExecStoreHeapTuple, without its two indirect calls, for a slot that owns no tuple. The caller sets the values. */
static inline void store_heap_tuple(TupleTableSlot *slot, HeapTuple tuple, BlockNumber block, OffsetNumber line) {
    ((HeapTupleTableSlot *)slot)->tuple = tuple;
    ItemPointerSet(&slot->tts_tid, block, line);
    slot->tts_tableOid = tuple->t_tableOid;
    slot->tts_flags &= ~TTS_FLAG_EMPTY;
}

/* The tuple that a copy of the slot would be made from, or NULL if it would be made from the values. */
static inline const HeapTupleData *heap_tuple_of(const TupleTableSlot *slot) {
    return TTS_IS_HEAPTUPLE(slot) || TTS_IS_BUFFERTUPLE(slot) ? ((const HeapTupleTableSlot *)slot)->tuple : NULL;
}

#endif
