//! Counting the bytes of one kind in a text.

use crate::mask::{bit, first_rows};
use crate::simd::Lanes;
use crate::vector::Bytes;
use crate::work::Work;

/// The bytes whose bits in `mask` are `bits`.
#[derive(Clone, Copy)]
pub(super) struct ByteKind {
    mask: u8,
    bits: u8,
}

pub(super) const NOT_ASCII: ByteKind = ByteKind { mask: 0x80, bits: 0x80 };
/// In UTF-8, a character's later bytes are binary 10xxxxxx.
pub(super) const LATER_BYTE: ByteKind = ByteKind { mask: 0xc0, bits: 0x80 };

impl ByteKind {
    #[inline(always)]
    pub(super) fn has(self, byte: u8) -> bool {
        byte & self.mask == self.bits
    }

    /// A count of one byte cannot overflow within a run, and so the compiler adds a whole vector of them at once.
    #[inline(always)]
    pub(super) fn count_in(self, text: &[u8]) -> usize {
        let in_run = |run: &[u8]| run.iter().fold(0u8, |count, &byte| count.wrapping_add(self.has(byte).into()));
        text.chunks(128).map(|run| usize::from(in_run(run))).sum()
    }

    /// In a page it takes two vectors at a time, which may reach past the contents. So most texts take one step.
    #[inline(always)]
    pub(super) fn count<L: Lanes>(self, isa: L, text: &Bytes<'_>, row: usize, work: &mut Work) -> Option<usize> {
        let mut left = text.length(row);
        let Some(page) = text.page.filter(|_| text.spans.in_page & bit(row) != 0) else {
            let contents = text.get(row)?;
            work.spend(left)?;
            return Some(self.count_in(contents));
        };
        let step = 2 * L::BYTES;
        let mut at = text.spans.start[row];
        let mut count = 0;
        loop {
            let near = isa.find_byte(page, at, self.mask, self.bits);
            let far = isa.find_byte(page, at.wrapping_add(L::BYTES), self.mask, self.bits);
            let found = u64::from(near) | u64::from(far) << L::BYTES;
            count += (found & first_rows(left)).count_ones() as usize;
            if left <= step as usize {
                return Some(count);
            }
            work.spend(step as usize)?;
            left -= step as usize;
            at = at.wrapping_add(step);
        }
    }
}
