//! One tuple into an array of datums and an array of NULL flags.

use super::{Deformer, Fields};
use crate::error::{Error, Result};
use crate::invariant::{Invariant, impossible};
use crate::tuple::varlena::OVERRUN;
use crate::tuple::{Attribute, Datum, Layout, Tuple, Value};

/// Whether fetching `chosen` columns one by one beats deforming all of the first `extent`.
///
/// Measured in the cost of one selective fetch, the full deformer takes about two to start, one for
/// each run of cached columns, and an eighth for each column.
pub(super) fn selective_wins(layout: &Layout<'_>, chosen: usize, extent: usize) -> bool {
    let cached = layout.fixed_columns.min(extent);
    let runs = layout.attributes.iter().take(cached).filter(|attribute| attribute.run <= 1).count();
    chosen < extent && chosen < 2 + runs.max(1) + extent / 8
}

/// Fewer fixed columns than this are walked: that is quicker than setting up for runs.
const LONG_PREFIX: usize = 6;

impl Deformer<'_> {
    /// Deforms one tuple, as the server's `heap_deform_tuple` does.
    ///
    /// Both arrays are indexed by column and reach at least to the last chosen one. Entries before
    /// that which were not chosen are either left alone or filled in too, whichever is faster.
    /// `nulls` is of `bool`, or of `u8` where the array may hold any bytes before the call.
    #[inline]
    pub fn tuple<N: From<bool>>(&self, tuple: &Tuple<'_>, datums: &mut [Datum], nulls: &mut [N]) -> Result<()> {
        let extent = self.store.index_of.len();
        let (Some(datums), Some(nulls)) = (datums.get_mut(..extent), nulls.get_mut(..extent)) else {
            return Err(Error::too_small(c"the arrays do not reach the last chosen column"));
        };
        if self.selective { self.selective(tuple, datums, nulls) } else { self.full(tuple, datums, nulls) }
    }

    #[cold]
    fn missing<N: From<bool>>(&self, column: usize) -> (Datum, N) {
        let missing = self.store.layout.missing(column);
        (missing.datum(), (missing == Value::Null).into())
    }

    #[inline(always)]
    fn selective<N: From<bool>>(&self, tuple: &Tuple<'_>, datums: &mut [Datum], nulls: &mut [N]) -> Result<()> {
        let mut fields = Fields::new(self.store.layout, tuple);
        for column in self.columns() {
            if let (Some(datum), Some(null)) = (datums.get_mut(column), nulls.get_mut(column)) {
                let attribute = self.store.layout.attribute(column)?;
                (*datum, *null) = if column < fields.count {
                    entry(attribute, fields.stored(column, attribute)?)
                } else {
                    self.missing(column)
                };
            } else {
                impossible(());
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn full<N: From<bool>>(&self, tuple: &Tuple<'_>, datums: &mut [Datum], nulls: &mut [N]) -> Result<()> {
        let mut cached = self.store.layout.fixed_columns.min(datums.len());
        cached = if cached < LONG_PREFIX { 0 } else { cached.min(tuple.leading_values()) };
        if cached != 0 {
            // The compiler vectorizes the runs. Doing that for each backend measured no faster.
            let prefix = datums.get_mut(..cached).or_fallback(&mut []);
            read_cached(self.store.layout.attributes, tuple.data(), prefix)?;
            nulls.get_mut(..cached).or_fallback(&mut []).fill_with(|| false.into());
        }
        let stored = tuple.header().column_count().min(datums.len());
        let walked = cached..stored;
        let mut offset = self.store.layout.end_before(cached) as usize;
        if let (Some(attributes), Some(datums), Some(nulls)) =
            (self.store.layout.attributes.get(walked.clone()), datums.get_mut(walked.clone()), nulls.get_mut(walked))
        {
            for (index, (attribute, (datum, null))) in attributes.iter().zip(datums.iter_mut().zip(nulls)).enumerate() {
                (*datum, *null) = match tuple.is_null(cached + index) {
                    true => (0, true.into()),
                    false => (attribute.datum_after(tuple.data(), &mut offset)?, false.into()),
                };
            }
        } else {
            impossible(());
        }
        for column in stored..datums.len() {
            if let (Some(datum), Some(null)) = (datums.get_mut(column), nulls.get_mut(column)) {
                (*datum, *null) = self.missing(column);
            } else {
                impossible(());
            }
        }
        Ok(())
    }
}

/// Reads leading columns at their cached offsets, a run of equal ones at a time.
#[inline(always)]
fn read_cached(mut attributes: &[Attribute], data: &[u8], mut datums: &mut [Datum]) -> Result<()> {
    while !datums.is_empty() {
        let Some(attribute) = attributes.first() else { return impossible(Ok(())) };
        let (run, rest) = datums.split_at_mut(usize::from(attribute.run).max(1).min(datums.len()));
        let bytes = data.get(attribute.offset as usize..).ok_or(OVERRUN)?;
        attributes = attributes.get(run.len()..).or_fallback(&[]);
        datums = rest;
        match (attribute.length, run) {
            (_, [only]) => *only = attribute.datum(attribute.stored(bytes)?),
            (8, run) => widen(bytes, run, i64::from_le_bytes)?,
            (4, run) => widen(bytes, run, |bytes| i32::from_le_bytes(bytes).into())?,
            (2, run) => widen(bytes, run, |bytes| i16::from_le_bytes(bytes).into())?,
            (_, run) => widen(bytes, run, |bytes| i8::from_le_bytes(bytes).into())?,
        }
    }
    Ok(())
}

#[inline(always)]
fn entry<N: From<bool>>(attribute: &Attribute, stored: Option<&[u8]>) -> (Datum, N) {
    stored.map_or((0, true.into()), |stored| (attribute.datum(stored), false.into()))
}

#[inline(always)]
fn widen<const N: usize>(bytes: &[u8], run: &mut [Datum], read: impl Fn([u8; N]) -> i64) -> Result<()> {
    let values = bytes.as_chunks::<N>().0.get(..run.len()).ok_or(OVERRUN)?;
    for (datum, &value) in run.iter_mut().zip(values) {
        *datum = read(value) as Datum;
    }
    Ok(())
}
