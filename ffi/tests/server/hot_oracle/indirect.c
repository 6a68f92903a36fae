/* A kind of datum that only a C function can put into a new row. */
#include "hot_oracle.h"

#include "access/detoast.h"
#include "utils/memutils.h"

/* Returns a TOAST pointer to a copy of its argument in memory. */
PG_FUNCTION_INFO_V1(indirect);
Datum indirect(PG_FUNCTION_ARGS) {
    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
    struct varatt_indirect target = {PG_DETOAST_DATUM_COPY(PG_GETARG_DATUM(0))};
    struct varlena *pointer = palloc(INDIRECT_POINTER_SIZE);

    SET_VARTAG_EXTERNAL(pointer, VARTAG_INDIRECT);
    memcpy(VARDATA_EXTERNAL(pointer), &target, sizeof(target));
    MemoryContextSwitchTo(caller);
    PG_RETURN_POINTER(pointer);
}
