/* From the server's expressions to a plan of the library's. */
#ifndef HEAPSCAN_TRANSLATE_TRANSLATE_H
#define HEAPSCAN_TRANSLATE_TRANSLATE_H

#include "translate/columns.h"

#include "nodes/execnodes.h"

/* A part of an expression that is the same for every row, and is bound when the scan runs. */
typedef struct RuntimeConstant {
    Expr *source;
    heapscan_expr node;
    heapscan_type type;    /* Of a plain value. */
    Oid zoned_type;        /* If valid, the value has this type and is bound through `cross_time_zone`. */
    Oid lowered_under;     /* If valid, the value is a text, and is bound in this collation's lower case. */
    bool is_stable;        /* It is the same only until a setting, the role or the statement's time changes. */
    bool runs_ahead;       /* A row that reaches it in the library may not in the server. */
    bool is_in_first_test; /* The first qual compares it with a column, so any row needs it. */
    bool has_succeeded;    /* The server is known to have evaluated it. */

    /* Unless NO_ZONE, what is bound is a time zone's spans. */
    enum { NO_ZONE, ZONE_OF_SESSION, ZONE_BY_NAME } zone;

    bool is_list;
    heapscan_type operand_type, item_type;

    enum {
        CONSTANT_UNBOUND,
        CONSTANT_ALLOWED, /* A list that is safe to evaluate, once enough rows need it. */
        CONSTANT_BOUND,
    } status;
    bool is_fixed; /* It is the same for the whole statement, and is kept for so long. */
    bool was_tried;
    struct HashedList *list;
    ExprState *state;
    NullableDatum value;
    MemoryContext memory; /* For a value that may be unbound. */
} RuntimeConstant;

/* The x of a `CASE x WHEN`: a column, which may be read as any type that it is relabeled to, or else a node. */
typedef struct CaseOperand {
    Expr *column;
    heapscan_expr node;
    heapscan_type type;
} CaseOperand;

/* How the server's code may be run for a batch, and so ahead of its rows' turns. Each is riskier than the last. */
typedef enum CallKind {
    CALL_HARMLESS, /* It can neither fail nor show that it was called. */
    CALL_TRIED, /* It only computes, so its error can be caught. The server then gets the row, and fails in its turn. */
    CALL_LEARNT, /* Anything else that does not vary. It gets only arguments that the server has had in turn. */
    CALL_REFUSED,
} CallKind;

typedef struct Translator {
    heapscan_plan *plan;
    ColumnMap columns;
    bool settings_hold; /* Otherwise nothing stable is a run-time constant. */
    /*
     * Only harmless calls run ahead of a row-by-row qual, which may be there to hide rows or to spare them the call.
     * Learning needs the server to evaluate each row that the library leaves undecided.
     */
    CallKind boldest_call;
    List *constants;
    List *host_calls;
    List *subqueries; /* The SubPlanStates that the server evaluates the current expression with. */
    bool reads_varlenas;
    int expensive_calls;             /* Those that cost the library nearly what they cost the server. */
    const CaseOperand *case_operand; /* While the tests of such a CASE are translated. */

    /* A gap is an operand that stays untranslated, so that the rows which reach it are undecided. */
    bool allows_gaps;
    int gap_count;

    bool has_failed_part; /* The last failure was not that of the node at hand, but of an expression below it. */
    const Expr *culprit;  /* That expression, or else the node. */
} Translator;

/* The library judges types and limits. Whatever it refuses stays with the server. */
#define ADD(function, ...) (heapscan_plan_##function(translator->plan, __VA_ARGS__, NULL) == HEAPSCAN_OK)

/* Makes a plan with room for these expressions, or for as much of them as a plan can have. */
extern Translator start_translation(ColumnMap columns, List *expressions, bool settings_hold);

/*
 * False if the expression has a part that the library lacks, or passes one of its limits.
 * `type` is what its values are read as; HEAPSCAN_TYPE_OTHER if only their NULLs matter.
 */
extern bool translate_expr(Translator *translator, Expr *expression, heapscan_type type, heapscan_expr *node);

/* Like `translate_expr` for an operand of AND, OR, CASE or COALESCE. Any but the first may become a gap. */
extern bool translate_operand(Translator *translator, int index, Expr *operand, heapscan_type type,
                              heapscan_expr *node);

/* Constants, parameters, and functions of those that are not volatile. */
extern bool is_runtime_constant(const Translator *translator, Expr *expression);

extern RuntimeConstant *add_runtime_constant(Translator *translator, Expr *source, heapscan_expr node);

/* A constant whose value is never read. It makes the pipeline stable, for a call that follows the settings. */
extern bool add_stable_mark(Translator *translator);

/* Drops all but the first so many, after a translation has failed. */
extern void forget_constants(Translator *translator, int kept);

/* Notes that all from this one on may be reached by rows that the server would not bring to them. */
extern void mark_constants_ahead(Translator *translator, int first);

/* For a constant that is not NULL: a text as a C string. NULL for any other expression. */
extern char *constant_text(Expr *expression);

extern bool negate_if(Translator *translator, bool negated, heapscan_expr *node);

#endif
