//! Reading a bitmap out in block order: its exact pages and its chunks, merged.

use super::Bitmap;
use super::entries::RECHECK;
use crate::error::Result;
use crate::invariant::Invariant;
use crate::mask::{BATCH_ROWS, RowMask, first_rows};
use crate::poll::Pace;

/// What a bitmap holds of one heap page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BitmapPage {
    /// The page's block number.
    pub block: u32,
    /// Any row of the page may match, and `roots` is empty.
    pub lossy: bool,
    /// The host must test the rows against the index's condition again. Always set for a lossy page.
    pub recheck: bool,
    /// The lines that were added. Each is the root of a HOT chain, and not yet a visible row.
    pub roots: RowMask,
}

impl BitmapPage {
    /// An exact page, for a host whose TIDs come from elsewhere.
    pub const fn exact(block: u32, roots: RowMask) -> Self {
        Self { block, lossy: false, recheck: false, roots }
    }

    /// A lossy page.
    pub const fn lossy(block: u32) -> Self {
        Self { block, lossy: true, recheck: true, roots: RowMask::EMPTY }
    }
}

impl Bitmap<'_> {
    /// The pages in ascending order of their blocks.
    pub fn pages(&mut self) -> impl Iterator<Item = BitmapPage> {
        let mut cursor = 0;
        core::iter::from_fn(move || self.next_page(&mut cursor))
    }

    /// The first page whose block is not below `cursor`, which then moves past it. Start with 0.
    ///
    /// The bitmap may change between calls, at the price of sorting it again.
    #[inline]
    pub fn next_page(&mut self, cursor: &mut u64) -> Option<BitmapPage> {
        self.put_in_order(Pace::UNPOLLED).ok().or_fallback(());
        self.next_in_order(cursor)
    }

    /// Only a poll can make this fail.
    #[inline(always)]
    pub(super) fn put_in_order(&mut self, pace: Pace<'_>) -> Result<()> {
        self.flush(pace)?;
        self.table.sort(pace)
    }

    #[inline]
    pub(super) fn next_in_order(&mut self, cursor: &mut u64) -> Option<BitmapPage> {
        let from = u32::try_from(*cursor).ok()?;
        let lossy = if self.has_lossy { self.next_lossy(from) } else { None };
        let entries = &self.table.entries;
        let entry = entries.first_from(from.into(), self.guesses[0]);
        let exact = u32::try_from(entries.key(entry)).ok().filter(|&exact| lossy.is_none_or(|lossy| exact < lossy));
        let mut page = BitmapPage::lossy(exact.or(lossy)?);
        if exact.is_some() {
            page.lossy = false;
            page.recheck = entries.head(entry) & RECHECK != 0;
            page.roots.0.iter_mut().zip(entries.bits(entry)).for_each(|(to, from)| *to = *from);
        }
        self.guesses[0] = entry;
        *cursor = u64::from(page.block) + 1;
        Some(page)
    }

    fn next_lossy(&mut self, from: u32) -> Option<u32> {
        let entries = &self.table.entries;
        let own_chunk = self.chunk_of(from);
        self.guesses[1] = entries.first_from(own_chunk, self.guesses[1]);
        (self.guesses[1]..entries.count()).find_map(|entry| {
            let chunk = entries.key(entry);
            let passed = if chunk == own_chunk { self.place_in_chunk(from) } else { 0 };
            entries.bits(entry).iter().enumerate().find_map(|(index, word)| {
                let left = word & !first_rows(passed.saturating_sub(index * BATCH_ROWS));
                (left != 0).then(|| self.first_block(chunk) + (index * BATCH_ROWS) as u32 + left.trailing_zeros())
            })
        })
    }
}
