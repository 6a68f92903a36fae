#include "planner/outputs.h"

#include "nodes/nodeFuncs.h"

typedef struct Reads {
    int varno; /* OUTER_VAR or INNER_VAR */
    Bitmapset *positions;
} Reads;

static bool note_vars(Node *node, void *context) {
    Reads *reads = context;

    if (node == NULL)
        return false;
    if (IsA(node, Var) && ((Var *)node)->varno == reads->varno)
        reads->positions = bms_add_member(reads->positions, ((Var *)node)->varattno);
    return expression_tree_walker(node, note_vars, reads);
}

static void note_keys(Reads *reads, const AttrNumber *keys, int count) {
    for (int i = 0; i < count; i++)
        reads->positions = bms_add_member(reads->positions, keys[i]);
}

/* False for a kind of node that is not known here, which may read anything. */
static bool note_reads(const Plan *parent, Reads *reads) {
    ListCell *cell;

    switch (nodeTag(parent)) {
    case T_Agg:
        if (((const Agg *)parent)->groupingSets != NIL)
            return false;
        note_keys(reads, ((const Agg *)parent)->grpColIdx, ((const Agg *)parent)->numCols);
        break;
    case T_Group:
        note_keys(reads, ((const Group *)parent)->grpColIdx, ((const Group *)parent)->numCols);
        break;
    case T_NestLoop:
        foreach (cell, ((const NestLoop *)parent)->nestParams)
            note_vars((Node *)lfirst_node(NestLoopParam, cell)->paramval, reads);
        note_vars((Node *)((const Join *)parent)->joinqual, reads);
        break;
    case T_HashJoin:
        note_vars((Node *)((const HashJoin *)parent)->hashclauses, reads);
        note_vars((Node *)((const HashJoin *)parent)->hashkeys, reads);
        note_vars((Node *)((const Join *)parent)->joinqual, reads);
        break;
    case T_MergeJoin:
        note_vars((Node *)((const MergeJoin *)parent)->mergeclauses, reads);
        note_vars((Node *)((const Join *)parent)->joinqual, reads);
        break;
    case T_Result:
    case T_ProjectSet:
        break;
    default:
        return false;
    }
    note_vars((Node *)parent->targetlist, reads);
    note_vars((Node *)parent->qual, reads);
    return true;
}

List *outputs_read(const Plan *parent, const Plan *child) {
    Reads reads = {.varno = parent && parent->righttree == child ? INNER_VAR : OUTER_VAR};
    bool known = parent && note_reads(parent, &reads);
    List *positions = NIL;

    for (int position = 1; position <= list_length(child->targetlist); position++)
        if (!known || bms_is_member(position, reads.positions))
            positions = lappend_int(positions, position);
    return positions;
}
