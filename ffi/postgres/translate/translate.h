/* From the server's expressions over one table to a plan of the library's. */
#ifndef HEAPSCAN_TRANSLATE_H
#define HEAPSCAN_TRANSLATE_H

#include "glue/glue.h"

#include "nodes/execnodes.h"

/* A part of an expression that is the same for every row, and is bound when the scan runs. */
typedef struct Operand {
    Expr *source;
    heapscan_expr node; /* HEAPSCAN_NO_ARGUMENT if a scalar qual uses it, and not the library */
    bool is_list;
    Oid zoned_type;  /* If valid, the value has this type and is bound through `cross_time_zone`. */
    bool runs_ahead; /* A row that reaches it in the library may not in the server. */

    enum { OPERAND_UNBOUND, OPERAND_AWAITED, OPERAND_BOUND } status;
    ExprState *state;
    NullableDatum value;
} Operand;

typedef struct Translator {
    heapscan_plan *plan;
    List *operands;
    bool reads_varlenas;
} Translator;

/* How many nodes the library may need for these expressions. */
extern int nodes_needed(List *expressions);

/* Makes a plan with room for so many nodes, or as many as a plan can have. */
extern Translator start_translation(TupleDesc descriptor, int nodes);

/*
 * False if the expression has a part without a kernel, or passes one of the library's limits.
 * `type` is what its values are read as; HEAPSCAN_TYPE_OTHER if only their NULLs matter.
 */
extern bool translate_expr(Translator *translator, Expr *expression, heapscan_type type, heapscan_expr *node);

extern Operand *add_operand(Translator *translator, Expr *source, heapscan_expr node);

/* Whether an expression has one value throughout a scan: constants, parameters and stable functions. */
extern bool is_operand(Expr *expression);

extern Expr *without_relabeling(Expr *expression);

/* The column, counting from 0, that an expression is; or -1. */
extern int column_of(Expr *expression);

#endif
