//! The index of a join table, and how it is made.
//!
//! Each different key has one *slot*, which names the row that was added last with it.
//!
//! | Form | A key's slot is | A slot holds |
//! |---|---|---|
//! | direct | how far the key lies above the least | the row, in 32 bits |
//! | hashed | the one that its hash names, or the next that is free | 32 more bits of the hash as a *tag*, and the row |
//!
//! That is all, unless a key repeats. A counting sort then puts the rows of each key side by side, in a *run*. So a probe
//! follows no chain, and can load all of a key's rows at once.
//!
//! ```text
//! header │ slots │ where each slot's run starts │ runs
//! ```

use bytemuck::{Pod, Zeroable};

use super::keys::hash;
use super::layout::JoinLayout;
use super::pairs::NO_ROW;
use super::records::Records;
use super::rules::Matches;
use crate::chunk::Cell;
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::mask::{BATCH_ROWS, PerRow};
use crate::memory::prefetch;
use crate::poll::{Pace, STEPS_PER_POLL};

pub(super) const HEADER_WORDS: usize = size_of::<Header>() / 8;
/// The direct form may have so many slots for each row, and more of them while it stays in the cache.
const DIRECT_SLOTS_PER_ROW: usize = 8;
const CACHED_DIRECT_SLOTS_PER_ROW: usize = 64;
const CACHED_DIRECT_SLOTS: usize = 64 * 1024;
/// A small hashed index is nearly empty, so that most keys are in their first slot.
const CACHED_HASHED_SLOTS_PER_ROW: usize = 4;
const CACHED_HASHED_SLOTS: usize = 32 * 1024;

/// What is known of the rows before they are indexed.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Survey {
    pub(super) words: u64,
    pub(super) rows: u64,
    pub(super) longest_record: u64,
    /// Of the signatures.
    pub(super) least: i64,
    pub(super) greatest: i64,
}

impl Survey {
    pub(super) const EMPTY: Self = Self { words: 0, rows: 0, longest_record: 0, least: i64::MAX, greatest: i64::MIN };

    #[inline(always)]
    pub(super) fn note_record(&mut self, words: usize) {
        self.words += words as u64;
        self.rows += 1;
        self.longest_record = self.longest_record.max(words as u64);
    }

    #[inline(always)]
    pub(super) fn note_signature(&mut self, signature: u64) {
        self.least = self.least.min(signature as i64);
        self.greatest = self.greatest.max(signature as i64);
    }
}

/// An index starts with this, so that other threads and processes need nothing else to use it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    pub(super) survey: Survey,
    pub(super) seed: u64,
    pub(super) shape: Shape,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Shape {
    pub(super) slots: u32,
    pub(super) is_direct: u16,
    pub(super) has_runs: u16,
}

impl Shape {
    /// The best first. Without room for one, the next is tried.
    pub(super) fn choices(layout: &JoinLayout<'_>, survey: &Survey) -> impl Iterator<Item = Self> {
        let rows = survey.rows as usize;
        let cached = |per_row: usize, most: usize| rows.saturating_mul(per_row).min(most);
        let span = if survey.least <= survey.greatest { survey.greatest.abs_diff(survey.least) } else { 0 };
        let most_span =
            rows.saturating_mul(DIRECT_SLOTS_PER_ROW).max(cached(CACHED_DIRECT_SLOTS_PER_ROW, CACHED_DIRECT_SLOTS));
        // After the greatest key's slot comes an empty one, for all keys that are out of range.
        let direct = (layout.is_one_word && span <= most_span as u64).then(|| span as usize + 2);
        let ample = rows.saturating_mul(2).max(cached(CACHED_HASHED_SLOTS_PER_ROW, CACHED_HASHED_SLOTS));
        let tight = rows + rows / 3;
        // One slot always stays free, where a search ends.
        [(direct, true), (ample.checked_add(1), false), (tight.checked_add(1), false)].into_iter().filter_map(
            |(slots, is_direct)| {
                Some(Self { slots: slots?.try_into().ok()?, is_direct: is_direct.into(), has_runs: 0 })
            },
        )
    }

