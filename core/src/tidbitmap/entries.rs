//! The bitmap's entries, side by side in the order of their arrival. Each is a head and some words of bits.

use crate::error::Result;
use crate::invariant::{Invariant, impossible};
use crate::memory::{Stack, prefetch};
use crate::poll::Pace;

/// A block number. With [`LOSSY`], the number of a chunk of blocks, so that chunks sort after all exact pages.
pub(super) type Key = u64;
pub(super) const LOSSY: Key = 1 << 32;
/// In a head, beside the key.
pub(super) const RECHECK: u64 = 1 << 63;

#[derive(Debug)]
pub(super) struct Entries<'a> {
    words: Stack<'a, u64>,
    /// The words of one entry, its head included.
    stride: usize,
    count: usize,
}

impl<'a> Entries<'a> {
    pub(super) fn new(words: Stack<'a, u64>, stride: usize) -> Self {
        Self { words, stride, count: 0 }
    }

    #[inline(always)]
    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// Past the last entry, a key above all others.
    #[inline(always)]
    pub(super) fn key(&self, entry: usize) -> Key {
        self.head(entry) & !RECHECK
    }

    #[inline(always)]
    pub(super) fn head(&self, entry: usize) -> u64 {
        self.words.get(entry.wrapping_mul(self.stride)).copied().unwrap_or(u64::MAX)
    }

    #[inline(always)]
    pub(super) fn bits(&self, entry: usize) -> &[u64] {
        self.words.get(entry * self.stride + 1..(entry + 1) * self.stride).or_fallback(&[])
    }

    #[inline(always)]
    pub(super) fn bits_mut(&mut self, entry: usize) -> &mut [u64] {
        self.words.get_mut(entry * self.stride + 1..(entry + 1) * self.stride).or_fallback(&mut [])
    }

    /// Any entry number will do.
    #[inline(always)]
    pub(super) fn prefetch(&self, entry: usize, word: usize) {
        let head = self.words.as_ptr().wrapping_add(entry.wrapping_mul(self.stride));
        prefetch(head);
        prefetch(head.wrapping_add(1 + word));
    }

    #[inline(always)]
    pub(super) fn set_bits(&mut self, entry: usize, word: usize, bits: u64) {
        self.set(entry * self.stride + 1 + word, bits);
    }

    #[inline(always)]
    pub(super) fn set_flags(&mut self, entry: usize, flags: u64) {
        self.set(entry * self.stride, flags);
    }

    #[inline(always)]
    fn set(&mut self, at: usize, bits: u64) {
        match self.words.get_mut(at) {
            Some(word) => *word |= bits,
            None => impossible(()),
        }
    }

    /// Appends an entry without bits. The caller has checked that there is room.
    #[inline(always)]
    pub(super) fn push(&mut self, key: Key) -> usize {
        self.words.grow(self.stride, 0);
        self.set_flags(self.count, key);
        self.count += 1;
        self.count - 1
    }

    /// Makes an entry one of this key, without bits.
    pub(super) fn reset(&mut self, entry: usize, key: Key) {
        self.words.get_mut(entry * self.stride..(entry + 1) * self.stride).or_fallback(&mut []).fill(0);
        self.set_flags(entry, key);
    }

    #[inline]
    pub(super) fn swap(&mut self, a: usize, b: usize) {
        let spans = [a, b].map(|entry| entry * self.stride..(entry + 1) * self.stride);
        match self.words.get_disjoint_mut(spans) {
            Ok([a, b]) => a.iter_mut().zip(b).for_each(|(a, b)| core::mem::swap(a, b)),
            Err(_) if a == b => {}
            Err(_) => impossible(()),
        }
    }

    /// Drops the entries that have no bits, and keeps the order of the others.
    pub(super) fn drop_empty(&mut self, pace: Pace<'_>) -> Result<()> {
        let mut kept = 0;
        for entry in 0..self.count {
            pace.at(entry)?;
            if self.bits(entry).iter().any(|&word| word != 0) {
                self.swap(kept, entry);
                kept += 1;
            }
        }
        self.truncate(kept);
        Ok(())
    }

    pub(super) fn truncate(&mut self, count: usize) {
        self.count = self.count.min(count);
        self.words.truncate(count * self.stride);
    }

    /// The first of the sorted entries whose key is not below this one, if it is `guess` or soon after.
    #[inline(always)]
    pub(super) fn first_near(&self, key: Key, guess: usize) -> Option<usize> {
        (guess..guess + 8)
            .find(|&entry| self.key(entry) >= key)
            .filter(|&entry| entry == 0 || self.key(entry - 1) < key)
    }

    /// Likewise, wherever it is.
    #[inline]
    pub(super) fn first_from(&self, key: Key, guess: usize) -> usize {
        if let Some(entry) = self.first_near(key, guess) {
            return entry;
        }
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) = if self.key(middle) < key { (middle + 1, high) } else { (low, middle) };
        }
        low
    }
}
