//! A set of TIDs, filled from indexes and read out in block order.
//!
//! A [`Bitmap`] holds one bit for each line of an *exact* page. When memory runs short it keeps only one
//! bit for a whole *lossy* page, all of whose rows must then be rechecked. It never drops a TID.
//!
//! Some calls go over the whole bitmap. A host that must honour a cancel meanwhile uses a [`PolledBitmap`].
//!
//! ```
//! use core::mem::MaybeUninit;
//! use heapscan::memory::Arena;
//! use heapscan::tidbitmap::{Bitmap, tid};
//!
//! let mut memory = [MaybeUninit::uninit(); 1024];
//! let mut bitmap = Bitmap::new(8192, &mut Arena::new(&mut memory))?;
//! bitmap.add(&[tid(7, 2), tid(7, 70), tid(3, 1)], false)?;
//! bitmap.add_page(5)?;
//!
//! let pages: Vec<_> = bitmap.pages().map(|page| (page.block, page.lossy, page.roots.count())).collect();
//! assert_eq!(pages, [(3, false, 1), (5, true, 0), (7, false, 2)]);
//! # Ok::<(), heapscan::Error>(())
//! ```

mod buffer;
mod combine;
mod entries;
mod insert;
mod iterate;
mod lossy;
mod polled;
mod sort;
mod table;

pub use iterate::BitmapPage;
pub use polled::PolledBitmap;

use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::mask::BATCH_ROWS;
use crate::memory::{Arena, check_page_size};
use crate::page::max_lines;
use crate::poll::Pace;
pub use crate::poll::Poll;
use buffer::Buffer;
use table::Table;

/// A tuple's place as index pages store it, the server's `ItemPointerData`.
pub type Tid = [u8; 6];

/// The TID of a line, counting from 1, of a block.
pub const fn tid(block: u32, line: u16) -> Tid {
    let ([a, b, c, d], [e, f]) = (block.to_le_bytes(), line.to_le_bytes());
    [c, d, a, b, e, f]
}

/// A set of TIDs of one relation.
#[derive(Debug)]
pub struct Bitmap<'a> {
    /// A block may have an exact entry and be lossy too. Lossy then counts.
    table: Table<'a>,
    buffer: Buffer,
    max_lines: u16,
    /// A chunk of lossy blocks has two to the power of this.
    chunk_shift: u32,
    has_lossy: bool,
    /// There is no exact page left to give way, so new pages are lossy from the start.
    saturated: bool,
    /// How many entries have been freed by turning pages lossy.
    freed: usize,
    /// Where iteration expects its next exact page and its next chunk.
    guesses: [usize; 2],
}

const fn words_per_page(page_size: usize) -> usize {
    max_lines(page_size).div_ceil(BATCH_ROWS)
}

impl<'a> Bitmap<'a> {
    /// The memory in which this many pages stay exact: 56 bytes each for pages of 8 kB.
    pub const fn memory_size(page_size: usize, pages: usize) -> usize {
        Table::memory_size(words_per_page(page_size), if pages == 0 { 1 } else { pages })
    }

    /// An empty bitmap for heap pages of this size. Its budget is all that is left of the arena, which
    /// it touches only as it fills.
    pub fn new(page_size: usize, arena: &mut Arena<'a>) -> Result<Self> {
        check_page_size(page_size)?;
        Self::with_lines(max_lines(page_size) as u16, arena)
    }

    fn with_lines(max_lines: u16, arena: &mut Arena<'a>) -> Result<Self> {
        let words = usize::from(max_lines).div_ceil(BATCH_ROWS);
        let chunk_shift = (words * BATCH_ROWS).checked_ilog2().or_fallback(0);
        let table = Table::new(words, arena)?;
        Ok(Self {
            table,
            buffer: Buffer::EMPTY,
            max_lines,
            chunk_shift,
            has_lossy: false,
            saturated: false,
            freed: 0,
            guesses: [0; 2],
        })
    }

    /// The same content in all that is left of another arena, as after
    /// [`ErrorKind::BitmapFull`](crate::ErrorKind::BitmapFull). Pages that are lossy stay so.
    pub fn copy_to<'b>(&self, arena: &mut Arena<'b>) -> Result<Bitmap<'b>> {
        self.paced_copy_to(arena, Pace::UNPOLLED)
    }

    fn paced_copy_to<'b>(&self, arena: &mut Arena<'b>, pace: Pace<'_>) -> Result<Bitmap<'b>> {
        let mut copy = Bitmap::with_lines(self.max_lines, arena)?;
        let entries = &self.table.entries;
        if copy.room() < entries.count() + self.buffer.runs {
            return Err(Error::too_small(c"the memory cannot hold the bitmap's content"));
        }
        for entry in 0..entries.count() {
            pace.at(entry)?;
            let place = copy.table.add(entries.key(entry)).or_internal_error()?;
            copy.merge(place, entries, entry);
        }
        copy.buffer = self.buffer.clone();
        copy.has_lossy = self.has_lossy;
        Ok(copy)
    }

    /// How many more pages can be added before any turns lossy. Each of the last few TIDs that were
    /// [pushed](Bitmap::push) may count as a page.
    pub fn room(&self) -> usize {
        self.exact_room() - self.buffer.runs
    }

    #[inline(always)]
    fn exact_room(&self) -> usize {
        if self.saturated { 0 } else { self.table.room() }
    }

    /// Whether it holds no TID and no page.
    pub fn is_empty(&self) -> bool {
        self.table.entries.count() == 0 && self.buffer.runs == 0
    }
}
