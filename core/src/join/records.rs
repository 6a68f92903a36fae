//! Reading the build rows. A row's number is that of the word at which the fields of its record end.

use super::field::Field;
use super::keys::fingerprint_of;
use super::layout::{JoinColumn, JoinLayout};
use super::pairs::{NO_ROW, Pairs};
use crate::error::{Error, Result};
use crate::keys::combine;
use crate::mask::{BATCH_ROWS, first_rows, rows};
use crate::memory::prefetch;
use crate::tuple::{Datum, Value};

const NO_SUCH_ROW: Error = Error::invalid(c"the join table has no such row or column");
/// A search for unmarked rows passes over no more in one call.
const ROWS_PER_SEARCH: usize = 4096;

/// The rows of a join's build side, with or without an index.
#[derive(Clone, Copy, Debug)]
pub struct Records<'r> {
    pub(super) layout: &'r JoinLayout<'r>,
    pub(super) words: &'r [u64],
}

impl<'r> Records<'r> {
    /// The words that they take.
    pub fn words(&self) -> &'r [u64] {
        self.words
    }

    /// Their keys, columns and rules.
    pub(crate) fn layout(&self) -> &'r JoinLayout<'r> {
        self.layout
    }

    /// Each row's [id](JoinLayout::id_shift) is less than this, as is the id of [`NO_ROW`].
    pub fn id_count(&self) -> usize {
        (self.words.len() >> self.layout.id_shift()) + 1
    }

    /// The words from a row's record on. For [`NO_ROW`] there are none.
    #[inline(always)]
    pub(super) fn record(&self, row: u32) -> &'r [u64] {
        self.words.get(self.start_of(row)..).unwrap_or_default()
    }

    #[inline(always)]
    fn start_of(&self, row: u32) -> usize {
        (row as usize).wrapping_sub(self.layout.field_words)
    }

    /// The word of a row's record that holds a field.
    #[inline(always)]
    pub(super) fn word_with(&self, field: Field, row: u32) -> u64 {
        self.words.get(self.start_of(row).wrapping_add(field.word())).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, row: u32) {
        // A short record may still reach into a second cache line.
        const USUAL_VALUE_WORDS: usize = 3;
        prefetch(self.words.as_ptr().wrapping_add(self.start_of(row)));
        if self.layout.has_values {
            prefetch(self.words.as_ptr().wrapping_add(row as usize).wrapping_add(USUAL_VALUE_WORDS));
        }
    }

    /// The numbers of the rows after one, or after [`NO_ROW`] of all, in the order in which they were added.
    #[inline(always)]
    pub fn rows_after(&self, row: u32) -> impl Iterator<Item = u32> + use<'r> {
        let Self { layout, words } = *self;
        let passed = if row == NO_ROW { 0 } else { layout.record_words(self.record(row)) };
        let mut start = if row == NO_ROW { 0 } else { self.start_of(row).saturating_add(passed) };
        core::iter::from_fn(
            #[inline(always)]
            move || {
                let record = words.get(start..).filter(|record| record.len() >= layout.field_words)?;
                let row = start + layout.field_words;
                start += layout.record_words(record);
                Some(row as u32)
            },
        )
    }

    #[inline(always)]
    pub(super) fn has_null_key(&self, row: u32) -> bool {
        let flag = self.layout.has_null_key;
        self.layout.rules.keeps_null_keys && flag.unsigned_in(self.word_with(flag, row)) != 0
    }

    #[inline(always)]
    fn column(&self, column: usize) -> Result<&'r JoinColumn> {
        self.layout.columns.get(column).ok_or(NO_SUCH_ROW)
    }

    /// One column of a row, as it was given: it may be compressed or out of line.
    #[inline]
    pub fn value(&self, row: u32, column: usize) -> Result<Value<'r>> {
        let (column, record) = (self.column(column)?, self.record(row));
        if row != NO_ROW && record.len() < self.layout.field_words {
            return Err(NO_SUCH_ROW);
        }
        if row == NO_ROW || column.is_null.is_set(record) {
            return Ok(Value::Null);
        }
        if column.is_by_value() {
            return Ok(Value::Word(column.word.signed(record)));
        }
        let onward = bytemuck::must_cast_slice(record).get(column.word.unsigned(record) as usize..);
        Ok(column.attribute.value(column.attribute.stored(onward.ok_or(NO_SUCH_ROW)?)?))
    }

    /// One column for some of the pairs, as the server passes it. Returns those of them in which it is NULL.
    #[inline]
    pub fn datums(&self, pairs: &Pairs, wanted: u64, column: usize, datums: &mut [Datum; BATCH_ROWS]) -> Result<u64> {
        let column = self.column(column)?;
        let matched = wanted & !pairs.unmatched;
        let base = self.words.as_ptr().expose_provenance() as Datum;
        let mut nulls = wanted & pairs.unmatched;
        for pair in rows(matched) {
            let row = pairs.build[pair % BATCH_ROWS];
            let word = self.word_with(column.word, row);
            datums[pair % BATCH_ROWS] = match column.is_by_value() {
                true => column.word.signed_in(word),
                false => base
                    .wrapping_add((self.start_of(row) as Datum).wrapping_mul(8))
                    .wrapping_add(column.word.unsigned_in(word)),
            };
            nulls |= column.is_null.flag_in(self.word_with(column.is_null, row)) << pair;
        }
        Ok(nulls)
    }

    /// The next rows whose mark is zero, as pairs without an outer row. A row's mark is at its
    /// [id](JoinLayout::id_shift).
    ///
    /// `after` starts as [`NO_ROW`], and moves on. False at the end. Until then, a call may well give no pair.
    pub fn unmarked(&self, marks: &[u8], after: &mut u32, pairs: &mut Pairs) -> Result<bool> {
        if marks.len() < self.id_count() {
            return Err(Error::too_small(c"there must be a mark for each id of the join table"));
        }
        let (before, shift) = (*after, self.layout.id_shift());
        let mut count = 0;
        for row in self.rows_after(before).take(ROWS_PER_SEARCH) {
            *after = row;
            pairs.build[count % BATCH_ROWS] = row;
            count += usize::from(marks.get((row >> shift) as usize) == Some(&0));
            if count == BATCH_ROWS {
                break;
            }
        }
        pairs.rows = first_rows(count);
        pairs.starts = pairs.rows;
        pairs.unmatched = 0;
        Ok(*after != before)
    }

    /// The [fingerprints](crate::prune::fingerprint) of some of the keys, by their numbers, for a
    /// [`KeySet`](crate::prune::KeySet). Rows with a NULL key have none.
    ///
    /// `after` starts as [`NO_ROW`], and moves on. Returns how many it has written, which are fewer than there is room
    /// for only at the end.
    pub fn fingerprints(&self, keys: &[u32], after: &mut u32, fingerprints: &mut [i64]) -> Result<usize> {
        let key =
            |number: &u32| self.layout.keys.get(*number as usize).ok_or(Error::invalid(c"the join has no such key"));
        let (first, others) = keys.split_first().ok_or(Error::invalid(c"there must be at least one key"))?;
        let first = key(first)?;
        let mut count = 0;
        for (fingerprint, row) in
            fingerprints.iter_mut().zip(self.rows_after(*after).filter(|&row| !self.has_null_key(row)))
        {
            let record = self.record(row);
            let mut combined = fingerprint_of(first.read(record));
            for number in others {
                combined = combine(combined, fingerprint_of(key(number)?.read(record)));
            }
            *fingerprint = combined as i64;
            *after = row;
            count += 1;
        }
        Ok(count)
    }
}
