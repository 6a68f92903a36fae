//! From a batch's keys to its groups, in passes: words, hashes, look-ups, and then the rows that are new.

use core::hash::{BuildHasher, Hasher};

use foldhash::quality::FixedState;

use super::layout::{HASH_SHIFT, RecordLayout};
use super::store::Reader;
use super::table::GroupTable;
use crate::aggregate::Groups;
use crate::chunk::Cell;
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Invariant;
use crate::keys::{Key, add_bytes};
use crate::mask::{BATCH_ROWS, PerRow, bit, rows};
use crate::memory::copy_front;
use crate::tuple::Value;
use crate::types::Type;
use crate::vector::{Outcome, Values, Vector};

const WRONG_KEYS: Error = Error::mismatch(c"there must be one value of the right type for each key of the table");
/// The values of so many keys are kept while a batch is placed. Those of others are asked for again.
const KEPT_KEYS: usize = 4;

/// What became of the rows that were offered to a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Placed {
    /// The rows that are the first of their groups.
    pub new: u64,
    /// The rows that have no group, as the table is full or closed. Offer them again once it has more memory.
    pub missing: u64,
}

/// The rows that are being placed.
struct Offer<C> {
    wanted: u64,
    tailed: u64,
    /// From a key and a row to its value.
    cell: C,
}

impl<'c, C: Fn(usize, usize) -> Result<Cell<'c>>> Offer<C> {
    /// Calls `visit` with each of a row's tails, and the word at which a record has it.
    #[inline(always)]
    fn each_tail(&self, layout: &RecordLayout<'_>, row: usize, mut visit: impl FnMut(usize, &[u8])) {
        let mut start = layout.fixed_words();
        for (number, key) in layout.keys.iter().enumerate().filter(|(_, key)| key.is_bytes) {
            let tail = key.tail_of((self.cell)(number, row).ok().or_fallback(Cell::Null));
            visit(start, tail);
            start += tail.len().div_ceil(8);
        }
    }

    #[inline(never)]
    fn has_tails(&self, layout: &RecordLayout<'_>, row: usize, record: &[u64]) -> bool {
        let mut are_equal = true;
        self.each_tail(layout, row, |start, tail| {
            let stored: &[u8] = bytemuck::must_cast_slice(record.get(start..).unwrap_or_default());
            are_equal &= stored.starts_with(tail);
        });
        are_equal
    }

    #[inline(always)]
    fn find(&self, layout: &RecordLayout<'_>, reader: &Reader<'_>, words: &[PerRow<u64>], row: usize) -> Option<u32> {
        reader.find(
            words.first()?[row],
            #[inline(always)]
            |record| {
                let Some(compared) = record.get(..words.len()) else { return false };
                let differences = compared.iter().zip(words).fold(0, |bits, (word, column)| bits | word ^ column[row]);
                differences == 0 && (self.tailed & bit(row) == 0 || self.has_tails(layout, row, record))
            },
        )
    }
}

