//! Finding columns that have no cached offset.
//!
//! The walk goes column by column over all rows of the batch, not tuple by tuple. The loads of one
//! step do not depend on each other, and a NULL is a lane that stands still, not a branch.

use super::PageInput;
use super::headers::WINDOW;
use crate::error::Result;
use crate::input::{Columns, Input, UNCHOSEN};
use crate::mask::PerRow;
use crate::simd::Lanes;
use crate::tuple::{Attribute, Storage};

impl PageInput<'_> {
    /// Walks until `target` is passed, noting the positions of the chosen columns on the way.
    #[inline(always)]
    pub(super) fn walk_through<L: Lanes>(&mut self, isa: L, columns: &mut Columns<'_>, target: usize) -> Result<()> {
        let page = self.page;
        // An error leaves the cursors in the middle of a step, so a later call starts over.
        let mut column = match self.cursor.column.take() {
            Some(column) => column,
            None => {
                self.cursor.start(isa, self.headers, columns.layout.end_before(self.headers.cached));
                self.headers.cached
            }
        };
        let mut unchosen = PerRow::filled(0);
        while column <= target {
            let attribute = columns.layout.attribute(column)?;
            let absent = self.headers.absent_rows(isa, page, column);
            let present = self.headers.rows & !absent;
            let (length, next) = self.run_from(isa, columns, column, attribute, absent, target);
            let scratch = columns.index_of.get(column).and_then(|&index| columns.scratches.get_mut(usize::from(index)));
            let positions = match scratch {
                Some(scratch) => {
                    scratch.absent = absent;
                    // Until the step has succeeded.
                    scratch.located = 0;
                    &mut scratch.positions
                }
                None => &mut unchosen,
            };
            match attribute.storage {
                Storage::Word | Storage::Fixed => {
                    self.cursor.step_fixed(isa, self.headers, attribute.alignment, length, present, positions)
                }
                Storage::Varlena => {
                    self.cursor.step_varlena(isa, self.headers, page.bytes, attribute.alignment, present, positions)
                }
                Storage::CString => self.cursor.step_string(self.headers, page.bytes, attribute, present, positions),
            }?;
            if let Some(scratch) =
                columns.index_of.get(column).and_then(|&index| columns.scratches.get_mut(usize::from(index)))
            {
                scratch.located = *columns.epoch;
            }
            column = next;
            self.prefetch_step();
        }
        self.cursor.column = Some(column);
        self.lookahead.note_data(self.headers.rows, 0, self.cursor.passed(self.headers, page.bytes));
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
        columns: &Columns<'_>,
        column: usize,
        first: &Attribute,
        absent: u64,
        target: usize,
    ) -> (u32, usize) {
        let mut length = first.length;
        let mut next = column + 1;
        if absent == 0 && first.is_fixed() {
            let gaps = self.headers.gaps(isa, self.page, column);
            let limit = target.min((column / WINDOW + 1) * WINDOW).min(column + gaps.trailing_zeros() as usize);
            while next < limit
                && let Some(attribute) = columns.layout.attributes.get(next)
                && let Some(&index) = columns.index_of.get(next)
            {
                if index != UNCHOSEN || !attribute.is_fixed() || attribute.alignment > first.alignment {
                    break;
                }
                length = attribute.align(length as usize) as u32 + attribute.length;
                next += 1;
            }
        }
        (length, next)
    }
}
