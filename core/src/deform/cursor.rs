//! Where the walk stands in each row of a batch, and its step past one column.

use super::headers::Headers;
use crate::error::Result;
use crate::mask::{PerRow, first_line, line_of, rows};
use crate::memory::SharedBytes;
use crate::simd::{LaneVector, Lanes, groups};
use crate::tuple::Attribute;
use crate::tuple::varlena::{
    BAD_VARLENA, COMPRESSED, EXTERNAL, EXTERNAL_SIZE, LONG_SIZE_SHIFT, NOT_LONG, ON_DISK_TAG, OVERRUN, SHORT_SIZE_SHIFT,
};

/// Each step notes in `positions` where the values of the `present` rows start, and moves past them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    /// The first column that the walk has not passed, once it has begun.
    pub(super) column: Option<usize>,
    /// The position in the page at which the data before that column ends.
    at: PerRow<u32>,
}

impl Cursor {
    pub(super) const EMPTY: Self = Self { column: None, at: PerRow::filled(0) };

    /// Starts `offset` bytes into the data of each row.
    #[inline(always)]
    pub(super) fn start<L: Lanes>(&mut self, isa: L, headers: &Headers, offset: u32) {
        for first in groups(isa, headers.rows) {
            (isa.load(&headers.data, first) + offset).store(&mut self.at, first);
        }
    }

    /// A guess at how many bytes of a row's data have been passed. Any row will do for that.
    #[inline(always)]
    pub(super) fn passed(&self, headers: &Headers, page: SharedBytes<'_>) -> u32 {
        let row = headers.rows.trailing_zeros() as usize;
        // Without rows the two positions are stale. The mask keeps the guess below a page's size.
        self.at[row].wrapping_sub(headers.data[row]) & (page.size() - 1)
    }

    /// Moves the `live` cursors of a group past a value, and returns the rows that it overruns.
    #[inline(always)]
    fn advance<L: Lanes>(
        &mut self,
        isa: L,
        headers: &Headers,
        first: usize,
        live: LaneVector<L>,
        end: LaneVector<L>,
    ) -> u64 {
        // A cursor never moves back, so this selects, and with one instruction less.
        (end & live).max(isa.load(&self.at, first)).store(&mut self.at, first);
        (isa.load(&headers.end, first) - end).negative_rows(first)
    }

    #[inline(always)]
    pub(super) fn step_fixed<L: Lanes>(
        &mut self,
        isa: L,
        headers: &Headers,
        alignment: u32,
        length: u32,
        present: u64,
        positions: &mut PerRow<u32>,
    ) -> Result<()> {
        let mut overruns = 0;
        for first in groups(isa, present) {
            let live = isa.lanes_of(present, first);
            let start = isa.load(&self.at, first).align_up(alignment);
            (start & live).store(positions, first);
            overruns |= self.advance(isa, headers, first, live, start + length);
        }
        headers.check_overruns(overruns & present)
    }

    /// [`Attribute::stored_after`] for a varlena, in lanes.
    #[inline(always)]
    pub(super) fn step_varlena<L: Lanes>(
        &mut self,
        isa: L,
        headers: &Headers,
        page: SharedBytes<'_>,
        alignment: u32,
        present: u64,
        positions: &mut PerRow<u32>,
    ) -> Result<()> {
        let mut overruns = 0;
        let mut malformed = 0;
        for first in groups(isa, present) {
            let live = isa.lanes_of(present, first);
            let mut start = isa.load(&self.at, first) & live;
            let byte = start.gather_bytes(page);
            let mut size = byte >> SHORT_SIZE_SHIFT;
            let long = (byte & u32::from(NOT_LONG)).equals(0);
            let external = byte.equals(EXTERNAL.into());
            if ((long | external) & live).negative_rows(first) != 0 {
                // A four-byte header is aligned, after padding of zeros. A TOAST pointer is not.
                let aligned = start.align_up(alignment);
                let word = aligned.gather(page);
                let long_size = word >> LONG_SIZE_SHIFT;
                // Each `bad_` is negative where its rule is broken. Padding starts with a zero, and a long
                // header follows it. The size covers that header: 4 bytes, and 4 more if it is compressed.
                let bad_padding = aligned.exceeds(start) & !byte.equals(0);
                let bad_kind = word.flag(NOT_LONG.into());
                let four_if_compressed = (word & u32::from(COMPRESSED)) << 1;
                let bad_size = long_size - four_if_compressed - 4;
                let bad_long = bad_padding | bad_kind | bad_size;
                let bad_tag = !(start + 1).gather_bytes(page).equals(ON_DISK_TAG.into());
                malformed |= ((long & bad_long) | (external & bad_tag)).negative_rows(first);
                size = long.select(long_size, external.select(isa.splat(EXTERNAL_SIZE as u32), size));
                start = long.select(aligned, start);
            }
            start.store(positions, first);
            overruns |= self.advance(isa, headers, first, live, start + size);
        }
        match (malformed | overruns) & present {
            0 => Ok(()),
            faults => {
                let cause = if malformed >> faults.trailing_zeros() & 1 == 1 { BAD_VARLENA } else { OVERRUN };
                Err(cause.at_line(first_line(headers.batch, faults)))
            }
        }
    }

    /// No table has a C string column, so this one goes row by row.
    #[cold]
    pub(super) fn step_string(
        &mut self,
        headers: &Headers,
        page: SharedBytes<'_>,
        attribute: &Attribute,
        present: u64,
        positions: &mut PerRow<u32>,
    ) -> Result<()> {
        for row in rows(present) {
            // In a damaged tuple the cached columns alone may reach past the end. No bytes then give an overrun.
            let bytes = page.slice(self.at[row], headers.end[row]).unwrap_or_default();
            let stored = attribute.stored(bytes).map_err(|error| error.at_line(line_of(headers.batch, row)))?;
            positions[row] = self.at[row];
            self.at[row] += stored.len() as u32;
        }
        Ok(())
    }
}
