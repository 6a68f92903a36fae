//! Signs that a table has lost its last pages.

use core::ffi::c_void;

use heapscan_core::cluster::{Loss, TableEnd};

use super::{HostFiles, heapscan_file_reader};
use crate::status::{Failure, call, heapscan_error, heapscan_status};

/// A sign that a table once went on: HEAPSCAN_LOSS_*.
pub type heapscan_loss = u32;
/// There is none.
pub const HEAPSCAN_LOSS_NONE: heapscan_loss = 0;
/// Its visibility map has later pages. That is certain.
pub const HEAPSCAN_LOSS_MAPPED: heapscan_loss = 1;
/// It ends just where a segment does, and its statistics have more pages.
pub const HEAPSCAN_LOSS_SEGMENT: heapscan_loss = 2;
/// Its statistics have more pages. They can also be restored from elsewhere, and outlast some kinds of TRUNCATE.
pub const HEAPSCAN_LOSS_STATISTICS: heapscan_loss = 3;
/// It ends just where a segment does, with a page in use, which is seldom chance.
pub const HEAPSCAN_LOSS_BOUNDARY: heapscan_loss = 4;

static_assertions::const_assert_eq!(HEAPSCAN_LOSS_MAPPED, Loss::Mapped as u32);
static_assertions::const_assert_eq!(HEAPSCAN_LOSS_SEGMENT, Loss::Segment as u32);
static_assertions::const_assert_eq!(HEAPSCAN_LOSS_STATISTICS, Loss::Statistics as u32);
static_assertions::const_assert_eq!(HEAPSCAN_LOSS_BOUNDARY, Loss::Boundary as u32);

/// Where a table's pages end, and what else is known of its size.
#[repr(C)]
pub struct heapscan_table_end {
    /// How many pages its files have.
    pub blocks: u32,
    /// How many it had when it was last vacuumed or analyzed, or 0.
    pub known_blocks: u32,
    /// The pages in each of its files but the last.
    pub segment_blocks: u32,
}

/// Looks for signs of lost pages, for a host that reads a table's files without heapscan_cluster_read_block. The
/// cluster must be stopped: while a server runs, a table's files need not agree.
///
/// The paths that `read` gets are what follows the name of the table's first file: "", ".1" or "_vm". `page` has the
/// cluster's page size, and is overwritten.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_table_find_loss(
    end: *const heapscan_table_end,
    read: heapscan_file_reader,
    context: *mut c_void,
    page: *mut c_void,
    size: usize,
    loss: *mut heapscan_loss,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let &heapscan_table_end { blocks, known_blocks, segment_blocks } = arg!(input, end);
            read.ok_or(Failure::NULL_READER)?;
            let end = TableEnd { blocks, known_blocks, segment_blocks };
            let found = end.find_loss(&mut HostFiles { read, context }, arg!(buffer, page, size))?;
            Ok(arg!(output, loss).write(found.map_or(HEAPSCAN_LOSS_NONE, |loss| loss as u32)))
        })
    }
}
