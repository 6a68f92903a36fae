/*
 * The stage that decides which of a join's pairs are matches, by its quals, and what follows from that for its kind.
 *
 * A pair that comes after its outer row's first match may have to go, and a row's pair without a partner stays only if
 * none was a match. So pairs are settled in their order: in the batch up to the first undecided one, and from there one
 * by one.
 */
#ifndef HEAPSCAN_JOIN_MATCH_H
#define HEAPSCAN_JOIN_MATCH_H

#include "filter/filter.h"
#include "join/join.h"

typedef struct Match {
    Stage stage;
    Joining *join;
    Filter filter;
    bool goes_by_row;     /* The server has a part in each pair's quals. */
    uint64 matched_outer; /* The last outer row that has had a match, counting through all probes. */

    /* The current batch. */
    uint64 listing;
    uint64 settled, matches;
} Match;

/* Whether a join needs one. */
static inline bool has_matching_work(const Joining *join, List *quals) {
    return quals != NIL || marks_inner_rows(join->kind);
}

extern void match_init(Match *match, Joining *join, PlanState *node, List *quals);

#endif
