//! Gathering the build side's rows.
//!
//! A batch is added in two steps. Its by-reference values are copied row by row, which settles where each record lies.
//! The other fields are then filled in column by column.

use super::index::{NO_ROOM, Shape, Survey, make_index};
use super::keys::{canonical, have_same_bytes};
use super::layout::{JoinLayout, MOST_RECORD_BYTES, TOO_LONG, WRONG_KEYS};
use super::pairs::NO_ROW;
use super::probe::expect_decided;
use super::records::Records;
use super::rules::Matches;
use super::table::JoinTable;
use crate::chunk::Cell;
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Invariant;
use crate::mask::{BATCH_ROWS, bit, rows};
use crate::memory::copy_short;
use crate::poll::{Pace, Poll};
use crate::tuple::{Image, Value};
use crate::vector::Values;

/// Rows are numbered in 32 bits, and so are the slots of their index.
const MOST_WORDS: usize = 1 << 31;
const WRONG_COLUMNS: Error =
    Error::mismatch(c"there must be one value of the right kind for each column of the join table");

/// The rows of a join's build side, while they are gathered.
#[derive(Debug)]
pub struct JoinRows<'a> {
    layout: JoinLayout<'a>,
    words: &'a mut [u64],
    survey: Survey,
}

impl<'a> JoinRows<'a> {
    /// No rows yet. They are kept in `words`, of which up to 2^31 are used.
    pub fn new(layout: JoinLayout<'a>, words: &'a mut [u64]) -> Self {
        Self { layout, words, survey: Survey::EMPTY }
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.survey.rows as usize
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.survey.rows == 0
    }

