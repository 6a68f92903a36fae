use core::ffi::CStr;
use core::ops::Range;
use core::ptr::NonNull;

use super::{
    ALL_VISIBLE, CHECKSUM_AT, FLAGS_AT, HEADER_SIZE, KNOWN_FLAGS, LAYOUT_VERSION, LOWER_AT, Line, MIN_LINE_SIZE,
    NO_TUPLE, SIZE_AND_VERSION_AT, SPECIAL_AT,
};
use crate::error::{Error, Result};
use crate::mask::{BATCH_ROWS, first_rows};
use crate::memory::SharedBytes;
use crate::tuple::{BAD_HEADER, Header, Tuple, header};

/// A heap page whose header has been checked. Lines and tuples are checked when they are read.
#[derive(Clone, Copy, Debug)]
pub struct Page<'a> {
    pub(crate) bytes: SharedBytes<'a>,
    pub(super) upper: u32,
    pub(super) special: u32,
    line_count: u32,
    flags: u32,
}

impl<'a> Page<'a> {
    /// Views a page of 1 to 32 kB that starts on an 8-byte boundary, as a
    /// [`PageBuffer`](super::PageBuffer) does. A page of zeros is valid, and has no lines.
    ///
    /// It verifies no checksum: a page from a file goes to [`Page::from_file`].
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
    /// a pin guarantees that for visible tuples. Everything else may be changed by another
    /// process or by code outside Rust: to Rust, even an atomic store races with a load of another
    /// size. The answers are right if visibility is collected under the share lock.
    #[inline(always)]
    pub unsafe fn from_shared(start: NonNull<u8>, size: usize) -> Result<Self> {
        // SAFETY: the caller's promise covers all that is ever sliced: bitmaps and data.
        Self::check(unsafe { SharedBytes::from_raw(start, size) }?)
    }

    #[inline(always)]
    fn check(bytes: SharedBytes<'a>) -> Result<Self> {
        // One load, as the page may not be locked: an old `lower` beside a new `upper` could look like damage.
        let (lower, upper) = bytes.header_pair::<LOWER_AT>();
        let special = bytes.header_field::<SPECIAL_AT>();
        let flags = bytes.header_field::<FLAGS_AT>();
        let line_count = lower.saturating_sub(HEADER_SIZE) / 4;
        let page = Self { bytes, upper, special, line_count, flags };
        match page.fault(lower) {
            None => Ok(page),
            Some(_) if upper == 0 && is_zero(bytes) => Ok(page),
            Some(_) if upper == 0 => Err(Error::damaged(c"the page is marked as new but is not all zeros")),
            Some(cause) => Err(Error::damaged(cause)),
        }
    }

    #[inline(always)]
    fn fault(&self, lower: u32) -> Option<&'static CStr> {
        let size = self.bytes.size();
        if self.bytes.header_field::<SIZE_AND_VERSION_AT>() != size | LAYOUT_VERSION {
            Some(c"the page header names another page size or layout version")
        } else if self.flags & !KNOWN_FLAGS != 0 {
            Some(c"the page header has unknown flags")
        } else if lower.max(1) > self.upper
            || self.upper > self.special
            || self.special > size
            || !self.special.is_multiple_of(8)
        {
            Some(c"the page header's free space bounds are impossible")
        } else if HEADER_SIZE + self.line_count * MIN_LINE_SIZE > size {
            Some(c"the page has more lines than a heap page can")
        } else {
            None
        }
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.bytes.size() as usize
    }

    /// The size that the header states, which is 0 on a page of zeros.
    pub fn stored_size(&self) -> usize {
        (self.bytes.header_field::<SIZE_AND_VERSION_AT>() & !LAYOUT_VERSION) as usize
    }

    /// The checksum that the header holds. It is 0 if the page was written without one.
    pub fn stored_checksum(&self) -> u16 {
        self.bytes.header_field::<CHECKSUM_AT>() as u16
    }

    /// Refuses a page of an index, a free space map or a visibility map, which have the same header. A map's page
    /// passes if its first entries are all zero. So does a sequence's, which holds one heap tuple.
    pub fn expect_heap(&self) -> Result<()> {
        const SEQUENCE_MARK: u64 = 0x1717;
        let is_new = self.upper == 0;
        let is_sequence = self.special + 8 == self.bytes.size() && self.bytes.u64_at(self.special) == SEQUENCE_MARK;
        if !is_new && !is_sequence && self.special != self.bytes.size() {
            return Err(Error::damaged(c"this is no heap page: it has special space, as an index does"));
        }
        // A heap page has its first two line pointers here, and clears them when it gives them up.
        if self.line_count == 0 && self.bytes.u64_at(HEADER_SIZE) != 0 {
            return Err(Error::damaged(c"this is no heap page: it has data but no lines, as _fsm and _vm files do"));
        }
        Ok(())
    }

    /// How many line pointers there are, in any state.
    pub fn line_count(&self) -> u16 {
        self.line_count as u16
    }

    /// How many batches of 64 those lines make.
    pub fn batch_count(&self) -> usize {
        (self.line_count as usize).div_ceil(BATCH_ROWS)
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
        let start = u32::from(position);
        let rest = self.bytes.slice(start + header::FIXED_SIZE as u32, start + u32::from(length)).ok_or(BAD_HEADER);
        rest.and_then(|rest| Tuple::from_parts(self.header_at(start), rest)).map_err(|error| error.at_line(line))
    }

    /// Reads each field once, so a decision sees one state of the hint bits.
    #[inline(always)]
    pub(crate) fn header_at(&self, position: u32) -> Header {
        let word = |at| self.bytes.u32_at(position + at);
        Header::from_words([word(0), word(4), word(8), word(12), word(16), word(20)])
    }

    /// The positions between which all tuples lie.
    #[inline(always)]
    pub(crate) fn tuple_space(&self) -> Range<u32> {
        self.upper..self.special
    }

    /// The rows of a batch that are lines of this page.
    #[inline(always)]
    pub(crate) fn rows_of(&self, batch: usize) -> u64 {
        first_rows((self.line_count as usize).saturating_sub(batch.saturating_mul(BATCH_ROWS)))
    }
}

#[cold]
#[inline(never)]
fn is_zero(bytes: SharedBytes<'_>) -> bool {
    (0..bytes.size() / 8).all(|word| bytes.u64_at(word * 8) == 0)
}
