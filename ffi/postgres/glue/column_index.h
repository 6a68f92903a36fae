/* Where each column is in some list of them. A search of that list would cost a wide table more than its rows do. */
#ifndef HEAPSCAN_GLUE_COLUMN_INDEX_H
#define HEAPSCAN_GLUE_COLUMN_INDEX_H

#include "postgres.h"

#include "access/sysattr.h"
#include "nodes/primnodes.h"

static inline Expr *without_relabeling(Expr *expression) {
    while (IsA(expression, RelabelType))
        expression = ((RelabelType *)expression)->arg;
    return expression;
}

typedef struct ColumnIndex {
    List *by_number; /* For each column number, a list of integers: a side and a place, in turns. */
} ColumnIndex;

static inline int number_in_index(const Var *column) {
    return column->varattno - FirstLowInvalidHeapAttributeNumber;
}

/* -1 if it has not been noted. */
static inline int place_of_column(const ColumnIndex *index, const Var *column) {
    int number = number_in_index(column);
    const List *sides = number < list_length(index->by_number) ? list_nth(index->by_number, number) : NIL;

    for (int i = 0; i < list_length(sides); i += 2)
        if (list_nth_int(sides, i) == column->varno)
            return list_nth_int(sides, i + 1);
    return -1;
}

static inline void note_column(ColumnIndex *index, const Var *column, int place) {
    int number = number_in_index(column);

    while (list_length(index->by_number) <= number)
        index->by_number = lappend(index->by_number, NIL);

    ListCell *sides = list_nth_cell(index->by_number, number);

    lfirst(sides) = lappend_int(lappend_int(lfirst(sides), column->varno), place);
}

#endif
