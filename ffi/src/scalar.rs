//! Functions in expressions. All of them go through one entry point.

use heapscan_core::expr::{Expr, Scalar};

use crate::plan::{add, heapscan_expr, heapscan_plan};
use crate::status::{heapscan_error, heapscan_status, variant};

/// A strict function of one row's values: HEAPSCAN_SCALAR_*.
pub type heapscan_scalar = u32;
/// `=` of two integers, two floats, two kinds of text, dates and timestamps, or any other one type.
pub const HEAPSCAN_SCALAR_EQUAL: heapscan_scalar = 1;
/// `<>`, likewise.
pub const HEAPSCAN_SCALAR_NOT_EQUAL: heapscan_scalar = 2;
/// `<`, likewise.
pub const HEAPSCAN_SCALAR_LESS: heapscan_scalar = 3;
/// `<=`, likewise.
pub const HEAPSCAN_SCALAR_LESS_OR_EQUAL: heapscan_scalar = 4;
/// `>`, likewise.
pub const HEAPSCAN_SCALAR_GREATER: heapscan_scalar = 5;
/// `>=`, likewise.
pub const HEAPSCAN_SCALAR_GREATER_OR_EQUAL: heapscan_scalar = 6;
/// `+` of two integers, two floats or two numerics. The result has the wider type.
pub const HEAPSCAN_SCALAR_ADD: heapscan_scalar = 7;
/// `-`, likewise.
pub const HEAPSCAN_SCALAR_SUBTRACT: heapscan_scalar = 8;
/// `*`, likewise.
pub const HEAPSCAN_SCALAR_MULTIPLY: heapscan_scalar = 9;
/// `-` of one integer, float or numeric.
pub const HEAPSCAN_SCALAR_NEGATE: heapscan_scalar = 10;
/// `text LIKE pattern` in UTF-8, with the backslash as escape. A char(n) keeps its trailing spaces.
pub const HEAPSCAN_SCALAR_LIKE_UTF8: heapscan_scalar = 11;
/// The same in a single-byte encoding, and for bytea.
pub const HEAPSCAN_SCALAR_LIKE_BYTES: heapscan_scalar = 12;
/// An int2 as int4.
pub const HEAPSCAN_SCALAR_TO_INT4: heapscan_scalar = 13;
/// An int2 or an int4 as int8.
pub const HEAPSCAN_SCALAR_TO_INT8: heapscan_scalar = 14;
/// An integer as float4.
pub const HEAPSCAN_SCALAR_TO_FLOAT4: heapscan_scalar = 15;
/// An integer or a float4 as float8.
pub const HEAPSCAN_SCALAR_TO_FLOAT8: heapscan_scalar = 16;
/// An integer as numeric.
pub const HEAPSCAN_SCALAR_TO_NUMERIC: heapscan_scalar = 17;
/// A char(n) or a name as text, without its padding. The results take room in the decompression buffer.
pub const HEAPSCAN_SCALAR_TO_TEXT: heapscan_scalar = 18;

const SCALARS: &[(heapscan_scalar, Scalar)] = &[
    (HEAPSCAN_SCALAR_EQUAL, Scalar::EQUAL),
    (HEAPSCAN_SCALAR_NOT_EQUAL, Scalar::NOT_EQUAL),
    (HEAPSCAN_SCALAR_LESS, Scalar::LESS),
    (HEAPSCAN_SCALAR_LESS_OR_EQUAL, Scalar::LESS_OR_EQUAL),
    (HEAPSCAN_SCALAR_GREATER, Scalar::GREATER),
    (HEAPSCAN_SCALAR_GREATER_OR_EQUAL, Scalar::GREATER_OR_EQUAL),
    (HEAPSCAN_SCALAR_ADD, Scalar::ADD),
    (HEAPSCAN_SCALAR_SUBTRACT, Scalar::SUBTRACT),
    (HEAPSCAN_SCALAR_MULTIPLY, Scalar::MULTIPLY),
    (HEAPSCAN_SCALAR_NEGATE, Scalar::NEGATE),
    (HEAPSCAN_SCALAR_LIKE_UTF8, Scalar::LIKE_UTF8),
    (HEAPSCAN_SCALAR_LIKE_BYTES, Scalar::LIKE_BYTES),
    (HEAPSCAN_SCALAR_TO_INT4, Scalar::TO_INT4),
    (HEAPSCAN_SCALAR_TO_INT8, Scalar::TO_INT8),
    (HEAPSCAN_SCALAR_TO_FLOAT4, Scalar::TO_FLOAT4),
    (HEAPSCAN_SCALAR_TO_FLOAT8, Scalar::TO_FLOAT8),
    (HEAPSCAN_SCALAR_TO_NUMERIC, Scalar::TO_NUMERIC),
    (HEAPSCAN_SCALAR_TO_TEXT, Scalar::TO_TEXT),
];

/// A function of other expressions. It is NULL where one of them is, and undecided where the server would
/// raise an error.
///
/// A program that calls this links every function. A firmware is smaller with heapscan_plan_compare and its like.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_call(
    plan: *mut heapscan_plan,
    function: heapscan_scalar,
    arguments: *const heapscan_expr,
    count: usize,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    // An `Expr` is its number, and any number is one.
    let arguments = arguments.cast::<Expr>();
    unsafe {
        add(plan, expr, error, |plan| {
            let function = variant(SCALARS, function, c"unknown function")?;
            Ok(plan.call(function, arg!(inputs, arguments, count))?)
        })
    }
}
