//! Reading short numerics of a known scale by arithmetic that vectorizes: no branch, table or division.

use super::value::{BASE, SHORT, SHORT_NEGATIVE};

/// What [`ScaledReader::units`] gives for a value that it cannot read. No short numeric comes near it.
const UNREAD: u64 = 1 << 62;

/// How many digits are read: a word of them.
const WINDOW: u64 = 4;
const SCALE_SHIFT: u32 = 7;
const SCALE_BITS: u64 = 0x3f;
const WEIGHT_BITS: u64 = 0x7f;

/// The bits of a value's first three bytes that all values of one scale share. The first byte is a short varlena
/// header, whose size is odd and below 16; the others are the numeric's, without its sign and weight.
const SHARED_BITS: u64 = 0xe3 | (0xffff & !(SHORT_NEGATIVE as u64) & !WEIGHT_BITS) << 8;

/// The digits are shifted so that the last one that the scale shows is the window's last:
///
/// | Value | Scale | Digits | Weight | Window | Units |
/// |---|--:|---|--:|---|--:|
/// | 12345.67 | 2 | 1, 2345, 6700 | 1 | 0, 1, 2345, 6700 | 1234567 |
/// | 50000.00 | 2 | 5 | 1 | 0, 5, 0, 0 | 5000000 |
#[derive(Clone, Copy)]
pub(crate) struct ScaledReader {
    scale: u8,
    shared: u64,
    /// The weight of the window's first digit.
    top_weight: u64,
    /// Ten to the power of the last digit's decimal places that lie past the scale.
    excess: u32,
    /// Multiplying a digit by this and dropping 31 bits divides it by `excess`.
    reciprocal: u32,
    /// What the window's third digit is worth in units.
    third: u32,
}

impl ScaledReader {
    /// For the values that have the scale of the one that starts with `head`, if that is a short one.
    #[inline(always)]
    pub(crate) fn like(head: u64) -> Option<Self> {
        let scale = head >> (8 + SCALE_SHIFT) & SCALE_BITS;
        let shared = 3 | (u64::from(SHORT) | scale << SCALE_SHIFT) << 8;
        if head & SHARED_BITS != shared || scale > 4 * WINDOW {
            return None;
        }
        let (excess, reciprocal, third) =
            [const { past(1) }, const { past(1000) }, const { past(100) }, const { past(10) }][scale as usize % 4];
        let top_weight = (WINDOW - 1).wrapping_sub(scale.div_ceil(4));
        Some(Self { scale: scale as u8, shared, top_weight, excess, reciprocal, third })
    }

    #[inline(always)]
    pub(crate) fn scale(&self) -> u8 {
        self.scale
    }

    /// The units of the value that starts with `head`, and has `digits` after its headers. Any other value than a
    /// sound one of this scale within the window gives a result far beyond the window's reach.
    #[inline(always)]
    pub(crate) fn units(&self, head: u64, digits: u64) -> u64 {
        const EACH_QUARTER: u64 = 0x0001_0001_0001_0001;
        const TOP_BITS: u64 = 0x8000 * EACH_QUARTER;
        /// Adding this sets the top bit of a digit that is `BASE` or more, unless it was set before.
        const HEADROOM: u64 = (0x8000 - BASE as u64) * EACH_QUARTER;
        // Lanes multiply 32 bits by 32.
        let times = |a: u64, b: u32| (a & 0xffff_ffff) * u64::from(b);

        // The first byte is twice the size plus one, and the size is the headers' 3 plus 2 for each digit.
        let count = ((head & 0xff) >> 2).wrapping_sub(1);
        // The weight has 7 bits with a sign, so the difference is right in those bits.
        let skipped = self.top_weight.wrapping_sub(head >> 8) & WEIGHT_BITS;
        let after = WINDOW.wrapping_sub(count).wrapping_sub(skipped);
        // `count` is -1 or `after` is negative where the digits do not lie within the window.
        let misplaced = (count | after) >> 63;
        let stored = digits & !shifted(u64::MAX, count << 4);
        let window = shifted(stored, skipped << 4);

        let digit = |index: u32| window >> (16 * index) & 0xffff;
        let too_large = (window | window.wrapping_add(HEADROOM)) & TOP_BITS;
        let last = times(digit(3), self.reciprocal) >> 31;
        let dropped = times(last, self.excess) ^ digit(3);
        let upper = times(digit(0), BASE) + digit(1);
        let magnitude = times(upper, self.third.wrapping_mul(BASE)) + times(digit(2), self.third) + last;

        let is_negative = head & u64::from(SHORT_NEGATIVE) << 8 != 0;
        let units = if is_negative { magnitude.wrapping_neg() } else { magnitude };
        let faults = (head & SHARED_BITS ^ self.shared) | misplaced | too_large | dropped;
        if faults == 0 { units } else { UNREAD }
    }
}

/// The three numbers of a reader whose last digit is `excess` times its units.
const fn past(excess: u32) -> (u32, u32, u32) {
    (excess, (1u32 << 31).div_ceil(excess), BASE / excess)
}

/// To the left, and to nothing from 64 bits on, as lanes do it.
#[inline(always)]
fn shifted(word: u64, bits: u64) -> u64 {
    if bits < 64 { word << bits } else { 0 }
}
