//! Looking at pages and tuples.

use core::ffi::c_void;

use heapscan_core::mask;
use heapscan_core::page::{self, Checksums, Line, Page};

use crate::status::{Result, call, heapscan_error, heapscan_status, variant};

/// The rows in one batch.
pub const HEAPSCAN_BATCH_ROWS: usize = 64;
/// The batches on the fullest page of the largest size.
pub const HEAPSCAN_MAX_BATCHES: usize = 19;

static_assertions::const_assert!(HEAPSCAN_BATCH_ROWS == mask::BATCH_ROWS && HEAPSCAN_MAX_BATCHES == mask::MAX_BATCHES);

/// A set of lines of one page.
#[repr(C)]
pub struct heapscan_rows {
    /// Bit r of word b is line 64 * b + r + 1.
    pub words: [u64; HEAPSCAN_MAX_BATCHES],
}

/// What a page's header says.
#[repr(C)]
pub struct heapscan_page_info {
    /// How many line pointers there are, in any state.
    pub line_count: u32,
    /// Whether the page is marked visible to every transaction.
    pub all_visible: bool,
    /// The checksum that the header holds. It is 0 if the page was written without one.
    pub checksum: u16,
    /// The size that the header states, which is 0 on a page of zeros.
    pub size: u32,
    /// Zero.
    pub reserved: [u64; 3],
}

/// The state of a line pointer: HEAPSCAN_LINE_*, numbered as in the server.
pub type heapscan_line_state = u32;
/// Free for a new tuple.
pub const HEAPSCAN_LINE_UNUSED: heapscan_line_state = 0;
/// It has a tuple.
pub const HEAPSCAN_LINE_NORMAL: heapscan_line_state = 1;
/// The root of a HOT chain that now starts at another line.
pub const HEAPSCAN_LINE_REDIRECT: heapscan_line_state = 2;
/// Its tuple is gone, but indexes may still point at it.
pub const HEAPSCAN_LINE_DEAD: heapscan_line_state = 3;

/// What a line pointer says. Fields that its state does not use are 0.
#[repr(C)]
pub struct heapscan_line {
    /// Which of the other fields count.
    pub state: heapscan_line_state,
    /// Where a normal line's tuple starts in the page.
    pub position: u16,
    /// That tuple's exact length.
    pub length: u16,
    /// The line that a redirect points to.
    pub redirect: u16,
}

/// A tuple's header fields, raw: hint bits and multixacts are not interpreted.
#[repr(C)]
pub struct heapscan_tuple_info {
    /// t_xmin.
    pub xmin: u32,
    /// t_xmax.
    pub xmax: u32,
    /// t_cid.
    pub command: u32,
    /// The block of t_ctid.
    pub ctid_block: u32,
    /// The line of t_ctid.
    pub ctid_line: u16,
    /// t_infomask.
    pub infomask: u16,
    /// t_infomask2.
    pub infomask2: u16,
    /// How many columns the table had when the tuple was formed.
    pub column_count: u16,
    /// Zero.
    pub reserved: [u64; 2],
}

/// The most lines that a page of this size can have: the server's MaxHeapTuplesPerPage.
#[unsafe(no_mangle)]
pub extern "C" fn heapscan_page_max_lines(size: usize) -> usize {
    page::max_lines(size)
}

/// Checks a page's header. A page of zeros is valid, and has no lines.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_page_inspect(
    page: *const c_void,
    size: usize,
    info: *mut heapscan_page_info,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (info, page) = (arg!(output, info), arg!(page, page, size));
            Ok(info.write(heapscan_page_info {
                line_count: page.line_count().into(),
                all_visible: page.is_all_visible(),
                checksum: page.stored_checksum(),
                size: page.stored_size() as u32,
                reserved: [0; 3],
            }))
        })
    }
}

/// The page size that the first 24 or more bytes of a page state, for a host that has no control file to ask.
/// It is 0 for a page of zeros, and for nonsense.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_page_stated_size(header: *const c_void, length: usize) -> usize {
    let stated = || -> Result<Option<usize>> { Ok(page::stated_size(unsafe { arg!(bytes, header, length) })) };
    stated().unwrap_or(None).unwrap_or(0)
}

