//! Finding an entry by its key.
//!
//! The hash index is built only when a lookup needs it, and is only as large as the entries demand. So
//! keys that arrive in order cost no hashing, and an unused budget is never touched.

use super::entries::{Entries, Key};
use super::sort::sort;
use crate::error::Result;
use crate::invariant::{Invariant, impossible};
use crate::memory::{Arena, Stack};
use crate::poll::{Pace, STEPS_PER_POLL};

/// The index is at most half full. Two slots for each entry are also what sorting needs.
const SLOTS_PER_ENTRY: usize = 2;
const FEWEST_SLOTS: usize = 32;
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
/// With fewer slots than this the table stays in the cache.
const CACHED_SLOTS: usize = 16384;
/// How many entries are prefetched at a time.
pub(super) const LOOK_AHEAD: usize = 128;
const FREE: u32 = u32::MAX;
/// Filling slots is far quicker than other steps.
const SLOTS_PER_POLL: usize = 16 * STEPS_PER_POLL;
/// Entry and slot numbers fit in 32 bits.
const MAX_ENTRIES: usize = 1 << 30;

#[derive(Debug)]
pub(super) struct Table<'a> {
    /// Whoever moves entries or changes their keys calls [`Table::rearranged`].
    pub(super) entries: Entries<'a>,
    slots: Stack<'a, u32>,
    /// The entries from this one on are not in `slots` yet.
    indexed: usize,
    /// No entry has this key or a higher one.
    above: Key,
    sorted: bool,
}

impl<'a> Table<'a> {
    const PADDING: usize = align_of::<u64>() - 1;

    const fn entry_size(words: usize) -> usize {
        (1 + words) * size_of::<u64>() + SLOTS_PER_ENTRY * size_of::<u32>()
    }

    pub(super) const fn memory_size(words: usize, entries: usize) -> usize {
        entries.saturating_mul(Self::entry_size(words)).saturating_add(Self::PADDING)
    }

    /// Takes all of the arena, for entries with this many words of bits.
    pub(super) fn new(words: usize, arena: &mut Arena<'a>) -> Result<Self> {
        let capacity = arena.remaining().saturating_sub(Self::PADDING).checked_div(Self::entry_size(words));
        let capacity = capacity.or_fallback(0).clamp(1, MAX_ENTRIES);
        let entries = Entries::new(arena.stack(capacity * (1 + words))?, 1 + words);
        Ok(Self { entries, slots: arena.stack(capacity * SLOTS_PER_ENTRY)?, indexed: 0, above: 0, sorted: true })
    }

    pub(super) fn capacity(&self) -> usize {
        self.slots.capacity() / SLOTS_PER_ENTRY
    }

    #[inline(always)]
    pub(super) fn room(&self) -> usize {
        self.capacity() - self.entries.count()
    }

    #[inline(always)]
    pub(super) fn find(&mut self, key: Key, pace: Pace<'_>) -> Result<Option<usize>> {
        if key >= self.above {
            return Ok(None);
        }
        if self.indexed != self.entries.count() {
            // A run of one block often goes on in the next batch.
            let last = self.entries.count() - 1;
            if self.entries.key(last) == key {
                return Ok(Some(last));
            }
            self.catch_up(pace)?;
        }
        Ok(self.probe(key, |entry| self.entries.key(entry) == key).ok())
    }

    /// Starts loading the entries of keys that are about to be looked up, and one word of each. A lookup
    /// waits for two cache misses in turn; here those of many overlap.
    #[inline(always)]
    pub(super) fn prefetch(&self, places: impl Iterator<Item = (Key, usize)>) {
        if self.slots.len() >= CACHED_SLOTS {
            for (key, word) in places {
                let entry = self.slots.get(self.slot_of(key.wrapping_mul(GOLDEN_RATIO))).copied().or_fallback(0);
                self.entries.prefetch(entry as usize, word);
            }
        }
    }

    /// Likewise for a loop that looks up each key of `others`, and is at this one.
    #[inline(always)]
    pub(super) fn prefetch_for(&self, others: &Entries<'_>, entry: usize) {
        if entry.is_multiple_of(LOOK_AHEAD) {
            self.prefetch((entry..entry + LOOK_AHEAD).map(|entry| (others.key(entry), 0)));
        }
    }

