//! A scan at work on one batch, of a page or of any other input.

use heapscan_core::expr::Expr;
use heapscan_core::scan::Found;
use heapscan_core::vector::Outcome;

use super::heapscan_scan;
use crate::aggregate::{argument_from, heapscan_aggregate};
use crate::deformer::heapscan_vector;
use crate::groups::optional;
use crate::plan::heapscan_expr;
use crate::status::{call, heapscan_error, heapscan_status};

/// The rows of one batch that are left after the quals.
#[repr(C)]
pub struct heapscan_found {
    /// The rows that pass every qual.
    pub rows: u64,
    /// The rows for which the host must evaluate the quals itself. None of them is in `rows`. Causes: a
    /// value out of line, a numeric too long to compute with, an unbound constant, or arithmetic that would
    /// raise an error. There are none without heapscan_scan_hand_back_undecided.
    pub undecided: u64,
    /// Which batch of the page this is: row r is line 64 * batch + r + 1.
    pub batch: u32,
    /// Set by heapscan_scan_next when the page has no more; the other fields are then 0.
    pub end: bool,
}

impl heapscan_found {
    const END: Self = Self { rows: 0, undecided: 0, batch: 0, end: true };

    #[inline(always)]
    fn of(found: Found) -> Self {
        Self { rows: found.rows, undecided: found.undecided, batch: found.batch as u32, end: false }
    }
}

/// What an expression gave for some rows. No row is in two of the masks. A row in none is false, or for
/// other types than bool has a value.
#[repr(C)]
pub struct heapscan_outcome {
    /// The rows for which a boolean is true.
    pub truth: u64,
    /// The rows for which it is NULL.
    pub nulls: u64,
    /// The rows that only the host can evaluate.
    pub undecided: u64,
}

impl heapscan_outcome {
    #[inline(always)]
    fn of(Outcome { truth, nulls, undecided }: Outcome) -> Self {
        Self { truth, nulls, undecided }
    }
}

/// Applies the plan's quals to the input's next batch in which any row is left by them. The functions
/// below then speak of that batch. A row that the quals cannot decide gives HEAPSCAN_UNDECIDED with its line,
/// unless the host has called heapscan_scan_hand_back_undecided.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_next(
    scan: *mut heapscan_scan,
    found: *mut heapscan_found,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((frame, operator), found) = (arg!(object, scan).frame()?, arg!(output, found));
            Ok(found.write(frame.next_batch(operator)?.map_or(heapscan_found::END, heapscan_found::of)))
        })
    }
}

/// Like heapscan_scan_next for any one batch of the input, as a backward scan needs it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_batch(
    scan: *mut heapscan_scan,
    batch: u32,
    found: *mut heapscan_found,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((frame, operator), found) = (arg!(object, scan).frame()?, arg!(output, found));
            Ok(found.write(heapscan_found::of(frame.batch(batch as usize, operator)?)))
        })
    }
}

/// Drops all rows of the batch but these, after a test of the host's own, so that later fetches do less.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_retain(
    scan: *mut heapscan_scan,
    rows: u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || arg!(object, scan).frame().map(|(frame, _)| frame.retain(rows))) }
}

/// Fetches a column of the plan for the rows that are left in the batch, undecided ones included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_column(
    scan: *mut heapscan_scan,
    column: u32,
    vector: *mut heapscan_vector,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((frame, _), vector) = (arg!(object, scan).frame()?, arg!(output, vector));
            Ok(vector.write(heapscan_vector::of(frame.column(column as usize)?)))
        })
    }
}

/// Evaluates any expression of the plan for some of the rows that are left: a later qual, an aggregate's
/// FILTER, or its argument, to learn which rows the host must evaluate itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_evaluate(
    scan: *mut heapscan_scan,
    expr: heapscan_expr,
    rows: u64,
    outcome: *mut heapscan_outcome,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((frame, operator), outcome) = (arg!(object, scan).frame()?, arg!(output, outcome));
            Ok(outcome.write(heapscan_outcome::of(frame.evaluate(Expr::from_number(expr), rows, operator)?)))
        })
    }
}

/// Like heapscan_scan_evaluate, and decompresses the values too. A row that is not undecided here is not so as a
/// key or as an aggregate's argument, for the rest of the batch. A value of more than `longest` bytes is undecided,
/// and is neither decompressed nor fetched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_unpack(
    scan: *mut heapscan_scan,
    expr: heapscan_expr,
    rows: u64,
    longest: u32,
    outcome: *mut heapscan_outcome,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((frame, operator), outcome) = (arg!(object, scan).frame()?, arg!(output, outcome));
            Ok(outcome.write(heapscan_outcome::of(frame.unpack(Expr::from_number(expr), rows, longest, operator)?)))
        })
    }
}

/// Folds an expression for some of the rows that are left, each into the state at `states[groups[row]]`. `states`
/// has `count` words: it is a table's words, moved on by the aggregate's place among a group's states. If `groups`
/// is NULL, all rows go to the first state. For FILTER, give only the rows that pass.
///
/// It stops before a value that is undecided for the aggregate or would overflow. That gives HEAPSCAN_UNDECIDED.
/// After heapscan_scan_hand_back_undecided, `left` instead gets the rows with a value from that one on, and
/// heapscan_aggregate_add tells which of the two it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_fold_rows(
    scan: *mut heapscan_scan,
    aggregate: *const heapscan_aggregate,
    states: *mut u64,
    count: usize,
    groups: *const u32,
    argument: heapscan_expr,
    rows: u64,
    left: *mut u64,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((frame, operator), left) = (arg!(object, scan).frame()?, arg!(output, left));
            let (aggregate, states) = (&arg!(input, aggregate).0, arg!(outputs, states, count));
            let unfolded =
                frame.fold_rows(aggregate, states, optional(groups)?, argument_from(argument), rows, operator)?;
            Ok(left.write(unfolded.rows))
        })
    }
}
