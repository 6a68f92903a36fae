//! The columns of one batch, as far as they have been fetched.

use super::{ColumnScratch, ColumnValues, Input};
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::mask::{BATCH_ROWS, PerRow};
use crate::memory::{Arena, ValueArea, room_for};
use crate::simd::Backend;
use crate::tuple::{Datum, Layout};

pub(crate) const NOT_CHOSEN: Error = Error::invalid(c"the column is not among those chosen");
const NOT_FILLED: Error = Error::invalid(c"the input has not filled the column that it was asked for");

/// In `index_of`, a column that was not chosen. It is past the end of any list of scratches.
pub(crate) const UNCHOSEN: u16 = u16::MAX;

/// The memory for a chosen set of columns. It lasts from input to input.
#[derive(Debug)]
pub(crate) struct ColumnStore<'a> {
    pub(crate) layout: Layout<'a>,
    backend: Backend,
    /// The chosen columns, ascending.
    pub(crate) chosen: &'a [u16],
    /// For each column up to the last chosen one, its index in `chosen` and `scratches`.
    pub(crate) index_of: &'a [u16],
    scratches: &'a mut [ColumnScratch],
    /// Counts batches, so that starting one need not visit each column's scratch.
    epoch: u64,
}

impl<'a> ColumnStore<'a> {
    pub(crate) fn memory_size(layout: &Layout<'_>, chosen: usize) -> usize {
        let chosen = chosen.min(layout.column_count());
        room_for::<u16>(layout.column_count()) + room_for::<u16>(chosen) + room_for::<ColumnScratch>(chosen)
    }

    pub(crate) fn new(
        layout: Layout<'a>,
        columns: impl IntoIterator<Item = usize>,
        backend: Backend,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let index_of = arena.slice(layout.column_count(), UNCHOSEN)?;
        let mut count = 0;
        let mut extent = 0;
        for column in columns {
            layout.stored_attribute(column)?;
            let index = index_of.get_mut(column).or_internal_error()?;
            // Only a mark, until all columns are known and can be numbered in order.
            if core::mem::replace(index, 0) == UNCHOSEN {
                count += 1;
                extent = extent.max(column + 1);
            }
        }
        let chosen = arena.slice(count, 0)?;
        let marked = index_of.iter_mut().enumerate().filter(|(_, index)| **index != UNCHOSEN);
        for ((column, index), (number, entry)) in marked.zip(chosen.iter_mut().enumerate()) {
            *index = number as u16;
            *entry = column as u16;
        }
        let index_of = index_of.get(..extent).or_fallback(&[]);
        let scratches = arena.slice(count, ColumnScratch::EMPTY)?;
        Ok(Self { layout, backend, chosen, index_of, scratches, epoch: 0 })
    }

    /// A batch without rows, whose by-reference values will lie in `area`.
    #[inline(always)]
    pub(crate) fn open<'s>(&'s mut self, area: ValueArea<'s>) -> Columns<'s> {
        self.epoch += 1;
        Columns {
            layout: &self.layout,
            backend: self.backend,
            chosen: self.chosen,
            index_of: self.index_of,
            scratches: self.scratches,
            epoch: &mut self.epoch,
            batch: 0,
            rows: 0,
            area,
            area_used: 0,
        }
    }
}

/// What an [`Input`] fetches into: the chosen columns of the rows that are left of one batch.
#[derive(Debug)]
pub struct Columns<'s> {
    pub(crate) layout: &'s Layout<'s>,
    pub(crate) backend: Backend,
    pub(crate) chosen: &'s [u16],
    pub(crate) index_of: &'s [u16],
    pub(crate) scratches: &'s mut [ColumnScratch],
    pub(crate) epoch: &'s mut u64,
    pub(crate) batch: usize,
    /// It only shrinks within a batch, so what was fetched for it earlier stays valid.
    pub(crate) rows: u64,
    /// Where the by-reference values lie: the page, or the memory that they are copied to.
    pub(crate) area: ValueArea<'s>,
    pub(super) area_used: usize,
}

impl Columns<'_> {
    /// The rows that are left.
    #[inline]
    pub fn rows(&self) -> u64 {
        self.rows
    }

    #[inline(always)]
    pub(crate) fn start(&mut self, batch: usize, rows: u64) {
        self.batch = batch;
        self.rows = rows;
        self.area_used = 0;
        *self.epoch += 1;
    }

    #[inline(always)]
    pub(crate) fn scratch(&self, column: usize) -> Result<&ColumnScratch> {
        self.index_of.get(column).and_then(|&index| self.scratches.get(usize::from(index))).ok_or(NOT_CHOSEN)
    }

    #[inline(always)]
    fn load<I: Input + ?Sized>(&mut self, input: &mut I, column: usize) -> Result<&ColumnScratch> {
        if self.scratch(column)?.loaded != *self.epoch {
            input.fetch(column, self)?;
        }
        self.scratch(column).ok().filter(|scratch| scratch.loaded == *self.epoch).ok_or(NOT_FILLED)
    }

    /// Fetches a chosen column, unless that has been done.
    #[inline(always)]
    pub(crate) fn get<'c, I: Input + ?Sized>(
        &'c mut self,
        input: &'c mut I,
        column: usize,
    ) -> Result<ColumnValues<'c>> {
        self.load(input, column)?;
        self.fetched(input.tuple_ends(), column).or_internal_error()
    }

    #[inline(always)]
    pub(crate) fn fetched<'c>(&'c self, ends: &'c [u32; BATCH_ROWS], column: usize) -> Option<ColumnValues<'c>> {
        Some(ColumnValues {
            scratch: self.scratch(column).ok().filter(|scratch| scratch.loaded == *self.epoch)?,
            attribute: self.layout.attributes.get(column)?,
            missing: self.layout.missing.get(column)?,
            ends,
            rows: self.rows,
            page: self.area.bytes(),
        })
    }

    /// What a kernel needs of [`Self::get`], for less work.
    #[inline(always)]
    pub(crate) fn datums_and_nulls(&mut self, input: &mut dyn Input, column: usize) -> Result<(&PerRow<Datum>, u64)> {
        let scratch = self.load(input, column)?;
        Ok((&scratch.datums, scratch.absent & !scratch.missing))
    }

    /// The rows in which a chosen column is NULL.
    pub(crate) fn nulls(&mut self, input: &mut dyn Input, column: usize) -> Result<u64> {
        self.scratch(column)?;
        match input.nulls(column, self)? {
            Some(nulls) => Ok(nulls),
            None => Ok(self.datums_and_nulls(input, column)?.1),
        }
    }

    /// Where a chosen column's datums are fetched to.
    #[inline(always)]
    pub(crate) fn words(&self, column: usize) -> Option<&PerRow<Datum>> {
        self.scratch(column).ok().map(|scratch| &scratch.datums)
    }
}
