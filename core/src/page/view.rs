use core::ptr::NonNull;

use super::{
    ALL_VISIBLE, FLAGS_AT, HEADER_SIZE, KNOWN_FLAGS, LAYOUT_VERSION, LOWER_AT, Line, NO_TUPLE, SIZE_AND_VERSION_AT,
    SPECIAL_AT, UPPER_AT, max_lines,
};
use crate::error::{Error, Result};
use crate::mask::{BATCH_ROWS, first_rows};
use crate::memory::SharedBytes;
use crate::tuple::{BAD_HEADER, Header, Tuple, header};

/// A heap page whose header has been checked. Lines and tuples are checked when they are read.
#[derive(Clone, Copy, Debug)]
pub struct Page<'a> {
    pub(crate) bytes: SharedBytes<'a>,
    pub(super) upper: u16,
    pub(super) special: u16,
    line_count: u16,
    flags: u16,
}

impl<'a> Page<'a> {
    /// Views a page of 1 to 32 kB that starts on an 8-byte boundary, as a
    /// [`PageBuffer`](super::PageBuffer) does. A page of zeros is valid, and has no lines.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        Self::check(SharedBytes::new(bytes)?)
    }

    /// Views a page that other threads or processes may write to.
    ///
    /// # Safety
    ///
    /// `size` bytes at `start` stay readable for `'a`. During that time nobody moves or overwrites
    /// the null bitmap or the data of a tuple that is read through this view. In a PostgreSQL buffer
    /// a pin guarantees that for visible tuples. Everything else may change; the answers are right
    /// if visibility is collected under the share lock.
    #[inline(always)]
    pub unsafe fn from_shared(start: NonNull<u8>, size: usize) -> Result<Self> {
        // SAFETY: the caller's promise covers all that is ever sliced: bitmaps and data.
        Self::check(unsafe { SharedBytes::from_raw(start, size) }?)
    }

    #[inline(always)]
    fn check(bytes: SharedBytes<'a>) -> Result<Self> {
        let (lower, upper) = (bytes.u16_at(LOWER_AT), bytes.u16_at(UPPER_AT));
        let (special, flags) = (bytes.u16_at(SPECIAL_AT), bytes.u16_at(FLAGS_AT));
        let line_count = lower.saturating_sub(HEADER_SIZE as u16) / 4;
        let cause = if upper == 0 {
            if is_zero(bytes) {
                return Ok(Self { bytes, upper, special, line_count: 0, flags: 0 });
            }
            c"the page is marked as new but is not all zeros"
        } else if u32::from(bytes.u16_at(SIZE_AND_VERSION_AT)) != bytes.size() | LAYOUT_VERSION {
            c"the page header names another page size or layout version"
        } else if flags & !KNOWN_FLAGS != 0 {
            c"the page header has unknown flags"
        } else if lower > upper || upper > special || u32::from(special) > bytes.size() || special % 8 != 0 {
            c"the page header's free space bounds are impossible"
        } else if usize::from(line_count) > max_lines(bytes.size() as usize) {
            c"the page has more lines than a heap page can"
        } else {
            return Ok(Self { bytes, upper, special, line_count, flags });
        };
        Err(Error::damaged(cause))
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.bytes.size() as usize
    }

    /// How many line pointers there are, in any state.
    pub fn line_count(&self) -> u16 {
        self.line_count
    }

    /// How many batches of 64 those lines make.
    pub fn batch_count(&self) -> usize {
        usize::from(self.line_count).div_ceil(BATCH_ROWS)
    }

    /// Whether the page is marked visible to every transaction.
    pub fn is_all_visible(&self) -> bool {
        self.flags & ALL_VISIBLE != 0
    }

    /// The tuple of a line, counting from 1.
    pub fn tuple(&self, line: u16) -> Result<Tuple<'a>> {
        let Line::Normal { position, length } = self.line(line)? else {
            return Err(NO_TUPLE.at_line(line));
        };
        let (start, length) = (u32::from(position), u32::from(length));
        let rest = self.bytes.slice(start + header::FIXED_SIZE as u32, start + length).ok_or(BAD_HEADER);
        rest.and_then(|rest| Tuple::from_parts(self.header_at(start), rest)).map_err(|error| error.at_line(line))
    }

    /// Reads each field once, so a decision sees one state of the hint bits.
    #[inline(always)]
    pub(crate) fn header_at(&self, position: u32) -> Header {
        let word = |at| self.bytes.u32_at(position + at);
        Header::from_words([word(0), word(4), word(8), word(12), word(16), word(20)])
    }

    /// The rows of a batch that are lines of this page.
    #[inline(always)]
    pub(crate) fn rows_of(&self, batch: usize) -> u64 {
        first_rows(usize::from(self.line_count).saturating_sub(batch.saturating_mul(BATCH_ROWS)))
    }
}

#[cold]
fn is_zero(bytes: SharedBytes<'_>) -> bool {
    (0..bytes.size() / 8).all(|word| bytes.u64_at(word * 8) == 0)
}
