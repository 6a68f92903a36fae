//! A long fixed-point number in the server's base: what sums grow into, and results are encoded from.

use core::num::NonZeroU64;

use super::numeric::{BASE, LONG_NEGATIVE, SHORT, SHORT_NEGATIVE};

/// Digits after the point: enough for the finest scale of an average, 72, and for rounding to it.
const POINT: usize = 20;
/// Before the point there is room for 2^64 values of 2^127 each.
const LENGTH: usize = POINT + 16;
/// The server gives a quotient at least this many significant decimal places.
const QUOTIENT_PRECISION: i32 = 16;

/// Room for the contents of any `numeric` that this library makes.
#[derive(Clone, Copy, Debug)]
pub struct NumericBuffer([[u8; 2]; LENGTH + 2]);

impl Default for NumericBuffer {
    fn default() -> Self {
        Self([[0; 2]; LENGTH + 2])
    }
}

impl NumericBuffer {
    pub(super) fn fill(&mut self, words: impl IntoIterator<Item = u16>) -> &[u8] {
        let count = self.0.iter_mut().zip(words).map(|(to, word)| *to = word.to_le_bytes()).count();
        self.0.get(..count).unwrap_or_default().as_flattened()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Digits {
    /// Least significant first. All are in `0..BASE`, but for the last, which carries the sign.
    digits: [i32; LENGTH],
    scale: u8,
}

impl Digits {
    pub(crate) const ZERO: Self = Self { digits: [0; LENGTH], scale: 0 };

    /// A number whose digits `next` gives, starting with the last that `scale` reaches into.
    pub(crate) fn from_least_significant(negative: bool, scale: u8, mut next: impl FnMut() -> u32) -> Self {
        let mut number = Self { scale, ..Self::ZERO };
        for digit in number.digits.iter_mut().skip(POINT.saturating_sub(scale.div_ceil(4).into())) {
            *digit = next() as i32;
        }
        if negative { number.negated() } else { number }
    }

    /// Adds `units` at `scale`. The display scale becomes the larger of the two.
    pub(crate) fn plus(mut self, mut units: i128, scale: u8) -> Self {
        let shift = 10i32.pow(u32::from(scale.wrapping_neg() % 4));
        for digit in self.digits.iter_mut().skip(POINT.saturating_sub(scale.div_ceil(4).into())) {
            *digit += (units % i128::from(BASE)) as i32 * shift;
            units /= i128::from(BASE);
            if units == 0 {
                break;
            }
        }
        self.scale = self.scale.max(scale);
        self.carried()
    }

    /// Divides as `numeric_div` does: to its choice of scale, and rounding half away from zero.
    pub(crate) fn divided_by(self, divisor: NonZeroU64) -> Self {
        let (negative, mut quotient) = self.sign_and_magnitude();
        let (weight, first) = quotient.leading();
        let (divisor_weight, divisor_first) = Self::ZERO.plus(divisor.get().into(), 0).leading();
        let quotient_weight = weight - divisor_weight - i32::from(first <= divisor_first);
        let scale = (QUOTIENT_PRECISION - 4 * quotient_weight).max(self.scale.into()) as u8;

        let (mut remainder, divisor) = (0u128, core::num::NonZeroU128::from(divisor));
        for digit in quotient.digits.iter_mut().rev() {
            let dividend = remainder * u128::from(BASE) + *digit as u128;
            (*digit, remainder) = ((dividend / divisor) as i32, dividend % divisor);
        }
        let mut rounded = quotient.plus(5, scale + 1);
        for (index, digit) in rounded.digits.iter_mut().enumerate() {
            let excess_places = (4 * (POINT as i32 - index as i32) - i32::from(scale)).clamp(0, 4);
            *digit -= digit.checked_rem(10i32.pow(excess_places as u32)).unwrap_or(0);
        }
        rounded.scale = scale;
        if negative { rounded.negated() } else { rounded }
    }

    /// The stored form: no leading or trailing zero digits, and the short header where it fits.
    pub(crate) fn encode(self, buffer: &mut NumericBuffer) -> &[u8] {
        let (negative, magnitude) = self.sign_and_magnitude();
        let (weight, _) = magnitude.leading();
        let trailing_zeros = magnitude.digits.iter().take_while(|&&digit| digit == 0).count();
        let digits = magnitude.digits.iter().skip(trailing_zeros).rev().skip_while(|&&digit| digit == 0);
        let digits = digits.map(|&digit| digit as u16);
        let scale = u16::from(self.scale);
        if scale < 64 {
            let sign = if negative { SHORT_NEGATIVE } else { 0 };
            buffer.fill([SHORT | sign | scale << 7 | weight as u16 & 0x7f].into_iter().chain(digits))
        } else {
            let sign = if negative { LONG_NEGATIVE } else { 0 };
            buffer.fill([sign | scale, weight as u16].into_iter().chain(digits))
        }
    }

    fn carried(mut self) -> Self {
        let mut carry = 0;
        let [lower @ .., last] = &mut self.digits;
        for digit in lower {
            let sum = *digit + carry;
            (*digit, carry) = (sum.rem_euclid(BASE as i32), sum.div_euclid(BASE as i32));
        }
        *last += carry;
        self
    }

    fn negated(self) -> Self {
        Self { digits: self.digits.map(|digit| -digit), ..self }.carried()
    }

    fn sign_and_magnitude(self) -> (bool, Self) {
        if self.digits[LENGTH - 1] < 0 { (true, self.negated()) } else { (false, self) }
    }

    /// The weight and the value of the first nonzero digit; both 0 for zero.
    fn leading(&self) -> (i32, i32) {
        let leading = self.digits.iter().enumerate().rfind(|&(_, &digit)| digit != 0);
        leading.map_or((0, 0), |(index, &digit)| (index as i32 - POINT as i32, digit))
    }
}
