/* The server's tuple slots, where its calls would cost more than the work. */
#ifndef HEAPSCAN_GLUE_SLOTS_H
#define HEAPSCAN_GLUE_SLOTS_H

#include "glue/server.h"

#include "executor/tuptable.h"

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

#endif
