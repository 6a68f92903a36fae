//! CASE and its kin.
//!
//! A choice among text or other bytes needs the scan's decompression buffer.

use heapscan_core::expr::Expr;

use crate::plan::{add, heapscan_expr, heapscan_plan};
use crate::status::{heapscan_error, heapscan_status};

/// CASE. The operands are pairs of a condition and its result, and then, if their count is odd, the result
/// for all other rows. The results have one type. A condition is evaluated only where none before it was true,
/// and a result only where it is chosen. For `CASE x WHEN`, compare one x in each condition: it is computed once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_case(
    plan: *mut heapscan_plan,
    operands: *const heapscan_expr,
    count: usize,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        add(plan, expr, error, |plan| {
            let (arms, otherwise) = arg!(inputs, operands, count).as_chunks::<2>();
            let arms =
                arms.iter().map(|&[condition, result]| (Expr::from_number(condition), Expr::from_number(result)));
            Ok(plan.case(arms, otherwise.first().copied().map(Expr::from_number))?)
        })
    }
}

/// COALESCE of values of one type. An operand is evaluated only where all before it were NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_coalesce(
    plan: *mut heapscan_plan,
    operands: *const heapscan_expr,
    count: usize,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        add(plan, expr, error, |plan| {
            Ok(plan.coalesce(arg!(inputs, operands, count).iter().copied().map(Expr::from_number))?)
        })
    }
}

/// NULLIF of two values that can be compared. It has the left one's type, and counts as two nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_null_if(
    plan: *mut heapscan_plan,
    left: heapscan_expr,
    right: heapscan_expr,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { add(plan, expr, error, |plan| Ok(plan.null_if(Expr::from_number(left), Expr::from_number(right))?)) }
}

/// GREATEST of two values of one type, which is NULL only if both are. It counts as two nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_greatest(
    plan: *mut heapscan_plan,
    left: heapscan_expr,
    right: heapscan_expr,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { add(plan, expr, error, |plan| Ok(plan.greatest(Expr::from_number(left), Expr::from_number(right))?)) }
}

/// LEAST, likewise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_least(
    plan: *mut heapscan_plan,
    left: heapscan_expr,
    right: heapscan_expr,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { add(plan, expr, error, |plan| Ok(plan.least(Expr::from_number(left), Expr::from_number(right))?)) }
}
