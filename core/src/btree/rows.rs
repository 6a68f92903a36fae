//! Index tuples as columns. Their values are stored as a heap tuple's are, after a shorter header.

use super::page::{BAD_ITEM, HAS_NULLS, LENGTH, LONG_TUPLE_HEADER, TUPLE_HEADER};
use crate::error::{Error, Result};
use crate::input::{Columns, Input};
use crate::mask::{BATCH_ROWS, first_rows, rows};
use crate::tuple::{Attribute, Datum, Layout, Value};

/// The bits of a tuple's bitmap.
const MOST_COLUMNS: usize = 32;

/// Leaf tuples of an index, which are an [`Input`] for a plan over the index's columns.
#[derive(Clone, Copy, Debug)]
pub struct IndexRows<'r> {
    layout: Layout<'r>,
    bytes: &'r [u8],
    positions: &'r [u16],
    batch: &'r [u16],
}

impl<'r> IndexRows<'r> {
    /// Row `r` is the tuple at `positions[r]` in `bytes`: a copy of a leaf, or of some tuples on 8-byte boundaries.
    pub fn new(layout: Layout<'r>, bytes: &'r [u8], positions: &'r [u16]) -> Result<Self> {
        if layout.column_count() > MOST_COLUMNS {
            return Err(Error::limit(c"an index has at most 32 columns"));
        }
        Ok(Self { layout, bytes, positions, batch: positions })
    }

    #[inline(always)]
    fn stored(&self, row: usize, earlier: &[Attribute], own: &Attribute) -> Result<Option<&'r [u8]>> {
        let position = *self.batch.get(row).ok_or(Error::invalid(c"there is no position for a row"))?;
        let onward = self.bytes.get(position.into()..).ok_or(BAD_ITEM)?;
        let [.., low, high] = *onward.first_chunk::<{ TUPLE_HEADER as usize }>().ok_or(BAD_ITEM)?;
        let flags = u16::from_le_bytes([low, high]);
        let tuple = onward.get(..usize::from(flags & LENGTH)).ok_or(BAD_ITEM)?;
        let (present, data) = if flags & HAS_NULLS == 0 {
            (u32::MAX, tuple.get(TUPLE_HEADER as usize..).ok_or(BAD_ITEM)?)
        } else {
            let (header, data) = tuple.split_first_chunk::<{ LONG_TUPLE_HEADER as usize }>().ok_or(BAD_ITEM)?;
            ((u128::from_le_bytes(*header) >> 64) as u32, data)
        };
        let is_present = |column: usize| present >> (column % MOST_COLUMNS) & 1 != 0;
        if !is_present(earlier.len()) {
            return Ok(None);
        }
        let mut offset = 0;
        for (_, attribute) in earlier.iter().enumerate().filter(|&(column, _)| is_present(column)) {
            attribute.stored_after(data, &mut offset)?;
        }
        own.stored_after(data, &mut offset).map(Some)
    }

    fn attributes_to(&self, column: usize) -> Result<(&'r [Attribute], &'r Attribute)> {
        Ok((self.layout.attributes.get(..column).unwrap_or_default(), self.layout.attribute(column)?))
    }

    /// One column for some of the first 64 rows, as the server passes it. Returns those of them in which it is NULL.
    pub fn datums(&self, wanted: u64, column: usize, datums: &mut [Datum; BATCH_ROWS]) -> Result<u64> {
        let (earlier, own) = self.attributes_to(column)?;
        let mut nulls = 0;
        // The rows of a posting list come side by side, and are read once.
        let (mut last, mut datum) = (None, None);
        for row in rows(wanted) {
            let position = self.batch.get(row);
            if position != last || last.is_none() {
                datum = self.stored(row, earlier, own)?.map(|stored| own.datum(stored));
                last = position;
            }
            datums[row % BATCH_ROWS] = datum.unwrap_or(0);
            nulls |= u64::from(datum.is_none()) << row;
        }
        Ok(nulls)
    }
}

impl Input for IndexRows<'_> {
    fn batch_count(&self) -> usize {
        self.positions.len().div_ceil(BATCH_ROWS)
    }

    fn start(&mut self, batch: usize) -> Result<u64> {
        self.batch = self.positions.get(batch.saturating_mul(BATCH_ROWS)..).unwrap_or_default();
        Ok(first_rows(self.batch.len()))
    }

    fn fetch(&mut self, column: usize, into: &mut Columns<'_>) -> Result<()> {
        let (earlier, own) = self.attributes_to(column)?;
        into.fill(column, |row| Ok(self.stored(row, earlier, own)?.map_or(Value::Null, |stored| own.value(stored))))
    }
}
