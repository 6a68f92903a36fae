/* The rows of one group that wait for a call with its own order. */
#ifndef HEAPSCAN_AGGREGATE_COLLECTED_H
#define HEAPSCAN_AGGREGATE_COLLECTED_H

#include "glue/glue.h"

/* Some rows: all their values, and then a byte for each that says whether it is NULL. */
typedef struct Piece {
    struct Piece *next;  /* The pieces form a ring, and a group points to its last. */
    int count, capacity; /* Of values. */
    Datum values[FLEXIBLE_ARRAY_MEMBER];
} Piece;

#define FIRST_PIECE_ROWS 2
/* The allocator rounds no larger piece up. */
#define LARGE_PIECE_VALUES 1024

static inline bool *nulls_of(const Piece *piece) {
    return (bool *)&piece->values[piece->capacity];
}

/* Makes room for a row of so many values. `last` is NULL for a group without rows. */
static inline Piece *piece_with_room(Piece **last, int width, MemoryContext memory) {
    Piece *full = *last;

    if (likely(full != NULL && full->count < full->capacity))
        return full;

    int capacity =
        full == NULL ? FIRST_PIECE_ROWS * width : full->capacity * (full->capacity < LARGE_PIECE_VALUES ? 2 : 1);
    Piece *piece = MemoryContextAlloc(memory, offsetof(Piece, values) + capacity * (sizeof(Datum) + sizeof(bool)));

    *piece = (Piece){.next = full != NULL ? full->next : piece, .capacity = capacity};
    if (full != NULL)
        full->next = piece;
    return *last = piece;
}

#define for_each_piece(piece, last)                                                                                    \
    for (const Piece *piece = (last) != NULL ? (last)->next : NULL; piece != NULL;                                     \
         piece = piece != (last) ? piece->next : NULL)

#endif
