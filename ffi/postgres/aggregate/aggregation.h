/*
 * An aggregate at work: its input goes into a table, and its groups come out.
 *
 * Batch nodes below fold their rows straight into the groups. Rows that they cannot fold are added one by one.
 *
 * Once a hashed aggregate's table is full, the rows of other groups are spilled, and come back in later passes. If a
 * row is refused before that, for a long key, the replaced aggregate gets all that the pass refuses. Either way a group
 * stays whole, and sees its rows in their order. A replaced Sort gets any rows, and aggregate/deferred.h adds them
 * later.
 *
 * An input that comes sorted is streamed. The table closes at a few groups, and the first row that it does not take
 * ends them all. They are returned, and the table starts again with that row.
 */
#ifndef HEAPSCAN_AGGREGATE_AGGREGATION_H
#define HEAPSCAN_AGGREGATE_AGGREGATION_H

#include "aggregate/deferred.h"
#include "aggregate/group_order.h"
#include "aggregate/spill.h"
#include "pipeline/pipeline.h"

/* Where the groups come from that the table does not have, or has only a part of. */
typedef enum Rest {
    REST_NONE,
    REST_SERVER,   /* The replaced aggregate returns them whole, after those of the table. */
    REST_DEFERRED, /* The replaced Sort has their rows. */
    REST_UNREAD,   /* Their rows follow in a sorted input. */
} Rest;

typedef struct Aggregation {
    AggregateOptions options;
    Grouping grouping;
    GroupOrder order;
    Deferred deferred;
    LateJit jit;
    Pipeline *input;   /* NULL if the rows come straight from the node's child. */
    bool keeps_groups; /* For a rescan with the same parameters, as the replaced nodes would. */
    /* Such a rescan has followed a spill. The replaced aggregate gets the rows now, as it may be able to keep them. */
    bool is_read_again;
    Size peak_memory;

    /* These two are made for the first row that is spilled. */
    Spill *spill;
    Pipeline *spilled_input;
    Pipeline *(*make_input)(struct Aggregation *aggregation, PlanState *rows);

    /* In the current run. */
    bool has_gathered;
    Pipeline *reading; /* One of the two inputs. */
    Rest rest;
    TupleTableSlot *first_input; /* The row that the replaced nodes are started for. */
    TupleTableSlot *server_row;  /* For REST_SERVER, the group that was fetched last. */
    bool has_server_row;         /* That is yet to be taken. */
    bool server_has_ended;
} Aggregation;

/* These counters of the node's are the server's, so they are added up over parallel workers. */
#define GROUPS_KEPT ntuples2
#define ROWS_TO_SERVER nfiltered2

/* Where the results of a group are. All but those in the table last only until the next group is asked for. */
typedef struct GroupPlace {
    enum { GROUP_IN_TABLE, GROUP_DEFERRED, GROUP_OF_SERVER } kind;
    uint32 group; /* In the table. */
} GroupPlace;

/* Whether the replaced nodes would keep their groups or rows for a rescan, if they were started with these flags. */
static inline bool keeps_groups(AggregateOptions options, int flags) {
    return options.aggregate->aggstrategy == AGG_HASHED || (options.sort != NULL && (flags & EXEC_FLAG_REWIND));
}

/* The node's child has been started. JIT is suspended. */
extern void aggregation_init(Aggregation *aggregation, CustomScanState *node, AggregateOptions options, int flags);

/* Goes to the first group. It reads the whole input for that, unless a rescan has kept the groups. */
extern void start_groups(Aggregation *aggregation);

/* The replaced aggregate's groups are fetched here, and a stream's or a spilled part's gathered. */
extern bool has_later_group(Aggregation *aggregation);

static inline bool has_next_group(Aggregation *aggregation) {
    return aggregation->order.has_group || aggregation->deferred.next != NULL || has_later_group(aggregation);
}

/* Whether there is one, and it is sure to have all of its rows in the table. */
static inline bool next_group_is_in_table(const Aggregation *aggregation) {
    return aggregation->order.has_group && aggregation->deferred.next == NULL;
}

extern GroupPlace take_next_group(Aggregation *aggregation);

/* A column of the node's scan tuple. It may leave garbage in the current memory context. */
static inline NullableDatum result_of_group(Aggregation *aggregation, GroupPlace place, int column) {
    const TupleTableSlot *row = aggregation->server_row;

    if (likely(place.kind == GROUP_IN_TABLE))
        return grouping_output(&aggregation->grouping, place.group, column);
    if (place.kind == GROUP_DEFERRED)
        return deferred_output(&aggregation->deferred, column);
    return (NullableDatum){row->tts_values[column], row->tts_isnull[column]};
}

/* For a rescan. True if the groups can be returned again. Otherwise the input must start again too. */
extern bool keep_groups(Aggregation *aggregation, bool is_input_same);

/* The most that its temporary files have taken. */
extern uint64 disk_kilobytes(const Aggregation *aggregation);

extern void aggregation_end(Aggregation *aggregation);

#endif