    #[inline(always)]
    pub(super) fn slot_words(self) -> usize {
        (if self.is_direct != 0 { self.slots.div_ceil(2) } else { self.slots }) as usize
    }

    /// All that the index takes, for so many rows.
    pub(super) fn words(self, rows: u64) -> usize {
        let run_words = if self.has_runs != 0 { (u64::from(self.slots) + 1 + rows).div_ceil(2) } else { 0 };
        usize::try_from(HEADER_WORDS as u64 + self.slot_words() as u64 + run_words).unwrap_or(usize::MAX)
    }

    pub(super) fn with_runs(self, has_runs: bool) -> Self {
        Self { has_runs: has_runs.into(), ..self }
    }

    /// The slot where the search for a signature starts, and its tag.
    #[inline(always)]
    pub(super) fn home(self, layout: &JoinLayout<'_>, signature: u64) -> (u32, u32) {
        let hash = hash(layout.seed, Cell::Word(signature), layout.seeds);
        // The upper half, as a fraction of 2^32, times the number of slots.
        ((((hash >> 32) * u64::from(self.slots)) >> 32) as u32, hash as u32)
    }

    #[inline(always)]
    pub(super) fn slot_after(self, slot: u32) -> u32 {
        if slot.wrapping_add(1) >= self.slots { 0 } else { slot + 1 }
    }
}

/// A hashed slot's tag and row.
#[inline(always)]
pub(super) fn parts_of(slot: u64) -> (u32, u32) {
    ((slot >> 32) as u32, slot as u32)
}

struct Indexer<'i> {
    records: Records<'i>,
    header: Header,
    slots: &'i mut [u64],
    pace: Pace<'i>,
}

impl Indexer<'_> {
    fn have_same_keys(&self, one: u32, other: u32) -> bool {
        let (one, other) = (self.records.record(one), self.records.record(other));
        self.records.layout.keys.iter().all(|key| key.equals(one, key.read(other)))
    }

    /// Makes the row that of its key's slot. Returns the slot, and whether it was taken before.
    #[inline(always)]
    fn claim(&mut self, row: u32, (mut slot, tag): (u32, u32)) -> Result<(u32, bool)> {
        if self.header.shape.is_direct != 0 {
            let slots: &mut [u32] = bytemuck::must_cast_slice_mut(self.slots);
            let earlier = core::mem::replace(slots.get_mut(slot as usize).or_internal_error()?, row);
            return Ok((slot, earlier != NO_ROW));
        }
        loop {
            let (its_tag, earlier) = parts_of(*self.slots.get(slot as usize).or_internal_error()?);
            if earlier == NO_ROW || (its_tag == tag && self.have_same_keys(earlier, row)) {
                *self.slots.get_mut(slot as usize).or_internal_error()? = u64::from(tag) << 32 | u64::from(row);
                return Ok((slot, earlier != NO_ROW));
            }
            slot = self.header.shape.slot_after(slot);
        }
    }

    /// Claims a slot for each row in their order, a batch at a time so that the slots can be prefetched.
    #[inline(always)]
    fn claim_all(&mut self, mut visit: impl FnMut(u32, u32, bool) -> Result<()>) -> Result<()> {
        let (records, shape) = (self.records, self.header.shape);
        let signature = records.layout.signature;
        let mut keyed = records.rows_after(NO_ROW).filter(|&row| !records.has_null_key(row));
        let (mut rows, mut homes) = (PerRow::filled(NO_ROW), PerRow::filled((0, 0)));
        for batch in 1.. {
            let mut count = 0;
            for row in keyed.by_ref().take(BATCH_ROWS) {
                let signature = signature.signed_in(records.word_with(signature, row));
                let home = match shape.is_direct {
                    0 => shape.home(records.layout, signature),
                    _ => (signature.wrapping_sub(self.header.survey.least as u64) as u32, 0),
                };
                // Two direct slots share a word.
                prefetch(self.slots.as_ptr().wrapping_add(home.0 as usize >> (shape.is_direct & 1)));
                rows[count] = row;
                homes[count] = home;
                count += 1;
            }
            for index in 0..count {
                let (slot, was_taken) = self.claim(rows[index], homes[index])?;
                visit(rows[index], slot, was_taken)?;
            }
            if count < BATCH_ROWS {
                break;
            }
            self.pace.at((batch * BATCH_ROWS - 1) % STEPS_PER_POLL)?;
        }
        Ok(())
    }

    /// Turns each slot's count of repeats into the end of its run.
    fn add_up(&self, ends: &mut [u32]) -> Result<()> {
        let halves: &[u32] = bytemuck::must_cast_slice(self.slots);
        // The row is the lower half of a hashed slot.
        let stride = if self.header.shape.is_direct != 0 { 1 } else { 2 };
        let mut total = 0u32;
        for (slot, end) in ends.iter_mut().enumerate() {
            let is_taken = halves.get(slot * stride).is_some_and(|&row| row != NO_ROW);
            total = total.wrapping_add(*end).wrapping_add(is_taken.into());
            *end = total;
            self.pace.at(slot)?;
        }
        Ok(())
    }
}

