//! Line pointers: 15 bits of position, 2 of state and 15 of length.

use super::{HEADER_SIZE, Page};
use crate::error::{Error, Result};
use crate::mask::BATCH_ROWS;
use crate::memory::SharedBytes;
use crate::simd::{LaneVector, Lanes, Portable};
use crate::tuple::header;

const POSITION: u32 = 0x7fff;
const STATE: u32 = 3 << 15;
const NORMAL: u32 = 1 << 15;
const REDIRECT: u32 = 2 << 15;
const DEAD: u32 = 3 << 15;
const LENGTH_SHIFT: u32 = 17;

pub(crate) const BAD_LINE: Error = Error::damaged(c"the line pointer's position or length is impossible");
pub(crate) const NO_LINE: Error = Error::invalid(c"the page has no such line");
pub(crate) const NO_TUPLE: Error = Error::invalid(c"the line has no tuple");

/// What a line pointer says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    /// Free for a new tuple.
    Unused,
    /// It has a tuple.
    Normal {
        /// Where the tuple starts in the page.
        position: u16,
        /// The tuple's exact length.
        length: u16,
    },
    /// The root of a HOT chain that now starts at this other line.
    Redirect(u16),
    /// Its tuple is gone, but indexes may still point at it.
    Dead,
}

/// The line pointers of one group of rows, taken apart.
pub(crate) struct LinePointers<L: Lanes> {
    /// All ones where the line has a tuple.
    pub(crate) normal: LaneVector<L>,
    /// Negative where such a tuple would be misaligned, too short or outside the tuple space.
    pub(crate) fault: LaneVector<L>,
    pub(crate) position: LaneVector<L>,
    pub(crate) length: LaneVector<L>,
}

pub(super) fn pointer_to(position: u32, length: u32) -> u32 {
    position | NORMAL | length << LENGTH_SHIFT
}

pub(super) fn pointer_at(index: usize) -> u32 {
    HEADER_SIZE + 4 * index as u32
}

impl Page<'_> {
    /// The line pointer with this offset number, counting from 1.
    pub fn line(&self, line: u16) -> Result<Line> {
        if !(1..=self.line_count()).contains(&line) {
            return Err(NO_LINE.at_line(line));
        }
        let word = self.line_word(line);
        let position = (word & POSITION) as u16;
        let length = (word >> LENGTH_SHIFT) as u16;
        match word & STATE {
            NORMAL if self.is_sound(word) => Ok(Line::Normal { position, length }),
            REDIRECT if (1..=self.line_count()).contains(&position) => Ok(Line::Redirect(position)),
            NORMAL | REDIRECT => Err(BAD_LINE.at_line(line)),
            DEAD => Ok(Line::Dead),
            _ => Ok(Line::Unused),
        }
    }

    /// Lanes past the last line hold whatever follows the line pointers; callers mask them out.
    #[inline(always)]
    pub(crate) fn line_pointers<L: Lanes>(&self, isa: L, batch: usize, first: usize) -> LinePointers<L> {
        self.split(isa, self.line_words(isa, batch, first))
    }

    #[inline(always)]
    pub(crate) fn line_words<L: Lanes>(&self, isa: L, batch: usize, first: usize) -> LaneVector<L> {
        isa.page_words(self.bytes, pointer_at(batch * BATCH_ROWS + first))
    }

    /// The line pointer of a line, counting from 1, as it is stored. Arbitrary for a line that the page lacks.
    #[inline(always)]
    pub(crate) fn line_word(&self, line: u16) -> u32 {
        self.bytes.u32_at(pointer_at(line.into()) - 4)
    }

    /// Whether every line has a sound tuple, as on a page that nothing was ever deleted from. It says
    /// no for a page of less than one group. Only the extremes are checked, once, after the loop.
    #[inline(always)]
    pub(crate) fn has_only_tuples<L: Lanes>(&self, isa: L) -> bool {
        if usize::from(self.line_count()) < L::WIDTH {
            return false;
        }
        // The state stays above the position, so any other state puts the sums out of range.
        const START: u32 = STATE | POSITION;
        let mut lowest = isa.splat(u32::MAX);
        let mut shortest = isa.splat(u32::MAX);
        let mut highest = isa.splat(0);
        let mut any_bits = isa.splat(0);
        // From both ends at once, so that the overlap in the middle takes the place of a last partial group.
        let step = 4 * L::WIDTH as u32;
        let (mut front, mut back) = (HEADER_SIZE, pointer_at(self.line_count().into()));
        while front < back {
            back -= step;
            let (a, b) = (isa.page_words(self.bytes, front), isa.page_words(self.bytes, back));
            lowest = lowest.min((a & START).min(b & START));
            // The length is in the top bits, so the least word has the least length.
            shortest = shortest.min(a.min(b));
            highest = highest.max(((a & START) + (a >> LENGTH_SHIFT)).max((b & START) + (b >> LENGTH_SHIFT)));
            any_bits = any_bits | a | b;
            front += step;
        }
        // The rules of `split`, each for the line that comes nearest to breaking it.
        let starts_early = lowest - (NORMAL + self.upper);
        let ends_late = isa.splat(NORMAL + self.special) - highest;
        let too_short = (shortest >> LENGTH_SHIFT) - header::MIN_SIZE;
        let misaligned = isa.splat(0) - (any_bits & 7);
        let fault = starts_early | ends_late | too_short | misaligned;
        fault.negative_rows(0) == 0
    }

    /// Where the tuple of the normal line with this index, from 0, starts; `None` if it cannot be there.
    #[inline(always)]
    pub(crate) fn sound_position(&self, index: usize) -> Option<u32> {
        let word = self.bytes.u32_at(pointer_at(index));
        self.is_sound(word).then_some(word & POSITION)
    }

    /// Likewise, but unchecked.
    #[inline(always)]
    pub(crate) fn position_hint(bytes: SharedBytes<'_>, index: usize) -> u32 {
        bytes.u32_at(pointer_at(index)) & POSITION
    }

    /// Whether a normal line pointer's tuple can be where it says.
    #[inline(always)]
    fn is_sound(&self, word: u32) -> bool {
        self.split(Portable, Portable.splat(word)).fault.negative_rows(0) == 0
    }

    #[inline(always)]
    pub(crate) fn split<L: Lanes>(&self, isa: L, words: LaneVector<L>) -> LinePointers<L> {
        let position = words & POSITION;
        let length = words >> LENGTH_SHIFT;
        // A tuple lies between `upper` and `special`, holds at least a header, and starts at a multiple of 8.
        // Each difference is negative where its rule is broken.
        let starts_early = position - self.upper;
        let ends_late = isa.splat(self.special) - position - length;
        let too_short = length - header::MIN_SIZE;
        let misaligned = isa.splat(0) - (words & 7);
        let fault = starts_early | ends_late | too_short | misaligned;
        LinePointers { normal: (words & STATE).equals(NORMAL), fault, position, length }
    }
}
