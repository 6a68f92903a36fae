//! Numerics to and from integers, floats and text. Each is exact, or gives `None`.
//!
//! The server goes through `strtod` and `printf`. Their results are correctly rounded, so integer arithmetic
//! gives the same. The parser of `core` would too, but it links a panic.

use super::division::{Finite, Rounding, divide, power_of_ten};
use super::value::Numeric;

/// The bits of a double's fraction, and the stored exponent of 1.0.
const FRACTION_BITS: i32 = 52;
const BIAS: i32 = 1023;
/// Five to this power is the last that fits 63 bits.
const MOST_FIVES: i32 = 27;
/// Ten to this power is the last that fits 63 bits.
const MOST_TENS: i32 = 18;

/// Ten to a power is five to it, times two to it.
#[inline(always)]
fn power_of_five(exponent: i32) -> Option<u128> {
    power_of_ten(exponent)?.checked_shr(exponent as u32)
}

#[inline(always)]
fn shifted(value: u128, bits: i32) -> Option<u128> {
    value.checked_shl(bits as u32).filter(|_| bits as u32 <= value.leading_zeros())
}

impl Numeric {
    #[inline(always)]
    pub(crate) fn to_integer(self) -> Option<i64> {
        Finite::of(self)?.rounded(0, Rounding::Nearest)?.numeric()?.parts().0.try_into().ok()
    }

    /// The nearest double, or with `is_single` the nearest single.
    #[inline(always)]
    pub(crate) fn to_float(self, is_single: bool) -> Option<f64> {
        let Finite { is_negative, magnitude, scale } = Finite::of(self)?;
        let value = if !is_single && magnitude >> f64::MANTISSA_DIGITS == 0 && scale <= MOST_TENS {
            // Both are doubles as they stand, so only the division rounds.
            magnitude as i64 as f64 / power_of_ten(scale)? as i64 as f64
        } else {
            nearest_float(magnitude, scale, is_single)?
        };
        Some(if is_negative { -value } else { value })
    }

    /// A float to so many significant digits, without trailing zeros after the point.
    pub(crate) fn from_float(value: f64, digits: i32) -> Option<Self> {
        if value.is_nan() {
            return Some(Self::NAN);
        }
        if value.is_infinite() {
            return Some(if value < 0.0 { Self::NEGATIVE_INFINITY } else { Self::INFINITY });
        }
        if value == 0.0 {
            return Some(Self::ZERO);
        }
        // This is wrong for subnormal numbers, whose scale is far out of reach.
        let bits = value.abs().to_bits();
        let mantissa = u128::from((1 << FRACTION_BITS) + bits % (1 << FRACTION_BITS));
        let top_bit = (bits >> FRACTION_BITS) as i32 - BIAS;
        // 78913 / 2^18 is the logarithm of two. The number's own is that of its top bit, or one more.
        let mut scale = digits - 1 - ((top_bit * 78913) >> 18);
        let mut magnitude = units_at(mantissa, top_bit - FRACTION_BITS, scale)?;
        if magnitude > power_of_ten(digits)? {
            scale -= 1;
            magnitude = units_at(mantissa, top_bit - FRACTION_BITS, scale)?;
        }
        let mut magnitude = u64::try_from(magnitude).ok()?;
        while scale > 0 && magnitude.is_multiple_of(10) {
            magnitude /= 10;
            scale -= 1;
        }
        Finite { is_negative: value < 0.0, magnitude: magnitude.into(), scale }.numeric()
    }

    /// Reads the likes of `-12`, `1.50`, `.5` and `1e-3`, which every version of the server reads alike.
    #[inline(always)]
    pub(crate) fn parse(text: &[u8]) -> Option<Self> {
        let (is_negative, text) = sign_of(text);
        let (whole, whole_digits, mut rest) = digits_of(text)?;
        let mut decimal = Finite { is_negative, magnitude: whole.into(), scale: 0 };
        if let [b'.', after @ ..] = rest {
            let fraction;
            (fraction, decimal.scale, rest) = digits_of(after)?;
            decimal.magnitude =
                u128::from(whole) * u128::from(power_of_ten(decimal.scale)? as u64) + u128::from(fraction);
        }
        if whole_digits + decimal.scale == 0 {
            return None;
        }
        match rest {
            [] => {}
            [b'e' | b'E', exponent @ ..] => decimal.scale -= i32::from(i8::try_from(parse_integer(exponent)?).ok()?),
            _ => return None,
        }
        decimal.numeric()
    }
}

/// Reads digits, with or without a sign.
#[inline(always)]
pub(crate) fn parse_integer(text: &[u8]) -> Option<i64> {
    let (is_negative, text) = sign_of(text);
    let (magnitude, 1.., []) = digits_of(text)? else { return None };
    if is_negative { 0i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
}

#[inline(always)]
fn sign_of(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// The number that the leading digits make, how many they are, and what follows. Nineteen always fit.
#[inline(always)]
fn digits_of(mut text: &[u8]) -> Option<(u64, i32, &[u8])> {
    let mut number = 0u64;
    let mut count = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        number = number.wrapping_mul(10).wrapping_add((digit - b'0').into());
        count += 1;
        text = rest;
    }
    (count <= MOST_TENS + 1).then_some((number, count, text))
}

/// Divides to at least 64 bits. With its last bit set where there is a remainder, the quotient rounds as the
/// exact one does.
fn nearest_float(magnitude: u128, scale: i32, is_single: bool) -> Option<f64> {
    let shift = magnitude.leading_zeros().checked_sub(1).filter(|_| scale <= MOST_FIVES)? as i32;
    let (quotient, remainder) = divide(shifted(magnitude, shift)?, power_of_five(scale)?)?;
    let quotient = quotient | u128::from(remainder != 0);
    let rounded = if is_single { (quotient as f32).into() } else { quotient as f64 };
    Some(rounded * f64::from_bits(((BIAS - shift - scale) as u64) << FRACTION_BITS))
}

/// `mantissa` times two to the `exponent`, as units at a scale. A tie goes to the even.
fn units_at(mantissa: u128, exponent: i32, scale: i32) -> Option<u128> {
    let twos = exponent + scale;
    let dividend = shifted(mantissa.checked_mul(power_of_five(scale.max(0))?)?, twos.max(0))?;
    let divisor = shifted(power_of_five((-scale).max(0))?, (-twos).max(0))?;
    let (quotient, remainder) = divide(dividend, divisor)?;
    let rest = divisor - remainder;
    Some(quotient + u128::from(remainder > rest || (remainder == rest && quotient % 2 == 1)))
}
