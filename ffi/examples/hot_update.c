// Decides three updates of a table (id int PRIMARY KEY, email text) that has an index on lower(email).
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "heapscan.h"

enum { ID, EMAIL, COLUMN_COUNT };

typedef struct {
    int id;
    const char *email;
} Row;

static heapscan_error error;

static void check(heapscan_status status) {
    if (status != HEAPSCAN_OK) {
        fprintf(stderr, "hot_update: %s\n", error.message);
        exit(1);
    }
}

// A storage engine has its tuples already. Here they are formed on the spot.
static size_t form(const heapscan_layout *layout, Row row, void *tuple, size_t capacity) {
    heapscan_value values[] = {
        {.kind = HEAPSCAN_VALUE_WORD, .word = row.id},
        {.kind = HEAPSCAN_VALUE_BYTES, .bytes = row.email, .length = strlen(row.email)},
    };
    size_t length;
    check(heapscan_tuple_form(layout, values, COLUMN_COUNT, NULL, tuple, capacity, &length, &error));
    return length;
}

static bool same_in_lower_case(const char *a, const char *b) {
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b))
        a++, b++;
    return *a == *b;
}

// Prints the decision, and returns whether the update can be HOT.
static bool update(const heapscan_layout *layout, heapscan_decider *decider, Row old, Row new) {
    uint64_t old_tuple[16], new_tuple[16];
    size_t old_length = form(layout, old, old_tuple, sizeof old_tuple);
    size_t new_length = form(layout, new, new_tuple, sizeof new_tuple);
    const heapscan_decision *decision;

    check(heapscan_decider_start(decider, old_tuple, old_length, new_tuple, new_length, &decision, &error));
    // The library is not on the stack in this loop, so the host may raise its own errors here.
    while (decision->question.kind != HEAPSCAN_QUESTION_NONE) {
        heapscan_answer answer = HEAPSCAN_ANSWER_UNKNOWN;
        if (decision->question.kind == HEAPSCAN_QUESTION_SAME_RESULTS)
            answer = same_in_lower_case(old.email, new.email) ? HEAPSCAN_ANSWER_YES : HEAPSCAN_ANSWER_NO;
        check(heapscan_decider_answer(decider, answer, &error));
    }
    printf("(%d, %s) to (%d, %s): %s, %s lock\n", old.id, old.email, new.id, new.email,
           decision->can_be_hot ? "HOT" : "not HOT", decision->key_changed ? "exclusive" : "no-key");
    return decision->can_be_hot;
}

int main(void) {
    heapscan_column columns[] = {
        {.length = 4, .alignment = 4, .flags = HEAPSCAN_COLUMN_BY_VALUE},
        {.length = -1, .alignment = 4},
    };
    heapscan_layout *layout;
    size_t size = heapscan_layout_size(columns, COLUMN_COUNT);
    void *layout_memory = malloc(size);
    check(heapscan_layout_init(layout_memory, size, columns, COLUMN_COUNT, &layout, &error));

    uint32_t id = ID, email = EMAIL, expression = HEAPSCAN_EXPRESSION;
    heapscan_index indexes[] = {
        {.keys = {&id, 1}, .flags = HEAPSCAN_INDEX_UNIQUE | HEAPSCAN_INDEX_REPLICA_IDENTITY},
        {.keys = {&expression, 1}, .expression_inputs = {&email, 1}},
    };
    heapscan_decider *decider;
    size = heapscan_decider_size(layout, indexes, 2);
    void *decider_memory = malloc(size);
    check(heapscan_decider_init(decider_memory, size, layout, indexes, 2, HEAPSCAN_DECIDER_EXPANDED, &decider, &error));

    Row ann = {1, "ann@example.com"};
    bool as_expected = update(layout, decider, ann, (Row){1, "Ann@example.com"}) &&
                       !update(layout, decider, ann, (Row){1, "bob@example.com"}) &&
                       !update(layout, decider, ann, (Row){2, "ann@example.com"});
    free(decider_memory);
    free(layout_memory);
    return as_expected ? 0 : 1;
}
