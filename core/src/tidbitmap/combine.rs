//! Union and intersection, with the server's rules for lossy pages and rechecks.

use super::Bitmap;
use super::entries::{Entries, LOSSY, RECHECK};
use crate::error::{Error, Result};
use crate::mask::{BATCH_ROWS, bit, rows};
use crate::poll::Pace;

impl Bitmap<'_> {
    /// Adds all of `other`. A page that is lossy in either is lossy.
    ///
    /// After [`ErrorKind::BitmapFull`](crate::ErrorKind::BitmapFull) a part has been added: repeat the
    /// call on a larger [copy](Bitmap::copy_to).
    pub fn union(&mut self, other: &Bitmap<'_>) -> Result<()> {
        self.paced_union(other, Pace::UNPOLLED)
    }

    pub(super) fn paced_union(&mut self, other: &Bitmap<'_>, pace: Pace<'_>) -> Result<()> {
        self.expect_same_page_size(other)?;
        self.flush(pace)?;
        let theirs = &other.table.entries;
        let mut guess = 0;
        for entry in 0..theirs.count() {
            pace.at(entry)?;
            self.table.prefetch_for(theirs, entry);
            let key = theirs.key(entry);
            let ours = match self.table.find_next(key, &mut guess, pace)? {
                None if key & LOSSY == 0 => self.new_exact_entry(key as u32, pace)?,
                None => Some(self.chunk_entry(key, pace)?),
                found => found,
            };
            if let Some(ours) = ours {
                self.merge(ours, theirs, entry);
            }
        }
        self.add_buffer(&other.buffer, pace)
    }

    /// Keeps only what may be in `other` too, whose content stays as it is. An exact page that is lossy
    /// there keeps its TIDs, to be rechecked. A lossy page stays lossy if `other` has any of it.
    pub fn intersect(&mut self, other: &mut Bitmap<'_>) -> Result<()> {
        self.paced_intersect(other, Pace::UNPOLLED)
    }

    pub(super) fn paced_intersect(&mut self, other: &mut Bitmap<'_>, pace: Pace<'_>) -> Result<()> {
        self.expect_same_page_size(other)?;
        self.flush(pace)?;
        other.flush(pace)?;
        let mut guess = 0;
        for entry in 0..self.table.entries.count() {
            pace.at(entry)?;
            other.table.prefetch_for(&self.table.entries, entry);
            match self.table.entries.key(entry) {
                block @ ..LOSSY => self.intersect_page(entry, block as u32, other, &mut guess, pace)?,
                chunk => self.intersect_chunk(entry, self.first_block(chunk), other, pace)?,
            }
        }
        self.table.entries.drop_empty(pace)?;
        self.table.rearranged(pace)?;
        self.saturated = false;
        self.freed = 0;
        Ok(())
    }

    #[inline]
    fn intersect_page(
        &mut self,
        entry: usize,
        block: u32,
        other: &mut Bitmap<'_>,
        guess: &mut usize,
        pace: Pace<'_>,
    ) -> Result<()> {
        let ours = &mut self.table.entries;
        if other.is_lossy(block, pace)? {
            ours.set_flags(entry, RECHECK);
        } else if let Some(found) = other.table.find_next(block.into(), guess, pace)? {
            let theirs = &other.table.entries;
            ours.set_flags(entry, theirs.head(found) & RECHECK);
            ours.bits_mut(entry).iter_mut().zip(theirs.bits(found)).for_each(|(ours, theirs)| *ours &= theirs);
        } else {
            ours.bits_mut(entry).fill(0);
        }
        Ok(())
    }

    fn intersect_chunk(
        &mut self,
        entry: usize,
        first_block: u32,
        other: &mut Bitmap<'_>,
        pace: Pace<'_>,
    ) -> Result<()> {
        // A chunk takes hundreds of lookups.
        pace.ask()?;
        for (index, word) in self.table.entries.bits_mut(entry).iter_mut().enumerate() {
            for place in rows(*word) {
                let block = first_block + (index * BATCH_ROWS + place) as u32;
                if !other.is_lossy(block, pace)? && other.table.find(block.into(), pace)?.is_none() {
                    *word &= !bit(place);
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn merge(&mut self, ours: usize, from: &Entries<'_>, entry: usize) {
        self.table.entries.set_flags(ours, from.head(entry) & RECHECK);
        self.table.entries.bits_mut(ours).iter_mut().zip(from.bits(entry)).for_each(|(ours, theirs)| *ours |= theirs);
    }

    fn expect_same_page_size(&self, other: &Bitmap<'_>) -> Result<()> {
        match self.max_lines == other.max_lines {
            true => Ok(()),
            false => Err(Error::invalid(c"the bitmaps are for pages of different sizes")),
        }
    }
}
