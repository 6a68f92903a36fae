//! Functions that the host computes between calls.
//!
//! No callback is involved, so the host's function may fail in any way that it likes.

use heapscan_core::expr::Expr;
use heapscan_core::mask::{BATCH_ROWS, rows};
use heapscan_core::tuple::Value;

use crate::plan::{add, heapscan_expr, heapscan_plan};
use crate::scan::heapscan_scan;
use crate::status::{call, heapscan_error, heapscan_status};
use crate::value::{heapscan_type, heapscan_value, type_from};

/// A strict function of the host's own, which gives `result_type`. Rows that reach it are undecided until
/// heapscan_scan_supply, so it belongs in an expression for heapscan_scan_evaluate, and not in a qual of the
/// plan's own. An argument of HEAPSCAN_TYPE_OTHER is only tested for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_plan_host_call(
    plan: *mut heapscan_plan,
    result_type: heapscan_type,
    arguments: *const heapscan_expr,
    count: usize,
    expr: *mut heapscan_expr,
    error: *mut heapscan_error,
) -> heapscan_status {
    // An `Expr` is its number, and any number is one.
    let arguments = arguments.cast::<Expr>();
    unsafe {
        add(plan, expr, error, |plan| Ok(plan.host_call(type_from(result_type)?, arg!(inputs, arguments, count))?))
    }
}

/// The rows that heapscan_scan_evaluate has left undecided for want of this call. All its arguments have a value
/// in them, which heapscan_scan_values or heapscan_scan_column gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_wanted(
    scan: *mut heapscan_scan,
    host_call: heapscan_expr,
    rows: *mut u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((frame, _), rows) = (arg!(object, scan).frame()?, arg!(output, rows));
            Ok(rows.write(frame.wanted(Expr::from_number(host_call))?))
        })
    }
}

/// Gives a call's values for some or all of the rows that it wants: one for each row of `given`, in their order.
/// Evaluating again then goes on from there.
///
/// Bytes are copied to the decompression buffer. A row stays undecided if it is left out, or if its value is not
/// plain, does not fit the buffer, or is too long a numeric.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_supply(
    scan: *mut heapscan_scan,
    host_call: heapscan_expr,
    given: u64,
    values: *const heapscan_value,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (frame, _) = arg!(object, scan).frame()?;
            let mut by_row = [Value::Null; BATCH_ROWS];
            for (row, value) in rows(given).zip(arg!(inputs, values, given.count_ones() as usize)) {
                by_row[row % BATCH_ROWS] = value.read()?;
            }
            Ok(frame.supply(Expr::from_number(host_call), given, |row| by_row[row % BATCH_ROWS])?)
        })
    }
}
