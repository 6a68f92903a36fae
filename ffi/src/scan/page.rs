//! Starting a scan on a page.

use core::ffi::c_void;

use heapscan_core::mask::RowMask;

use super::{Current, NOT_ON_A_PAGE, heapscan_scan};
use crate::bitmap::heapscan_bitmap_page;
use crate::collector::heapscan_collector;
use crate::page::heapscan_rows;
use crate::status::{Result, call, heapscan_error, heapscan_status};

static_assertions::assert_eq_size!(heapscan_rows, RowMask);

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
            let (scan, heapscan_collector { collector, host }) = (handle.between_inputs(), arg!(object, collector));
            handle.current = Current::Page(scan.page(arg!(page, page, size), collector, host)?);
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
            let (scan, heapscan_collector { collector, host }) = (handle.between_inputs(), arg!(object, collector));
            let given = arg!(input, entry);
            let mut entry = given.read();
            // `read` gives what a collector needs, and an exact page's mark is not among that.
            entry.recheck = given.recheck;
            handle.current = Current::Page(scan.bitmap_page(arg!(page, page, size), &entry, collector, host)?);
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
            let (page, rows) = arguments().inspect_err(|_| handle.current = Current::Nothing)?;
            match &mut handle.current {
                Current::Page(current) => current.move_to(page, rows),
                _ => handle.current = Current::Page(handle.between_inputs().rows(page, rows)),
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
                match &mut handle.current {
                    Current::Page(current) => current.move_to_lines(page, lines)?,
                    _ => handle.current = Current::Page(handle.between_inputs().lines(page, lines)?),
                }
                Ok(())
            };
            // The last page ends even if this one is refused.
            start().inspect_err(|_| handle.current = Current::Nothing)
        })
    }
}

/// Ends the current page or other input, if there is one: the scan then reads neither it nor the page named for
/// prefetching. Starting on another page ends it too, but reaching its last batch does not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_scan_end_page(
    scan: *mut heapscan_scan,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(object, scan).between_inputs())) }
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
            let Current::Page(scan) = &mut arg!(object, scan).current else { return Err(NOT_ON_A_PAGE) };
            let next_page = next_page.cast::<u8>();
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
    unsafe {
        call(error, || {
            if let Current::Page(page) = &mut arg!(object, scan).current {
                page.prefetch_step();
            }
            Ok(())
        })
    }
}
