#include "pipeline/out_of_line.h"

#include "access/detoast.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "internals/memory.h"

/* In one batch. Rows that need more go to the server. */
#define MOST_VALUES (2 * HEAPSCAN_BATCH_ROWS)
#define MOST_BYTES (1536 * 1024)

typedef struct Value {
    char pointer[TOAST_POINTER_SIZE];
    struct varlena *contents; /* NULL while it is only wanted. */
} Value;

struct OutOfLine {
    MemoryContext memory;
    int count, fetched_count;
    size_t bytes;
    Value each[MOST_VALUES];
};

static bool give_value(void *context, heapscan_datum datum, void *contents, size_t size) {
    OutOfLine *values = context;
    const void *pointer = (const void *)datum;

    for (const Value *value = values->each; value < values->each + values->count; value++) {
        if (memcmp(value->pointer, pointer, TOAST_POINTER_SIZE) != 0)
            continue;
        if (value->contents == NULL || VARSIZE_ANY_EXHDR(value->contents) != size)
            return false;
        memcpy(contents, VARDATA_ANY(value->contents), size);
        return true;
    }
    if (values->count < MOST_VALUES && size <= MOST_BYTES - values->bytes) {
        Value *wanted = &values->each[values->count++];

        memcpy(wanted->pointer, pointer, TOAST_POINTER_SIZE);
        wanted->contents = NULL;
        values->bytes += size;
    }
    return false;
}

OutOfLine *start_out_of_line(heapscan_scan *library, MemoryContext parent) {
    OutOfLine *values = MemoryContextAllocZero(parent, sizeof(OutOfLine));

    values->memory = AllocSetContextCreate(parent, "heapscan fetched values", ALLOCSET_DEFAULT_SIZES);
    CALL(heapscan_scan_set_fetcher, library, give_value, values);
    return values;
}

void end_out_of_line(OutOfLine *values, heapscan_scan *library) {
    CALL(heapscan_scan_set_fetcher, library, NULL, NULL);
    MemoryContextDelete(values->memory);
    pfree(values);
}

int fetch_wanted_values(OutOfLine *values) {
    int wanted_count = values->count - values->fetched_count;
    MemoryContext caller = MemoryContextSwitchTo(values->memory);

    while (values->fetched_count < values->count) {
        Value *value = &values->each[values->fetched_count++];

        CHECK_FOR_INTERRUPTS();
        value->contents = detoast_attr((struct varlena *)value->pointer);
    }
    MemoryContextSwitchTo(caller);
    return wanted_count;
}

void forget_values(OutOfLine *values) {
    reset_if_used(values->memory);
    values->count = 0;
    values->fetched_count = 0;
    values->bytes = 0;
}
