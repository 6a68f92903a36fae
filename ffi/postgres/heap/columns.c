#include "heap/columns.h"

#include "optimizer/optimizer.h"

Bitmapset *columns_of(const ScanState *node, List *expressions) {
    int count = RelationGetDescr(node->ss_currentRelation)->natts;
    int member = -1;
    Bitmapset *attributes = NULL, *columns = NULL;

    pull_varattnos((Node *)expressions, ((Scan *)node->ps.plan)->scanrelid, &attributes);
    while ((member = bms_next_member(attributes, member)) >= 0) {
        AttrNumber attribute = member + FirstLowInvalidHeapAttributeNumber;

        if (attribute == InvalidAttrNumber)
            return bms_add_range(NULL, 0, count - 1);
        if (attribute > 0)
            columns = bms_add_member(columns, attribute - 1);
    }
    return columns;
}

Depth depth_of(const ScanState *node, const Bitmapset *columns) {
    Depth depth = {.columns = bms_is_empty(columns) ? 0 : bms_prev_member(columns, -1) + 1};

    for (int column = 0; column < depth.columns; column++)
        depth.varying += TupleDescAttr(RelationGetDescr(node->ss_currentRelation), column)->attlen < 0;
    return depth;
}
