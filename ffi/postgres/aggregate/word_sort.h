/* Sorting values that are passed by value. The server's sort then only checks their order. */
#ifndef HEAPSCAN_AGGREGATE_WORD_SORT_H
#define HEAPSCAN_AGGREGATE_WORD_SORT_H

#include "glue/glue.h"

typedef struct WordOrder {
    int16 length; /* 0 if the order is not known here. */
    bool is_float, is_descending;
} WordOrder;

extern WordOrder word_order_of(Oid sort_operator, Oid type);

/* A NaN may end up out of place. `spare` has room for as many values. Returns whichever of the two has the result. */
extern Datum *sort_words(WordOrder order, Datum *values, Datum *spare, size_t count);

#endif