impl GroupTable<'_> {
    /// Gives each of `wanted` its group, and adds those that are new in the order of their rows. `key` gives the
    /// values of each key by its number. None may be undecided.
    ///
    /// With `within`, the table's first key is a [`Type::Oid`] that holds each row's group in another table, and
    /// `key` numbers the rest. The rows that are new are then those that a DISTINCT aggregate takes.
    pub fn place<'v>(
        &mut self,
        within: Option<&Groups>,
        key: impl Fn(usize) -> Result<Values<'v>>,
        wanted: u64,
        groups: &mut Groups,
    ) -> Result<Placed> {
        let Some(within) = within else { return self.place_values(&key, wanted, groups) };
        self.is_within = true;
        let vector = Vector::Words(&PerRow(within.map(u64::from)));
        let first = Values { ty: Type::Oid, asked: wanted, outcome: Outcome::NONE, vector };
        self.place_values(&|number| if number == 0 { Ok(first) } else { key(number - 1) }, wanted, groups)
    }

    fn place_values<'v>(
        &mut self,
        values_of: &dyn Fn(usize) -> Result<Values<'v>>,
        wanted: u64,
        groups: &mut Groups,
    ) -> Result<Placed> {
        let mut kept = [None; KEPT_KEYS];
        let mut tailed = 0;
        for (number, key) in self.store.layout.keys.iter().enumerate() {
            let values = values_of(number)?;
            if values.ty != key.ty || wanted & !values.asked != 0 {
                return Err(WRONG_KEYS);
            }
            if values.outcome.undecided & wanted != 0 {
                return Err(Error::new(ErrorKind::Undecided, c"only the host can compute a key"));
            }
            tailed |= key.write(self.words, &values, wanted)?;
            if let Some(place) = kept.get_mut(number) {
                *place = Some(values);
            }
        }
        let cell = |number: usize, row| match kept.get(number) {
            Some(Some(values)) => Ok(Cell::of_row(values, row)),
            _ => Ok(Cell::of_row(&values_of(number)?, row)),
        };
        let offer = Offer { wanted, tailed, cell };
        // With a constant count of words, their loops are unrolled.
        match self.words.len() {
            1 => self.place_words(1, &offer, groups),
            2 => self.place_words(2, &offer, groups),
            3 => self.place_words(3, &offer, groups),
            4 => self.place_words(4, &offer, groups),
            6 => self.place_words(6, &offer, groups),
            count => self.place_words(count, &offer, groups),
        }
    }

    /// Like [`GroupTable::place`] for one row that the host has settled itself. Gives its group and whether that is
    /// new, or `None` if it is missing. A value that is not plain, or too long a `numeric`, is undecided.
    pub fn place_row<'v>(
        &mut self,
        row: impl IntoIterator<Item = Value<'v>, IntoIter: Clone>,
    ) -> Result<Option<(u32, bool)>> {
        let row = row.into_iter();
        let keys = self.store.layout.keys;
        if row.clone().count() != keys.len() {
            return Err(WRONG_KEYS);
        }
        let mut tailed = 0;
        for (key, value) in keys.iter().zip(row.clone()) {
            tailed |= key.write_cell(self.words, Cell::of_value(key.ty, value)?)?;
        }
        let cell = |number: usize, _| {
            Cell::of_value(keys.get(number).or_internal_error()?.ty, row.clone().nth(number).or_internal_error()?)
        };
        let mut groups = [0; BATCH_ROWS];
        let placed = self.place_words(self.words.len(), &Offer { wanted: 1, tailed, cell }, &mut groups)?;
        Ok((placed.missing == 0).then_some((groups[0], placed.new != 0)))
    }

    #[inline(always)]
    fn place_words<'c>(
        &mut self,
        count: usize,
        offer: &Offer<impl Fn(usize, usize) -> Result<Cell<'c>>>,
        groups: &mut Groups,
    ) -> Result<Placed> {
        let layout = self.store.layout;
        let words = self.words.get_mut(..count).or_internal_error()?;
        add_hashes(&layout, self.seed, words, offer)?;

        let reader = self.store.reader();
        if self.store.is_large() {
            let first_words = words.first().or_internal_error()?;
            rows(offer.wanted).for_each(|row| reader.prefetch_slot(first_words[row]));
            rows(offer.wanted).for_each(|row| reader.prefetch_record(first_words[row], layout.state_words));
        }
        // Most rows are in the first slot that is tried. Without a branch on that, their loads overlap.
        let mut found = 0;
        for row in rows(offer.wanted & !offer.tailed) {
            let Some((group, record)) = reader.likely(words.first().or_internal_error()?[row], count) else { continue };
            let differences = record.iter().zip(&*words).fold(0, |bits, (word, column)| bits | word ^ column[row]);
            groups[row % BATCH_ROWS] = group;
            found |= u64::from((differences == 0) & (group != 0)) << row;
        }

        let mut placed = Placed { new: 0, missing: offer.wanted & !found };
        if self.is_closed {
            return self.find_rest(offer, placed, groups);
        }
        for row in rows(placed.missing) {
            let words = self.words.get(..count).or_internal_error()?;
            let mut group = offer.find(&layout, &self.store.reader(), words, row);
            if group.is_none() {
                group = self.add_group(count, offer, row)?;
                placed.new |= u64::from(group.is_some()) << row;
            }
            let Some(group) = group else { return self.find_rest(offer, placed, groups) };
            groups[row % BATCH_ROWS] = group;
            placed.missing &= !bit(row);
        }
        Ok(placed)
    }

    /// Once a row has found no room, no later one adds a group. They may still belong to one that was just added.
    #[inline(never)]
    fn find_rest<'c>(
        &self,
        offer: &Offer<impl Fn(usize, usize) -> Result<Cell<'c>>>,
        mut placed: Placed,
        groups: &mut Groups,
    ) -> Result<Placed> {
        for row in rows(placed.missing) {
            if let Some(group) = offer.find(&self.store.layout, &self.store.reader(), self.words, row) {
                groups[row % BATCH_ROWS] = group;
                placed.missing &= !bit(row);
            }
        }
        Ok(placed)
    }

    #[inline(always)]
    fn add_group<'c>(
        &mut self,
        count: usize,
        offer: &Offer<impl Fn(usize, usize) -> Result<Cell<'c>>>,
        row: usize,
    ) -> Result<Option<u32>> {
        let layout = self.store.layout;
        let words = self.words.get(..count).or_internal_error()?;
        let word = |index: usize| words.get(index).map(|column| column[row]);
        let length = layout.fixed_words() + layout.tail_words(layout.keys.len(), word);
        let Some((group, record)) = self.store.add(word(0).or_internal_error()?, length) else { return Ok(None) };
        record.iter_mut().zip(words).for_each(|(to, column)| *to = column[row]);
        if layout.key_words != count {
            for (number, key) in layout.keys.iter().enumerate().filter(|(_, key)| key.has_spelling()) {
                *record.get_mut(key.spelling_word).or_internal_error()? = Key::spelling_of((offer.cell)(number, row)?);
            }
        }
        if offer.tailed & bit(row) != 0 {
            offer.each_tail(&layout, row, |start, tail| {
                copy_front(bytemuck::must_cast_slice_mut(record.get_mut(start..).unwrap_or_default()), tail);
            });
        }
        Ok(Some(group))
    }
}

