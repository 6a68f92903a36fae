/* What each kind of join does with its rows. */
#ifndef HEAPSCAN_PLAN_JOIN_KINDS_H
#define HEAPSCAN_PLAN_JOIN_KINDS_H

#include "glue/glue.h"

#include "nodes/plannodes.h"

typedef struct JoinKind {
    const char *name;
    bool emits_matches;
    bool fills_outer;      /* It emits the outer rows without a match. */
    bool fills_inner;      /* Likewise the inner ones. */
    bool stops_at_match;   /* An outer row's search ends at its first. */
    bool takes_inner_once; /* An inner row that has a match gets no other. */
} JoinKind;

static inline JoinKind kind_of_type(JoinType type) {
    switch (type) {
    case JOIN_INNER:
        return (JoinKind){.name = "Inner", .emits_matches = true};
    case JOIN_LEFT:
        return (JoinKind){.name = "Left", .emits_matches = true, .fills_outer = true};
    case JOIN_RIGHT:
        return (JoinKind){.name = "Right", .emits_matches = true, .fills_inner = true};
    case JOIN_FULL:
        return (JoinKind){.name = "Full", .emits_matches = true, .fills_outer = true, .fills_inner = true};
    case JOIN_SEMI:
        return (JoinKind){.name = "Semi", .emits_matches = true, .stops_at_match = true};
    case JOIN_ANTI:
        return (JoinKind){.name = "Anti", .fills_outer = true, .stops_at_match = true};
#if PG_VERSION_NUM >= 160000
    case JOIN_RIGHT_ANTI:
        return (JoinKind){.name = "Right Anti", .fills_inner = true};
#endif
#if PG_VERSION_NUM >= 180000
    case JOIN_RIGHT_SEMI:
        return (JoinKind){.name = "Right Semi", .emits_matches = true, .takes_inner_once = true};
#endif
    default:
        elog(ERROR, "unrecognized join type: %d", (int)type);
    }
}

static inline JoinKind kind_of_join(const Join *join) {
    JoinKind kind = kind_of_type(join->jointype);

    kind.stops_at_match |= join->inner_unique;
    return kind;
}

static inline bool marks_inner_rows(JoinKind kind) {
    return kind.fills_inner || kind.takes_inner_once;
}

#endif
