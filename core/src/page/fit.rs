//! Whether a page's tuples are of the table that a layout describes.

use super::Page;
use crate::error::Result;
use crate::mask::{RowMask, line_of, rows};
use crate::simd::{Backend, Lanes, groups, with_lanes};
use crate::tuple::header::{COLUMN_COUNT, COUNT_WORD_AT, FIXED_SIZE, HAS_NULLS};
use crate::tuple::varlena::{EXTERNAL, NOT_LONG, SHORT_SIZE_SHIFT};
use crate::tuple::{Layout, Storage, Tuple};

/// How some rows of a page agree with a layout that a person has typed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fit {
    /// The first line in which the columns' widths do not add up to the tuple's length. If the tuple has more
    /// columns than the layout, that shows only when the layout's run past its end.
    pub misfit: Option<u16>,
    /// That tuple's last value, if the layout cuts it short or looks for it too early, so that it is misread.
    /// An integer that lacks only bytes of zeros or of ones may still be read right, and is not named.
    pub misread_column: Option<usize>,
    /// The first line that stores fewer columns than were asked for, and how many it stores.
    pub short: Option<(u16, usize)>,
}

impl Page<'_> {
    /// Compares these rows with `layout`, and looks for one that lacks any of its first `least_columns` columns.
    pub fn fit(&self, layout: &Layout<'_>, wanted: &RowMask, least_columns: usize, backend: Backend) -> Result<Fit> {
        let least_columns = least_columns.min(layout.column_count());
        let mut fit = Fit::default();
        for batch in 0..self.batch_count() {
            let live = wanted.batch(batch) & self.rows_of(batch);
            let unproven = with_lanes!(backend, |isa| self.unproven(isa, layout, batch, live, least_columns as u32));
            for line in rows(unproven).map(|row| line_of(batch, row)) {
                fit.add(layout, &self.tuple(line)?, line, least_columns);
            }
        }
        Ok(fit)
    }

    /// Walks the rows in lanes, and returns those that are amiss or that have a value without a one-byte header.
    #[inline(always)]
    fn unproven<L: Lanes>(&self, isa: L, layout: &Layout<'_>, batch: usize, live: u64, least_columns: u32) -> u64 {
        let zero = isa.splat(0);
        let mut unproven = 0;
        for first in groups(isa, live) {
            let pointers = self.line_pointers(isa, batch, first);
            let start = pointers.position;
            let (count_word, flags_word) = (start + COUNT_WORD_AT).gather_pair(self.bytes);
            let count = (count_word >> 16) & COLUMN_COUNT;
            let has_no_bitmap = (flags_word & HAS_NULLS).equals(0);
            // It is negative in the lanes that are not proven.
            let mut doubt = !pointers.normal | pointers.fault | (count - least_columns);
            let mut at = start + ((flags_word >> 16) & 0xff);
            // A set bit stands for a value. The bitmap's first byte is the last of the flags' word.
            let mut bits = flags_word >> 24 | has_no_bitmap;
            for (column, attribute) in (0..).zip(layout.attributes) {
                if column % 8 == 0 && column != 0 {
                    bits = (start + (FIXED_SIZE as u32 + column / 8)).gather_bytes(self.bytes) | has_no_bitmap;
                }
                let is_stored = count.exceeds(isa.splat(column)) & (bits & 1 << (column % 8)).exceeds(zero);
                let end = match attribute.storage {
                    Storage::Word | Storage::Fixed => at.align_up(attribute.alignment) + attribute.length,
                    Storage::Varlena => {
                        let byte = at.gather_bytes(self.bytes);
                        let is_not_short = (byte & u32::from(NOT_LONG)).equals(0) | byte.equals(EXTERNAL.into());
                        doubt = doubt | (is_not_short & is_stored);
                        at + (byte >> SHORT_SIZE_SHIFT)
                    }
                    Storage::CString => return live,
                };
                at = is_stored.select(end, at);
            }
            let left_over = start + pointers.length - at;
            let has_more_columns = count.exceeds(isa.splat(layout.column_count() as u32));
            let ends_early = left_over.exceeds(zero) & !has_more_columns;
            unproven |= (doubt | left_over | ends_early).negative_rows(first);
        }
        unproven & live
    }
}

impl Fit {
    fn add(&mut self, layout: &Layout<'_>, tuple: &Tuple<'_>, line: u16, least_columns: usize) {
        let count = tuple.header().column_count();
        if count < least_columns && self.short.is_none() {
            self.short = Some((line, count));
        }
        if self.misfit.is_some() {
            return;
        }
        let mut end = 0;
        let mut last_stored = None;
        for (column, attribute) in layout.attributes.iter().enumerate().take(count) {
            if tuple.is_null(column) {
                continue;
            }
            if attribute.stored_after(tuple.data(), &mut end).is_err() {
                self.misfit = Some(line);
                return;
            }
            last_stored = Some(column);
        }
        let left_over = tuple.data().get(end..).unwrap_or_default();
        if count <= layout.column_count() && !left_over.is_empty() {
            let only_extends = left_over.iter().all(|&byte| byte == 0) || left_over.iter().all(|&byte| byte == 0xff);
            self.misfit = Some(line);
            self.misread_column = last_stored.filter(|_| !only_extends);
        }
    }
}
