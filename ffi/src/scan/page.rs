//! A scan at work on one page.

use core::ffi::c_void;

use heapscan_core::expr::Expr;
use heapscan_core::mask::RowMask;
use heapscan_core::scan::Found;
use heapscan_core::vector::Outcome;

use super::heapscan_scan;
use crate::aggregate::{argument_from, heapscan_aggregate};
use crate::bitmap::heapscan_bitmap_page;
use crate::collector::heapscan_collector;
use crate::deformer::heapscan_vector;
use crate::groups::optional;
use crate::page::heapscan_rows;
use crate::plan::heapscan_expr;
use crate::status::{Result, call, heapscan_error, heapscan_status};

static_assertions::assert_eq_size!(heapscan_rows, RowMask);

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

/// Collects a page's visible rows and starts on them. The scan keeps the page until the page ends.
/// It verifies no checksum: a page from a file goes through heapscan_page_from_file first.
///
/// A row of undecided visibility gives HEAPSCAN_UNDECIDED with its line. A host that can settle such
/// rows, or has a lock to release, calls heapscan_collector_collect and heapscan_scan_rows instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_page(
    scan: *mut heapscan_scan,
    collector: *mut heapscan_collector,
    page: *const c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let handle = arg!(object, scan);
            let (scan, heapscan_collector { collector, host }) = (handle.between_pages(), arg!(object, collector));
            handle.page = Some(scan.page(arg!(page, page, size), collector, host)?);
            Ok(())
        })
    }
}

/// Like heapscan_scan_page for the rows that a bitmap has on this page: one step of a bitmap heap scan.
/// Where the entry asks for a recheck, the condition of heapscan_plan_recheck runs before the quals. If the
/// plan has none, that gives HEAPSCAN_INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_bitmap_page(
    scan: *mut heapscan_scan,
    collector: *mut heapscan_collector,
    page: *const c_void,
    size: usize,
    entry: *const heapscan_bitmap_page,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let handle = arg!(object, scan);
            let (scan, heapscan_collector { collector, host }) = (handle.between_pages(), arg!(object, collector));
            let given = arg!(input, entry);
            let mut entry = given.read();
            // `read` gives what a collector needs, and an exact page's mark is not among that.
            entry.recheck = given.recheck;
            handle.page = Some(scan.bitmap_page(arg!(page, page, size), &entry, collector, host)?);
            Ok(())
        })
    }
}

/// Starts on these rows of a page, which the host knows to be visible. The scan copies the rows, and
/// keeps the page until the page ends. Batches past the page's last are never visited.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_rows(
    scan: *mut heapscan_scan,
    page: *const c_void,
    size: usize,
    rows: *const heapscan_rows,
    error: *mut heapscan_error,
) -> heapscan_status {
    let rows = rows.cast::<RowMask>();
    unsafe {
        call(error, || {
            let handle = arg!(object, scan);
            let arguments = || -> Result<_> { Ok((arg!(page, page, size), arg!(input, rows))) };
            // The last page ends even if this one is refused.
            let (page, rows) = arguments().inspect_err(|_| handle.page = None)?;
            match &mut handle.page {
                Some(current) => current.move_to(page, rows),
                None => handle.page = Some(handle.between_pages().rows(page, rows)),
            }
            Ok(())
        })
    }
}

/// Starts on these visible lines of a page, in this order and side by side: row r of batch b is
/// `lines[64 * b + r]`. A few scattered rows then cost no more than as many neighbours. The scan keeps the page
/// and the lines until the page ends. Until then, the line that an error names is a place in `lines`, from 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_lines(
    scan: *mut heapscan_scan,
    page: *const c_void,
    size: usize,
    lines: *const u16,
    count: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let handle = arg!(object, scan);
            let mut start = || -> Result<()> {
                let (page, lines) = (arg!(page, page, size), arg!(inputs, lines, count));
                match &mut handle.page {
                    Some(current) => current.move_to_lines(page, lines)?,
                    None => handle.page = Some(handle.between_pages().lines(page, lines)?),
                }
                Ok(())
            };
            // The last page ends even if this one is refused.
            start().inspect_err(|_| handle.page = None)
        })
    }
}

/// Ends the current page, if there is one: the scan then reads neither it nor the page named for
/// prefetching. Starting on another page ends it too, but reaching its last batch does not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_end_page(
    scan: *mut heapscan_scan,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(object, scan).between_pages())) }
}

/// Names a page that comes soon, so that its rows are on their way into the cache while the current one
/// is scanned. Call it just after starting on a page. The named page must stay readable until the current
/// one ends. It changes no result, so it need not be locked, and damage is ignored here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_prefetch(
    scan: *mut heapscan_scan,
    next_page: *const c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((scan, _), next_page) = (arg!(object, scan).on_page()?, next_page.cast::<u8>());
            match heapscan_core::page::Page::from_shared(arg!(checked, next_page), size) {
                Ok(page) => scan.prefetch(page),
                Err(error) if error.kind() == heapscan_core::ErrorKind::Damaged => {}
                Err(error) => return Err(error.into()),
            }
            Ok(())
        })
    }
}

/// Loads a little more of the page that heapscan_scan_prefetch named, if there is one. The scan does so
/// between its own passes. A host that has work of its own for each page, such as pinning and locking,
/// keeps memory busy by calling this every 100 ns or so. It does not read the current page.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_prefetch_step(
    scan: *mut heapscan_scan,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(object, scan).page.as_mut().map(|page| page.prefetch_step()))) }
}

/// Applies the plan's quals to the page's next batch in which any row is left by them. The functions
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
            let ((page, operator), found) = (arg!(object, scan).on_page()?, arg!(output, found));
            Ok(found.write(page.next_batch(operator)?.map_or(heapscan_found::END, heapscan_found::of)))
        })
    }
}

/// Like heapscan_scan_next for any one batch of the page, as a backward scan needs it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_batch(
    scan: *mut heapscan_scan,
    batch: u32,
    found: *mut heapscan_found,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let ((page, operator), found) = (arg!(object, scan).on_page()?, arg!(output, found));
            Ok(found.write(heapscan_found::of(page.batch(batch as usize, operator)?)))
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
    unsafe { call(error, || arg!(object, scan).on_page().map(|(page, _)| page.retain(rows))) }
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
            let ((page, _), vector) = (arg!(object, scan).on_page()?, arg!(output, vector));
            Ok(vector.write(heapscan_vector::of(page.column(column as usize)?)))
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
            let ((page, operator), outcome) = (arg!(object, scan).on_page()?, arg!(output, outcome));
            Ok(outcome.write(heapscan_outcome::of(page.evaluate(Expr::from_number(expr), rows, operator)?)))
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
            let ((page, operator), outcome) = (arg!(object, scan).on_page()?, arg!(output, outcome));
            Ok(outcome.write(heapscan_outcome::of(page.unpack(Expr::from_number(expr), rows, longest, operator)?)))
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
            let ((page, operator), left) = (arg!(object, scan).on_page()?, arg!(output, left));
            let (aggregate, states) = (&arg!(input, aggregate).0, arg!(outputs, states, count));
            let unfolded =
                page.fold_rows(aggregate, states, optional(groups)?, argument_from(argument), rows, operator)?;
            Ok(left.write(unfolded.rows))
        })
    }
}
