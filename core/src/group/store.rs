//! The table's memory: records from its start, in the order of their first rows, and the index at its end.
//!
//! The index is probed linearly. A slot is 0, or a hash above a group. Records hold no address and carry their
//! hashes, so they can be moved as bytes, and the index can be made again from them alone.

use core::hint::select_unpredictable;

use super::layout::{HASH_SHIFT, RecordLayout};
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::memory::prefetch;

const FEWEST_SLOTS: usize = 16;
const FIRST_SLOTS: usize = 256;
/// An index of up to this size is kept nearly empty: it is cached, and a collision costs a wrong branch.
const SPARSE_SLOTS: usize = 1 << 14;
/// A table of more words than this is not in the nearer caches.
const CACHED_WORDS: usize = 1 << 15;
/// A hash has 31 bits, and a group 32.
const MOST_WORDS: usize = 1 << 31;
/// How many records are on their way into the index while it is made again.
const RECORDS_AHEAD: usize = 16;

#[derive(Debug)]
pub(super) struct Store<'a> {
    pub(super) layout: RecordLayout<'a>,
    pub(super) memory: &'a mut [u64],
    /// The words that records take.
    pub(super) used: usize,
    pub(super) count: usize,
    /// A power of two.
    pub(super) slots: usize,
}

/// The store, for reading.
#[derive(Clone, Copy)]
pub(super) struct Reader<'r> {
    records: &'r [u64],
    index: &'r [u64],
    key_words: usize,
}

impl<'r> Reader<'r> {
    #[inline(always)]
    fn home(&self, first_word: u64) -> usize {
        (first_word >> HASH_SHIFT) as usize & self.index.len().wrapping_sub(1)
    }

    /// The words from a group's record on.
    #[inline(always)]
    pub(super) fn record(&self, group: u32) -> Option<&'r [u64]> {
        self.records.get((group as usize).wrapping_sub(self.key_words)..)
    }

    /// The group in the first slot for this hash, or 0, and so many words of its record. No branch depends on them.
    #[inline(always)]
    pub(super) fn likely(&self, first_word: u64, words: usize) -> Option<(u32, &'r [u64])> {
        let slot = *self.index.get(self.home(first_word))?;
        // A record that cannot be the one has not been prefetched.
        let has_hash = (slot ^ first_word) >> HASH_SHIFT == 0;
        let group = select_unpredictable(has_hash, slot as u32, 0);
        // A saturating subtraction from `group` would compile to a branch.
        let start = select_unpredictable(has_hash, (slot as u32 as usize).wrapping_sub(self.key_words), 0);
        Some((group, self.records.get(start..start.wrapping_add(words))?))
    }

    /// The group with this hash whose record `matches`.
    #[inline(always)]
    pub(super) fn find(&self, first_word: u64, matches: impl Fn(&[u64]) -> bool) -> Option<u32> {
        let mut at = self.home(first_word);
        // A quarter of the slots are empty, so this ends.
        loop {
            let slot = self.index.get(at).copied().filter(|&slot| slot != 0)?;
            if (slot ^ first_word) >> HASH_SHIFT == 0 && self.record(slot as u32).is_some_and(&matches) {
                return Some(slot as u32);
            }
            at = (at + 1) & (self.index.len() - 1);
        }
    }

    #[inline(always)]
    pub(super) fn prefetch_slot(&self, first_word: u64) {
        prefetch(self.index.as_ptr().wrapping_add(self.home(first_word)));
    }

    /// Loads both ends of the fixed part of the record in the first slot, without a branch on whether it is the one.
    #[inline(always)]
    pub(super) fn prefetch_record(&self, first_word: u64, state_words: usize) {
        let slot = self.index.get(self.home(first_word)).copied().unwrap_or(0);
        let group = core::hint::select_unpredictable((slot ^ first_word) >> HASH_SHIFT == 0, slot as u32, 0);
        let states = self.records.as_ptr().wrapping_add(group as usize);
        prefetch(states.wrapping_sub(self.key_words));
        prefetch(states.wrapping_add(state_words).wrapping_sub(1));
    }
}

#[inline(always)]
fn enter(index: &mut [u64], slot: u64) {
    let last = index.len().wrapping_sub(1);
    let mut at = (slot >> HASH_SHIFT) as usize & last;
    while let Some(place) = index.get_mut(at) {
        if *place == 0 {
            *place = slot;
            return;
        }
        at = (at + 1) & last;
    }
}

