/* Which of the server's variables are the columns of a library's plan. */
#ifndef HEAPSCAN_TRANSLATE_COLUMNS_H
#define HEAPSCAN_TRANSLATE_COLUMNS_H

#include "glue/glue.h"

#include "glue/column_index.h"

typedef struct ColumnMap {
    TupleDesc descriptor; /* Of the library's columns. */

    /* They are these Vars, each known by its side and its number: OUTER_VAR and INNER_VAR both have a column 1. */
    List *variables;
    ColumnIndex index;
    int whole_side; /* Instead, unless it is 0, all columns of this `varno` in their order. */
} ColumnMap;

/* For a table or a scan tuple. */
static inline ColumnMap map_whole_side(int varno, TupleDesc descriptor) {
    return (ColumnMap){.descriptor = descriptor, .whole_side = varno};
}

/* For the columns that an expression, or a list of them, reads of any side. */
extern ColumnMap map_columns_of(void *expressions);

/* The library's column, counting from 0, that an expression is; or -1. */
extern int mapped_column(const ColumnMap *map, Expr *expression);

/* Those that an expression, or a list of them, reads. */
extern Bitmapset *mapped_columns(const ColumnMap *map, void *expressions);

/* Whether it is a column of some side, and no system column or whole row. */
extern bool is_column(Expr *expression);

#endif
