//! A set of fingerprints, as a range, a bit for each in that range, or a few bits of their hashes.

use core::hash::BuildHasher;
use core::ops::RangeInclusive;

use foldhash::quality::FixedState;

use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::mask::{PerRow, rows};
use crate::memory::{Arena, room_for};
use crate::simd::Lanes;
use crate::vector::KeyRange;

/// A bit for each value of the range is worth up to so many words for each key, and any number that stays in cache.
const DENSE_WORDS_PER_KEY: usize = 2;
const CACHED_WORDS: usize = 4096;
/// With hashes, 16 bits or more for each key let about one stranger in 200 pass.
const KEYS_PER_HASHED_WORD: usize = 4;
const FEWEST_HASHED_WORDS: usize = 512;

/// The [`fingerprint`](super::fingerprint)s of a join's keys, or of a list's.
///
/// It is exact if its range is small enough for a bit for each value. Otherwise it is a Bloom filter, which takes a
/// quarter of the cache that the smallest exact hash set would.
#[derive(Debug)]
pub struct KeySet<'a> {
    least: i64,
    /// How far the greatest lies above the least.
    span: u64,
    words: &'a mut [u64],
    is_exact: bool,
    /// While it is exact: how many different keys it holds.
    count: u64,
}

fn span_of(range: &RangeInclusive<i64>) -> u64 {
    if range.is_empty() { 0 } else { range.end().abs_diff(*range.start()) }
}

impl<'a> KeySet<'a> {
    /// The most memory that [`KeySet::new`] takes: 16 bytes for each fingerprint, or 32 kB.
    pub fn memory_size(count: usize, range: RangeInclusive<i64>) -> usize {
        room_for::<u64>(Self::word_count(count, range))
    }

    /// An empty set for about `count` fingerprints, which all lie in `range`.
    pub fn new(count: usize, range: RangeInclusive<i64>, arena: &mut Arena<'a>) -> Result<Self> {
        Self::in_words(range.clone(), arena.slice(Self::word_count(count, range), 0)?)
    }

    fn word_count(count: usize, range: RangeInclusive<i64>) -> usize {
        let dense = usize::try_from(span_of(&range) / 64 + 1).unwrap_or(usize::MAX);
        if dense <= count.saturating_mul(DENSE_WORDS_PER_KEY).max(CACHED_WORDS) {
            return dense;
        }
        (count / KEYS_PER_HASHED_WORD).max(FEWEST_HASHED_WORDS).next_power_of_two()
    }

    /// The words are zeros, and any number of them but none will do.
    pub(crate) fn in_words(range: RangeInclusive<i64>, words: &'a mut [u64]) -> Result<Self> {
        let span = span_of(&range);
        let is_exact = span / 64 < words.len() as u64;
        let most = words.len().checked_ilog2().or_internal_error()?;
        // Hashes choose a word by a mask.
        let used = if is_exact { words.len() } else { 1 << most };
        Ok(Self { least: *range.start(), span, words: words.get_mut(..used).or_internal_error()?, is_exact, count: 0 })
    }

    /// Adds fingerprints. One outside the set's range is an error.
    pub fn add(&mut self, fingerprints: &[i64]) -> Result<()> {
        for &fingerprint in fingerprints {
            if self.offset_of(fingerprint) > self.span {
                return Err(Error::invalid(c"a fingerprint lies outside the range of its key set"));
            }
            let (index, bits) = self.place_of(fingerprint);
            let word = self.words.get_mut(index).or_internal_error()?;
            self.count += u64::from(*word & bits == 0);
            *word |= bits;
        }
        Ok(())
    }

    /// Whether it never takes a stranger for one of its fingerprints.
    pub(crate) fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// True for each fingerprint that was added.
    pub fn may_hold(&self, fingerprint: i64) -> bool {
        self.offset_of(fingerprint) <= self.span && self.has_bits(self.place_of(fingerprint))
    }

    /// [`KeySet::may_hold`] for some rows.
    #[inline(always)]
    pub(crate) fn find<L: Lanes>(&self, isa: L, fingerprints: &PerRow<u64>, wanted: u64) -> u64 {
        let range = KeyRange::new(self.least, self.least.wrapping_add_unsigned(self.span));
        let within = range.find(isa, fingerprints, wanted);
        match self.is_exact {
            // Every value of the range is a key.
            true if self.count > self.span => within,
            true => self.find_each(within, |row| self.exact_place_of(fingerprints[row] as i64)),
            false => self.find_each(within, |row| self.hashed_place_of(fingerprints[row] as i64)),
        }
    }

    /// No branch depends on the data, so the loads of a large set overlap.
    #[inline(always)]
    fn find_each(&self, wanted: u64, place_of: impl Fn(usize) -> (usize, u64)) -> u64 {
        let mut found = 0;
        for row in rows(wanted) {
            found |= u64::from(self.has_bits(place_of(row))) << row;
        }
        found
    }

    #[inline(always)]
    fn has_bits(&self, (index, bits): (usize, u64)) -> bool {
        self.words.get(index).copied().or_fallback(u64::MAX) & bits == bits
    }

    #[inline(always)]
    fn offset_of(&self, fingerprint: i64) -> u64 {
        fingerprint.wrapping_sub(self.least) as u64
    }

    /// A word's index, and the bits of it that stand for the fingerprint.
    #[inline(always)]
    fn place_of(&self, fingerprint: i64) -> (usize, u64) {
        if self.is_exact { self.exact_place_of(fingerprint) } else { self.hashed_place_of(fingerprint) }
    }

    #[inline(always)]
    fn exact_place_of(&self, fingerprint: i64) -> (usize, u64) {
        let offset = self.offset_of(fingerprint);
        ((offset / 64) as usize, 1 << (offset % 64))
    }

    /// The hash's low 24 bits name four bits, six for each, and the rest names the word.
    #[inline(always)]
    fn hashed_place_of(&self, fingerprint: i64) -> (usize, u64) {
        let hash = FixedState::default().hash_one(fingerprint);
        let bit_at = |shift: u32| 1 << ((hash >> shift) % 64);
        ((hash >> 24) as usize & self.words.len().wrapping_sub(1), bit_at(0) | bit_at(6) | bit_at(12) | bit_at(18))
    }
}
