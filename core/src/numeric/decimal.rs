//! The exact arithmetic that turns an aggregate's sums into its result, rounded as the server rounds.

use core::num::NonZeroU64;

use super::big::{Natural, Wide};
use super::value::{BASE, LONG_NEGATIVE, SHORT, SHORT_NEGATIVE};
use super::{NumericBuffer, quotient_scale};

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

    pub(crate) fn of_wide(units: Wide, scale: u32) -> Self {
        Self { is_negative: units.is_negative(), units: units.magnitude(), scale }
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
        let divisor = Self { is_negative: false, units: divisor, scale: 0 };
        let scale = quotient_scale(self.leading(), divisor.leading()).max(self.scale as i32) as u32;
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
