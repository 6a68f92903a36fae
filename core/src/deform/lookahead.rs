//! Loading a later page's tuples into the cache while this one is scanned.
//!
//! A CPU keeps only a dozen or two loads from memory in flight, and a burst of more gains nothing. So
//! the prefetches are dealt out in *steps*, one between any two passes over a batch. Which bytes to
//! load, and how many steps a page has, are both learnt from the page before: the plan cannot say, as
//! a column that is fetched for the few rows that pass is not worth prefetching.

use crate::memory::{SharedBytes, prefetch};
use crate::page::Page;
use crate::tuple::header::{COUNT_WORD_AT, MIN_SIZE};

/// Elsewhere a prefetch does nothing, so a firmware need not carry the code that plans them.
const CAN_PREFETCH: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

const CACHE_LINE: u32 = 64;

/// What the scan of one page did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Footprint {
    /// The span of a tuple's data that was read in many rows. `to` is 0 if not even the header was read.
    from: u32,
    to: u32,
    steps: u32,
}

impl Footprint {
    pub(super) const NONE: Self = Self { from: u32::MAX, to: 0, steps: 0 };
}

/// Learns what the scan of a page reads, and holds the prefetches that are still to be made.
#[derive(Debug)]
pub(super) struct Lookahead<'s> {
    /// Of this page so far. It outlives the page, to be the next one's `earlier`.
    footprint: &'s mut Footprint,
    earlier: Footprint,
    /// The rows that the batch started with.
    first_rows: u64,
    /// The page that is being prefetched.
    page: SharedBytes<'s>,
    /// Rows or cache lines: how many are left, and how many one step takes.
    left: u32,
    stride: u32,
    target: Target,
}

#[derive(Clone, Copy, Debug)]
enum Target {
    /// Every cache line from this position to the end of the tuples.
    Everything { start: u32 },
    /// These bytes of each of `count` tuples.
    Tuples { count: u32, offsets: [u32; 3] },
}

impl<'s> Lookahead<'s> {
    /// For the scan of `page`, with nothing to prefetch yet. `footprint` is what the page before left.
    #[inline(always)]
    pub(super) fn new(page: Page<'s>, footprint: &'s mut Footprint) -> Self {
        let earlier = core::mem::replace(footprint, Footprint::NONE);
        let target = Target::Everything { start: 0 };
        Self { footprint, earlier, first_rows: 0, page: page.bytes, left: 0, stride: 0, target }
    }

    /// Like [`Self::new`] for the next page.
    #[inline(always)]
    pub(super) fn move_to(&mut self, page: Page<'s>) {
        self.earlier = core::mem::replace(self.footprint, Footprint::NONE);
        self.page = page.bytes;
        self.left = 0;
    }

    #[inline(always)]
    pub(super) fn start_batch(&mut self, rows: u64) {
        self.first_rows = rows;
    }

    /// Notes that the headers of `rows` were read. That counts as reaching the first byte of the data.
    #[inline(always)]
    pub(super) fn note_headers(&mut self, rows: u64) {
        if CAN_PREFETCH && self.are_many(rows) {
            self.footprint.to = self.footprint.to.max(1);
        }
    }

    /// Notes that this span of the data of `rows` was read.
    #[inline(always)]
    pub(super) fn note_data(&mut self, rows: u64, from: u32, to: u32) {
        if CAN_PREFETCH && self.are_many(rows) {
            self.footprint.from = self.footprint.from.min(from);
            self.footprint.to = self.footprint.to.max(to);
        }
    }

    /// What is read in less than a quarter of a batch's rows is not worth prefetching for all of them.
    #[inline(always)]
    fn are_many(&self, rows: u64) -> bool {
        rows.count_ones() * 4 >= self.first_rows.count_ones()
    }

    /// Plans the prefetches of a later page, in place of any that are left.
    #[inline(always)]
    pub(super) fn aim_at(&mut self, page: Page<'s>) {
        if !CAN_PREFETCH {
            return;
        }
        let earlier = self.earlier;
        if earlier.to == 0 && page.is_all_visible() {
            self.left = 0;
            return;
        }
        // The first and the last byte that are wanted of a tuple.
        // Only the collector reads the start of a header, and only on a page that is not all-visible.
        let first = if page.is_all_visible() { COUNT_WORD_AT } else { 0 };
        let last = MIN_SIZE + earlier.to - 1;
        let count = u32::from(page.line_count());
        let space = page.tuple_space();

        // Memory comes in whole cache lines, so on average a span costs a line more than its length. If that
        // adds up to all the tuples, loading every line costs no more, and needs no line pointers.
        let cost_by_tuple = count * (last - first + CACHE_LINE);
        // Data that is read only far from its header makes two short spans, and not that long one.
        let is_one_span = earlier.from <= CACHE_LINE;
        if space.len() as u32 <= cost_by_tuple && is_one_span {
            let start = space.start & !(CACHE_LINE - 1);
            self.left = (space.end - start).div_ceil(CACHE_LINE);
            self.target = Target::Everything { start };
        } else {
            // The line after the header's, or the start of the data that is read if that is further on.
            let middle = (first + CACHE_LINE).max(earlier.from.saturating_add(MIN_SIZE)).min(last);
            self.left = count;
            self.target = Target::Tuples { count, offsets: [first, middle, last] };
        }
        self.page = page.bytes;
        self.stride = self.left.div_ceil(earlier.steps.max(1));
    }

    #[inline(always)]
    pub(super) fn step(&mut self) {
        if !CAN_PREFETCH {
            return;
        }
        self.footprint.steps = self.footprint.steps.wrapping_add(1);
        if self.left != 0 {
            self.load_some();
        }
    }

    /// In the order of use: tuples are stored from the end of the page down.
    #[inline(always)]
    fn load_some(&mut self) {
        let page = self.page;
        let before = self.left;
        self.left = before.saturating_sub(self.stride);
        match self.target {
            Target::Everything { start } => {
                (self.left..before).rev().for_each(|line| page.prefetch(start + line * CACHE_LINE));
            }
            Target::Tuples { count, offsets: [first, middle, last] } => {
                let starts = (count - before..count - self.left).map(|index| Page::position_hint(page, index as usize));
                let [first, middle, last] =
                    [first, middle, last].map(|offset| page.start().wrapping_add(offset as usize));
                let load = |base: *const u8, start: u32| prefetch(base.wrapping_add(start as usize));
                if middle == last {
                    for start in starts {
                        load(first, start);
                        load(last, start);
                    }
                } else {
                    for start in starts {
                        load(first, start);
                        load(middle, start);
                        load(last, start);
                    }
                }
            }
        }
    }
}
