#include "glue/errors.h"

void glue_raise(const heapscan_error *failure, Relation relation, BlockNumber block) {
    if (failure->status == HEAPSCAN_OVERFLOW)
        ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE), errmsg("value out of range: overflow"));
    if (failure->status != HEAPSCAN_DAMAGED)
        elog(ERROR, "heapscan: %s", failure->message);
    if (relation == NULL)
        ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("%s", failure->message));
    ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
            errmsg("damaged page in relation \"%s\", block %u%s: %s", RelationGetRelationName(relation), block,
                   failure->line ? psprintf(", line %u", failure->line) : "", failure->message));
}
