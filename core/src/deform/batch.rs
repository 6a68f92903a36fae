//! Fetching columns for up to 64 rows at once, without a plan.

use super::PageInput;
use crate::error::Result;
use crate::input::{ColumnValues, Columns, Input};

/// Up to 64 rows of a page, whose columns are fetched when they are first asked for, in any order.
#[derive(Debug)]
pub struct Batch<'s> {
    pub(super) columns: Columns<'s>,
    pub(super) input: PageInput<'s>,
}

impl Batch<'_> {
    /// Which batch of the page this is.
    #[inline]
    pub fn index(&self) -> usize {
        self.columns.batch
    }

    /// The rows that columns are fetched for.
    #[inline]
    pub fn rows(&self) -> u64 {
        self.columns.rows
    }

    /// Drops all rows but these, so that later fetches do less.
    #[inline]
    pub fn retain(&mut self, rows: u64) {
        self.columns.rows &= rows;
    }

    /// Fetches a chosen column, unless that has been done.
    #[inline]
    pub fn column(&mut self, column: usize) -> Result<ColumnValues<'_>> {
        self.columns.get(&mut self.input, column)
    }

    /// Fetches every chosen column, with less work for each than [`Batch::column`] takes.
    pub fn fetch_all(&mut self) -> Result<()> {
        self.input.fetch_all(&mut self.columns)
    }

    /// A column that [`Batch::column`] has fetched. Several can be held at once.
    #[inline]
    pub fn fetched(&self, column: usize) -> Option<ColumnValues<'_>> {
        self.columns.fetched(self.input.tuple_ends(), column)
    }

    /// The rows in which a chosen column is NULL. This reads the null bitmaps, and no data.
    pub fn nulls(&mut self, column: usize) -> Result<u64> {
        self.columns.nulls(&mut self.input, column)
    }
}
