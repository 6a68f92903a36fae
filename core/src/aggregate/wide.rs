//! A signed integer of 320 bits.
//!
//! It holds any sum of numerics exactly: a value has 127 bits, bringing it to the finest scale multiplies it
//! by 10^36, which is 120 bits more, and there are fewer than 2^64 values.

use bytemuck::{Pod, Zeroable};

use crate::tuple::{Decimal, Natural};

/// In two's complement, least significant word first. Its arithmetic wraps.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Wide([u64; 5]);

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

    #[inline(always)]
    pub(super) fn plus(mut self, other: Self) -> Self {
        let mut carry = 0;
        for (own, other) in self.0.iter_mut().zip(other.0) {
            let sum = u128::from(*own) + u128::from(other) + carry;
            *own = sum as u64;
            carry = sum >> 64;
        }
        self
    }

    pub(super) fn negated(self) -> Self {
        Self(self.0.map(|word| !word)).plus(1.into())
    }

    #[inline(always)]
    pub(super) fn times_power_of_ten(mut self, mut exponent: u32) -> Self {
        /// The largest power of ten that fits a word.
        const MOST: u32 = 19;
        while exponent != 0 {
            let step = exponent.min(MOST);
            let mut carry = 0;
            for word in &mut self.0 {
                let product = u128::from(*word) * u128::from(10u64.pow(step)) + carry;
                *word = product as u64;
                carry = product >> 64;
            }
            exponent -= step;
        }
        self
    }

    /// These units at a scale.
    pub(super) fn decimal(self, scale: u32) -> Decimal {
        let magnitude = if self.is_negative() { self.negated() } else { self };
        Decimal { is_negative: self.is_negative(), units: Natural::from_words(&magnitude.0), scale }
    }

    /// Divides a number that is not negative, and returns the remainder.
    pub(super) fn divide<const DIVISOR: u32>(&mut self) -> u32 {
        let mut remainder = 0;
        let halves: &mut [u32; 10] = bytemuck::must_cast_mut(&mut self.0);
        for half in halves.iter_mut().rev() {
            let dividend = remainder << 32 | u64::from(*half);
            *half = (dividend / u64::from(DIVISOR)) as u32;
            remainder = dividend % u64::from(DIVISOR);
        }
        remainder as u32
    }
}
