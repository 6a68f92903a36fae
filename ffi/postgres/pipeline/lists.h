/*
 * The arrays of ANY and ALL, hashed for the library.
 *
 * The server stops at a row's first match, so its search may cost next to nothing however long the array is. An array
 * is therefore hashed only when rows have waited for several times as long as that takes.
 */
#ifndef HEAPSCAN_PIPELINE_LISTS_H
#define HEAPSCAN_PIPELINE_LISTS_H

#include "translate/translate.h"

#include "portability/instr_time.h"

typedef struct HashedList {
    const RuntimeConstant *first_user;
    bool is_made;
    heapscan_list *hashed; /* NULL even then if the array is too long. The server evaluates each row that reaches it. */

    /* Before it is made. */
    int rows_waited;
    bool has_due_time;
    instr_time waits_since;
    double seconds_to_wait;
} HashedList;

/* All scans of a statement get the same one for an array that is fixed, as those of a table's partitions do. */
extern HashedList *find_list(EState *estate, const RuntimeConstant *constant);

extern void list_set_due_time(HashedList *list, NullableDatum array);
extern bool list_is_due(const HashedList *list);

/* The array is detoasted. It and the current memory context must last until `list_forget`. */
extern void list_hash(HashedList *list, Datum array);

extern void list_forget(HashedList *list);

#endif
