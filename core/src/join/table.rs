//! The build rows with their index. Nothing changes it, so threads and processes can share it.

use super::index::{HEADER_WORDS, Header};
use super::layout::JoinLayout;
use super::records::Records;
use crate::error::{Error, Result};

/// Past so many words, a table does not stay in the cache, and prefetching pays.
const CACHED_WORDS: usize = 32 * 1024;

/// A finished join table.
#[derive(Clone, Copy, Debug)]
pub struct JoinTable<'t> {
    pub(super) records: Records<'t>,
    pub(super) header: Header,
    pub(super) slots: &'t [u64],
    /// Both are empty unless a key repeats.
    pub(super) starts: &'t [u32],
    pub(super) runs: &'t [u32],
}

impl<'t> JoinTable<'t> {
    /// The table that [`JoinRows::index`](super::JoinRows::index) has made with a layout like this one, perhaps in
    /// another process. `rows` are the [words](Records::words) of its rows.
    pub fn open(layout: &'t JoinLayout<'t>, rows: &'t [u64], index: &'t [u64]) -> Result<Self> {
        const OTHER_TABLE: Error = Error::mismatch(c"the index was not made for these rows and this seed");
        let (head, rest) = index.split_first_chunk::<HEADER_WORDS>().ok_or(OTHER_TABLE)?;
        let header: Header = bytemuck::must_cast(*head);
        let shape = header.shape;
        let is_same = header.survey.words == rows.len() as u64 && header.seed == layout.seed;
        if !is_same
            || shape.slots == 0
            || header.survey.rows > header.survey.words
            || shape.words(header.survey.rows) > index.len()
        {
            return Err(OTHER_TABLE);
        }
        let (slots, rest) = rest.split_at_checked(shape.slot_words()).ok_or(OTHER_TABLE)?;
        let rest: &[u32] = if shape.has_runs != 0 { bytemuck::must_cast_slice(rest) } else { &[] };
        let (starts, runs) = rest.split_at_checked(shape.slots as usize + 1).unwrap_or_default();
        Ok(Self { records: Records { layout, words: rows }, header, slots, starts, runs })
    }

    /// Its rows.
    #[inline]
    pub fn records(&self) -> Records<'t> {
        self.records
    }

    /// How many rows it has.
    pub fn len(&self) -> usize {
        self.header.survey.rows as usize
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.header.survey.rows == 0
    }

    /// Whether its keys are their own places in the index, and need no hash.
    #[inline]
    pub fn is_direct(&self) -> bool {
        self.header.shape.is_direct != 0
    }

    /// Whether an outer row can have more than one partner.
    #[inline]
    pub fn has_repeats(&self) -> bool {
        self.header.shape.has_runs != 0
    }

    /// The words that its index takes.
    pub fn index_words(&self) -> usize {
        self.header.shape.words(self.header.survey.rows)
    }

    /// No value of its columns has more bytes.
    pub fn longest_row(&self) -> usize {
        (self.header.survey.longest_record as usize).saturating_mul(8)
    }

    #[inline(always)]
    pub(super) fn is_large(&self) -> bool {
        self.records.words.len() + self.slots.len() > CACHED_WORDS
    }

    /// The rows of a slot's key, if any key repeats.
    #[inline(always)]
    pub(super) fn run(&self, slot: u32) -> &'t [u32] {
        match self.starts.get(slot as usize..) {
            Some(&[start, end, ..]) => self.runs.get(start as usize..end as usize).unwrap_or_default(),
            _ => &[],
        }
    }
}
