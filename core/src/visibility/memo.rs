//! The host's answers, remembered so that a transaction is asked about once and not once per row.

use crate::error::Result;
use crate::memory::{Arena, room_for};

/// The question is part of the key: a multixact or combo id may equal an unrelated transaction id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Question {
    Current,
    Running,
    Fate,
    Updater,
    Combo,
}

pub(super) type Answer = Option<(u32, u32)>;

#[derive(Clone, Copy, Debug)]
struct Entry {
    key: Option<(Question, u32)>,
    answer: Answer,
}

const EMPTY: Entry = Entry { key: None, answer: None };

/// An open-addressed table that starts afresh when it is three quarters full.
#[derive(Debug)]
pub(super) struct Memo<'a> {
    entries: &'a mut [Entry],
    used: usize,
}

impl<'a> Memo<'a> {
    /// A transaction takes up to three entries.
    fn slots(transactions: usize) -> usize {
        (transactions.clamp(1, 1 << 24) * 4).next_power_of_two()
    }

    pub(super) fn memory_size(transactions: usize) -> usize {
        room_for::<Entry>(Self::slots(transactions))
    }

    pub(super) fn new(transactions: usize, arena: &mut Arena<'a>) -> Result<Self> {
        Ok(Self { entries: arena.slice(Self::slots(transactions), EMPTY)?, used: 0 })
    }

    #[inline]
    pub(super) fn recall(&mut self, question: Question, id: u32) -> Option<Answer> {
        self.find(question, id).filter(|entry| entry.key.is_some()).map(|entry| entry.answer)
    }

    pub(super) fn remember(&mut self, question: Question, id: u32, answer: Answer) {
        if self.used >= self.entries.len() / 4 * 3 {
            self.entries.fill(EMPTY);
            self.used = 0;
        }
        self.used += 1;
        if let Some(entry) = self.find(question, id) {
            *entry = Entry { key: Some((question, id)), answer };
        }
    }

    /// The key's entry, or the empty one where it belongs. One is always empty, so the search ends.
    #[inline]
    fn find(&mut self, question: Question, id: u32) -> Option<&mut Entry> {
        let mask = self.entries.len().wrapping_sub(1);
        let hash = (u64::from(id) << 3 | question as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut slot = (hash >> 36) as usize & mask;
        while self.entries.get(slot)?.key.is_some_and(|key| key != (question, id)) {
            slot = (slot + 1) & mask;
        }
        self.entries.get_mut(slot)
    }
}
