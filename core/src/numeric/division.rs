//! Dividing and rounding numerics. Each gives `None` where the server fails, or 128 bits are too few.

use super::quotient_scale;
use super::value::{Numeric, POWERS_OF_TEN};

/// Which way a number goes that lies between two results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    /// A tie goes away from zero for a numeric, and to the even result for a float.
    Nearest,
    TowardsZero,
    Down,
    Up,
}

#[inline(always)]
pub(super) fn power_of_ten(exponent: i32) -> Option<u128> {
    POWERS_OF_TEN.get(usize::try_from(exponent).ok()?).map(|&power| power as u128)
}

/// The quotient and the remainder. Most operands fit 64 bits, where one instruction gives both.
#[inline(always)]
pub(super) fn divide(dividend: u128, divisor: u128) -> Option<(u128, u128)> {
    if let (Ok(dividend), Ok(divisor)) = (u64::try_from(dividend), u64::try_from(divisor)) {
        return Some((dividend.checked_div(divisor)?.into(), dividend.checked_rem(divisor)?.into()));
    }
    let quotient = dividend.checked_div(divisor)?;
    Some((quotient, dividend - quotient * divisor))
}

/// A finite number, taken apart.
#[derive(Clone, Copy)]
pub(super) struct Finite {
    pub(super) is_negative: bool,
    pub(super) magnitude: u128,
    /// It may be negative, and then stands for zeros before the point.
    pub(super) scale: i32,
}

impl Finite {
    #[inline(always)]
    pub(super) fn of(numeric: Numeric) -> Option<Self> {
        let (units, scale) = numeric.finite()?;
        Some(Self { is_negative: units < 0, magnitude: units.unsigned_abs(), scale: scale.into() })
    }

    #[inline(always)]
    pub(super) fn numeric(self) -> Option<Numeric> {
        let magnitude = i128::try_from(self.magnitude_at(self.scale.max(0))?).ok()?;
        Numeric::new(if self.is_negative { -magnitude } else { magnitude }, self.scale.max(0).try_into().ok()?)
    }

    /// The magnitude at a scale that is not smaller.
    #[inline(always)]
    pub(super) fn magnitude_at(self, scale: i32) -> Option<u128> {
        if scale == self.scale {
            return Some(self.magnitude);
        }
        self.magnitude.checked_mul(power_of_ten(scale.checked_sub(self.scale)?)?)
    }

    #[inline(always)]
    fn divided(self, divisor: u128, rounding: Rounding) -> Option<u128> {
        let (quotient, remainder) = divide(self.magnitude, divisor)?;
        let goes_away_from_zero = match rounding {
            Rounding::Nearest => remainder >= divisor - remainder,
            Rounding::TowardsZero => false,
            Rounding::Down => remainder != 0 && self.is_negative,
            Rounding::Up => remainder != 0 && !self.is_negative,
        };
        Some(quotient + u128::from(goes_away_from_zero))
    }

    #[inline(always)]
    pub(super) fn rounded(self, scale: i32, rounding: Rounding) -> Option<Self> {
        let magnitude = if scale >= self.scale {
            self.magnitude_at(scale)?
        } else {
            self.divided(power_of_ten(self.scale.checked_sub(scale)?)?, rounding)?
        };
        Some(Self { magnitude, scale, ..self })
    }

    /// The weight and the value of the first digit in the server's base, 10000. Both are 0 for zero.
    #[inline(always)]
    fn leading(self) -> Option<(i32, u128)> {
        let Some(top_bit) = self.magnitude.checked_ilog2() else { return Some((0, 0)) };
        // 1233 / 4096 is just below the logarithm of two, so this is the logarithm or one more.
        let estimate = ((top_bit as i32 + 1) * 1233) >> 12;
        let logarithm = estimate - i32::from(self.magnitude < power_of_ten(estimate)?);
        let weight = (logarithm - self.scale).div_euclid(4);
        Some((weight, self.rounded(-4 * weight, Rounding::TowardsZero)?.magnitude))
    }
}

impl Numeric {
    /// To the scale that the server chooses.
    #[inline(always)]
    pub(crate) fn over(self, divisor: Self) -> Option<Self> {
        let (a, b) = (Finite::of(self)?, Finite::of(divisor)?);
        let scale = quotient_scale(a.leading()?, b.leading()?).max(a.scale).max(b.scale);
        let magnitude = a.rounded(scale + b.scale, Rounding::Nearest)?.divided(b.magnitude, Rounding::Nearest)?;
        Finite { is_negative: a.is_negative != b.is_negative, magnitude, scale }.numeric()
    }

    #[inline(always)]
    pub(crate) fn modulo(self, divisor: Self) -> Option<Self> {
        let (a, b) = (Finite::of(self)?, Finite::of(divisor)?);
        let scale = a.scale.max(b.scale);
        let (_, magnitude) = divide(a.magnitude_at(scale)?, b.magnitude_at(scale)?)?;
        Finite { magnitude, scale, ..a }.numeric()
    }

    #[inline(always)]
    pub(crate) fn absolute(self) -> Option<Self> {
        let (units, scale) = self.parts();
        Some(Self::from_parts(units.checked_abs()?, scale))
    }

    /// To so many decimals, which may be more than it has, or fewer than none.
    #[inline(always)]
    pub(crate) fn rounded(self, decimals: i32, rounding: Rounding) -> Option<Self> {
        let Some(decimal) = Finite::of(self) else { return Some(self) };
        decimal.rounded(decimals, rounding)?.numeric()
    }

    /// As a `numeric(precision, scale)`.
    #[inline(always)]
    pub(crate) fn limited(self, precision: i32, scale: i32) -> Option<Self> {
        if self == Self::NAN {
            return Some(self);
        }
        let rounded = Finite::of(self)?.rounded(scale, Rounding::Nearest)?;
        let fits = power_of_ten(precision).is_none_or(|limit| rounded.magnitude < limit);
        rounded.numeric().filter(|_| fits)
    }
}
