/* A native comparison and a host call of one column, against the operator's own function. */
#include "oracle.h"

#include "catalog/pg_collation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

typedef struct Operator {
    FmgrInfo function;
    Datum constant;
    bool constant_first;
    int calls;
} Operator;

static bool apply(Operator *op, Datum datum) {
    Datum left = op->constant_first ? op->constant : datum, right = op->constant_first ? datum : op->constant;

    return DatumGetBool(FunctionCall2Coll(&op->function, C_COLLATION_OID, left, right));
}

/* Evaluates a host call of the column, and computes it for the rows that the scan wants. */
static heapscan_outcome call_host(heapscan_scan *scan, heapscan_expr call, int column, uint64 rows, Operator *op) {
    heapscan_value results[HEAPSCAN_BATCH_ROWS];
    heapscan_outcome outcome;
    heapscan_vector arguments;
    uint64_t wanted;
    int count = 0;

    CALL(heapscan_scan_evaluate, scan, call, rows, &outcome);
    CALL(heapscan_scan_wanted, scan, call, &wanted);
    CALL(heapscan_scan_column, scan, column, &arguments);
    for_each_row (row, wanted)
        results[count++] = glue_value(BoolGetDatum(apply(op, arguments.datums[row])), false, 1, true);
    op->calls += count;
    CALL(heapscan_scan_supply, scan, call, wanted, results);
    CALL(heapscan_scan_evaluate, scan, call, rows, &outcome);
    return outcome;
}

static heapscan_comparison comparison_named(const char *name) {
    static const char *const names[] = {
        [HEAPSCAN_EQUAL] = "=",          [HEAPSCAN_NOT_EQUAL] = "<>", [HEAPSCAN_LESS] = "<",
        [HEAPSCAN_LESS_OR_EQUAL] = "<=", [HEAPSCAN_GREATER] = ">",    [HEAPSCAN_GREATER_OR_EQUAL] = ">=",
    };

    for (size_t i = HEAPSCAN_EQUAL; i < lengthof(names); i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    elog(ERROR, "%s is no comparison", name);
}

/* The expressions of the plan. Only `native` may be absent, for a type without a kernel. */
typedef struct Tests {
    heapscan_expr native, host, is_null;
    bool has_native;
} Tests;

static heapscan_plan *make_plan(Relation relation, int column, Oid operator, const Operator * op, Tests *tests) {
    heapscan_layout *layout = glue_layout(RelationGetDescr(relation));
    size_t size = heapscan_plan_size(layout, 8);
    heapscan_expr sides[2], argument;
    heapscan_plan *plan;
    Oid types[2];
    int own = op->constant_first, other = !own;

    op_input_types(operator, & types[0], &types[1]);
    CALL(heapscan_plan_init, palloc(size), size, layout, 8, &plan);
    CALL(heapscan_plan_column, plan, column, glue_type(types[own]), &sides[own]);
    CALL(heapscan_plan_is, plan, sides[own], HEAPSCAN_IS_NULL, &tests->is_null);
    /* As a value of no known type, the argument is never undecided. */
    CALL(heapscan_plan_column, plan, column, HEAPSCAN_TYPE_OTHER, &argument);
    CALL(heapscan_plan_host_call, plan, HEAPSCAN_TYPE_BOOL, &argument, 1, &tests->host);

    heapscan_type type = glue_type(types[own]);

    /* The library has functions of jsonb and intervals, and does not compare them. */
    tests->has_native = type != HEAPSCAN_TYPE_OTHER && type != HEAPSCAN_TYPE_JSONB && type != HEAPSCAN_TYPE_INTERVAL;
    if (tests->has_native) {
        heapscan_value value = glue_constant(op->constant, false, glue_type(types[other]), get_typlen(types[other]),
                                             get_typbyval(types[other]));

        CALL(heapscan_plan_constant, plan, glue_type(types[other]), &value, &sides[other]);
        CALL(heapscan_plan_compare, plan, sides[0], comparison_named(get_opname(operator)), sides[1], &tests->native);
    }
    return plan;
}

PG_FUNCTION_INFO_V1(check_comparison);
Datum check_comparison(PG_FUNCTION_ARGS) {
    Pages pages = open_pages(PG_GETARG_OID(0));
    int attnum = PG_GETARG_INT32(1), native = 0, undecided = 0;
    Operator op = {.constant = PG_GETARG_DATUM(3), .constant_first = PG_GETARG_BOOL(4)};
    heapscan_backend backends[BACKEND_LIMIT];
    heapscan_scan *scans[BACKEND_LIMIT];
    int backend_count = list_backends(backends), values = 0;
    Tests tests;
    heapscan_plan *plan = make_plan(pages.relation, attnum - 1, PG_GETARG_OID(2), &op, &tests);

    fmgr_info(get_opcode(PG_GETARG_OID(2)), &op.function);
    for (int i = 0; i < backend_count; i++) {
        size_t size = heapscan_scan_size(plan);

        CALL(heapscan_scan_init, palloc(size), size, plan, backends[i], &scans[i]);
        CALL(heapscan_scan_set_decompression_buffer, scans[i], palloc(BLCKSZ), BLCKSZ);
    }
    while (next_page(&pages)) {
        heapscan_rows visible = visible_rows(&pages);

        for (uint32 batch = 0; batch < HEAPSCAN_MAX_BATCHES; batch++) {
            uint64 rows = visible.words[batch], truth = 0, nulls = 0;

            for_each_row (row, rows) {
                HeapTupleData tuple;
                bool is_null;

                glue_tuple(&tuple, pages.relation, pages.page, pages.block, line_of(batch, row));
                Datum datum = heap_getattr(&tuple, attnum, RelationGetDescr(pages.relation), &is_null);

                nulls |= is_null ? ROW_BIT(row) : 0;
                truth |= !is_null && apply(&op, datum) ? ROW_BIT(row) : 0;
                values += !is_null;
            }
            for (int i = 0; i < backend_count; i++) {
                heapscan_found found;
                heapscan_outcome got;

                CALL(heapscan_scan_rows, scans[i], pages.page, BLCKSZ, &visible);
                CALL(heapscan_scan_batch, scans[i], batch, &found);
                CALL(heapscan_scan_evaluate, scans[i], tests.is_null, rows, &got);
                EXPECT(got.truth == nulls && got.nulls == 0 && got.undecided == 0, &pages, line_of(batch, 0));
                got = call_host(scans[i], tests.host, attnum - 1, rows, &op);
                EXPECT(got.truth == truth && got.nulls == nulls && got.undecided == 0, &pages, line_of(batch, 0));
                if (!tests.has_native)
                    continue;
                CALL(heapscan_scan_evaluate, scans[i], tests.native, rows, &got);
                EXPECT(got.truth == (truth & ~got.undecided), &pages, line_of(batch, 0));
                EXPECT(got.nulls == (nulls & ~got.undecided), &pages, line_of(batch, 0));
                native += pg_popcount64(rows & ~got.undecided);
                undecided += pg_popcount64(got.undecided);
            }
        }
    }
    EXPECT(op.calls == values * backend_count, &pages, 0);
    RETURN_JSON("{\"native\":%d,\"undecided\":%d,\"host\":%d}", native, undecided, op.calls);
}
