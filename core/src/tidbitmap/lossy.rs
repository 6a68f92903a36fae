//! Lossy pages. One entry holds a chunk of neighbouring blocks, a bit for each.

use super::Bitmap;
use super::entries::{Key, LOSSY};
use crate::error::{Error, ErrorKind, Result};
use crate::invariant::Invariant;
use crate::mask::{BATCH_ROWS, bit};
use crate::poll::Pace;

const FULL: Error = Error::new(ErrorKind::BitmapFull, c"the bitmap is full even with every page lossy");

/// Making room frees between one in so many entries, and one in so many.
const LEAST_SHARE: usize = 256;
const GREATEST_SHARE: usize = 4;

impl Bitmap<'_> {
    /// Adds a whole page, as a lossy one.
    pub fn add_page(&mut self, block: u32) -> Result<()> {
        self.paced_add_page(block, Pace::UNPOLLED)
    }

    pub(super) fn paced_add_page(&mut self, block: u32, pace: Pace<'_>) -> Result<()> {
        self.flush(pace)?;
        let chunk = self.chunk_entry(self.chunk_of(block), pace)?;
        self.mark(chunk, block);
        Ok(())
    }

    #[inline]
    pub(super) fn is_lossy(&mut self, block: u32, pace: Pace<'_>) -> Result<bool> {
        let chunk = if self.has_lossy { self.table.find(self.chunk_of(block), pace)? } else { None };
        Ok(chunk.is_some_and(|chunk| self.is_marked(chunk, block)))
    }

    #[inline]
    pub(super) fn is_marked(&self, chunk: usize, block: u32) -> bool {
        let place = self.place_in_chunk(block);
        self.table.entries.bits(chunk).get(place / BATCH_ROWS).copied().or_fallback(0) & bit(place) != 0
    }

    pub(super) fn chunk_of(&self, block: u32) -> Key {
        LOSSY | Key::from(block >> self.chunk_shift)
    }

    pub(super) fn first_block(&self, chunk: Key) -> u32 {
        (chunk as u32) << self.chunk_shift
    }

    pub(super) fn place_in_chunk(&self, block: u32) -> usize {
        (block & ((1 << self.chunk_shift) - 1)) as usize
    }

    pub(super) fn mark(&mut self, chunk: usize, block: u32) {
        let place = self.place_in_chunk(block);
        self.table.entries.set_bits(chunk, place / BATCH_ROWS, bit(place));
    }

    /// The chunk's entry, new if need be. The caller sets a bit.
    pub(super) fn chunk_entry(&mut self, chunk: Key, pace: Pace<'_>) -> Result<usize> {
        if self.table.room() == 0 && self.table.find(chunk, pace)?.is_none() {
            self.make_room(chunk, pace)?;
        }
        self.has_lossy = true;
        self.table.find(chunk, pace)?.or_else(|| self.table.add(chunk)).ok_or(FULL)
    }

    /// Frees some entries: few at first, and half as many again as so far, so that the sorting is spread over many
    /// pages. If that cannot be done, it turns every page lossy, once: small gains again and again would take
    /// quadratic time. It fails instead if even that would leave no entry for `chunk`, so that a larger copy stays exact.
    #[cold]
    pub(super) fn make_room(&mut self, chunk: Key, pace: Pace<'_>) -> Result<()> {
        if self.saturated {
            return Ok(());
        }
        let capacity = self.table.capacity();
        let wanted = (self.freed / 2).max(capacity.div_ceil(LEAST_SHARE)).min(capacity.div_ceil(GREATEST_SHARE));
        self.freed = self.freed.saturating_add(wanted);
        self.fold_pages(wanted, 1, pace)?;
        if self.table.room() == 0 && !self.has_any_of(chunk, pace)? {
            return Err(FULL);
        }
        if self.table.room() < wanted {
            self.fold_pages(usize::MAX, 0, pace)?;
            self.saturated = true;
        }
        Ok(())
    }

    fn has_any_of(&self, chunk: Key, pace: Pace<'_>) -> Result<bool> {
        for entry in 0..self.table.entries.count() {
            pace.at(entry)?;
            let key = self.table.entries.key(entry);
            if key == chunk || (key < LOSSY && self.chunk_of(key as u32) == chunk) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Turns exact pages lossy, in those chunks where that frees `least_gain` entries, until `wanted` are free.
    fn fold_pages(&mut self, wanted: usize, least_gain: usize, pace: Pace<'_>) -> Result<()> {
        self.table.sort(pace)?;
        let exact_count = self.table.entries.first_from(LOSSY, 0);
        // Two places move through the sorted entries: one through the exact pages, one through the chunks.
        let mut first = 0;
        let mut chunk = exact_count;
        let mut freed = 0;
        while first < exact_count && freed < wanted {
            let block_of = |entry| self.table.entries.key(entry) as u32;
            let key = self.chunk_of(block_of(first));
            let end = (first..exact_count).find(|&entry| self.chunk_of(block_of(entry)) != key).unwrap_or(exact_count);
            while self.table.entries.key(chunk) < key {
                pace.at(chunk)?;
                chunk += 1;
            }
            // A new chunk takes the place of its first page.
            let home = if self.table.entries.key(chunk) == key { chunk } else { first };
            let gain = end - first - usize::from(home == first);
            if gain >= least_gain {
                let spared = gain.saturating_sub(wanted - freed);
                for entry in first..end - spared {
                    let block = self.table.entries.key(entry) as u32;
                    self.table.entries.reset(entry, key);
                    self.mark(home, block);
                }
                freed += gain - spared;
                self.has_lossy = true;
            }
            (first..end).try_for_each(|entry| pace.at(entry))?;
            first = end;
        }
        self.table.entries.drop_empty(pace)?;
        self.table.rearranged(pace)
    }
}
