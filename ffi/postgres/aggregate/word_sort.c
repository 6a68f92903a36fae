#include "aggregate/word_sort.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "translate/functions.h"

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

WordOrder word_order_of(Oid sort_operator, Oid type) {
    NativeFunction native;

    if (!get_typbyval(type) || !find_native_function(get_opcode(sort_operator), InvalidOid, &native))
        return (WordOrder){0};
    return (WordOrder){.length = get_typlen(type),
                       .is_float =
                           native.arguments[0] == HEAPSCAN_TYPE_FLOAT4 || native.arguments[0] == HEAPSCAN_TYPE_FLOAT8,
                       .is_descending = native.scalar == HEAPSCAN_SCALAR_GREATER};
}

/* An unsigned number in the values' order. */
static inline uint64 rank_of(WordOrder order, Datum value) {
    int64 word = glue_word(value, order.length);

    /* A float has a sign and a magnitude, so the negative ones run backwards. */
    if (order.is_float && word < 0)
        word ^= PG_INT64_MAX;
    return (uint64)word ^ (order.is_descending ? PG_INT64_MAX : PG_INT64_MIN);
}

/* A radix sort from the lowest digit up, which leaves out the digits that all values share. */
Datum *sort_words(WordOrder order, Datum *values, Datum *spare, size_t count) {
    uint64 differing = 0;

    for (size_t i = 1; i < count; i++)
        differing |= rank_of(order, values[i]) ^ rank_of(order, values[0]);
    while (differing != 0) {
        int shift = pg_rightmost_one_pos64(differing);
        size_t starts[DIGITS + 1] = {0};
        Datum *sorted = spare;

        CHECK_FOR_INTERRUPTS();
        for (size_t i = 0; i < count; i++)
            starts[(rank_of(order, values[i]) >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < count; i++)
            sorted[starts[(rank_of(order, values[i]) >> shift) % DIGITS]++] = values[i];
        spare = values;
        values = sorted;
        differing &= ~((uint64)(DIGITS - 1) << shift);
    }
    return values;
}
