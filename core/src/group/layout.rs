//! Where the parts of a group's record lie: compared words, spellings, states, and then tails.

use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::keys::Key;
use crate::memory::Arena;
use crate::types::Type;

/// The first word has tags below this bit, which is room for an `int4`, and the hash from it on.
pub(super) const HASH_SHIFT: u32 = 33;
/// Keys of so few bits, NULLs included, are their own place in the index.
const DIRECT_BITS: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct RecordLayout<'a> {
    pub(super) keys: &'a [Key],
    pub(super) compared_words: usize,
    /// Those and the spellings.
    pub(super) key_words: usize,
    pub(super) state_words: usize,
    pub(super) has_bytes: bool,
    /// How many bits of the first word are tags.
    pub(super) first_bits: u32,
}

impl<'a> RecordLayout<'a> {
    /// The most compared words that so many keys have.
    pub(super) fn most_words(keys: usize) -> usize {
        keys.saturating_mul(3).saturating_add(1)
    }

    pub(super) fn new(
        types: impl ExactSizeIterator<Item = Type>,
        state_words: usize,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        if state_words > u16::MAX.into() {
            return Err(Error::limit(c"a group has at most 65535 words of states"));
        }
        let keys = arena.slice(types.len(), Key::new(Type::Other))?;
        let mut words = 1;
        let mut first_bits = 0;
        // The word that tags are being packed into.
        let mut tag_word = 0;
        let mut used_bits = 0;
        for (key, ty) in keys.iter_mut().zip(types) {
            Key::expect_groupable(ty)?;
            *key = Key::new(ty);
            if used_bits + key.tag_bits() > if tag_word == 0 { HASH_SHIFT } else { u64::BITS } {
                tag_word = words;
                used_bits = 0;
                words += 1;
            }
            *key = Key { tag_word, tag_shift: used_bits, own_word: words, ..*key };
            used_bits += key.tag_bits();
            words += key.own_words();
            if tag_word == 0 {
                first_bits = used_bits;
            }
        }
        let compared_words = words;
        for key in keys.iter_mut().filter(|key| key.has_spelling()) {
            key.spelling_word = words;
            words += 1;
        }
        let has_bytes = keys.iter().any(|key| key.is_bytes);
        Ok(Self { keys, compared_words, key_words: words, state_words, has_bytes, first_bits })
    }

    /// Whether all keys together have so few values that they need no hash.
    #[inline(always)]
    pub(super) fn is_direct(&self) -> bool {
        self.compared_words == 1 && self.first_bits <= DIRECT_BITS
    }

    /// Where a record's tails start. Each is filled up to whole words with zeros.
    #[inline(always)]
    pub(super) fn fixed_words(&self) -> usize {
        self.key_words + self.state_words
    }

    /// The words that the tails of the first `keys` keys take, in a record whose words `word` gives.
    #[inline(always)]
    pub(super) fn tail_words(&self, keys: usize, word: impl Fn(usize) -> Option<u64>) -> usize {
        let mut words = 0;
        for key in self.keys.get(..keys).filter(|_| self.has_bytes).unwrap_or_default() {
            if key.is_bytes {
                words += key.tail_length(word(key.tag_word).or_fallback(0)).div_ceil(8);
            }
        }
        words
    }

    /// The length of the record that `words` start with.
    #[inline(always)]
    pub(super) fn record_words(&self, words: &[u64]) -> usize {
        self.fixed_words() + self.tail_words(self.keys.len(), |index| words.get(index).copied())
    }
}