/// Puts each row's hash into the top of its first word. All of a key goes into it, however long.
#[inline(always)]
fn add_hashes<'c>(
    layout: &RecordLayout<'_>,
    seed: u64,
    words: &mut [PerRow<u64>],
    offer: &Offer<impl Fn(usize, usize) -> Result<Cell<'c>>>,
) -> Result<()> {
    let (first, others) = words.split_first_mut().or_internal_error()?;
    let tags = !(u64::MAX << (layout.first_bits % 64));
    if layout.is_direct() {
        rows(offer.wanted).for_each(|row| first[row] = first[row] & tags | (first[row] & tags) << HASH_SHIFT);
        return Ok(());
    }
    let state = FixedState::with_seed(seed);
    for row in rows(offer.wanted) {
        let mut hasher = state.build_hasher();
        hasher.write_u64(first[row] & tags);
        others.iter().for_each(|column| hasher.write_u64(column[row]));
        first[row] = first[row] & tags | hasher.finish() << HASH_SHIFT;
    }
    for row in rows(offer.tailed) {
        let mut hasher = state.build_hasher();
        offer.each_tail(layout, row, |_, tail| add_bytes(&mut hasher, tail));
        first[row] ^= hasher.finish() << HASH_SHIFT;
    }
    Ok(())
}
