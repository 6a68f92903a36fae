//! Building expressions.

use core::ffi::c_void;

use heapscan_core::expr::{self, Comparison, Encoding, Expr, Plan, Quantifier, Scalar, Test, TextRules};

use crate::handle::{build_in, size_of_handle};
use crate::layout::heapscan_layout;
use crate::status::{Failure, Result, call, heapscan_error, heapscan_status, variant};
use crate::value::{heapscan_type, heapscan_value, type_from};

/// The most nodes in a plan.
pub const HEAPSCAN_MAX_NODES: usize = 8192;
/// The deepest nesting of an expression.
pub const HEAPSCAN_MAX_DEPTH: usize = 128;
/// The most items in a list.
pub const HEAPSCAN_MAX_LIST_LENGTH: usize = 4194304;
static_assertions::const_assert!(
    HEAPSCAN_MAX_NODES == expr::MAX_NODES
        && HEAPSCAN_MAX_DEPTH == expr::MAX_DEPTH
        && HEAPSCAN_MAX_LIST_LENGTH == expr::MAX_LIST_LENGTH
);

/// An expression of a plan, and of the scans made from that plan.
pub type heapscan_expr = u32;

/// A comparison, from HEAPSCAN_EQUAL to HEAPSCAN_GREATER_OR_EQUAL.
pub type heapscan_comparison = u32;
/// The comparison `=`.
pub const HEAPSCAN_EQUAL: heapscan_comparison = 1;
/// The comparison `<>`.
pub const HEAPSCAN_NOT_EQUAL: heapscan_comparison = 2;
/// The comparison `<`.
pub const HEAPSCAN_LESS: heapscan_comparison = 3;
/// The comparison `<=`.
pub const HEAPSCAN_LESS_OR_EQUAL: heapscan_comparison = 4;
/// The comparison `>`.
pub const HEAPSCAN_GREATER: heapscan_comparison = 5;
/// The comparison `>=`.
pub const HEAPSCAN_GREATER_OR_EQUAL: heapscan_comparison = 6;

/// HEAPSCAN_QUANTIFIER_ANY or HEAPSCAN_QUANTIFIER_ALL.
pub type heapscan_quantifier = u32;
/// The comparison holds for some item of the list. With HEAPSCAN_EQUAL it is IN.
pub const HEAPSCAN_QUANTIFIER_ANY: heapscan_quantifier = 1;
/// The comparison holds for every item of the list. With HEAPSCAN_NOT_EQUAL it is NOT IN.
pub const HEAPSCAN_QUANTIFIER_ALL: heapscan_quantifier = 2;

/// HEAPSCAN_ADD, HEAPSCAN_SUBTRACT or HEAPSCAN_MULTIPLY.
pub type heapscan_arithmetic = u32;
/// The operator `+`.
pub const HEAPSCAN_ADD: heapscan_arithmetic = 1;
/// The operator `-`.
pub const HEAPSCAN_SUBTRACT: heapscan_arithmetic = 2;
/// The operator `*`.
pub const HEAPSCAN_MULTIPLY: heapscan_arithmetic = 3;

/// A test that never gives NULL: HEAPSCAN_IS_*. Its negation is a heapscan_plan_not above it.
pub type heapscan_test = u32;
/// IS NULL, and for a boolean IS UNKNOWN. A composite value's fields are not looked at.
pub const HEAPSCAN_IS_NULL: heapscan_test = 1;
/// IS TRUE.
pub const HEAPSCAN_IS_TRUE: heapscan_test = 2;
/// IS FALSE.
pub const HEAPSCAN_IS_FALSE: heapscan_test = 3;

/// What `_` matches in a LIKE pattern: HEAPSCAN_ENCODING_*.
pub type heapscan_encoding = u32;
/// One byte: single-byte encodings, and bytea.
pub const HEAPSCAN_ENCODING_SINGLE_BYTE: heapscan_encoding = 1;
/// One UTF-8 character.
pub const HEAPSCAN_ENCODING_UTF8: heapscan_encoding = 2;

