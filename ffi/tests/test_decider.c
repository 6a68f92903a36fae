// The HOT-update decision. Its rules are tested in Rust and against a server; this is about the boundary.
#include "fixture.h"

#define LIST(...)                                                                                                      \
    { (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__})) }
#define KEY (HEAPSCAN_INDEX_UNIQUE | HEAPSCAN_INDEX_REPLICA_IDENTITY)

typedef struct {
    void *bytes;
    size_t length;
} Tuple;

static Tuple row(int id, heapscan_value label, int amount) {
    heapscan_value values[] = {word(id), label, word(amount)};
    Tuple tuple = {allocate(256), 0};
    OK(heapscan_tuple_form, table_layout(), values, COLUMN_COUNT, NULL, tuple.bytes, 256, &tuple.length);
    return tuple;
}

static heapscan_decider *decider_of(const heapscan_index *indexes, size_t count, uint32_t flags) {
    heapscan_layout *layout = table_layout();
    heapscan_decider *decider;
    size_t size = heapscan_decider_size(layout, indexes, count);
    OK(heapscan_decider_init, allocate(size), size, layout, indexes, count, flags, &decider);
    return decider;
}

static const heapscan_decision *start(heapscan_decider *decider, Tuple old, Tuple new) {
    const heapscan_decision *decision;
    OK(heapscan_decider_start, decider, old.bytes, old.length, new.bytes, new.length, &decision);
    return decision;
}

TEST(the_released_mode_decides_without_questions) {
    uint32_t id = ID;
    heapscan_index indexes[] = {{.keys = {&id, 1}, .flags = KEY},
                                {.keys = LIST(AMOUNT), .flags = HEAPSCAN_INDEX_SUMMARIZING}};
    heapscan_decider *decider = decider_of(indexes, 2, 0);
    id = LABEL; // The decider has its own copy.

    const heapscan_decision *decision = start(decider, row(1, text("a"), 10), row(1, text("b"), 20));
    CHECK(decision->question.kind == HEAPSCAN_QUESTION_NONE && decision->can_be_hot);
    CHECK(!decision->key_changed && !decision->logs_old_identity);
    CHECK(!decision->needs_entry[0] && decision->needs_entry[1]);
    CHECK(decision->columns[ID] == HEAPSCAN_CHANGE_UNCHANGED && decision->columns[AMOUNT] == HEAPSCAN_CHANGE_CHANGED);
    CHECK(decision->columns[LABEL] == HEAPSCAN_CHANGE_NOT_COMPARED);

    decision = start(decider, row(1, text("a"), 10), row(2, text("a"), 10));
    CHECK(!decision->can_be_hot && decision->key_changed && decision->logs_old_identity);
    CHECK(decision->needs_entry[0] && decision->needs_entry[1]);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_decider_answer, decider, HEAPSCAN_ANSWER_YES);
}

TEST(a_value_out_of_line_goes_to_the_host) {
    // Three bytes, as value 77 of relation 88.
    static const unsigned char pointer[] = {1, 18, 7, 0, 0, 0, 3, 0, 0, 0, 77, 0, 0, 0, 88, 0, 0, 0};
    heapscan_value toasted = {.kind = HEAPSCAN_VALUE_VARLENA, .bytes = pointer, .length = sizeof pointer};
    uint32_t flags = HEAPSCAN_DECIDER_EXPANDED | HEAPSCAN_DECIDER_ALL_COLUMNS | HEAPSCAN_DECIDER_FULL_IDENTITY;
    heapscan_decider *decider = decider_of(NULL, 0, flags);

    for (heapscan_answer answer = HEAPSCAN_ANSWER_UNKNOWN; answer <= HEAPSCAN_ANSWER_NO; answer++) {
        const heapscan_decision *decision = start(decider, row(1, toasted, 10), row(1, text("abc"), 10));
        heapscan_question question = decision->question;
        CHECK(question.kind == HEAPSCAN_QUESTION_SAME_IMAGE && question.column == LABEL);
        CHECK(memcmp((void *)(uintptr_t)question.old_value, pointer, sizeof pointer) == 0);
        CHECK(holds_text(question.new_value, "abc"));
        GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_decider_answer, decider, 3);
        OK(heapscan_decider_answer, decider, answer);
        CHECK(decision->question.kind == HEAPSCAN_QUESTION_NONE && decision->logs_old_identity);
        CHECK(decision->columns[LABEL] ==
              (answer == HEAPSCAN_ANSWER_YES ? HEAPSCAN_CHANGE_SAME_IMAGE : HEAPSCAN_CHANGE_CHANGED));
    }
}

