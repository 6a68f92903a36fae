/* Which of the server's functions have a native kernel. They are known by OID, never by name. */
#ifndef HEAPSCAN_FUNCTIONS_H
#define HEAPSCAN_FUNCTIONS_H

#include "glue/glue.h"

typedef enum KernelKind {
    KERNEL_COMPARE,    /* `operation` is a heapscan_comparison */
    KERNEL_ZONED,      /* the same, between a timestamptz and a local time */
    KERNEL_ARITHMETIC, /* `operation` is a heapscan_arithmetic */
    KERNEL_LIKE,       /* `operation` says whether it is negated */
    KERNEL_CAST,
    KERNEL_NEGATE,
} KernelKind;

typedef struct Kernel {
    Oid function;
    uint8 kind, operation;
    uint8 left, right; /* The heapscan_type of each argument; of a cast, the argument and the result. */
} Kernel;

/* NULL unless a kernel gives exactly what the function does under this collation. */
extern const Kernel *find_kernel(Oid function, Oid collation);

#endif
