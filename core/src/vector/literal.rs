//! Looking for a piece of a constant at either end of each row's contents.

use bytemuck::{Pod, Zeroable};

use super::bytes::Bytes;
use super::outcome::Outcome;
use crate::invariant::Invariant;
use crate::mask::rows;
use crate::simd::{Lanes, groups};
use crate::types::Padding;
use crate::work::Work;

const WORD: u32 = 8;

/// Where a literal must stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Anchor {
    Whole,
    Start,
    End,
}

/// A stretch of a constant, with its first and its last eight bytes ready to compare as words.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Literal {
    start: u32,
    pub(crate) length: u32,
    head: u64,
    tail: u64,
}

impl Literal {
    /// `bytes` stand at `start` in their constant.
    pub(crate) fn new(start: usize, bytes: &[u8]) -> Self {
        let word_from = |at: usize| {
            let taken = bytes.iter().skip(at).take(WORD as usize);
            taken.enumerate().fold(0, |word, (index, &byte)| word | u64::from(byte) << (8 * index))
        };
        let tail = word_from(bytes.len().saturating_sub(WORD as usize));
        Self { start: start as u32, length: bytes.len() as u32, head: word_from(0), tail }
    }

    pub(crate) fn of<'c>(&self, constant: &'c [u8]) -> &'c [u8] {
        constant.get(self.start as usize..self.start as usize + self.length as usize).or_fallback(&[])
    }

    /// The rows of `text` that have the literal at `anchor`. Their lengths alone decide most.
    #[inline(always)]
    pub(crate) fn find<L: Lanes>(
        &self,
        isa: L,
        constant: &[u8],
        anchor: Anchor,
        text: &Bytes<'_>,
        wanted: u64,
        work: &mut Work,
    ) -> Outcome {
        let mut misfits = 0;
        for first in groups(isa, wanted) {
            // Negative where the contents are too short, or for a whole match of any other length.
            let spare = isa.load(&text.spans.length, first) - self.length;
            misfits |= if anchor == Anchor::Whole { !spare.equals(0) } else { spare }.negative_rows(first);
        }
        let fitting = wanted & !misfits;
        let in_page = fitting & text.spans.in_page;
        let mut alike = self.rows_with_word(self.head, 0, anchor, text, in_page);
        if self.length > WORD {
            alike = self.rows_with_word(self.tail, self.length - WORD, anchor, text, alike);
        }
        let proven = if self.length <= 2 * WORD { alike } else { 0 };
        let literal = self.of(constant);
        let others = Outcome::of_each((alike & !proven) | (fitting & !in_page), |row| {
            let contents = text.get(row)?;
            work.spend(literal.len())?;
            let at = if anchor == Anchor::End { contents.len().wrapping_sub(literal.len()) } else { 0 };
            Some(contents.get(at..)?.starts_with(literal))
        });
        Outcome::truth(proven) | others
    }

    /// The rows of `text` that equal the literal but for their padding, which is none or spaces.
    #[inline(always)]
    pub(crate) fn find_equal<L: Lanes>(
        &self,
        isa: L,
        constant: &[u8],
        padding: Padding,
        text: &Bytes<'_>,
        wanted: u64,
        work: &mut Work,
    ) -> Outcome {
        if padding == Padding::None {
            return self.find(isa, constant, Anchor::Whole, text, wanted, work);
        }
        // No value ends in a space once its padding is gone.
        if self.of(constant).ends_with(b" ") {
            return Outcome::NONE;
        }
        let started = self.find(isa, constant, Anchor::Start, text, wanted, work);
        let padded = Outcome::of_each(started.truth, |row| {
            let rest = text.get(row)?.get(self.length as usize..)?;
            work.spend(rest.len())?;
            Some(Padding::Spaces.strip(rest).is_empty())
        });
        padded | Outcome::undecided(started.undecided)
    }

    /// Whether [`Literal::find_equal`] takes values with this padding.
    pub(crate) fn can_equal(padding: Padding) -> bool {
        padding == Padding::None || padding == Padding::Spaces
    }

    /// Those of the rows in the page that have `word` at `offset` within the literal's place. No branch
    /// depends on the data.
    #[inline(always)]
    fn rows_with_word(&self, word: u64, offset: u32, anchor: Anchor, text: &Bytes<'_>, in_page: u64) -> u64 {
        let Some(page) = text.page else { return 0 };
        // A literal of less than a word has only so many low bytes.
        let significant = !u64::MAX.unbounded_shl(8 * self.length.min(WORD));
        let mut found = 0;
        for row in rows(in_page) {
            let skipped = if anchor == Anchor::End { text.spans.length[row] - self.length } else { 0 };
            let stored = page.unaligned_u64_at(text.spans.start[row] + skipped + offset);
            found |= u64::from(stored & significant == word) << row;
        }
        found
    }
}
