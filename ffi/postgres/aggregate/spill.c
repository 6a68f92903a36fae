#include "aggregate/spill.h"

#include "nodes/makefuncs.h"
#include "utils/memutils.h"

#include "internals/slots.h"
#include "pipeline/feeder.h"

#define HASH_BITS 32
#define FEWEST_PARTS 4
/* With more, writing them misses the CPU's cache. */
#define MOST_PARTS 128

static inline int column_count(const Spill *spill) {
    return spill->stored->tts_tupleDescriptor->natts;
}

static void read_exactly(LogicalTape *tape, void *bytes, size_t length) {
    if (LogicalTapeRead(tape, bytes, length) != length)
        ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("the temporary file of an aggregate is cut short"));
}

static MinimalTuple read_tuple(Spill *spill) {
    MemoryContext caller = MemoryContextSwitchTo(spill->memory);
    uint32 length;

    /* A tuple starts with its length. */
    read_exactly(spill->input.tape, &length, sizeof(length));

    MinimalTuple tuple = palloc(length);

    tuple->t_len = length;
    read_exactly(spill->input.tape, (char *)tuple + sizeof(length), length - sizeof(length));
    MemoryContextSwitchTo(caller);
    return tuple;
}

static TupleTableSlot *next_row(void *context) {
    Spill *spill = context;

    if (spill->rows_read == spill->input.rows)
        return NULL;
    spill->rows_read++;
    slot_getallattrs(ExecStoreMinimalTuple(read_tuple(spill), spill->stored, true));
    for (int i = 0; i < column_count(spill); i++) {
        spill->restored->tts_values[spill->columns[i]] = spill->stored->tts_values[i];
        spill->restored->tts_isnull[spill->columns[i]] = spill->stored->tts_isnull[i];
    }
    return spill->restored;
}

static void start_run(Spill *spill) {
    spill->file = NULL;
    spill->waiting = NIL;
    spill->outputs = NULL;
    /* An estimate can be beyond any integer. */
    spill->input = (Part){.rows = Min(spill->reader->plan->plan_rows, (double)PG_UINT32_MAX)};
}

Spill *make_spill(PlanState *node, const Agg *aggregate, const Bitmapset *columns) {
    const Plan *input = outerPlan(node->plan);
    Bitmapset *all_columns = bms_add_range(NULL, 0, list_length(input->targetlist) - 1);
    Spill *spill = palloc0(sizeof(Spill));
    List *stored = NIL;

    spill->aggregate = aggregate;
    spill->hash = make_key_hash(aggregate);
    spill->keys = palloc(aggregate->numCols * sizeof(NullableDatum));
    spill->columns = palloc(bms_num_members(columns) * sizeof(int));
    for (int column = -1; (column = bms_next_member(columns, column)) >= 0;) {
        spill->columns[list_length(stored)] = column;
        stored = lappend(stored, list_nth_node(TargetEntry, input->targetlist, column)->expr);
    }

    TupleDesc descriptor = ExecTypeFromExprList(stored);

    spill->unwritten = ExecInitExtraTupleSlot(node->state, descriptor, &TTSOpsVirtual);
    spill->stored = ExecInitExtraTupleSlot(node->state, descriptor, &TTSOpsMinimalTuple);
    spill->restored = ExecInitNullTupleSlot(node->state, ExecGetResultType(outerPlanState(node)), &TTSOpsVirtual);
    spill->reader = ExecInitNode(make_feeder(input, all_columns, false), node->state, 0);
    connect_feeder(spill->reader, (Feed){.next_row = next_row, .context = spill});
    spill->memory = AllocSetContextCreate(CurrentMemoryContext, "heapscan spill", ALLOCSET_SMALL_SIZES);
    start_run(spill);
    return spill;
}

/* The parts are to fit even if each row is a group. Each has a buffer of one block. */
static int choose_bits(const Spill *spill, size_t groups, Size buffer_memory) {
    uint64 wanted = 2 * spill->input.rows / groups;
    uint64 allowed = Min(buffer_memory / BLCKSZ, MOST_PARTS);
    uint64 parts = Max(Min(wanted, allowed), FEWEST_PARTS);

    return Min(pg_leftmost_one_pos64(parts), HASH_BITS - spill->input.used_bits);
}

