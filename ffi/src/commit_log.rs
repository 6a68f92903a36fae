//! Reading pg_xact and pg_multixact.

use core::ffi::{c_char, c_void};

use heapscan_core::visibility::{CommitStatus, MultixactFolder, XactPosition, multixact_updater};

use crate::status::{Failure, call, heapscan_error, heapscan_status};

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

/// Fills a page from pg_multixact, and says whether it could. `folder` is "offsets" or "members". The file in it
/// is named by `segment` as printf's %04X, and the page starts at byte `offset` of that.
pub type heapscan_multixact_reader = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        folder: *const c_char,
        segment: u32,
        offset: u32,
        page: *mut c_void,
    ) -> bool,
>;

/// Answers heapscan_host.multixact_updater from the files. `page` is room of the cluster's page size.
/// A multixact that they do not have, or that `read` cannot get, gives HEAPSCAN_UNDECIDED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_multixact_updater(
    multixact: u32,
    page: *mut c_void,
    size: usize,
    read: heapscan_multixact_reader,
    context: *mut c_void,
    updater: *mut u32,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let read = read.ok_or(Failure::NULL_READER)?;
            let read_page = |folder, position: XactPosition, page: &mut [u8]| {
                let folder = if folder == MultixactFolder::Offsets { c"offsets" } else { c"members" };
                read(context, folder.as_ptr(), position.segment, position.offset, page.as_mut_ptr().cast())
            };
            Ok(arg!(output, updater).write(multixact_updater(multixact, arg!(buffer, page, size), read_page)?))
        })
    }
}
