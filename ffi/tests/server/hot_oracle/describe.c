/* From the catalog to the library's description of a table's indexes. */
#include "hot_oracle.h"

#include "access/amapi.h"
#include "access/genam.h"
#include "access/sysattr.h"
#include "catalog/pg_am.h"
#include "catalog/pg_index.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

static void append(heapscan_column_list *list, uint32 column) {
    if (list->columns == NULL)
        list->columns = palloc((MaxHeapAttributeNumber + 1) * sizeof(uint32));
    ((uint32 *)list->columns)[list->count++] = column;
}

/* The server too reads the tree from the catalog, before constants are folded. Returns whether there is one. */
static bool list_inputs(Relation index, AttrNumber tree, heapscan_column_list *inputs) {
    bool is_null;
    Datum stored = SysCacheGetAttr(INDEXRELID, index->rd_indextuple, tree, &is_null);
    Bitmapset *read = NULL;

    if (is_null)
        return false;
    pull_varattnos(stringToNode(TextDatumGetCString(stored)), 1, &read);
    for (int member = -1; (member = bms_next_member(read, member)) >= 0;) {
        AttrNumber number = member + FirstLowInvalidHeapAttributeNumber;

        append(inputs, number == 0 ? HEAPSCAN_WHOLE_ROW : (uint32)number - 1);
    }
    return true;
}

static heapscan_index describe_index(Relation table, Relation index) {
    Form_pg_index form = index->rd_index;
    heapscan_index description = {0};

    for (int i = 0; i < form->indnatts; i++) {
        uint32 column = form->indkey.values[i] == 0 ? HEAPSCAN_EXPRESSION : (uint32)form->indkey.values[i] - 1;

        append(i < form->indnkeyatts ? &description.keys : &description.included, column);
        if (column != HEAPSCAN_EXPRESSION && index_can_return(index, i + 1))
            append(&description.returnable, column);
    }
    list_inputs(index, Anum_pg_index_indexprs, &description.expression_inputs);
    if (list_inputs(index, Anum_pg_index_indpred, &description.predicate_inputs))
        description.flags |= HEAPSCAN_INDEX_PARTIAL;
    if (form->indisunique)
        description.flags |= HEAPSCAN_INDEX_UNIQUE;
    if (RelationGetRelid(index) == RelationGetReplicaIndex(table))
        description.flags |= HEAPSCAN_INDEX_REPLICA_IDENTITY;
    /* B-trees return all their columns, so they offer a comparison that must never be used. */
    if (index->rd_rel->relam == HASH_AM_OID || index->rd_rel->relam == BTREE_AM_OID)
        description.flags |= HEAPSCAN_INDEX_OWN_COMPARISON;
#if PG_VERSION_NUM >= 160000
    if (index->rd_indam->amsummarizing)
        description.flags |= HEAPSCAN_INDEX_SUMMARIZING;
#endif
    return description;
}

Table describe_table(Relation relation) {
    List *oids = RelationGetIndexList(relation);
    Table table = {.relation = relation,
                   .index_count = list_length(oids),
                   .indexes = palloc(list_length(oids) * sizeof(Relation)),
                   .descriptions = palloc(list_length(oids) * sizeof(heapscan_index))};

    for (int i = 0; i < table.index_count; i++) {
        table.indexes[i] = index_open(list_nth_oid(oids, i), AccessShareLock);
        table.descriptions[i] = describe_index(relation, table.indexes[i]);
    }
    return table;
}

void close_indexes(const Table *table) {
    for (int i = 0; i < table->index_count; i++)
        index_close(table->indexes[i], AccessShareLock);
}

heapscan_decider *start_decision(const Table *table, uint32 flags, HeapTuple old, HeapTuple new,
                                 const heapscan_decision **decision) {
    heapscan_layout *layout = glue_layout(RelationGetDescr(table->relation));
    size_t size = heapscan_decider_size(layout, table->descriptions, table->index_count);
    heapscan_decider *decider;

    if (table->relation->rd_rel->relreplident == REPLICA_IDENTITY_FULL)
        flags |= HEAPSCAN_DECIDER_FULL_IDENTITY;
    CALL(heapscan_decider_init, palloc(size), size, layout, table->descriptions, table->index_count, flags, &decider);
    CALL(heapscan_decider_start, decider, old->t_data, old->t_len, new->t_data, new->t_len, decision);
    return decider;
}
