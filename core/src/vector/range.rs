//! Testing words against a range of keys, which is what a comparison with a constant comes to.

use bytemuck::{Pod, Zeroable};

use crate::mask::PerRow;
use crate::simd::{Lanes, groups};

/// The keys that are `low` or among the `span` after it, wrapping around.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct KeyRange {
    low: u64,
    span: u64,
}

impl KeyRange {
    #[inline(always)]
    pub(crate) fn new(first: i64, last: i64) -> Self {
        Self { low: first as u64, span: last.wrapping_sub(first) as u64 }
    }

    /// Those of `rows` whose key is in the range.
    #[inline(always)]
    pub(crate) fn find<L: Lanes>(self, isa: L, keys: &PerRow<u64>, rows: u64) -> u64 {
        let mut found = 0;
        for first in groups(isa, rows) {
            found |= isa.words_within(keys, self.low, self.span, first) << first;
        }
        found & rows
    }
}
