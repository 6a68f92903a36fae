//! Loading a later page's tuples into the cache while this one is scanned.
//!
//! A CPU keeps only a dozen or two loads from memory in flight, and a burst of more gains nothing. So
//! the prefetches are dealt out in *steps*, one between any two passes over a batch. Which bytes to
//! load, and how many steps a page has, are both learnt from the page before: the plan cannot say, as
//! a column that is fetched for the few rows that pass is not worth prefetching.

use crate::memory::{SharedBytes, prefetch};
use crate::page::Page;
use crate::tuple::header::{COUNT_WORD_AT, MIN_SIZE};

const CACHE_LINE: u32 = 64;

/// What the scan of one page did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Footprint {
    /// The span of a tuple's data that was read in many rows. `to` is 0 if not even the header was.
    from: u32,
    to: u32,
    steps: u32,
}

impl Footprint {
    pub(super) const NONE: Self = Self { from: u32::MAX, to: 0, steps: 0 };

    #[inline(always)]
    pub(super) fn include(&mut self, from: u32, to: u32) {
        (self.from, self.to) = (self.from.min(from), self.to.max(to));
    }
}

/// The prefetches that are still to be made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lookahead<'s> {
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
    #[inline(always)]
    pub(super) fn idle(page: Page<'s>) -> Self {
        Self { page: page.bytes, left: 0, stride: 0, target: Target::Everything { start: 0 } }
    }

    #[inline(always)]
    pub(super) fn new(page: Page<'s>, earlier: Footprint) -> Self {
        if earlier.to == 0 && page.is_all_visible() {
            return Self::idle(page);
        }
        // Only the collector reads the start of a header, and only on a page that is not all-visible.
        let first = if page.is_all_visible() { COUNT_WORD_AT } else { 0 };
        let last = MIN_SIZE + earlier.to - 1;
        let (count, space) = (u32::from(page.line_count()), page.tuple_space());
        let (left, target) = if space.len() as u32 <= count * (last - first + CACHE_LINE) && earlier.from <= CACHE_LINE
        {
            let start = space.start & !(CACHE_LINE - 1);
            ((space.end - start).div_ceil(CACHE_LINE), Target::Everything { start })
        } else {
            let middle = (first + CACHE_LINE).max(earlier.from.saturating_add(MIN_SIZE)).min(last);
            (count, Target::Tuples { count, offsets: [first, middle, last] })
        };
        Self { page: page.bytes, left, stride: left.div_ceil(earlier.steps.max(1)), target }
    }

    #[inline(always)]
    pub(super) fn step(&mut self, footprint: &mut Footprint) {
        footprint.steps = footprint.steps.wrapping_add(1);
        if self.left != 0 {
            self.load_some();
        }
    }

    /// In the order of use: tuples are stored from the end of the page down.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn load_some(&mut self) {
        let (page, before) = (self.page, self.left);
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
