//! Adding batches of TIDs.

use super::entries::RECHECK;
use super::table::LOOK_AHEAD;
use super::{Bitmap, Tid};
use crate::error::{Error, Result};
use crate::invariant::impossible;
use crate::mask::{BATCH_ROWS, bit};
use crate::poll::Pace;

pub(super) const BAD_OFFSET: Error = Error::invalid(c"a TID's offset number is 0, or more than a page can have");

/// The block as it is stored, with its halves swapped, and the line counting from 0.
#[inline(always)]
pub(super) fn split(&[a, b, c, d, e, f]: &Tid) -> (u32, u32) {
    (u32::from_le_bytes([a, b, c, d]), u32::from(u16::from_le_bytes([e, f])).wrapping_sub(1))
}

impl Bitmap<'_> {
    /// Adds TIDs in any order. Neighbours in the same block share one lookup. With `recheck`, their
    /// pages are marked: the index could not tell for sure that the rows match.
    ///
    /// After an impossible offset nothing has been added. After
    /// [`ErrorKind::BitmapFull`](crate::ErrorKind::BitmapFull) some may have been: add the batch again
    /// to a larger [copy](Bitmap::copy_to).
    pub fn add(&mut self, tids: &[Tid], recheck: bool) -> Result<()> {
        self.paced_add(tids, recheck, Pace::UNPOLLED)
    }

    pub(super) fn paced_add(&mut self, tids: &[Tid], recheck: bool, pace: Pace<'_>) -> Result<()> {
        self.add_each(tids.iter(), recheck, pace)
    }

    /// Like [`Bitmap::add`], for TIDs inside larger items. `items` starts with the first TID, the next is
    /// `stride` bytes on, and so on while a whole TID is left.
    pub fn add_strided(&mut self, items: &[u8], stride: usize, recheck: bool) -> Result<()> {
        self.paced_add_strided(items, stride, recheck, Pace::UNPOLLED)
    }

    pub(super) fn paced_add_strided(
        &mut self,
        items: &[u8],
        stride: usize,
        recheck: bool,
        pace: Pace<'_>,
    ) -> Result<()> {
        match stride {
            ..6 => Err(Error::invalid(c"the stride is less than a TID's 6 bytes")),
            6 => self.paced_add(items.as_chunks().0, recheck, pace),
            _ => self.add_each(items.chunks(stride).map_while(<[u8]>::first_chunk), recheck, pace),
        }
    }

    #[inline(always)]
    fn add_each<'t>(
        &mut self,
        tids: impl Iterator<Item = &'t Tid> + Clone,
        recheck: bool,
        pace: Pace<'_>,
    ) -> Result<()> {
        let mut tids = tids.map(split);
        if tids.clone().any(|(_, index)| index >= self.max_lines.into()) {
            return Err(BAD_OFFSET);
        }
        self.flush(pace)?;
        let mut next = tids.next();
        let mut runs = 0usize;
        while let Some((block, _)) = next {
            if runs.is_multiple_of(LOOK_AHEAD) {
                let ahead = tids.clone().take(LOOK_AHEAD);
                self.table
                    .prefetch(ahead.map(|(block, index)| (block.rotate_left(16).into(), index as usize / BATCH_ROWS)));
            }
            runs += 1;
            let number = block.rotate_left(16);
            let entry = match self.table.find(number.into(), pace)? {
                None => self.new_exact_entry(number, pace)?,
                found => found,
            };
            while let Some((_, first)) = next.filter(|&(other, _)| other == block) {
                // The bits of one word gather in a register, as each would wait for the last in memory.
                let mut bits = bit(first as usize);
                loop {
                    next = tids.next();
                    match next {
                        Some((other, index)) if other == block && (index ^ first) < BATCH_ROWS as u32 => {
                            bits |= bit(index as usize);
                        }
                        _ => break,
                    }
                }
                if let Some(entry) = entry {
                    self.table.entries.set_bits(entry, first as usize / BATCH_ROWS, bits);
                }
            }
            if recheck && let Some(entry) = entry {
                self.table.entries.set_flags(entry, RECHECK);
            }
        }
        Ok(())
    }

    /// An entry for a block that has none, or `None` if the block is lossy. The caller sets a bit.
    #[inline(never)]
    pub(super) fn new_exact_entry(&mut self, block: u32, pace: Pace<'_>) -> Result<Option<usize>> {
        let key = self.chunk_of(block);
        let chunk = if self.has_lossy { self.table.find(key, pace)? } else { None };
        if let Some(chunk) = chunk {
            // Its chunk has an entry already, so the page can turn lossy alone.
            if self.exact_room() == 0 {
                self.mark(chunk, block);
            }
            if self.is_marked(chunk, block) {
                return Ok(None);
            }
        } else if self.exact_room() == 0 {
            self.make_room(key, pace)?;
            if self.exact_room() == 0 {
                return self.paced_add_page(block, pace).map(|()| None);
            }
        }
        Ok(self.table.add(block.into()).or_else(|| impossible(None)))
    }
}
