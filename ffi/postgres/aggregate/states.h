/* Where a group's states are: the library's in its words, and the server's among its extras. */
#ifndef HEAPSCAN_AGGREGATE_STATES_H
#define HEAPSCAN_AGGREGATE_STATES_H

#include "aggregate/grouping.h"

/* The replaced aggregate, ready to work on this grouping's states. */
static inline AggState *server_for(const Grouping *grouping) {
    keep_states_in(grouping->server, grouping->extras_context);
    return grouping->server;
}

/* Extras are one for each transition, and then one for each column. NULL until the group needs one. */
static inline ServerState *existing_extras(const Grouping *grouping, uint32 group) {
    return grouping->extras_word < 0 ? NULL : (ServerState *)grouping_words(grouping)[group + grouping->extras_word];
}

extern ServerState *make_extras(Grouping *grouping, uint32 group);

static inline ServerState *extras_of(Grouping *grouping, uint32 group) {
    ServerState *extras = existing_extras(grouping, group);

    return likely(extras != NULL) ? extras : make_extras(grouping, group);
}

static inline uint64 *state_of(const Transition *transition, uint32 group) {
    return grouping_words(transition->grouping) + group + transition->first_word;
}

#endif