    /// Like [`Table::find`], for a caller whose keys mostly ascend. `guess` is its own, and starts at 0.
    #[inline(always)]
    pub(super) fn find_next(&mut self, key: Key, guess: &mut usize, pace: Pace<'_>) -> Result<Option<usize>> {
        match self.sorted.then(|| self.entries.first_near(key, *guess)).flatten() {
            Some(entry) => {
                *guess = entry;
                Ok((self.entries.key(entry) == key).then_some(entry))
            }
            None => Ok(self.find(key, pace)?.inspect(|&entry| *guess = entry)),
        }
    }

    /// Adds an entry for a key that has none, if there is room.
    #[inline(always)]
    pub(super) fn add(&mut self, key: Key) -> Option<usize> {
        if self.room() == 0 {
            return None;
        }
        self.sorted &= key >= self.above;
        self.above = self.above.max(key + 1);
        Some(self.entries.push(key))
    }

    pub(super) fn rearranged(&mut self, pace: Pace<'_>) -> Result<()> {
        self.forget_index();
        self.above = 0;
        self.sorted = true;
        for entry in 0..self.entries.count() {
            pace.at(entry)?;
            let key = self.entries.key(entry);
            self.sorted &= key >= self.above;
            self.above = self.above.max(key + 1);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn sort(&mut self, pace: Pace<'_>) -> Result<()> {
        if !self.sorted {
            self.free_slots(self.entries.count() * SLOTS_PER_ENTRY, pace)?;
            sort(&mut self.entries, &mut self.slots, pace)?;
            self.forget_index();
            self.sorted = true;
        }
        Ok(())
    }

    /// Replaces the index by so many free slots.
    fn free_slots(&mut self, count: usize, pace: Pace<'_>) -> Result<()> {
        self.forget_index();
        for _ in 0..count / SLOTS_PER_POLL {
            pace.ask()?;
            self.slots.grow(SLOTS_PER_POLL, FREE);
        }
        self.slots.grow(count % SLOTS_PER_POLL, FREE);
        Ok(())
    }

    fn forget_index(&mut self) {
        self.slots.truncate(0);
        self.indexed = 0;
    }

    #[inline(never)]
    fn catch_up(&mut self, pace: Pace<'_>) -> Result<()> {
        let needed = self.entries.count() * SLOTS_PER_ENTRY;
        if self.slots.len() < needed {
            self.free_slots((needed * 2).max(FEWEST_SLOTS).min(self.slots.capacity()), pace)?;
        }
        for entry in self.indexed..self.entries.count() {
            pace.at(entry)?;
            let slot = self.probe(self.entries.key(entry), |_| false).err();
            match slot.and_then(|slot| self.slots.get_mut(slot)) {
                Some(free) => *free = entry as u32,
                None => impossible(()),
            }
        }
        self.indexed = self.entries.count();
        Ok(())
    }

    /// The first entry on the key's path that `is_wanted`, or else the free slot that ends the path.
    ///
    /// The golden ratio spreads a range of blocks evenly, so the first slot is nearly always the one. It
    /// piles up blocks that are a Fibonacci number apart, so the path goes on from a scattered second.
    #[inline(always)]
    fn probe(&self, key: Key, is_wanted: impl Fn(usize) -> bool) -> core::result::Result<usize, usize> {
        let visit = |slot: usize| match self.slots.get(slot) {
            None | Some(&FREE) => Some(Err(slot)),
            Some(&entry) => is_wanted(entry as usize).then_some(Ok(entry as usize)),
        };
        let hash = key.wrapping_mul(GOLDEN_RATIO);
        visit(self.slot_of(hash)).unwrap_or_else(|| {
            let second = self.slot_of((hash ^ hash >> 32).wrapping_mul(GOLDEN_RATIO));
            (second..self.slots.len()).chain(0..second).find_map(visit).or_fallback(Err(usize::MAX))
        })
    }

    #[inline(always)]
    fn slot_of(&self, hash: u64) -> usize {
        (((hash >> 32) * self.slots.len() as u64) >> 32) as usize
    }
}
