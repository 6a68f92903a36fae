//! Making batches of TIDs that are found one at a time.
//!
//! The bitmap keeps an entry free for each run of one block's TIDs that waits here. So adding them
//! cannot run out of room, and reading can do it on the way.

use super::insert::{BAD_OFFSET, split};
use super::{Bitmap, Tid};
use crate::error::Result;
use crate::invariant::Invariant;
use crate::poll::Pace;

const BATCH: usize = 64;

/// Exact TIDs and those to recheck, apart.
#[derive(Clone, Debug)]
pub(super) struct Buffer {
    /// Indexed by `recheck`.
    tids: [[Tid; BATCH]; 2],
    counts: [usize; 2],
    /// The most entries that adding them can take.
    pub(super) runs: usize,
    /// Of the last run, as [`split`] gives it.
    block: Option<u32>,
}

impl Buffer {
    pub(super) const EMPTY: Self = Self { tids: [[[0; 6]; BATCH]; 2], counts: [0; 2], runs: 0, block: None };

    fn batch(&self, recheck: bool) -> &[Tid] {
        let kind = usize::from(recheck);
        self.tids[kind].get(..self.counts[kind]).or_fallback(&[])
    }
}

impl Bitmap<'_> {
    /// Adds one TID. It waits for others to make a batch, but every call counts it as added.
    ///
    /// After an error it has not been added, and all earlier ones have.
    #[inline]
    pub fn push(&mut self, tid: Tid, recheck: bool) -> Result<()> {
        self.paced_push(tid, recheck, Pace::UNPOLLED)
    }

    #[inline]
    pub(super) fn paced_push(&mut self, tid: Tid, recheck: bool, pace: Pace<'_>) -> Result<()> {
        let (block, index) = split(&tid);
        if index >= self.max_lines.into() {
            return Err(BAD_OFFSET);
        }
        let kind = usize::from(recheck);
        let count = self.buffer.counts[kind];
        if count >= BATCH {
            return self.add_now(tid, recheck, pace);
        }
        if self.buffer.block != Some(block) {
            if self.room() == 0 {
                return self.add_now(tid, recheck, pace);
            }
            self.buffer.block = Some(block);
            self.buffer.runs += 1;
        }
        self.buffer.tids[kind][count] = tid;
        self.buffer.counts[kind] = count + 1;
        Ok(())
    }

    /// Adds the waiting ones too.
    #[cold]
    #[inline(never)]
    fn add_now(&mut self, tid: Tid, recheck: bool, pace: Pace<'_>) -> Result<()> {
        self.paced_add(&[tid], recheck, pace)
    }

    /// Whatever changes or reads the entries starts with this.
    #[inline(always)]
    pub(super) fn flush(&mut self, pace: Pace<'_>) -> Result<()> {
        if self.buffer.runs == 0 { Ok(()) } else { self.add_waiting(pace) }
    }

    #[inline(never)]
    fn add_waiting(&mut self, pace: Pace<'_>) -> Result<()> {
        let waiting = self.buffer.clone();
        self.buffer.counts = [0; 2];
        self.buffer.runs = 0;
        self.buffer.block = None;
        self.add_buffer(&waiting, pace)
    }

    pub(super) fn add_buffer(&mut self, buffer: &Buffer, pace: Pace<'_>) -> Result<()> {
        self.paced_add(buffer.batch(false), false, pace)?;
        self.paced_add(buffer.batch(true), true, pace)
    }
}
