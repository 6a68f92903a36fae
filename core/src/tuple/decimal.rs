//! The exact arithmetic that turns an aggregate's sums into its result, rounded as the server rounds.

use core::num::{NonZeroU64, NonZeroU128};

use super::NumericBuffer;
use super::numeric::{BASE, LONG_NEGATIVE, SHORT, SHORT_NEGATIVE};

const WORDS: usize = 8;
/// The server gives a quotient at least this many significant decimal places.
const QUOTIENT_PRECISION: i32 = 16;

/// An integer below 2^512, least significant word first. Its arithmetic wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Natural([u64; WORDS]);

impl From<u128> for Natural {
    #[inline]
    fn from(value: u128) -> Self {
        Self::from_words(&[value as u64, (value >> 64) as u64])
    }
}

impl Natural {
    const ZERO: Self = Self([0; WORDS]);

    #[inline]
    pub(crate) fn from_words(words: &[u64]) -> Self {
        Self(core::array::from_fn(|index| words.get(index).copied().unwrap_or(0)))
    }

    fn length(&self) -> usize {
        self.0.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)
    }

    /// `self * factor + addend`.
    #[inline]
    pub(crate) fn multiply_add(mut self, factor: u64, addend: u64) -> Self {
        let mut carry = u128::from(addend);
        for word in &mut self.0 {
            let product = u128::from(*word) * u128::from(factor) + carry;
            *word = product as u64;
            carry = product >> 64;
        }
        self
    }

    pub(crate) fn squared(self) -> Self {
        let mut square = Self::ZERO;
        for (place, &factor) in self.0.iter().enumerate().take(self.length()) {
            let mut carry = 0;
            for (sum, &word) in square.0.iter_mut().skip(place).zip(&self.0) {
                let product = u128::from(word) * u128::from(factor) + u128::from(*sum) + carry;
                *sum = product as u64;
                carry = product >> 64;
            }
        }
        square
    }

    /// `None` if `other` is larger.
    pub(crate) fn minus(mut self, other: Self) -> Option<Self> {
        let mut borrow = false;
        for (own, other) in self.0.iter_mut().zip(other.0) {
            let difference = i128::from(*own) - i128::from(other) - i128::from(borrow);
            *own = difference as u64;
            borrow = difference < 0;
        }
        (!borrow).then_some(self)
    }

    #[inline]
    fn times_power_of_ten(mut self, mut exponent: u32) -> Self {
        /// The largest power of ten that fits a word.
        const MOST: u32 = 19;
        while exponent != 0 {
            let step = exponent.min(MOST);
            self = self.multiply_add(10u64.pow(step), 0);
            exponent -= step;
        }
        self
    }

    /// Divides, and returns the remainder.
    #[inline(always)]
    fn divide(&mut self, divisor: NonZeroU64) -> u64 {
        let length = self.length();
        let mut remainder = 0;
        for word in self.0.iter_mut().take(length).rev() {
            let quotient = match remainder {
                0 => *word / divisor,
                _ => ((u128::from(remainder) << 64 | u128::from(*word)) / NonZeroU128::from(divisor)) as u64,
            };
            // The remainder fits a word, so the low words alone give it.
            remainder = word.wrapping_sub(quotient.wrapping_mul(divisor.get()));
            *word = quotient;
        }
        remainder
    }

    /// From twice a number, rounded down, to the number itself, rounded to the nearest.
    fn half_rounded_up(self) -> Self {
        let mut half = self.multiply_add(1, 1);
        half.divide(const { NonZeroU64::new(2).unwrap() });
        half
    }

    /// Rounded down. The top two words give its start, and each further pair of bits gives one more bit.
    fn square_root(self) -> Self {
        let word = |index: usize| self.0.get(index).copied().unwrap_or(0);
        let lower_words = self.length().saturating_sub(2);
        let top = u128::from(word(lower_words + 1)) << 64 | u128::from(word(lower_words));
        let start = top.isqrt();
        let mut root = Self::from(start);
        let mut remainder = Self::from(top - start * start);
        for pair in (0..32 * lower_words).rev() {
            remainder = remainder.multiply_add(4, word(pair / 32) >> (pair % 32 * 2) & 3);
            // Appending a 1 to the root r, and not a 0, adds 4r + 1 to its square.
            let reduced = remainder.minus(root.multiply_add(4, 1));
            root = root.multiply_add(2, reduced.is_some().into());
            remainder = reduced.unwrap_or(remainder);
        }
        root
    }
}

