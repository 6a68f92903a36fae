#include "glue/poll.h"

#include "miscadmin.h"

bool serve_interrupts(void *context pg_attribute_unused()) {
    volatile bool has_failed = false;

    if (!INTERRUPTS_PENDING_CONDITION())
        return false;
    PG_TRY();
    { CHECK_FOR_INTERRUPTS(); }
    PG_CATCH();
    { has_failed = true; }
    PG_END_TRY();
    return has_failed;
}

void raise_polled(const heapscan_error *failure) {
    if (failure->status == HEAPSCAN_INTERRUPTED)
        PG_RE_THROW();
    glue_raise(failure, NULL, InvalidBlockNumber);
}