bool spill_open(Spill *spill, size_t groups, Size buffer_memory) {
    if (groups == 0 || spill->input.used_bits == HASH_BITS)
        return false;

    MemoryContext caller = MemoryContextSwitchTo(spill->memory);

    /* Blocks that were set aside for each part would make a large file of a few rows. */
    if (spill->file == NULL)
        spill->file = LogicalTapeSetCreate(false, NULL, -1);
    spill->output_bits = choose_bits(spill, groups, buffer_memory);
    spill->outputs = palloc0(sizeof(Part) << spill->output_bits);
    MemoryContextSwitchTo(caller);
    return true;
}

static Part *part_for(Spill *spill, const TupleTableSlot *row) {
    for (int i = 0; i < spill->aggregate->numCols; i++) {
        int column = spill->aggregate->grpColIdx[i] - 1;

        spill->keys[i] = (NullableDatum){row->tts_values[column], row->tts_isnull[column]};
    }

    /* The part's number is the leading bits that no earlier pass has used. */
    uint32 unused = hash_of_keys(&spill->hash, spill->keys) << spill->input.used_bits;

    return &spill->outputs[unused >> (HASH_BITS - spill->output_bits)];
}

void spill_row(Spill *spill, TupleTableSlot *row) {
    TupleTableSlot *unwritten = reuse_virtual_slot(spill->unwritten);

    slot_getsomeattrs(row, spill->columns[column_count(spill) - 1] + 1);
    for (int i = 0; i < column_count(spill); i++) {
        unwritten->tts_values[i] = row->tts_values[spill->columns[i]];
        unwritten->tts_isnull[i] = row->tts_isnull[spill->columns[i]];
    }

    Part *part = part_for(spill, row);
    MemoryContext caller = MemoryContextSwitchTo(spill->memory);
    MinimalTuple tuple = ExecCopySlotMinimalTuple(unwritten);

    if (part->tape == NULL)
        part->tape = LogicalTapeCreate(spill->file);
    LogicalTapeWrite(part->tape, tuple, tuple->t_len);
    part->rows++;
    pfree(tuple);
    MemoryContextSwitchTo(caller);
}

void spill_close(Spill *spill) {
    MemoryContext caller = MemoryContextSwitchTo(spill->memory);

    for (Part *part = spill->outputs; part < spill->outputs + (1 << spill->output_bits); part++) {
        if (part->tape == NULL)
            continue;
        /* That frees its buffer until it is read. */
        LogicalTapeRewindForRead(part->tape, BLCKSZ);
        part->used_bits = spill->input.used_bits + spill->output_bits;
        spill->rows_written += part->rows;
        spill->waiting = lappend(spill->waiting, memcpy(palloc(sizeof(Part)), part, sizeof(Part)));
    }
    pfree(spill->outputs);
    spill->outputs = NULL;
    spill->most_kilobytes = Max(spill->most_kilobytes, (uint64)LogicalTapeSetBlocks(spill->file) * (BLCKSZ / 1024));
    MemoryContextSwitchTo(caller);
}

/* The newest goes first, so that few wait at a time. */
bool spill_next_part(Spill *spill) {
    if (spill->waiting == NIL)
        return false;

    Part *part = llast(spill->waiting);

    if (spill->input.tape != NULL)
        LogicalTapeClose(spill->input.tape);
    spill->input = *part;
    spill->rows_read = 0;
    spill->waiting = list_delete_last(spill->waiting);
    pfree(part);
    return true;
}

void spill_reset(Spill *spill) {
    if (spill->file != NULL)
        LogicalTapeSetClose(spill->file);
    ExecClearTuple(spill->stored);
    MemoryContextReset(spill->memory);
    start_run(spill);
}

void spill_end(Spill *spill) {
    spill_reset(spill);
    ExecEndNode(spill->reader);
}
