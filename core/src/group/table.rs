//! A group table's life: its memory, its groups and their keys, and merging.

use core::iter;

use super::layout::RecordLayout;
use super::store::Store;
use crate::aggregate::Aggregate;
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::keys::Key;
use crate::mask::PerRow;
use crate::memory::{Arena, prefetch, room_for};
use crate::tuple::Value;
use crate::types::Type;

/// How far ahead of a walk through the groups their records are loaded.
const WORDS_AHEAD: usize = 128;
const NO_SUCH_GROUP: Error = Error::invalid(c"the table has no such group or key");

/// The different keys that it has been given, each with some words of states, which are zero at first.
///
/// Keys are compared exactly, as SQL groups them: NULLs are equal, and so are `1.0` and `1.00`, `-0` and `0`, all
/// NaNs, and `char(n)`s that differ in trailing spaces. Text is compared by its bytes.
#[derive(Debug)]
pub struct GroupTable<'a> {
    pub(super) store: Store<'a>,
    /// The compared words of the rows that are being placed.
    pub(super) words: &'a mut [PerRow<u64>],
    pub(super) seed: u64,
    pub(super) is_closed: bool,
    /// Whether its first key holds groups of another table, whose numbers mean nothing in a third.
    pub(super) is_within: bool,
}

impl<'a> GroupTable<'a> {
    /// The most that [`GroupTable::new`] takes from its arena.
    pub fn memory_size(keys: usize) -> usize {
        room_for::<Key>(keys).saturating_add(room_for::<PerRow<u64>>(RecordLayout::most_words(keys)))
    }

    /// An empty table that keeps its groups in `memory`, of which it needs 16 words and uses up to 2^31.
    ///
    /// Whoever knows `seed` can choose keys that collide, so it should be random where keys come from others.
    pub fn new(
        keys: impl IntoIterator<Item = Type, IntoIter: ExactSizeIterator>,
        state_words: usize,
        seed: u64,
        memory: &'a mut [u64],
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let layout = RecordLayout::new(keys.into_iter(), state_words, arena)?;
        let words = arena.slice(layout.compared_words, PerRow::filled(0))?;
        Ok(Self { store: Store::new(layout, memory)?, words, seed, is_closed: false, is_within: false })
    }

    /// How many groups it has.
    pub fn len(&self) -> usize {
        self.store.count
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.store.count == 0
    }

    /// How many keys a group has.
    pub fn key_count(&self) -> usize {
        self.store.layout.keys.len()
    }

    /// The words that its groups and their index take.
    pub fn words_used(&self) -> usize {
        self.store.used + self.store.slots
    }

    /// From now on it adds no group, so rows that were missing once always are. Their groups can be kept elsewhere.
    pub fn close(&mut self) {
        self.is_closed = true;
    }

    /// Drops all groups, and opens it again.
    pub fn clear(&mut self) {
        self.store.clear();
        self.is_closed = false;
    }

