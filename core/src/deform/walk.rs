//! Finding columns that have no cached offset.
//!
//! The walk goes column by column over all rows of the batch, not tuple by tuple. The loads of one
//! step do not depend on each other, and a NULL is a lane that stands still, not a branch.

use super::Batch;
use super::headers::{Headers, WINDOW};
use crate::error::Result;
use crate::mask::{PerRow, first_line, line_of, rows};
use crate::memory::SharedBytes;
use crate::simd::{Group, Lanes, groups};
use crate::tuple::varlena::{BAD_VARLENA, EXTERNAL, EXTERNAL_SIZE, ON_DISK_TAG, OVERRUN};
use crate::tuple::{Attribute, Storage};

impl Batch<'_> {
    /// Walks until `target` is passed, noting the positions of the chosen columns on the way.
    #[inline(always)]
    pub(super) fn walk_through<L: Lanes>(&mut self, isa: L, target: usize) -> Result<()> {
        let page = self.page;
        // An error leaves the cursors in the middle of a step, so a later call starts over.
        let mut column = self.headers.walked.take().unwrap_or_else(
            #[inline(always)]
            || {
                let offset = self.layout.end_before(self.headers.cached);
                for first in groups(isa, self.headers.rows) {
                    (isa.load(&self.headers.data, first) + offset).store(&mut self.headers.cursor, first);
                }
                self.headers.cached
            },
        );
        let mut unchosen = PerRow::filled(0);
        while column <= target {
            let attribute = self.layout.attribute(column)?;
            let absent = self.headers.absent_rows(isa, page, column);
            let present = self.headers.rows & !absent;
            let (length, next) = self.run_from(isa, column, attribute, absent, target);
            let scratch = self.index_of.get(column).and_then(|&index| self.scratches.get_mut(usize::from(index)));
            let positions = match scratch {
                Some(scratch) => {
                    (scratch.absent, scratch.located) = (absent, 0);
                    &mut scratch.positions
                }
                None => &mut unchosen,
            };
            match attribute.storage {
                Storage::Word | Storage::Fixed => {
                    self.headers.step_fixed(isa, attribute.alignment, length, present, positions)
                }
                Storage::Varlena => self.headers.step_varlena(isa, page.bytes, attribute.alignment, present, positions),
                Storage::CString => self.headers.step_string(page.bytes, attribute, present, positions),
            }?;
            if let Some(scratch) =
                self.index_of.get(column).and_then(|&index| self.scratches.get_mut(usize::from(index)))
            {
                scratch.located = self.headers.epoch;
            }
            column = next;
            self.prefetch_step();
        }
        self.headers.walked = Some(column);
        // Any row will do for a guess at how far the walk went.
        let row = self.headers.rows.trailing_zeros() as usize;
        self.headers.touch(0, self.headers.cursor[row].wrapping_sub(self.headers.data[row]) & (page.bytes.size() - 1));
        Ok(())
    }

    /// The length of the step that starts at `column`, and the column after it.
    ///
    /// Fixed columns that follow join the step while they are in every row, are not chosen, and need
    /// no more alignment than the first: their padding is then the same in all rows.
    #[inline(always)]
    fn run_from<L: Lanes>(
        &mut self,
        isa: L,
        column: usize,
        first: &Attribute,
        absent: u64,
        target: usize,
    ) -> (u32, usize) {
        let (mut length, mut next) = (first.length, column + 1);
        if absent == 0 && first.is_fixed() {
            let gaps = self.headers.gaps(isa, self.page, column);
            let limit = target.min((column / WINDOW + 1) * WINDOW).min(column + gaps.trailing_zeros() as usize);
            while let (true, Some(attribute), Some(&index)) =
                (next < limit, self.layout.attributes.get(next), self.index_of.get(next))
            {
                if index != super::UNCHOSEN || !attribute.is_fixed() || attribute.alignment > first.alignment {
                    break;
                }
                (length, next) = (attribute.align(length as usize) as u32 + attribute.length, next + 1);
            }
        }
        (length, next)
    }
}

