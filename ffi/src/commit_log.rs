//! Reading pg_xact.

use core::ffi::c_void;

use heapscan_core::visibility::{CommitStatus, XactPosition};

use crate::status::{call, heapscan_error, heapscan_status};

/// What the commit log says about a transaction: HEAPSCAN_XACT_*.
pub type heapscan_xact_state = u32;
/// Running, prepared, or lost in a crash.
pub const HEAPSCAN_XACT_IN_PROGRESS: heapscan_xact_state = 0;
/// Committed.
pub const HEAPSCAN_XACT_COMMITTED: heapscan_xact_state = 1;
/// Rolled back.
pub const HEAPSCAN_XACT_ABORTED: heapscan_xact_state = 2;
/// A subtransaction caught in the middle of its parent's commit. It shares that parent's fate.
pub const HEAPSCAN_XACT_SUB_COMMITTED: heapscan_xact_state = 3;

/// Finds the page of pg_xact that holds a transaction's state, in a cluster with this page size. The
/// file is named by `segment` as printf's %04X, and the page starts at byte `offset` of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_xact_locate(
    xid: u32,
    page_size: usize,
    segment: *mut u32,
    offset: *mut u32,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (segment, offset, position) =
                (arg!(output, segment), arg!(output, offset), XactPosition::of(xid, page_size)?);
            Ok((segment.write(position.segment), offset.write(position.offset)))
        })
    }
}

/// Reads a transaction's state from the page that heapscan_xact_locate names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_xact_read(
    page: *const c_void,
    size: usize,
    xid: u32,
    state: *mut heapscan_xact_state,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            Ok(arg!(output, state).write(match CommitStatus::read(arg!(bytes, page, size), xid)? {
                CommitStatus::InProgress => HEAPSCAN_XACT_IN_PROGRESS,
                CommitStatus::Committed => HEAPSCAN_XACT_COMMITTED,
                CommitStatus::Aborted => HEAPSCAN_XACT_ABORTED,
                CommitStatus::SubCommitted => HEAPSCAN_XACT_SUB_COMMITTED,
            }))
        })
    }
}