    /// Goes on in other memory of at least [`GroupTable::words_used`], and gives the old one back. Groups keep
    /// their numbers. Like any growth of the index, it takes time in proportion to the groups.
    pub fn move_to(&mut self, memory: &'a mut [u64]) -> Result<&'a mut [u64]> {
        let old = core::mem::take(&mut self.store.memory);
        memory.iter_mut().zip(old.iter().take(self.store.used)).for_each(|(to, from)| *to = *from);
        match self.store.use_memory(memory) {
            Ok(()) => Ok(old),
            Err(error) => {
                self.store.memory = old;
                Err(error)
            }
        }
    }

    /// Like [`GroupTable::move_to`] for memory that already starts with a copy of the old, as `realloc` leaves it.
    pub fn resume_in(&mut self, memory: &'a mut [u64]) -> Result<()> {
        self.store.use_memory(memory)
    }

    /// Takes the very memory that it has from a new borrow, for a host that has used that through a pointer meanwhile.
    #[inline]
    pub fn borrow_again(&mut self, memory: &'a mut [u64]) -> Result<()> {
        let length = self.store.memory.len();
        self.store.memory = memory.get_mut(..length).ok_or(Error::too_small(c"this is not the table's memory"))?;
        Ok(())
    }

    /// The group after this one in the order of their first rows, or with `None` the first.
    #[inline]
    pub fn next_group(&self, after: Option<u32>) -> Option<u32> {
        let layout = &self.store.layout;
        let next = match after {
            None => layout.key_words,
            Some(group) => group as usize + layout.record_words(self.record(group).ok()?),
        };
        prefetch(self.store.memory.as_ptr().wrapping_add(next + WORDS_AHEAD));
        (next - layout.key_words < self.store.used).then_some(next as u32)
    }

    /// All groups, in the order of their first rows.
    pub fn groups(&self) -> impl Iterator<Item = u32> {
        iter::successors(self.next_group(None), |&group| self.next_group(Some(group)))
    }

    /// All groups' states from their word `first` on, for [`Aggregate::fold_rows`].
    #[inline]
    pub fn states(&mut self, first: usize) -> &mut [u64] {
        self.store.memory.get_mut(first..self.store.used).unwrap_or_default()
    }

    /// One group's states.
    #[inline]
    pub fn state(&self, group: u32) -> Result<&[u64]> {
        let layout = &self.store.layout;
        self.record(group)?.get(layout.key_words..layout.fixed_words()).or_internal_error()
    }

    /// Likewise, to add to them.
    #[inline]
    pub fn state_mut(&mut self, group: u32) -> Result<&mut [u64]> {
        self.record(group)?;
        let start = group as usize;
        self.store.memory.get_mut(start..start + self.store.layout.state_words).or_internal_error()
    }

    /// One of a group's keys, as its first row had it. Bytes and numerics are copied to `buffer`.
    #[inline]
    pub fn key<'b>(&self, group: u32, key: usize, buffer: &'b mut [u8]) -> Result<Value<'b>> {
        let layout = &self.store.layout;
        let record = self.record(group)?;
        let tail_start = layout.fixed_words() + layout.tail_words(key, |index| record.get(index).copied());
        let tail = bytemuck::must_cast_slice(record.get(tail_start..).ok_or(NO_SUCH_GROUP)?);
        layout.keys.get(key).ok_or(NO_SUCH_GROUP)?.read(record, tail, buffer)
    }

    /// The room that [`GroupTable::key`] needs.
    pub fn key_size(&self, group: u32, key: usize) -> Result<usize> {
        Ok(self.store.layout.keys.get(key).ok_or(NO_SUCH_GROUP)?.size_in(self.record(group)?))
    }

    /// The words from a group's record on, which include its fixed part.
    #[inline(always)]
    fn record(&self, group: u32) -> Result<&[u64]> {
        let layout = &self.store.layout;
        let words = self.store.memory.get((group as usize).wrapping_sub(layout.key_words)..self.store.used);
        words.filter(|words| words.len() >= layout.fixed_words()).ok_or(NO_SUCH_GROUP)
    }

    /// Finds or adds the group with the keys of one of `other`'s, and leaves its states alone. `None` if this table
    /// is full. Both were made with the same keys, states and seed.
    fn adopt(&mut self, other: &GroupTable<'_>, group: u32) -> Result<Option<u32>> {
        let layout = self.store.layout;
        if layout != other.store.layout || self.seed != other.seed {
            return Err(Error::mismatch(c"the tables differ in their keys, their states or their seed"));
        }
        let record = other.record(group)?;
        let record = record.get(..layout.record_words(record)).ok_or(NO_SUCH_GROUP)?;
        let first_word = *record.first().or_internal_error()?;
        let states = layout.key_words..layout.fixed_words();
        let parts = [0..layout.compared_words, states.end..record.len()];
        let matches = |own: &[u64]| parts.iter().all(|part| own.get(part.clone()) == record.get(part.clone()));
        let found = self.store.reader().find(first_word, matches);
        if found.is_some() || self.is_closed {
            return Ok(found);
        }
        let Some((group, copy)) = self.store.add(first_word, record.len()) else { return Ok(None) };
        copy.iter_mut().zip(record).for_each(|(to, from)| *to = *from);
        copy.get_mut(states).or_internal_error()?.fill(0);
        Ok(Some(group))
    }

    /// Merges up to `most` of `other`'s groups into this table, from `from` on, as if their rows had come later.
    /// The states are those of `aggregates`, one after another.
    ///
    /// Returns how many it has merged, and moves `from` past them: to `None` at the end. If it stops short of both,
    /// this table is full. After an aggregate's error, the group at `from` may be merged in part.
    ///
    /// It refuses [DISTINCT](Aggregate::distinct) calls, and tables whose rows were placed within another's groups.
    pub fn merge<'g>(
        &mut self,
        other: &GroupTable<'_>,
        aggregates: impl IntoIterator<Item = &'g Aggregate> + Clone,
        from: &mut Option<u32>,
        most: usize,
    ) -> Result<usize> {
        aggregates.clone().into_iter().try_for_each(Aggregate::expect_mergeable)?;
        if self.is_within || other.is_within {
            return Err(Error::invalid(c"a table of values within another table's groups cannot be merged"));
        }
        if aggregates.clone().into_iter().map(Aggregate::state_words).sum::<usize>() > self.store.layout.state_words {
            return Err(Error::too_small(c"a group has fewer words than its aggregates need"));
        }
        for merged in 0..most {
            let Some(source) = *from else { return Ok(merged) };
            let Some(target) = self.adopt(other, source)? else { return Ok(merged) };
            let mut first = 0;
            for aggregate in aggregates.clone() {
                let state = self.state_mut(target)?.get_mut(first..).or_internal_error()?;
                aggregate.merge(state, other.state(source)?.get(first..).or_internal_error()?)?;
                first += aggregate.state_words();
            }
            *from = other.next_group(Some(source));
        }
        Ok(most)
    }
}
