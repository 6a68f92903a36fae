//! Heap pages: a checked view, the checksum, and a writer.
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::memory::Arena;
//! use heapscan::page::{Page, PageBuffer, PageWriter, verify_checksum};
//! use heapscan::tuple::{Column, Layout, Origin};
//!
//! let mut memory = [MaybeUninit::uninit(); 128];
//! let layout = Layout::new([Column::INT2], &mut Arena::new(&mut memory))?;
//! let mut buffer = PageBuffer::<1024>::new();
//! let mut writer = PageWriter::new(&mut buffer, 0)?;
//! let line = writer.insert(&layout, [258i16.into()], Origin::FROZEN)?;
//! writer.set_checksum();
//!
//! verify_checksum(&buffer, 0)?;
//! assert_eq!(Page::new(&buffer)?.tuple(line)?.data(), [2, 1]);
//! # Ok::<(), heapscan::Error>(())
//! ```

mod buffer;
mod checksum;
mod fit;
mod line;
mod view;
mod writer;

pub use buffer::PageBuffer;
pub use checksum::{Checksums, checksum, verify_checksum};
pub use fit::Fit;
pub use line::Line;
pub(crate) use line::{BAD_LINE, LinePointers, NO_LINE, NO_TUPLE};
pub use view::Page;
pub use writer::PageWriter;

// Where the fields of the page header stand.
const CHECKSUM_AT: u32 = 8;
const FLAGS_AT: u32 = 10;
const LOWER_AT: u32 = 12;
const UPPER_AT: u32 = 14;
const SPECIAL_AT: u32 = 16;
const SIZE_AND_VERSION_AT: u32 = 18;
pub(crate) const HEADER_SIZE: u32 = 24;

/// A line pointer and the shortest tuple.
const MIN_LINE_SIZE: u32 = 4 + crate::tuple::header::MIN_SIZE;

const ALL_VISIBLE: u32 = 0x0004;
const KNOWN_FLAGS: u32 = 0x0007;
const LAYOUT_VERSION: u32 = 4;

/// The most lines that a page of this size can have: the server's `MaxHeapTuplesPerPage`.
pub const fn max_lines(page_size: usize) -> usize {
    page_size.saturating_sub(HEADER_SIZE as usize) / MIN_LINE_SIZE as usize
}

/// The page size that a page's first 24 bytes state, for a host that has no control file to ask.
/// `None` for a page of zeros, and for nonsense.
pub fn stated_size(header: &[u8]) -> Option<usize> {
    let field = u16::from_le_bytes(*header.get(SIZE_AND_VERSION_AT as usize..)?.first_chunk()?);
    // The low byte is the layout's version.
    let size = usize::from(field & 0xff00);
    crate::memory::check_page_size(size).is_ok().then_some(size)
}

static_assertions::const_assert_eq!(max_lines(32768).div_ceil(crate::mask::BATCH_ROWS), crate::mask::MAX_BATCHES);
