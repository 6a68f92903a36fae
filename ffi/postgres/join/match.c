#include "join/match.h"

/* A batch in which fewer pairs come before their row's first match costs more than those do one by one. */
#define FEWEST_USEFUL_PAIRS 4

static inline bool has_quals(const Match *match) {
    return match->filter.quals != NIL;
}

static inline const StageMethods *filtering(const Match *match) {
    return match->filter.stage.methods;
}

/* Inner rows without a match have no quals to pass, and the server's join applies them itself. */
static inline bool is_idle(const Match *match) {
    return match->join->phase != JOIN_PROBING;
}

static inline uint64 outer_row_of(const Joining *join, int pair) {
    return join->probes * HEAPSCAN_BATCH_ROWS + join->pairs.outer[pair];
}

static inline bool has_later_partners(const Joining *join) {
    return join->kind.stops_at_match && has_repeats(join);
}

static inline bool depends_on_order(const Joining *join) {
    return has_later_partners(join) || join->kind.takes_inner_once ||
           (join->table.rules & HEAPSCAN_JOIN_ALWAYS_UNMATCHED);
}

static List *expressions(const Stage *stage, const Pipeline *pipeline pg_attribute_unused()) {
    return ((const Match *)stage)->filter.quals;
}

static bool prepare(Stage *stage, Pipeline *pipeline, Translator *translator, ColumnUse *use) {
    Match *match = (Match *)stage;
    JoinKind kind = match->join->kind;

    Assert(stage == pipeline->stages);
    if (has_quals(match))
        filtering(match)->prepare(&match->filter.stage, pipeline, translator, use);
    /* The quals are evaluated for pairs that the server would pass over. */
    if (kind.stops_at_match || kind.takes_inner_once)
        mark_constants_ahead(translator, 0);
    match->filter.stage.state = STAGE_READY;
    match->goes_by_row = pipeline->has_row_quals;
    return true;
}

/* Whether a pair would be no match even if it passed the quals. */
static inline bool is_passed_over(const Joining *join, int pair, uint64 matched_outer) {
    if (join->kind.stops_at_match && outer_row_of(join, pair) == matched_outer)
        return true;
    return join->kind.takes_inner_once && *mark_of(&join->table, join->pairs.build[pair]);
}

static void set_marks(const Joining *join, uint64 pairs, uint8 mark) {
    for_each_row (pair, pairs) {
        uint8 *place = mark_of(&join->table, join->pairs.build[pair]);

        /* Other processes may have the cache line too. */
        if (*place != mark)
            *place = mark;
    }
}

/* Finds the matches among pairs that have passed the quals. Returns the pairs without a partner that stay. */
static uint64 settle_in_order(Match *match, uint64 pairs) {
    const Joining *join = match->join;
    uint64 matched_outer = match->matched_outer;
    uint64 unmatched = 0;

    for_each_row (pair, pairs) {
        if (join->pairs.unmatched & ROW_BIT(pair)) {
            unmatched |= (uint64)(outer_row_of(join, pair) != matched_outer) << pair;
        } else if (!is_passed_over(join, pair, matched_outer)) {
            matched_outer = outer_row_of(join, pair);
            match->matches |= ROW_BIT(pair);
            set_marks(join, join->kind.takes_inner_once ? ROW_BIT(pair) : 0, true);
        }
    }
    /* Nothing counts before the batch is finished, as it may run again. */
    set_marks(join, join->kind.takes_inner_once ? match->matches : 0, false);
    return unmatched;
}

static void run(Stage *stage, Pipeline *pipeline) {
    Match *match = (Match *)stage;
    const Joining *join = match->join;
    Batch *batch = &pipeline->batch;
    uint64 unmatched = join->pairs.unmatched;

    match->listing = join->listings;
    match->settled = 0;
    match->matches = 0;
    if (is_idle(match))
        return;
    match->filter.exempt = unmatched;
    if (has_quals(match))
        filtering(match)->run(&match->filter.stage, pipeline);
    if (match->goes_by_row)
        return;

    uint64 passed = batch->passed;

    if (depends_on_order(join)) {
        match->settled = rows_before_first(passed, batch->undecided);
        batch->undecided |= passed & ~match->settled;
        unmatched = settle_in_order(match, match->settled);
    } else {
        match->settled = passed;
        match->matches = passed & ~unmatched;
    }
    batch->passed = unmatched | (join->kind.emits_matches ? match->matches : 0);
    if (batch->passed != passed)
        CALL(heapscan_scan_retain, pipeline->evaluation.library, batch->passed | batch->undecided);
}

/* Those that the server would not have looked at. */
static uint64 pairs_after_matches(const Match *match) {
    uint64 later = 0;

    for_each_row (pair, has_later_partners(match->join) ? match->matches : 0)
        later |= later_partners(&match->join->pairs, pair);
    return later;
}

static void note_matches(Match *match, uint64 pairs) {
    Joining *join = match->join;
    int last = pg_leftmost_one_pos64(pairs);

    match->matched_outer = outer_row_of(join, last);
    set_marks(join, join->table.has_marks ? pairs : 0, true);
    if (join->kind.stops_at_match)
        skip_partners(join, last);
}

static void finish(Stage *stage, Pipeline *pipeline) {
    Match *match = (Match *)stage;
    Batch *batch = &pipeline->batch;

    if (is_idle(match))
        return;

    uint64 in_vain = pairs_after_matches(match);

    if (match->matches != 0)
        note_matches(match, match->matches);
    if (in_vain != 0 && pg_popcount64(batch->offered & ~in_vain) < FEWEST_USEFUL_PAIRS)
        pipeline->policy.handed_back += pg_popcount64(in_vain);
    batch->ahead &= ~in_vain;
    match->filter.removed &= ~in_vain;
    if (has_quals(match))
        filtering(match)->finish(&match->filter.stage, pipeline);
}

static bool accepts_row(Stage *stage, Pipeline *pipeline, int row) {
    Match *match = (Match *)stage;
    Joining *join = match->join;
    int pair = join->pair;

    if (is_idle(match) || (match->listing == join->listings && (match->settled & ROW_BIT(pair))))
        return true;
    if (join->pairs.unmatched & ROW_BIT(pair))
        return outer_row_of(join, pair) != match->matched_outer;
    if (is_passed_over(join, pair, match->matched_outer))
        return false;
    if (has_quals(match) && !filtering(match)->accepts_row(&match->filter.stage, pipeline, row))
        return false;
    note_matches(match, ROW_BIT(pair));
    if (join->kind.stops_at_match && !join->is_streaming)
        pipeline->batch.ahead &= ~later_partners(&join->pairs, pair);
    return join->kind.emits_matches;
}

static List *row_expressions(const Stage *stage) {
    const Match *match = (const Match *)stage;

    return filtering(match)->row_expressions(&match->filter.stage);
}

void match_init(Match *match, Joining *join, PlanState *node, List *quals) {
    static const StageMethods methods = {.expressions = expressions,
                                         .prepare = prepare,
                                         .run = run,
                                         .finish = finish,
                                         .accepts_row = accepts_row,
                                         .row_expressions = row_expressions};

    match->stage.methods = &methods;
    match->join = join;
    filter_init(&match->filter, node, quals, NIL);
    match->filter.may_skip_rows = true;
}
