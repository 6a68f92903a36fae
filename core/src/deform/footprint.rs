//! Which bytes of its tuples a scan reads, learnt from one page in order to prefetch the next.
//!
//! The plan cannot say: a column that is fetched for the few rows that pass is not worth prefetching.

use crate::page::Page;
use crate::tuple::header::{COUNT_WORD_AT, MIN_SIZE};

const CACHE_LINE: u32 = 64;

/// A span of a tuple's data that was read in many rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Footprint {
    from: u32,
    to: u32,
}

impl Footprint {
    /// Not even the header.
    pub(super) const NONE: Self = Self { from: u32::MAX, to: 0 };

    #[inline(always)]
    pub(super) fn include(&mut self, from: u32, to: u32) {
        *self = Self { from: self.from.min(from), to: self.to.max(to) };
    }

    /// Starts loading these bytes of each tuple, and its header.
    pub(crate) fn prefetch(self, page: Page<'_>) {
        // Only the collector reads the start of a header, and only on a page that is not all-visible.
        let header = if page.is_all_visible() { COUNT_WORD_AT } else { 0 };
        let last = MIN_SIZE + self.to - 1;
        let lines = 0..usize::from(page.line_count());
        if self == Self::NONE && page.is_all_visible() {
            return;
        }
        if last - header <= CACHE_LINE {
            for start in lines.map(|index| page.position_hint(index)) {
                page.bytes.prefetch(start + header);
                page.bytes.prefetch(start + last);
            }
        } else {
            let middle = (header + CACHE_LINE).max(self.from.saturating_add(MIN_SIZE)).min(last);
            for start in lines.map(|index| page.position_hint(index)) {
                page.bytes.prefetch(start + header);
                page.bytes.prefetch(start + middle);
                page.bytes.prefetch(start + last);
            }
        }
    }
}