#[inline(always)]
fn slot_for(first_word: u64, group: usize) -> u64 {
    first_word >> HASH_SHIFT << HASH_SHIFT | group as u64
}

impl<'a> Store<'a> {
    pub(super) fn new(layout: RecordLayout<'a>, memory: &'a mut [u64]) -> Result<Self> {
        let mut store = Self { layout, memory: &mut [], used: 0, count: 0, slots: FEWEST_SLOTS };
        store.use_memory(memory)?;
        Ok(store)
    }

    /// `memory` starts with the records.
    pub(super) fn use_memory(&mut self, memory: &'a mut [u64]) -> Result<()> {
        let length = memory.len().min(MOST_WORDS);
        if self.used + self.slots > length {
            return Err(Error::too_small(c"the memory is smaller than the table's groups and their index"));
        }
        self.memory = memory.get_mut(..length).or_internal_error()?;
        // It is made again anyway, so it may as well grow a little early.
        let slots = self.larger_index(self.count + self.count / 2, 0).unwrap_or(self.slots);
        self.make_index(slots);
        Ok(())
    }

    pub(super) fn clear(&mut self) {
        self.used = 0;
        self.count = 0;
        self.slots = FEWEST_SLOTS;
        self.make_index(self.larger_index(0, 0).unwrap_or(FEWEST_SLOTS));
    }

    #[inline(always)]
    pub(super) fn reader(&self) -> Reader<'_> {
        let parts = self.memory.split_at_checked(self.memory.len().wrapping_sub(self.slots));
        let (records, index) = parts.or_fallback(Default::default());
        Reader { records, index, key_words: self.layout.key_words }
    }

    #[inline(always)]
    pub(super) fn is_large(&self) -> bool {
        self.used + self.slots > CACHED_WORDS
    }

    /// The size that the index should grow to for `count` groups, if it should and if there is room.
    #[inline(always)]
    fn larger_index(&self, count: usize, record_words: usize) -> Option<usize> {
        let first_slots = if self.layout.is_direct() { 2 << self.layout.first_bits } else { FIRST_SLOTS };
        let is_crowded = count > self.slots / 2;
        let wanted = if self.slots < first_slots {
            first_slots
        } else if is_crowded || self.slots < SPARSE_SLOTS && count > self.slots / 8 && !self.layout.is_direct() {
            4 * self.slots
        } else {
            return None;
        };
        // It must leave room for half as many records again, which is what the smaller index could still take.
        let room = self.memory.len().saturating_sub(self.used + self.used / 2 + record_words);
        if wanted <= room && wanted <= self.memory.len() / 4 {
            Some(wanted)
        } else {
            (is_crowded && 2 * self.slots <= room).then_some(2 * self.slots)
        }
    }

    #[inline(never)]
    fn make_index(&mut self, slots: usize) {
        self.slots = slots;
        let parts = self.memory.split_at_mut_checked(self.memory.len().wrapping_sub(slots));
        let (records, index) = parts.or_fallback(Default::default());
        index.fill(0);
        let mut waiting = [0; RECORDS_AHEAD];
        let mut start = 0;
        for number in 0..self.count + RECORDS_AHEAD {
            let place = &mut waiting[number % RECORDS_AHEAD];
            if *place != 0 {
                enter(index, *place);
            }
            *place = 0;
            if let Some(record @ [first_word, ..]) = records.get(start..).filter(|_| number < self.count) {
                prefetch(index.as_ptr().wrapping_add((first_word >> HASH_SHIFT) as usize & (slots - 1)));
                *place = slot_for(*first_word, start + self.layout.key_words);
                start += self.layout.record_words(record);
            }
        }
    }

    /// Adds a record of zeros for the caller to fill in, and gives its group. `None` if there is no room.
    #[inline(always)]
    pub(super) fn add(&mut self, first_word: u64, record_words: usize) -> Option<(u32, &mut [u64])> {
        if let Some(slots) = self.larger_index(self.count + 1, record_words) {
            self.make_index(slots);
        }
        if self.count >= self.slots / 4 * 3 {
            return None;
        }
        let (records, index) = self.memory.split_at_mut_checked(self.memory.len().wrapping_sub(self.slots))?;
        let record = records.get_mut(self.used..)?.get_mut(..record_words)?;
        let group = self.used + self.layout.key_words;
        enter(index, slot_for(first_word, group));
        record.fill(0);
        self.used += record_words;
        self.count += 1;
        Some((group as u32, record))
    }
}
