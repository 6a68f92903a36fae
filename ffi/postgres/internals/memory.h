/* The fields of a memory context. */
#ifndef HEAPSCAN_INTERNALS_MEMORY_H
#define HEAPSCAN_INTERNALS_MEMORY_H

#include "glue/server.h"

#include "nodes/execnodes.h"
#include "utils/memutils.h"

static inline bool memory_is_unused(const MemoryContextData *memory) {
    return memory->isReset;
}

/* MemoryContextReset, without its call if there is nothing to do. */
static inline void reset_if_used(MemoryContext memory) {
    if (!memory_is_unused(memory))
        MemoryContextReset(memory);
}

/* Without its children. */
static inline Size memory_allocated(const MemoryContextData *memory) {
    return memory->mem_allocated;
}

/* A reset costs as much as a cheap call does, so it waits until the rows' garbage has outgrown the first block. */
static inline void free_row_garbage(ExprContext *context) {
    MemoryContext garbage = context->ecxt_per_tuple_memory;

    if (garbage->mem_allocated > ALLOCSET_DEFAULT_INITSIZE || garbage->firstchild != NULL || garbage->reset_cbs != NULL)
        MemoryContextReset(garbage);
}

/* The argument of a context's reset callback with this function, or NULL. The callback must not care when it runs. */
static inline void *find_callback_argument(MemoryContext memory, MemoryContextCallbackFunction function) {
    MemoryContextCallback **first = &memory->reset_cbs;
    MemoryContextCallback **link = first;

    while (*link != NULL && (*link)->func != function)
        link = &(*link)->next;

    MemoryContextCallback *found = *link;

    if (found == NULL)
        return NULL;
    /* New callbacks go in front, and this one may be asked for at every row. */
    if (link != first) {
        *link = found->next;
        found->next = *first;
        *first = found;
    }
    return found->arg;
}

#endif
