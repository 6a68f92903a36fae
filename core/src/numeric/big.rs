//! Integers of several words, for sums that must be exact and for the results that are made of them.

use core::num::{NonZeroU64, NonZeroU128};

use bytemuck::{Pod, Zeroable};

/// Least significant word first. Its arithmetic wraps, so adding and multiplying serve two's complement too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Big<const WORDS: usize>([u64; WORDS]);

/// A signed integer of 320 bits, in two's complement.
///
/// It holds any sum of numerics exactly: a value has 127 bits, bringing it to the finest scale multiplies it
/// by 10^36, which is 120 bits more, and there are fewer than 2^64 values.
pub(crate) type Wide = Big<5>;

/// An integer below 2^512, which leaves room to multiply a sum or to square it.
pub(crate) type Natural = Big<8>;

impl<const WORDS: usize> Big<WORDS> {
    #[inline(always)]
    pub(crate) fn plus(mut self, other: Self) -> Self {
        let mut carry = 0;
        for (own, other) in self.0.iter_mut().zip(other.0) {
            let sum = u128::from(*own) + u128::from(other) + carry;
            *own = sum as u64;
            carry = sum >> 64;
        }
        self
    }

    /// `self * factor + addend`.
    #[inline(always)]
    pub(crate) fn multiply_add(mut self, factor: u64, addend: u64) -> Self {
        let mut carry = u128::from(addend);
        for word in &mut self.0 {
            let product = u128::from(*word) * u128::from(factor) + carry;
            *word = product as u64;
            carry = product >> 64;
        }
        self
    }

    #[inline(always)]
    pub(crate) fn times_power_of_ten(mut self, mut exponent: u32) -> Self {
        /// The largest power of ten that fits a word.
        const MOST: u32 = 19;
        while exponent != 0 {
            let step = exponent.min(MOST);
            self = self.multiply_add(10u64.pow(step), 0);
            exponent -= step;
        }
        self
    }
}

impl From<i128> for Wide {
    #[inline(always)]
    fn from(value: i128) -> Self {
        let sign = (value >> 127) as u64;
        Self([value as u64, (value >> 64) as u64, sign, sign, sign])
    }
}

impl Wide {
    pub(super) fn is_negative(&self) -> bool {
        (self.0[4] as i64) < 0
    }

    pub(super) fn magnitude(self) -> Natural {
        // A number's negative is its complement plus one.
        let magnitude = if self.is_negative() { Self(self.0.map(|word| !word)).plus(1.into()) } else { self };
        Natural::from_words(&magnitude.0)
    }
}

impl From<u128> for Natural {
    #[inline]
    fn from(value: u128) -> Self {
        Self::from_words(&[value as u64, (value >> 64) as u64])
    }
}

impl Natural {
    const ZERO: Self = Self([0; _]);

    #[inline]
    fn from_words(words: &[u64]) -> Self {
        Self(core::array::from_fn(|index| words.get(index).copied().unwrap_or(0)))
    }

    pub(super) fn length(&self) -> usize {
        self.0.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)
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

    /// Divides, and returns the remainder.
    #[inline(always)]
    pub(super) fn divide(&mut self, divisor: NonZeroU64) -> u64 {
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
    pub(super) fn half_rounded_up(self) -> Self {
        let mut half = self.multiply_add(1, 1);
        half.divide(const { NonZeroU64::new(2).unwrap() });
        half
    }

    /// Rounded down. The top two words give its start, and each further pair of bits gives one more bit.
    pub(super) fn square_root(self) -> Self {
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