const COMPARISONS: &[(heapscan_comparison, Comparison)] = &[
    (HEAPSCAN_EQUAL, Comparison::Equal),
    (HEAPSCAN_NOT_EQUAL, Comparison::NotEqual),
    (HEAPSCAN_LESS, Comparison::Less),
    (HEAPSCAN_LESS_OR_EQUAL, Comparison::LessOrEqual),
    (HEAPSCAN_GREATER, Comparison::Greater),
    (HEAPSCAN_GREATER_OR_EQUAL, Comparison::GreaterOrEqual),
];
const QUANTIFIERS: &[(heapscan_quantifier, Quantifier)] =
    &[(HEAPSCAN_QUANTIFIER_ANY, Quantifier::Any), (HEAPSCAN_QUANTIFIER_ALL, Quantifier::All)];
const OPERATIONS: &[(heapscan_arithmetic, Scalar)] =
    &[(HEAPSCAN_ADD, Scalar::ADD), (HEAPSCAN_SUBTRACT, Scalar::SUBTRACT), (HEAPSCAN_MULTIPLY, Scalar::MULTIPLY)];
const TESTS: &[(heapscan_test, Test)] =
    &[(HEAPSCAN_IS_NULL, Test::Null), (HEAPSCAN_IS_TRUE, Test::True), (HEAPSCAN_IS_FALSE, Test::False)];
const ENCODINGS: &[(heapscan_encoding, Encoding)] =
    &[(HEAPSCAN_ENCODING_SINGLE_BYTE, Encoding::SingleByte), (HEAPSCAN_ENCODING_UTF8, Encoding::Utf8)];

fn comparison_from(number: heapscan_comparison) -> Result<Comparison> {
    variant(COMPARISONS, number, c"unknown comparison")
}

/// What a scan does: its quals in order, further expressions, and the columns that it returns. A call
/// that fails leaves it as it was.
pub struct heapscan_plan(pub(crate) Plan<'static>);

/// The memory that heapscan_plan_init needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_size(layout: *const heapscan_layout, nodes: usize) -> usize {
    let arena_size = || -> Result<usize> { Ok(Plan::memory_size(unsafe { &arg!(input, layout).0 }, nodes)) };
    size_of_handle::<heapscan_plan>(arena_size().unwrap_or(0))
}

/// Makes an empty plan with room for `nodes` expressions, at most 8192. Each call that gives a
/// heapscan_expr takes one: a column compared with a constant takes three.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_init(
    memory: *mut c_void,
    size: usize,
    layout: *const heapscan_layout,
    nodes: usize,
    plan: *mut *mut heapscan_plan,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            if nodes > HEAPSCAN_MAX_NODES {
                return Err(Failure::limit(c"a plan has at most 8192 nodes"));
            }
            let (needed, plan, layout) = (heapscan_plan_size(layout, nodes), arg!(output, plan), arg!(input, layout).0);
            Ok(plan.write(build_in(memory, size, needed, |arena| Ok(heapscan_plan(Plan::new(layout, nodes, arena)?)))?))
        })
    }
}

/// Appends a boolean expression as a qual. Quals run in the order given, each on the rows that those
/// before it passed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_filter(
    plan: *mut heapscan_plan,
    qual: heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(object, plan).0.filter(Expr::from_number(qual))?)) }
}

/// Sets the condition of a bitmap's indexes. It runs before the quals on every page, but for one that
/// heapscan_scan_bitmap_page knows to be exact. A plan has one: join several with heapscan_plan_and.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_recheck(
    plan: *mut heapscan_plan,
    condition: heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(object, plan).0.recheck(Expr::from_number(condition))?)) }
}

/// Lets scans return a column. Those that expressions use can be returned without this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_select(
    plan: *mut heapscan_plan,
    column: u32,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(object, plan).0.select(column as usize)?)) }
}

/// The body of each function that adds a node.
pub(crate) unsafe fn add(
    plan: *mut heapscan_plan,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
    node: impl FnOnce(&mut Plan<'static>) -> Result<Expr>,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(output, expr).write(node(&mut arg!(object, plan).0)?.number()))) }
}

/// A column, read as `column_type`, which must fit its length, and its `type_oid` if it has one. However often it
/// is used, it is fetched once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_column(
    plan: *mut heapscan_plan,
    column: u32,
    column_type: heapscan_type,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { add(plan, expr, error, |plan| Ok(plan.column(column as usize, type_from(column_type)?)?)) }
}

/// A constant. Its bytes are kept, not copied. Each scan may rebind it. That of a float type comes
/// from heapscan_value_float4 or heapscan_value_float8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_constant(
    plan: *mut heapscan_plan,
    value_type: heapscan_type,
    value: *const heapscan_value,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { add(plan, expr, error, |plan| Ok(plan.constant(type_from(value_type)?, arg!(input, value).read()?)?)) }
}

