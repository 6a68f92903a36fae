//! One column of a batch.

use crate::error::Result;
use crate::invariant::Invariant;
use crate::mask::{BATCH_ROWS, PerRow, bit};
use crate::memory::SharedBytes;
use crate::tuple::{Attribute, Datum, Storage, Value};
use crate::vector::FromValue;

/// The scratch space of one chosen column.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ColumnScratch {
    /// The batches, by their epoch, for which `positions` and `datums` were last filled.
    pub(crate) located: u64,
    pub(crate) loaded: u64,
    /// Rows that store no value.
    pub(crate) absent: u64,
    /// Those of them that take the column's missing value; the others are NULL.
    pub(crate) missing: u64,
    pub(crate) positions: PerRow<u32>,
    pub(crate) datums: PerRow<Datum>,
}

impl ColumnScratch {
    pub(crate) const EMPTY: Self =
        Self { located: 0, loaded: 0, absent: 0, missing: 0, positions: PerRow::filled(0), datums: PerRow::filled(0) };
}

/// One column's values for the rows of a batch.
#[derive(Clone, Copy, Debug)]
pub struct ColumnValues<'c> {
    pub(crate) scratch: &'c ColumnScratch,
    pub(crate) attribute: &'c Attribute,
    pub(crate) missing: &'c Value<'c>,
    pub(crate) ends: &'c [u32; BATCH_ROWS],
    pub(crate) rows: u64,
    /// The page, or the area that stands in for one.
    pub(crate) page: SharedBytes<'c>,
}

impl<'c> ColumnValues<'c> {
    /// The datum of each row. Entries for NULLs and for rows outside the batch mean nothing.
    #[inline]
    pub fn datums(&self) -> &'c [Datum; BATCH_ROWS] {
        &self.scratch.datums.0
    }

    /// The rows in which the column is NULL.
    #[inline]
    pub fn nulls(&self) -> u64 {
        self.scratch.absent & !self.scratch.missing & self.rows
    }

    /// One row's value. A row outside the batch gives NULL.
    #[inline(always)]
    pub fn value(&self, row: usize) -> Value<'c> {
        if row >= BATCH_ROWS || self.rows & !self.nulls() & bit(row) == 0 {
            Value::Null
        } else if self.attribute.storage == Storage::Word {
            Value::Word(self.scratch.datums[row])
        } else if self.scratch.missing & bit(row) != 0 {
            *self.missing
        } else {
            // This value was checked when it was fetched, so reading it again succeeds.
            let end = self.ends[row].min(self.page.size());
            let bytes = self.page.slice(self.scratch.positions[row], end).or_fallback(&[]);
            let stored = self.attribute.stored(bytes).ok();
            stored.map(|stored| self.attribute.value(stored)).or_fallback(Value::Null)
        }
    }

    /// One row's value as a Rust type, or `None` for a NULL. A column knows only its length, so it is for
    /// the caller to tell an `int4` from a `float4`. A value that is compressed or out of line is an error.
    #[inline]
    pub fn get<T: FromValue<'c>>(&self, row: usize) -> Result<Option<T>> {
        match self.value(row) {
            Value::Null => Ok(None),
            value => T::from_value(value, self.attribute.length).map(Some),
        }
    }

    pub(crate) fn words(&self) -> &'c PerRow<Datum> {
        &self.scratch.datums
    }

    /// For a column of fixed length that is passed by reference: that length, and the rows that store a value.
    pub(crate) fn stored_fixed(&self) -> Option<(u32, u64)> {
        (self.attribute.storage == Storage::Fixed).then_some((self.attribute.length, self.rows & !self.scratch.absent))
    }

    /// Where the values of [`Self::stored_varlenas`] or [`Self::stored_fixed`] start in the page.
    pub(crate) fn positions(&self) -> &'c PerRow<u32> {
        &self.scratch.positions
    }

    /// The rows whose value is a varlena in the page, and not the missing value.
    pub(crate) fn stored_varlenas(&self) -> u64 {
        if self.attribute.storage == Storage::Varlena { self.rows & !self.scratch.absent } else { 0 }
    }
}
