//! What the collector found on a page.

use crate::error::{Error, Result};
use crate::mask::{BATCH_ROWS, RowMask, bit, line_of, rows};
use crate::page::Page;
use crate::tuple::header::{XMAX_COMMITTED, XMAX_INVALID, XMIN_COMMITTED, XMIN_INVALID};

/// The rows of one page under one snapshot.
///
/// The four hint masks name bits that could be set, and the library never sets them. A server must
/// go through `HeapTupleSetHintBits` under the same lock, as a commit may not be flushed yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Visibility {
    /// How many words of each mask the page uses. The others are zero.
    pub batch_count: u32,
    /// How many rows are visible.
    pub visible_count: u32,
    /// How many rows are undecided.
    pub undecided_count: u32,
    /// How many rows are in one or more of the hint masks.
    pub hint_count: u32,
    /// The rows that the snapshot sees.
    pub visible: RowMask,
    /// The rows that the host must settle. None of them is in `visible`.
    pub undecided: RowMask,
    /// The inserter committed.
    pub hint_xmin_committed: RowMask,
    /// The inserter aborted or crashed.
    pub hint_xmin_invalid: RowMask,
    /// The deleter committed.
    pub hint_xmax_committed: RowMask,
    /// The deleter aborted or crashed.
    pub hint_xmax_invalid: RowMask,
}

impl Visibility {
    pub(super) const EMPTY: Self = Self {
        batch_count: 0,
        visible_count: 0,
        undecided_count: 0,
        hint_count: 0,
        visible: RowMask::EMPTY,
        undecided: RowMask::EMPTY,
        hint_xmin_committed: RowMask::EMPTY,
        hint_xmin_invalid: RowMask::EMPTY,
        hint_xmax_committed: RowMask::EMPTY,
        hint_xmax_invalid: RowMask::EMPTY,
    };

    /// Writes the visible rows' offset numbers in ascending order, like the server's `rs_vistuples`,
    /// and returns them. The rest of `buffer` may be overwritten.
    #[inline]
    pub fn offsets<'b>(&self, buffer: &'b mut [u16]) -> Result<&'b [u16]> {
        const TOO_SMALL: Error = Error::too_small(c"the array is shorter than the number of visible rows");
        if buffer.len() < self.visible_count as usize {
            return Err(TOO_SMALL);
        }
        let mut count = 0;
        for (batch, &word) in self.visible.0.iter().enumerate().take(self.batch_count as usize) {
            let room = buffer.get_mut(count..).unwrap_or_default();
            // A page without holes is the usual one, and its offsets are a few vector stores.
            if let (0, Some(room)) = (word & word.wrapping_add(1), room.first_chunk_mut::<BATCH_ROWS>()) {
                *room = core::array::from_fn(|row| line_of(batch, row));
                count += word.trailing_ones() as usize;
            } else {
                for (offset, row) in room.iter_mut().zip(rows(word)) {
                    *offset = line_of(batch, row);
                    count += 1;
                }
            }
        }
        buffer.get(..count).ok_or(TOO_SMALL)
    }

    /// Forgets the previous page, touching only what the next one will not overwrite anyway.
    #[inline(always)]
    pub(super) fn reset(&mut self, batch_count: usize) {
        if self.undecided_count | self.hint_count != 0 {
            self.clear();
        } else if self.batch_count as usize > batch_count {
            self.visible = RowMask::EMPTY;
        }
        self.batch_count = batch_count as u32;
        self.visible_count = 0;
    }

    /// Likewise, for a search that only adds rows.
    #[inline(always)]
    pub(super) fn reset_sparse(&mut self, batch_count: usize) {
        self.reset(batch_count);
        self.visible = RowMask::EMPTY;
    }

    #[inline(always)]
    pub(super) fn add_visible(&mut self, batch: usize, rows: u64) {
        self.visible_count += (rows & !self.visible.batch(batch)).count_ones();
        self.visible.set_batch(batch, self.visible.batch(batch) | rows);
    }

    #[inline(always)]
    pub(super) fn set_all(&mut self, page: Page<'_>) {
        self.reset(page.batch_count());
        self.visible_count = page.line_count().into();
        for batch in 0..page.batch_count() {
            self.visible.set_batch(batch, page.rows_of(batch));
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn clear(&mut self) {
        *self = Self::EMPTY;
    }

    pub(super) fn add_undecided(&mut self, batch: usize, row: usize) {
        self.undecided.set_batch(batch, self.undecided.batch(batch) | bit(row));
        self.undecided_count += 1;
    }

    #[inline(always)]
    pub(super) fn add_hints(&mut self, batch: usize, row: usize, hints: u32) {
        if hints == 0 {
            return;
        }
        // On a damaged page two chains can meet in one row.
        let mut known = 0;
        for (hint, mask) in [
            (XMIN_COMMITTED, &mut self.hint_xmin_committed),
            (XMIN_INVALID, &mut self.hint_xmin_invalid),
            (XMAX_COMMITTED, &mut self.hint_xmax_committed),
            (XMAX_INVALID, &mut self.hint_xmax_invalid),
        ] {
            known |= mask.batch(batch);
            if hints & hint != 0 {
                mask.set_batch(batch, mask.batch(batch) | bit(row));
            }
        }
        self.hint_count += u32::from(known & bit(row) == 0);
    }
}
