//! One tuple into an array of datums and an array of NULL flags.

use super::{Deformer, Fields};
use crate::error::{Error, Result};
use crate::simd::with_lanes;
use crate::tuple::varlena::OVERRUN;
use crate::tuple::{Datum, Layout, Tuple, Value};

/// Whether fetching `chosen` columns one by one beats deforming all of the first `extent`.
///
/// Measured in the cost of one selective fetch, the full deformer takes about four to start, one for
/// each run of cached columns however long, and a half for each column that both must walk past.
pub(super) fn selective_wins(layout: &Layout<'_>, chosen: usize, extent: usize) -> bool {
    let cached = layout.fixed_columns.min(extent);
    let runs = layout.attributes.iter().take(cached).filter(|attribute| attribute.run <= 1).count();
    chosen < extent && chosen < 4 + runs.max(1) + (extent - cached) / 2
}

impl Deformer<'_> {
    /// Deforms one tuple, as the server's `heap_deform_tuple` does.
    ///
    /// Both arrays are indexed by column and reach at least to the last chosen one. Entries before
    /// that which were not chosen are either left alone or filled in too, whichever is faster.
    #[inline]
    pub fn tuple(&self, tuple: &Tuple<'_>, datums: &mut [Datum], nulls: &mut [bool]) -> Result<()> {
        let extent = self.slot_of.len();
        let (Some(datums), Some(nulls)) = (datums.get_mut(..extent), nulls.get_mut(..extent)) else {
            return Err(Error::too_small(c"the arrays do not reach the last chosen column"));
        };
        if self.selective {
            self.selective(tuple, datums, nulls)
        } else {
            // The compiler vectorizes the runs with the backend's instructions.
            with_lanes!(self.backend, |_isa| self.full(tuple, datums, nulls))
        }
    }

    fn selective(&self, tuple: &Tuple<'_>, datums: &mut [Datum], nulls: &mut [bool]) -> Result<()> {
        let mut fields = Fields::new(self.layout, *tuple);
        for column in self.chosen.iter().map(|&column| usize::from(column)) {
            if let (Some(datum), Some(null)) = (datums.get_mut(column), nulls.get_mut(column)) {
                put(fields.get(column)?, datum, null);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn full(&self, tuple: &Tuple<'_>, datums: &mut [Datum], nulls: &mut [bool]) -> Result<()> {
        let mut fields = Fields::new(self.layout, *tuple);
        let cached = fields.cached.min(datums.len());
        let mut column = 0;
        while let (true, Some(attribute)) = (column < cached, self.layout.attributes.get(column)) {
            let count = usize::from(attribute.run).max(1).min(cached - column);
            let bytes = tuple.data().get(attribute.offset as usize..).ok_or(OVERRUN)?;
            let run = datums.get_mut(column..column + count).unwrap_or_default();
            match (attribute.length, run) {
                (_, [only]) => *only = attribute.read(bytes)?.0.datum(),
                (8, run) => widen(bytes, run, i64::from_le_bytes)?,
                (4, run) => widen(bytes, run, |bytes| i32::from_le_bytes(bytes).into())?,
                (2, run) => widen(bytes, run, |bytes| i16::from_le_bytes(bytes).into())?,
                (_, run) => widen(bytes, run, |bytes| i8::from_le_bytes(bytes).into())?,
            }
            if let Some(nulls) = nulls.get_mut(column..column + count) {
                match nulls {
                    [only] => *only = false,
                    _ => nulls.fill(false),
                }
            }
            column += count;
        }
        let stored = tuple.header().column_count();
        let outputs = datums.iter_mut().zip(nulls).zip(self.layout.attributes).enumerate();
        for (column, ((datum, null), attribute)) in outputs.skip(cached) {
            put(if column < stored { fields.step(attribute)? } else { self.layout.missing(column) }, datum, null);
        }
        Ok(())
    }
}

#[inline(always)]
fn put(value: Value<'_>, datum: &mut Datum, null: &mut bool) {
    (*datum, *null) = (value.datum(), matches!(value, Value::Null));
}

#[inline(always)]
fn widen<const N: usize>(bytes: &[u8], run: &mut [Datum], read: impl Fn([u8; N]) -> i64) -> Result<()> {
    let values = bytes.as_chunks::<N>().0.get(..run.len()).ok_or(OVERRUN)?;
    for (datum, &value) in run.iter_mut().zip(values) {
        *datum = read(value) as Datum;
    }
    Ok(())
}