TEST(a_refused_start_closes_the_open_question) {
    heapscan_index index = {.keys = LIST(ID), .predicate_inputs = LIST(AMOUNT), .flags = HEAPSCAN_INDEX_PARTIAL};
    heapscan_decider *decider = decider_of(&index, 1, HEAPSCAN_DECIDER_EXPANDED);
    Tuple tuple = row(1, text("a"), 10);
    const heapscan_decision *decision = start(decider, tuple, row(1, text("a"), 20));
    CHECK(decision->question.kind == HEAPSCAN_QUESTION_NEW_ROW_MATCHES);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_decider_start, decider, NULL, 0, tuple.bytes, tuple.length, &decision);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_decider_answer, decider, HEAPSCAN_ANSWER_YES);
    CHECK(decision->columns == NULL);
}

TEST(questions_about_an_index_come_one_by_one) {
    heapscan_index indexes[] = {{.keys = LIST(ID), .flags = KEY},
                                {.keys = LIST(HEAPSCAN_EXPRESSION, LABEL),
                                 .expression_inputs = LIST(HEAPSCAN_WHOLE_ROW),
                                 .predicate_inputs = LIST(AMOUNT),
                                 .flags = HEAPSCAN_INDEX_PARTIAL | HEAPSCAN_INDEX_OWN_COMPARISON}};
    heapscan_question_kind kinds[] = {HEAPSCAN_QUESTION_NEW_ROW_MATCHES, HEAPSCAN_QUESTION_OLD_ROW_MATCHES,
                                      HEAPSCAN_QUESTION_SAME_ENTRIES, HEAPSCAN_QUESTION_SAME_RESULTS};
    heapscan_decider *decider = decider_of(indexes, 2, HEAPSCAN_DECIDER_EXPANDED);
    const heapscan_decision *decision = start(decider, row(1, text("a"), 10), row(1, text("b"), 20));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        CHECK(decision->question.kind == kinds[i] && decision->question.index == 1 && !decision->can_be_hot);
        CHECK(kinds[i] != HEAPSCAN_QUESTION_SAME_ENTRIES ||
              (decision->question.key == 1 && decision->question.column == LABEL));
        OK(heapscan_decider_answer, decider, HEAPSCAN_ANSWER_YES);
    }
    CHECK(decision->question.kind == HEAPSCAN_QUESTION_NONE && decision->can_be_hot && !decision->needs_entry[1]);
}

TEST(returnable_and_included_columns_are_not_asked_about) {
    heapscan_index indexes[] = {
        {.keys = LIST(LABEL), .returnable = LIST(LABEL), .flags = HEAPSCAN_INDEX_OWN_COMPARISON},
        {.keys = LIST(ID), .included = LIST(LABEL), .flags = HEAPSCAN_INDEX_OWN_COMPARISON},
    };
    for (size_t i = 0; i < COUNT_OF(indexes); i++) {
        heapscan_decider *decider = decider_of(&indexes[i], 1, HEAPSCAN_DECIDER_EXPANDED);
        const heapscan_decision *decision = start(decider, row(1, text("a"), 10), row(1, text("b"), 10));
        CHECK(decision->question.kind == HEAPSCAN_QUESTION_NONE && !decision->can_be_hot);
    }
}

TEST(a_decider_refuses_bad_descriptions) {
    heapscan_layout *layout = table_layout();
    heapscan_decider *decider;
    heapscan_index bad[] = {
        {.keys = LIST(COLUMN_COUNT)},
        {.keys = LIST(ID), .predicate_inputs = LIST(AMOUNT)},
        {.keys = LIST(ID), .flags = 1 << 20},
        {.keys = LIST(ID), .reserved = {0, 1}},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_decider_init, allocate(4096), 4096, layout, &bad[i], 1, 0, &decider);
    heapscan_index without_array = {.keys = {NULL, 1}};
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_decider_init, allocate(4096), 4096, layout, &without_array, 1, 0, &decider);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_decider_init, allocate(4096), 4096, layout, NULL, 0, 8, &decider);
    size_t size = heapscan_decider_size(layout, NULL, 0) - 1;
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_decider_init, allocate(size), size, layout, NULL, 0, 0, &decider);
}

TEST(a_failed_start_leaves_no_hot_behind) {
    heapscan_decider *decider = decider_of(&(heapscan_index){.keys = LIST(AMOUNT)}, 1, 0);
    Tuple tuple = row(1, text("a"), 10);
    const heapscan_decision *decision = start(decider, tuple, tuple);
    CHECK(decision->can_be_hot);
    GIVES(HEAPSCAN_DAMAGED, heapscan_decider_start, decider, tuple.bytes, tuple.length, tuple.bytes, tuple.length - 1,
          &decision);
    CHECK(!decision->can_be_hot);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_decider_start, decider, NULL, 0, tuple.bytes, tuple.length, &decision);
    CHECK(start(decider, tuple, tuple)->can_be_hot);
}
