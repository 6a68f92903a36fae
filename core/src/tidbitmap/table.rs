//! Finding an entry by its key.
//!
//! The hash index is built only when a lookup needs it, and is only as large as the entries demand. So
//! keys that arrive in order cost no hashing, and an unused budget is never touched.

use super::entries::{Entries, Key};
use super::sort::sort;
use crate::error::Result;
use crate::memory::{Arena, Stack};

/// The index is at most half full. Two slots for each entry are also what sorting needs.
const SLOTS_PER_ENTRY: usize = 2;
const FEWEST_SLOTS: usize = 32;
const FREE: u32 = u32::MAX;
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
        let capacity = capacity.unwrap_or(0).clamp(1, MAX_ENTRIES);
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
    pub(super) fn find(&mut self, key: Key) -> Option<usize> {
        if key >= self.above {
            return None;
        }
        if self.indexed != self.entries.count() {
            // A run of one block often goes on in the next batch.
            let last = self.entries.count() - 1;
            if self.entries.key(last) == key {
                return Some(last);
            }
            self.catch_up();
        }
        let mut slot = self.home(key);
        loop {
            let entry = self.slots.get(slot).copied().filter(|&entry| entry != FREE)? as usize;
            if self.entries.key(entry) == key {
                return Some(entry);
            }
            slot = self.after(slot);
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

    pub(super) fn rearranged(&mut self) {
        self.forget_index();
        (self.above, self.sorted) = (0, true);
        for key in (0..self.entries.count()).map(|entry| self.entries.key(entry)) {
            self.sorted &= key >= self.above;
            self.above = self.above.max(key + 1);
        }
    }

    #[inline(always)]
    pub(super) fn sort(&mut self) {
        if !self.sorted {
            self.forget_index();
            self.slots.grow(self.entries.count() * SLOTS_PER_ENTRY, 0);
            sort(&mut self.entries, &mut self.slots);
            self.forget_index();
            self.sorted = true;
        }
    }

    fn forget_index(&mut self) {
        self.slots.truncate(0);
        self.indexed = 0;
    }

    #[inline(never)]
    fn catch_up(&mut self) {
        let needed = self.entries.count() * SLOTS_PER_ENTRY;
        if self.slots.len() < needed {
            self.forget_index();
            self.slots.grow((needed * 2).max(FEWEST_SLOTS), FREE);
        }
        for entry in self.indexed..self.entries.count() {
            let mut slot = self.home(self.entries.key(entry));
            while self.slots.get(slot).is_some_and(|&taken| taken != FREE) {
                slot = self.after(slot);
            }
            if let Some(free) = self.slots.get_mut(slot) {
                *free = entry as u32;
            }
        }
        self.indexed = self.entries.count();
    }

    /// One multiplication would pile up blocks that are a Fibonacci number apart; the second scatters them.
    #[inline(always)]
    fn home(&self, key: Key) -> usize {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let hash = key.wrapping_mul(GOLDEN_RATIO);
        let hash = (hash ^ hash >> 32).wrapping_mul(GOLDEN_RATIO);
        (((hash >> 32) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    fn after(&self, slot: usize) -> usize {
        if slot + 1 == self.slots.len() { 0 } else { slot + 1 }
    }
}
