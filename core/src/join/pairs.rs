//! What a probe gives.

use crate::mask::BATCH_ROWS;

/// No build row has this number. All of its columns are NULL.
pub const NO_ROW: u32 = 0;

/// Up to 64 pairs of an outer row and a build row, in the order of the outer rows. Bit `p` of a mask is pair `p`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pairs {
    /// The pairs that there are.
    pub rows: u64,
    /// Those that are the first of their outer row.
    pub starts: u64,
    /// Those whose build row is [`NO_ROW`].
    pub unmatched: u64,
    /// Each pair's row in the outer batch. Where no outer row can have two pairs, it is the pair's own number.
    pub outer: [u8; BATCH_ROWS],
    /// Each pair's build row.
    pub build: [u32; BATCH_ROWS],
}

/// Each row's own number.
pub(super) const OWN_ROWS: [u8; BATCH_ROWS] = {
    let mut rows = [0; BATCH_ROWS];
    let mut row = 0;
    while row < BATCH_ROWS {
        rows[row] = row as u8;
        row += 1;
    }
    rows
};

impl Pairs {
    /// No pair.
    pub const EMPTY: Self = Self { rows: 0, starts: 0, unmatched: 0, outer: OWN_ROWS, build: [NO_ROW; BATCH_ROWS] };
}
