//! A hash set that grows by a constant amount of work for each item, and knows its least and its greatest.

use core::cmp::Ordering;
use core::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::error::{Error, Result};
use crate::expr::language::Comparison;
use crate::invariant::Invariant;
use crate::keys::{hash_of_bytes, hash_of_numeric};
use crate::memory::{Arena, Stack, room_for};
use crate::numeric::Numeric;
use crate::work::Work;

/// Adding an item looks this far along its chain for an equal one. A set that misses one is only larger.
const DUPLICATE_SEARCH: usize = 8;
/// It is past the end of any list of items.
const END_OF_CHAIN: u32 = u32::MAX;
/// These are cleared in one go, so there are never more than this.
const MAX_BUCKETS: usize = 1 << 22;

pub(super) trait Item: Copy {
    /// SQL's order.
    fn order(&self, other: &Self) -> Ordering;

    /// The same for equal items.
    fn hash(&self) -> u64;

    /// The steps that hashing or comparing it takes.
    fn steps(&self) -> usize {
        1
    }
}

/// The key of a word.
impl Item for u64 {
    #[inline(always)]
    fn order(&self, other: &Self) -> Ordering {
        (*self as i64).cmp(&(*other as i64))
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        FixedState::default().hash_one(self)
    }
}

impl Item for Numeric {
    #[inline(always)]
    fn order(&self, other: &Self) -> Ordering {
        self.compare(*other)
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        hash_of_numeric(*self)
    }
}

impl Item for &[u8] {
    #[inline(always)]
    fn order(&self, other: &Self) -> Ordering {
        self.cmp(other)
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        hash_of_bytes(self)
    }

    fn steps(&self) -> usize {
        1 + self.len()
    }
}

#[derive(Debug)]
pub(super) struct Set<'a, T> {
    pub(super) items: Stack<'a, T>,
    /// For each item, the index of the next in its bucket's chain.
    next: Stack<'a, u32>,
    /// The first item of each chain. Their number is a power of two.
    buckets: &'a mut [u32],
    pub(super) extremes: Option<[T; 2]>,
}

fn bucket_count(capacity: usize) -> usize {
    // A sparse table spares most misses a branch that is hard to predict.
    capacity.saturating_mul(2).min(MAX_BUCKETS).next_power_of_two()
}

impl<'a, T: Item> Set<'a, T> {
    pub(super) const fn memory_size(capacity: usize) -> usize {
        // Rounding to a power of two at most doubles the buckets.
        let buckets = if capacity < MAX_BUCKETS / 4 { 4 * capacity + 1 } else { MAX_BUCKETS };
        room_for::<T>(capacity) + room_for::<u32>(capacity) + room_for::<u32>(buckets)
    }

    pub(super) fn new(capacity: usize, arena: &mut Arena<'a>) -> Result<Self> {
        let (items, next) = (arena.stack(capacity)?, arena.stack(capacity)?);
        Ok(Self { items, next, buckets: arena.slice(bucket_count(capacity), END_OF_CHAIN)?, extremes: None })
    }

    pub(super) fn add(&mut self, item: T) -> Result<()> {
        let bucket = self.view().bucket_of(&item);
        if self.view().chain(bucket).take(DUPLICATE_SEARCH).any(|other| other.order(&item).is_eq()) {
            return Ok(());
        }
        if self.items.len() == self.items.capacity() {
            return Err(Error::too_small(c"the list has no room for another item"));
        }
        let first = self.buckets.get_mut(bucket).or_internal_error()?;
        self.next.grow(1, *first);
        *first = self.items.len() as u32;
        self.items.grow(1, item);
        let [least, greatest] = self.extremes.get_or_insert([item; 2]);
        if item.order(least).is_lt() {
            *least = item;
        } else if item.order(greatest).is_gt() {
            *greatest = item;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn view(&self) -> View<'_, T> {
        View { items: &self.items, next: &self.next, buckets: self.buckets, extremes: self.extremes.as_ref() }
    }
}

/// A set that is only searched, and so can be asked about bytes that live less long than its own.
#[derive(Clone, Copy)]
pub(super) struct View<'v, T> {
    pub(super) items: &'v [T],
    next: &'v [u32],
    buckets: &'v [u32],
    extremes: Option<&'v [T; 2]>,
}

impl<'v, T: Item> View<'v, T> {
    /// Whether `value comparison item` holds for some item. Only equality needs more than the two extremes.
    #[inline(always)]
    pub(super) fn holds_for_some(&self, value: &T, comparison: Comparison, work: &mut Work) -> Option<bool> {
        work.spend(value.steps())?;
        if comparison != Comparison::Equal {
            let holds = |extremes: &[T; 2]| extremes.iter().any(|item| comparison.holds(value.order(item)));
            return Some(self.extremes.is_some_and(holds));
        }
        for item in self.chain(self.bucket_of(value)) {
            if value.order(item).is_eq() {
                return Some(true);
            }
            // The hash is no secret, so a list can be made to have one long chain.
            work.spend(value.steps())?;
        }
        Some(false)
    }

    #[inline(always)]
    fn bucket_of(&self, item: &T) -> usize {
        item.hash() as usize & self.buckets.len().wrapping_sub(1)
    }

    #[inline(always)]
    fn chain(self, bucket: usize) -> impl Iterator<Item = &'v T> {
        let mut index = self.buckets.get(bucket).copied().or_fallback(END_OF_CHAIN);
        core::iter::from_fn(move || {
            let item = self.items.get(index as usize)?;
            index = self.next.get(index as usize).copied().or_fallback(END_OF_CHAIN);
            Some(item)
        })
    }
}
