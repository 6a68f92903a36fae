/* Expressions whose values go to the server's code as datums: the arguments of its functions, aggregates and hashes. */
#ifndef HEAPSCAN_TRANSLATE_ARGUMENTS_H
#define HEAPSCAN_TRANSLATE_ARGUMENTS_H

#include "translate/translate.h"

typedef struct Argument {
    heapscan_expr node;
    int column;                /* -1 unless it is a plain column, whose datums go on as they are stored. */
    RuntimeConstant *constant; /* NULL unless it is one. */
    int16 length;
    bool by_value;
    Datum *computed; /* For any other: room for its datums. */

    /* In the current batch, once they are fetched. */
    const Datum *datums;
    uint64 nulls;
} Argument;

typedef struct Arguments {
    int count;
    bool are_computed; /* Some of them. */

    /* Images are a memo's keys: equal only where the arguments are the same to the bit. There may be none. */
    int image_count;
    heapscan_expr *images;
    heapscan_type *image_types;

    Argument each[FLEXIBLE_ARRAY_MEMBER];
} Arguments;

/* NULL if one of them cannot be translated. */
extern Arguments *translate_arguments(Translator *translator, List *sources, bool with_images);

static inline NullableDatum argument_at(const Argument *argument, int row) {
    return (NullableDatum){argument->datums[argument->constant != NULL ? 0 : row], argument->nulls >> row & 1};
}

#endif