fn clear<T: Zeroable + Copy>(items: &mut [T], pace: Pace<'_>) -> Result<()> {
    const ITEMS_PER_POLL: usize = 64 * STEPS_PER_POLL;
    for part in items.chunks_mut(ITEMS_PER_POLL) {
        part.fill(T::zeroed());
        pace.ask()?;
    }
    Ok(())
}

pub(super) const NO_ROOM: Error = Error::too_small(c"the join table's index needs more words");

/// Makes an index of this shape, with runs if they turn out to be needed. [`NO_ROOM`] if either does not fit.
pub(super) fn make_index(
    records: Records<'_>,
    survey: Survey,
    shape: Shape,
    memory: &mut [u64],
    pace: Pace<'_>,
) -> Result<()> {
    let (head, rest) = memory.split_first_chunk_mut::<HEADER_WORDS>().ok_or(NO_ROOM)?;
    let (slots, rest) = rest.split_at_mut_checked(shape.slot_words()).ok_or(NO_ROOM)?;
    let rest: &mut [u32] = bytemuck::must_cast_slice_mut(rest);
    let (ends, runs) = rest.split_at_mut_checked(shape.slots as usize + 1).unwrap_or_default();
    let has_room_for_runs = runs.len() as u64 >= survey.rows;
    let wants_runs = records.layout.rules.matches == Matches::All;

    // Until the end, nobody can take this for an index.
    head.fill(0);
    clear(slots, pace)?;
    let mut indexer = Indexer { records, header: Header { survey, seed: records.layout.seed, shape }, slots, pace };
    let mut has_runs = false;
    indexer.claim_all(
        #[inline(always)]
        |_, slot, is_repeat| {
            if !is_repeat || !wants_runs {
                return Ok(());
            }
            if !has_room_for_runs {
                return Err(NO_ROOM);
            }
            if !core::mem::replace(&mut has_runs, true) {
                clear(ends, pace)?;
            }
            *ends.get_mut(slot as usize).or_internal_error()? += 1;
            Ok(())
        },
    )?;
    if has_runs {
        indexer.add_up(ends)?;
        // Each run is filled from its end, so it starts with the last row. A slot's end moves down to its start.
        indexer.claim_all(
            #[inline(always)]
            |row, slot, _| {
                let end = ends.get_mut(slot as usize).or_internal_error()?;
                *end = end.wrapping_sub(1);
                *runs.get_mut(*end as usize).or_internal_error()? = row;
                Ok(())
            },
        )?;
    }
    *head = bytemuck::must_cast(Header { shape: shape.with_runs(has_runs), ..indexer.header });
    Ok(())
}