/// Gives HEAPSCAN_DAMAGED for a page of an index, a free space map or a visibility map, which have the same
/// header as a heap's. A map's page passes if its first entries are all zero, and so does a sequence's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_page_expect_heap(
    page: *const c_void,
    size: usize,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(page, page, size).expect_heap()?)) }
}

/// Checks and reads one line pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_page_line(
    page: *const c_void,
    size: usize,
    line: u16,
    info: *mut heapscan_line,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let unused = heapscan_line { state: HEAPSCAN_LINE_UNUSED, position: 0, length: 0, redirect: 0 };
            Ok(arg!(output, info).write(match arg!(page, page, size).line(line)? {
                Line::Unused => unused,
                Line::Normal { position, length } => {
                    heapscan_line { state: HEAPSCAN_LINE_NORMAL, position, length, ..unused }
                }
                Line::Redirect(redirect) => heapscan_line { state: HEAPSCAN_LINE_REDIRECT, redirect, ..unused },
                Line::Dead => heapscan_line { state: HEAPSCAN_LINE_DEAD, ..unused },
            }))
        })
    }
}

/// Computes the checksum that a page should carry. Nobody may be writing to the page. `block` counts
/// within the whole relation, not within its 1 GB segment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_page_checksum(
    page: *const c_void,
    size: usize,
    block: u32,
    checksum: *mut u16,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(arg!(output, checksum).write(page::checksum(arg!(bytes, page, size), block)?))) }
}

/// Checks the checksum of a page read from a file; a page of zeros has none, and passes. Nobody may be
/// writing to it. In a server's buffer the stored checksum is stale, and a cluster without checksums
/// stores none: verify only if heapscan_control.has_checksums, or else if heapscan_page_info.checksum is not 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_page_verify_checksum(
    page: *const c_void,
    size: usize,
    block: u32,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe { call(error, || Ok(page::verify_checksum(arg!(bytes, page, size), block)?)) }
}

/// Which pages of a file have their checksums verified: HEAPSCAN_CHECKSUMS_*.
pub type heapscan_checksums = u32;
/// Those whose header holds one, for a host that has no control file to ask.
pub const HEAPSCAN_CHECKSUMS_WHERE_STORED: heapscan_checksums = 0;
/// All, as heapscan_control.has_checksums says that the cluster has them.
pub const HEAPSCAN_CHECKSUMS_ALWAYS: heapscan_checksums = 1;
/// None. A cluster whose checksums were turned off keeps stale ones.
pub const HEAPSCAN_CHECKSUMS_NEVER: heapscan_checksums = 2;

const CHECKSUMS: &[(heapscan_checksums, Checksums)] = &[
    (HEAPSCAN_CHECKSUMS_WHERE_STORED, Checksums::WhereStored),
    (HEAPSCAN_CHECKSUMS_ALWAYS, Checksums::Always),
    (HEAPSCAN_CHECKSUMS_NEVER, Checksums::Never),
];

/// Checks a page that was read from a table's file, before it is scanned: its checksum, its header, and that it is a
/// heap's. `block` counts within the whole relation, not within its 1 GB segment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_page_from_file(
    page: *const c_void,
    size: usize,
    block: u32,
    checksums: heapscan_checksums,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let checksums = variant(CHECKSUMS, checksums, c"unknown choice of checksums")?;
            Ok(Page::from_file(arg!(bytes, page, size), block, checksums)?)
        })
    }
}

/// Checks and reads the header of an 8-byte aligned tuple.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_tuple_inspect(
    tuple: *const c_void,
    length: usize,
    info: *mut heapscan_tuple_info,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (info, header) = (arg!(output, info), arg!(tuple, tuple, length).header());
            Ok(info.write(heapscan_tuple_info {
                xmin: header.xmin(),
                xmax: header.xmax(),
                command: header.command(),
                ctid_block: header.ctid().0,
                ctid_line: header.ctid().1,
                infomask: header.infomask(),
                infomask2: header.infomask2(),
                column_count: header.column_count() as u16,
                reserved: [0; 2],
            }))
        })
    }
}