/// A constant without a value yet. Rows that reach it before heapscan_scan_bind are undecided.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_parameter(
    plan: *mut heapscan_plan,
    value_type: heapscan_type,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { add(plan, expr, error, |plan| Ok(plan.parameter(type_from(value_type)?)?)) }
}

/// Compares two integers, two floats, two kinds of text, dates and timestamps, or two values of any
/// other one type. Either side may be any expression.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_compare(
    plan: *mut heapscan_plan,
    left: heapscan_expr,
    comparison: heapscan_comparison,
    right: heapscan_expr,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        add(plan, expr, error, |plan| {
            Ok(plan.compare(Expr::from_number(left), comparison_from(comparison)?, Expr::from_number(right))?)
        })
    }
}

/// IS DISTINCT FROM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_distinct(
    plan: *mut heapscan_plan,
    left: heapscan_expr,
    right: heapscan_expr,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { add(plan, expr, error, |plan| Ok(plan.distinct(Expr::from_number(left), Expr::from_number(right))?)) }
}

/// `operand comparison ANY (list)` or `ALL (list)`. Each scan gives the list by heapscan_scan_bind_list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_quantified(
    plan: *mut heapscan_plan,
    operand: heapscan_expr,
    comparison: heapscan_comparison,
    quantifier: heapscan_quantifier,
    item_type: heapscan_type,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        add(plan, expr, error, |plan| {
            let quantifier = variant(QUANTIFIERS, quantifier, c"unknown quantifier")?;
            Ok(plan.quantified(
                Expr::from_number(operand),
                comparison_from(comparison)?,
                quantifier,
                type_from(item_type)?,
            )?)
        })
    }
}

/// `text LIKE pattern`, with the backslash as escape. A char(n) keeps its trailing spaces.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_like(
    plan: *mut heapscan_plan,
    text: heapscan_expr,
    pattern: heapscan_expr,
    encoding: heapscan_encoding,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        add(plan, expr, error, |plan| {
            let rules =
                TextRules { encoding: variant(ENCODINGS, encoding, c"unknown encoding")?, ..TextRules::default() };
            Ok(plan.call_with(Scalar::LIKE, rules, &[Expr::from_number(text), Expr::from_number(pattern)])?)
        })
    }
}

/// IS NULL, IS TRUE or IS FALSE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_is(
    plan: *mut heapscan_plan,
    operand: heapscan_expr,
    test: heapscan_test,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        add(plan, expr, error, |plan| {
            let test = variant(TESTS, test, c"unknown test")?;
            Ok(plan.is(Expr::from_number(operand), test)?)
        })
    }
}

/// NOT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_not(
    plan: *mut heapscan_plan,
    operand: heapscan_expr,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { add(plan, expr, error, |plan| Ok(plan.not(Expr::from_number(operand))?)) }
}

/// AND. An operand is evaluated only for rows in which none before it was false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_and(
    plan: *mut heapscan_plan,
    operands: *const heapscan_expr,
    count: usize,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        add(plan, expr, error, |plan| {
            Ok(plan.and(arg!(inputs, operands, count).iter().copied().map(Expr::from_number))?)
        })
    }
}

/// OR. An operand is evaluated only for rows in which none before it was true.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_or(
    plan: *mut heapscan_plan,
    operands: *const heapscan_expr,
    count: usize,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        add(
            plan,
            expr,
            error,
            |plan| Ok(plan.or(arg!(inputs, operands, count).iter().copied().map(Expr::from_number))?),
        )
    }
}

/// Arithmetic on two integers, two floats or two numerics. The result has the wider type. A row for
/// which the server would raise an error is undecided.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_arithmetic(
    plan: *mut heapscan_plan,
    left: heapscan_expr,
    operation: heapscan_arithmetic,
    right: heapscan_expr,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        add(plan, expr, error, |plan| {
            let operation = variant(OPERATIONS, operation, c"unknown arithmetic operator")?;
            Ok(plan.call(operation, &[Expr::from_number(left), Expr::from_number(right)])?)
        })
    }
}

/// A cast that cannot fail: an integer to a wider one, a float or a numeric; or float4 to float8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_cast(
    plan: *mut heapscan_plan,
    operand: heapscan_expr,
    to: heapscan_type,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { add(plan, expr, error, |plan| Ok(plan.cast(Expr::from_number(operand), type_from(to)?)?)) }
}