/// `units` divided by ten to the power of `scale`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decimal {
    pub(crate) is_negative: bool,
    pub(crate) units: Natural,
    pub(crate) scale: u32,
}

/// Digits in the server's base, least significant first.
type DigitRoom = [[u16; 4]; 10];

impl Decimal {
    #[inline]
    pub(crate) fn new(units: i128, scale: u32) -> Self {
        Self { is_negative: units < 0, units: units.unsigned_abs().into(), scale }
    }

    /// Its digits without leading zeros, and the weight of the most significant one. That of zero is 0.
    #[inline]
    fn digits<'r>(&self, room: &'r mut DigitRoom) -> (&'r [u16], i32) {
        const FOUR_DIGITS: NonZeroU64 = NonZeroU64::new((BASE as u64).pow(4)).unwrap();
        // A digit is four decimal places, so the last one is filled up with zeros.
        let mut rest = self.units.times_power_of_ten(self.scale.wrapping_neg() % 4);
        let mut count = 0;
        for digits in room.iter_mut() {
            let mut four = rest.divide(FOUR_DIGITS);
            for digit in digits {
                *digit = (four % u64::from(BASE)) as u16;
                four /= u64::from(BASE);
            }
            count += 4;
            if rest.length() == 0 {
                break;
            }
        }
        let mut digits = room.as_flattened().get(..count).unwrap_or_default();
        while let [lower @ .., 0] = digits {
            digits = lower;
        }
        let weight = if digits.is_empty() { 0 } else { digits.len() as i32 - 1 - self.scale.div_ceil(4) as i32 };
        (digits, weight)
    }

    /// The weight and the value of its first digit.
    fn leading(&self) -> (i32, u16) {
        let room = &mut DigitRoom::default();
        let (digits, weight) = self.digits(room);
        (weight, digits.last().copied().unwrap_or(0))
    }

    /// Divides by the product of `factors`, at the scale that the server chooses, and rounds half away from zero.
    pub(crate) fn divided_by(self, factors: &[NonZeroU64]) -> Self {
        let divisor = factors.iter().fold(Natural::from(1), |product, factor| product.multiply_add(factor.get(), 0));
        let (weight, first) = self.leading();
        let (divisor_weight, divisor_first) = Self { is_negative: false, units: divisor, scale: 0 }.leading();
        let quotient_weight = weight - divisor_weight - i32::from(first <= divisor_first);
        let scale = (QUOTIENT_PRECISION - 4 * quotient_weight).max(self.scale as i32) as u32;
        let mut twice = self.units.times_power_of_ten(scale - self.scale).multiply_add(2, 0);
        for &factor in factors {
            twice.divide(factor);
        }
        Self { units: twice.half_rounded_up(), scale, ..self }
    }

    /// At its own scale, rounded to the nearest.
    pub(crate) fn square_root(self) -> Self {
        let twice = self.units.times_power_of_ten(self.scale).multiply_add(4, 0).square_root();
        Self { units: twice.half_rounded_up(), ..self }
    }

    /// The stored form: no leading or trailing zero digits, and the short header where it fits.
    pub(crate) fn encode(self, buffer: &mut NumericBuffer) -> &[u8] {
        let room = &mut DigitRoom::default();
        let (mut digits, weight) = self.digits(room);
        while let [0, higher @ ..] = digits {
            digits = higher;
        }
        let is_negative = self.is_negative && !digits.is_empty();
        let digits = digits.iter().rev().copied();
        let scale = self.scale as u16;
        if scale < 64 {
            let sign = if is_negative { SHORT_NEGATIVE } else { 0 };
            buffer.fill([SHORT | sign | scale << 7 | weight as u16 & 0x7f].into_iter().chain(digits))
        } else {
            let sign = if is_negative { LONG_NEGATIVE } else { 0 };
            buffer.fill([sign | scale, weight as u16].into_iter().chain(digits))
        }
    }
}