    /// The rows so far.
    #[inline]
    pub fn records(&self) -> Records<'_> {
        Records { layout: &self.layout, words: self.words.get(..self.survey.words as usize).or_fallback(&[]) }
    }

    /// Goes on in other memory that starts with a copy of [the rows' words](Records::words), as `realloc` leaves it.
    pub fn resume_in(&mut self, words: &'a mut [u64]) -> Result<()> {
        if (words.len() as u64) < self.survey.words {
            return Err(Error::too_small(c"the memory is smaller than the join table's rows"));
        }
        self.words = words;
        Ok(())
    }

    /// Drops its rows, and goes on in memory whose first `used` words are others. Those may come from several threads
    /// with a layout like this one: their words, one after another, are the words of all their rows.
    pub fn adopt(&mut self, words: &'a mut [u64], used: usize, poll: &dyn Poll) -> Result<()> {
        const NO_ROWS: Error = Error::invalid(c"these are not the words of a join table's rows");
        let layout = &self.layout;
        let records = Records { layout, words: words.get(..used).filter(|_| used <= MOST_WORDS).ok_or(NO_ROWS)? };
        let mut survey = Survey::EMPTY;
        for (step, row) in records.rows_after(NO_ROW).enumerate() {
            survey.note_record(layout.record_words(records.record(row)));
            if !records.has_null_key(row) {
                survey.note_signature(layout.signature.signed(records.record(row)));
            }
            Pace(poll).at(step)?;
        }
        if survey.words != used as u64 {
            return Err(NO_ROWS);
        }
        self.words = words;
        self.survey = survey;
        Ok(())
    }

    /// Adds `wanted` in their order. `key` gives the values of each key by its number, and none may be undecided.
    /// `column` gives, for each column, a function from a row to its value. That is kept as it is, even out of line.
    ///
    /// Returns the rows from the first on that has not been added. Offer them again: if none is taken then, the memory
    /// is full. A first row of 64 kB or more is an error.
    pub fn add<'v, 'c, C: Fn(usize) -> Value<'c>>(
        &mut self,
        key: impl Fn(usize) -> Result<Values<'v>>,
        column: impl Fn(usize) -> Result<C>,
        wanted: u64,
    ) -> Result<u64> {
        let mut keyed = wanted;
        for (number, own) in self.layout.keys.iter().enumerate() {
            let values = key(number)?;
            if values.ty != own.ty {
                return Err(WRONG_KEYS);
            }
            expect_decided(&values, wanted)?;
            keyed &= !values.outcome.nulls;
        }
        let cells = |number| key(number).map(|values| move |row| Cell::of_row(&values, row));
        self.add_cells::<BATCH_ROWS, _, _>(cells, column, wanted, keyed)
    }

    /// Like [`JoinRows::add`] for one row that the host has settled itself. False if the memory is full. A key that is
    /// not plain, or too long a `numeric`, is undecided.
    pub fn add_row<'v>(&mut self, keys: &[Value<'v>], columns: &[Value<'v>]) -> Result<bool> {
        let at = |values: &[Value<'v>], number: usize| values.get(number).copied().or_internal_error();
        self.add_with((keys.len(), |number| at(keys, number)), (columns.len(), |number| at(columns, number)))
    }

    /// [`JoinRows::add_row`] for values that are not in slices: how many there are, and each by its number.
    #[inline]
    pub fn add_with<'v>(
        &mut self,
        (key_count, key): (usize, impl Fn(usize) -> Result<Value<'v>>),
        (column_count, column): (usize, impl Fn(usize) -> Result<Value<'v>>),
    ) -> Result<bool> {
        let own_keys = self.layout.keys;
        if key_count != own_keys.len() {
            return Err(WRONG_KEYS);
        }
        if column_count != self.layout.columns.len() {
            return Err(WRONG_COLUMNS);
        }
        let mut is_keyed = true;
        for number in 0..key_count {
            is_keyed &= !matches!(key(number)?, Value::Null);
        }
        let key = |number: usize| {
            let cell = Cell::of_value(own_keys.get(number).or_internal_error()?.ty, key(number)?)?;
            Ok(move |_| cell)
        };
        let column = |number| column(number).map(|value| move |_| value);
        Ok(self.add_cells::<1, _, _>(key, column, 1, is_keyed.into())? == 0)
    }

    /// For up to `N` rows. Those that are not `keyed` have a NULL key.
    #[inline(always)]
    fn add_cells<'v, 'c, const N: usize, K: Fn(usize) -> Cell<'v>, C: Fn(usize) -> Value<'c>>(
        &mut self,
        key: impl Fn(usize) -> Result<K>,
        column: impl Fn(usize) -> Result<C>,
        wanted: u64,
        keyed: u64,
    ) -> Result<u64> {
        let layout = &self.layout;
        let kept = if layout.rules.keeps_null_keys { wanted } else { keyed };
        let room = self.words.len().min(MOST_WORDS);
        let words = self.words.get_mut(..room).or_internal_error()?;
        let mut survey = self.survey;
        let mut starts = [0; N];
        let mut placed = 0;
        for row in rows(kept) {
            let free = words.get_mut(survey.words as usize..).or_internal_error()?;
            let is_keyed = keyed & bit(row) != 0;
            match start_record(
                layout,
                free,
                is_keyed,
                |number| Ok(key(number)?(row)),
                |number| Ok(column(number)?(row)),
            ) {
                Ok(Some(length)) => {
                    starts[row % N] = survey.words as usize;
                    survey.note_record(length);
                    placed |= bit(row);
                }
                Err(error) if placed == 0 || error.kind() != ErrorKind::LimitExceeded => return Err(error),
                Ok(None) | Err(_) => break,
            }
        }

        let mut signatures = [0; N];
        for (number, own) in layout.keys.iter().enumerate() {
            let cell_of = key(number)?;
            for row in rows(placed & keyed) {
                let cell = canonical(own.ty, cell_of(row));
                own.write(words.get_mut(starts[row % N]..).unwrap_or_default(), cell);
                signatures[row % N] = layout.sign(signatures[row % N], cell);
            }
        }
        for row in rows(placed & keyed) {
            layout.signature.set(words.get_mut(starts[row % N]..).unwrap_or_default(), signatures[row % N]);
            survey.note_signature(signatures[row % N]);
        }
        for (number, own) in layout.columns.iter().enumerate().filter(|(_, own)| own.is_by_value()) {
            let value_of = column(number)?;
            for row in rows(placed) {
                let record = words.get_mut(starts[row % N]..).unwrap_or_default();
                match value_of(row) {
                    Value::Null => own.is_null.set(record, 1),
                    value => own.word.set(record, value.word().ok_or(WRONG_COLUMNS)?),
                }
            }
        }
        self.survey = survey;
        // Rows that are not kept count as added, up to the first that has found no room.
        let missing = kept & !placed;
        Ok(wanted & u64::MAX.unbounded_shl(missing.trailing_zeros()))
    }

    /// The words with which [`JoinRows::index`] makes the best index. Part of them is touched only if keys repeat.
    pub fn index_words(&self) -> usize {
        let may_have_runs = self.layout.rules.matches == Matches::All;
        let best = Shape::choices(&self.layout, &self.survey).next();
        best.map_or(usize::MAX, |shape| shape.with_runs(may_have_runs).words(self.survey.rows))
    }

    /// Makes the table. With fewer words than [`JoinRows::index_words`] it makes a denser index, and fails with
    /// [`ErrorKind::BufferTooSmall`] if none fits. It asks `poll` about once for each thousand rows.
    pub fn index<'t>(&'t self, words: &'t mut [u64], poll: &dyn Poll) -> Result<JoinTable<'t>> {
        let records = self.records();
        for shape in Shape::choices(&self.layout, &self.survey) {
            match make_index(records, self.survey, shape, words, Pace(poll)) {
                Ok(()) => return JoinTable::open(&self.layout, records.words, words),
                Err(error) if error == NO_ROOM => {}
                Err(error) => return Err(error),
            }
        }
        Err(NO_ROOM)
    }
}

/// Clears a record's fields at the front of `free`, and copies its values. Returns its length, unless it does not fit.
#[inline(always)]
fn start_record<'v, 'c>(
    layout: &JoinLayout<'_>,
    free: &mut [u64],
    is_keyed: bool,
    key: impl Fn(usize) -> Result<Cell<'v>>,
    column: impl Fn(usize) -> Result<Value<'c>>,
) -> Result<Option<usize>> {
    match free.get_mut(..layout.field_words) {
        // Short records are the rule, and `fill` would be a call.
        Some([only]) => *only = 0,
        Some([first, second]) => (*first, *second) = (0, 0),
        Some(fields) => fields.fill(0),
        None => return Ok(None),
    }
    layout.has_null_key.set(free, (!is_keyed).into());
    if !layout.has_values {
        return Ok(Some(layout.field_words));
    }
    let mut end = layout.field_bytes;
    for (number, own) in layout.columns.iter().enumerate().filter(|(_, own)| !own.is_by_value()) {
        match Image::append(&own.attribute, column(number)?, bytemuck::must_cast_slice_mut(free), &mut end)? {
            Some(start) => own.word.set(free, start as u64),
            None => own.is_null.set(free, 1),
        }
    }
    for (number, own) in layout.keys.iter().enumerate().filter(|(_, own)| is_keyed && own.is_bytes()) {
        let Cell::Bytes(bytes) = canonical(own.ty, key(number)?) else { return Err(WRONG_KEYS) };
        let start = find_copy(layout, free, end, bytes).unwrap_or(end);
        if start == end {
            end = end.saturating_add(bytes.len());
            if let Some(room) = bytemuck::must_cast_slice_mut(free).get_mut(start..end) {
                copy_short(room, bytes);
            }
        }
        own.fields[0].set(free, start as u64);
        own.fields[1].set(free, bytes.len() as u64);
    }
    if end > MOST_RECORD_BYTES {
        return Err(TOO_LONG);
    }
    let length = end.div_ceil(8);
    layout.length.set(free, length as u64);
    Ok((length <= free.len()).then_some(length))
}

/// A key is often a column too. Its bytes then lie in the record already, at most a short header into that column.
#[inline(always)]
fn find_copy(layout: &JoinLayout<'_>, record: &[u64], end: usize, key: &[u8]) -> Option<usize> {
    let values: &[u8] = bytemuck::must_cast_slice(record).get(..end)?;
    layout.columns.iter().filter(|column| !column.is_by_value()).find_map(|column| {
        let start = column.word.unsigned(record) as usize + usize::from(!column.attribute.is_fixed());
        let is_copy = start >= layout.field_bytes && have_same_bytes(values.get(start..start + key.len())?, key);
        is_copy.then_some(start)
    })
}