impl Headers {
    #[inline(always)]
    pub(super) fn check_overruns(&self, overruns: u64) -> Result<()> {
        match overruns & self.rows {
            0 => Ok(()),
            rows => Err(OVERRUN.at_line(first_line(self.batch, rows))),
        }
    }

    /// Moves the `live` cursors of a group past a value, and returns the rows that it overruns.
    #[inline(always)]
    fn advance<L: Lanes>(&mut self, isa: L, first: usize, live: Group<L>, end: Group<L>) -> u64 {
        // A cursor never moves back, so this selects, and with one instruction less.
        (end & live).max(isa.load(&self.cursor, first)).store(&mut self.cursor, first);
        (isa.load(&self.end, first) - end).negative_rows(first)
    }

    #[inline(always)]
    fn step_fixed<L: Lanes>(
        &mut self,
        isa: L,
        alignment: u32,
        length: u32,
        present: u64,
        positions: &mut PerRow<u32>,
    ) -> Result<()> {
        let mut overruns = 0;
        for first in groups(isa, present) {
            let live = isa.lanes_of(present, first);
            let start = isa.load(&self.cursor, first).align_up(alignment);
            (start & live).store(positions, first);
            overruns |= self.advance(isa, first, live, start + length);
        }
        self.check_overruns(overruns & present)
    }

    #[inline(always)]
    fn step_varlena<L: Lanes>(
        &mut self,
        isa: L,
        page: SharedBytes<'_>,
        alignment: u32,
        present: u64,
        positions: &mut PerRow<u32>,
    ) -> Result<()> {
        let (mut overruns, mut malformed) = (0, 0);
        for first in groups(isa, present) {
            let live = isa.lanes_of(present, first);
            let mut start = isa.load(&self.cursor, first) & live;
            let byte = start.gather_bytes(page);
            let mut size = byte >> 1;
            let (long, external) = ((byte & 1).equals(0), byte.equals(EXTERNAL.into()));
            if ((long | external) & live).negative_rows(first) != 0 {
                // A four-byte header is aligned, after padding of zeros. A TOAST pointer is not.
                let aligned = start.align_up(alignment);
                let word = aligned.gather(page);
                let least = (word & 2) << 1;
                let bad_padding = aligned.exceeds(start) & !byte.equals(0);
                let bad_long = bad_padding | word.flag(1) | ((word >> 2) - least - 4);
                let bad_tag = !(start + 1).gather_bytes(page).equals(ON_DISK_TAG.into());
                malformed |= ((long & bad_long) | (external & bad_tag)).negative_rows(first);
                size = long.select(word >> 2, external.select(isa.splat(EXTERNAL_SIZE as u32), size));
                start = long.select(aligned, start);
            }
            start.store(positions, first);
            overruns |= self.advance(isa, first, live, start + size);
        }
        match (malformed | overruns) & present {
            0 => Ok(()),
            faults => {
                let cause = if malformed >> faults.trailing_zeros() & 1 == 1 { BAD_VARLENA } else { OVERRUN };
                Err(cause.at_line(first_line(self.batch, faults)))
            }
        }
    }

    /// No table has a C string column, so this one goes row by row.
    #[cold]
    fn step_string(
        &mut self,
        page: SharedBytes<'_>,
        attribute: &Attribute,
        present: u64,
        positions: &mut PerRow<u32>,
    ) -> Result<()> {
        for row in rows(present) {
            // In a damaged tuple the cached columns alone may reach past the end. No bytes then give an overrun.
            let bytes = page.slice(self.cursor[row], self.end[row]).unwrap_or_default();
            let stored = attribute.stored(bytes).map_err(|error| error.at_line(line_of(self.batch, row)))?;
            positions[row] = self.cursor[row];
            self.cursor[row] += stored.len() as u32;
        }
        Ok(())
    }
}
