//! Making batches of TIDs that are found one at a time.

use super::insert::{BAD_OFFSET, split};
use super::{Bitmap, Tid};
use crate::error::Result;
use crate::invariant::Certain;

const BATCH: usize = 64;

/// Gathers single TIDs into batches for a [`Bitmap`], exact ones and those to recheck apart.
///
/// It keeps its rest from one index page to the next. [Flush](TidBuffer::flush) it when the scan ends.
#[derive(Clone, Debug)]
pub struct TidBuffer {
    /// Indexed by `recheck`.
    tids: [[Tid; BATCH]; 2],
    counts: [usize; 2],
}

impl TidBuffer {
    /// An empty buffer.
    pub const fn new() -> Self {
        Self { tids: [[[0; 6]; BATCH]; 2], counts: [0; 2] }
    }

    /// Takes one TID, after adding a full batch to the bitmap. After an error it has not taken this
    /// one, and still holds the others.
    #[inline]
    pub fn push(&mut self, bitmap: &mut Bitmap<'_>, tid: Tid, recheck: bool) -> Result<()> {
        if split(&tid).1 >= bitmap.max_lines.into() {
            return Err(BAD_OFFSET);
        }
        let kind = usize::from(recheck);
        if self.counts[kind] == BATCH {
            self.flush_kind(bitmap, recheck)?;
        }
        self.tids[kind][self.counts[kind] % BATCH] = tid;
        self.counts[kind] += 1;
        Ok(())
    }

    /// Adds all that it holds to the bitmap. After an error it can be flushed again.
    pub fn flush(&mut self, bitmap: &mut Bitmap<'_>) -> Result<()> {
        self.flush_kind(bitmap, false)?;
        self.flush_kind(bitmap, true)
    }

    fn flush_kind(&mut self, bitmap: &mut Bitmap<'_>, recheck: bool) -> Result<()> {
        let kind = usize::from(recheck);
        bitmap.add(self.tids[kind].get(..self.counts[kind]).certain_or(&[]), recheck)?;
        self.counts[kind] = 0;
        Ok(())
    }
}

impl Default for TidBuffer {
    fn default() -> Self {
        Self::new()
    }
}
