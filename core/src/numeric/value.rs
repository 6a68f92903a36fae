//! `numeric` values short enough for machine arithmetic.
//!
//! A stored value is a header with sign, display scale and weight, then digits in base 10000.

use core::cmp::Ordering;

use super::{Decimal, NumericBuffer};
use crate::error::{Error, Result};

// The header's top bits.
pub(super) const SHORT: u16 = 0x8000;
pub(super) const SHORT_NEGATIVE: u16 = 0x2000;
pub(super) const LONG_NEGATIVE: u16 = 0x4000;
const KIND: u16 = 0xc000;
const STORED_NAN: u16 = 0xc000;
const STORED_INFINITY: u16 = 0xd000;
const STORED_NEGATIVE_INFINITY: u16 = 0xf000;

pub(super) const BASE: u32 = 10_000;
const MAX_SCALE: u8 = 36;
/// The `scale` of the values that are no numbers; their `units` give their order.
const SPECIAL: u8 = u8::MAX;

pub(super) static POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// A `numeric` of up to 36 significant digits and a display scale of up to 36, NaN or an infinity.
///
/// `==` tells `1.0` from `1.00`, as the output would. [`Numeric::compare`] is SQL's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeric {
    units: i128,
    scale: u8,
}

impl Numeric {
    /// Equal to itself, and above every other value.
    pub const NAN: Self = Self { units: 2, scale: SPECIAL };
    /// Above every number.
    pub const INFINITY: Self = Self { units: 1, scale: SPECIAL };
    /// Below every number.
    pub const NEGATIVE_INFINITY: Self = Self { units: -1, scale: SPECIAL };
    pub(crate) const ZERO: Self = Self { units: 0, scale: 0 };

    /// `units` divided by ten to the power of `scale`, shown with `scale` decimals.
    #[inline(always)]
    pub const fn new(units: i128, scale: u8) -> Option<Self> {
        if scale <= MAX_SCALE { Some(Self { units, scale }) } else { None }
    }

    /// The units and the scale of a finite value.
    #[inline(always)]
    pub const fn finite(self) -> Option<(i128, u8)> {
        if self.scale == SPECIAL { None } else { Some((self.units, self.scale)) }
    }

    /// Its two fields, for a state to keep.
    #[inline(always)]
    pub(crate) const fn parts(self) -> (i128, u8) {
        (self.units, self.scale)
    }

    #[inline(always)]
    pub(crate) const fn from_parts(units: i128, scale: u8) -> Self {
        Self { units, scale }
    }

    /// Reads the contents of a stored value; `None` if it is too long for this type.
    pub fn decode(contents: &[u8]) -> Result<Option<Self>> {
        Ok(match Stored::parse(contents)? {
            Stored::Special(special) => Some(special),
            Stored::Finite { negative, scale, weight, digits } => Self::from_digits(negative, scale, weight, digits),
        })
    }

    fn from_digits(negative: bool, scale: i32, weight: i32, digits: &[[u8; 2]]) -> Option<Self> {
        let mut units = 0i128;
        for (index, &digit) in digits.iter().enumerate() {
            let digit = i32::from(u16::from_le_bytes(digit));
            let exponent = 4 * (weight - i32::try_from(index).ok()?) + scale;
            let power = *POWERS_OF_TEN.get(exponent.unsigned_abs() as usize)?;
            let worth = if exponent >= 0 {
                power.checked_mul(digit.into())?
            } else {
                // The last digit reaches past the scale, with zeros there.
                let power = i32::try_from(power).ok()?;
                digit.checked_div(power).filter(|quotient| quotient * power == digit)?.into()
            };
            units = units.checked_add(worth)?;
        }
        Self::new(if negative { -units } else { units }, scale.try_into().ok()?)
    }

    /// [`Numeric::decode`] without branches, for the usual value: a short header and up to four
    /// digits, which are the top `count` quarters of `digits`. `None` says only that this will not do.
    ///
    /// The digits are read as one integer, which is then brought to the scale: decimals of the last
    /// digit that lie past the scale are dropped, or zeros are added if it ends before the scale.
    ///
    /// | Value | Digits | Weight | Scale | `places` | `leading` | `last` | `zeros` | Units |
    /// |---|---|--:|--:|--:|--:|--:|--:|--:|
    /// | 12345.67 | 1, 2345, 6700 | 1 | 2 | 2 | 12345 | 67 | 0 | 1234567 |
    /// | 50000.00 | 5 | 1 | 2 | 10 | 0 | 5 | 6 | 5000000 |
    #[inline(always)]
    pub(crate) fn decode_usual(header: u16, digits: u64, count: u32) -> Option<Self> {
        /// Multiplying by these and dropping 32 bits divides a digit by 1000, 100, 10 and 1.
        static RECIPROCALS: [u64; 4] = [4_294_968, 42_949_673, 429_496_730, 1 << 32];
        const EACH_QUARTER: u64 = 0x0001_0001_0001_0001;
        const TOP_BITS: u64 = 0x8000 * EACH_QUARTER;
        /// Adding this sets the top bit of a digit that is `BASE` or more, unless it was set before.
        const HEADROOM: u64 = (0x8000 - BASE as u64) * EACH_QUARTER;
        /// The largest power of ten in an `i64`.
        const MOST_ZEROS: usize = 18;

        let (negative, scale, weight) = short_header(header);
        // The lower quarters hold whatever stands before the digits. They become leading zeros.
        let digits = digits & !u64::MAX.unbounded_shr(count.wrapping_mul(16));
        let digit = |index: u32| digits >> (16 * index) & 0xffff;
        let too_large = (digits | digits.wrapping_add(HEADROOM)) & TOP_BITS;

        // The decimal places from the start of the last digit to the end of the scale.
        let places = 4 * (weight + 2 - count as i32) + scale;
        // Places count from 0 below. With none at all this wraps, and the value is not in reach.
        let last_place = places.wrapping_sub(1) as u32;
        let last_kept = (last_place as usize).min(3);

        let last = (digit(3) * RECIPROCALS[last_kept]) >> 32;
        let only_zeros_dropped = last * POWERS_OF_TEN[3 - last_kept] as u64 == digit(3);
        let leading = (digit(0) * u64::from(BASE) + digit(1)) * u64::from(BASE) + digit(2);
        let magnitude = (leading * POWERS_OF_TEN[last_kept + 1] as u64 + last) as i64;
        let signed = if negative { -magnitude } else { magnitude };
        let zeros = last_place as usize - last_kept;
        let power = POWERS_OF_TEN[zeros.min(MOST_ZEROS)] as i64;

        let in_reach = last_place <= 3 + MOST_ZEROS as u32;
        let usual = (header & KIND == SHORT) & (count <= 4) & (too_large == 0) & only_zeros_dropped & in_reach;
        Self::new(i128::from(signed) * i128::from(power), scale as u8).filter(|_| usual)
    }

    /// The contents of the stored value, as the server would make them.
    pub fn encode(self, buffer: &mut NumericBuffer) -> &[u8] {
        let header = match self {
            Self::NAN => STORED_NAN,
            Self::INFINITY => STORED_INFINITY,
            Self::NEGATIVE_INFINITY => STORED_NEGATIVE_INFINITY,
            Self { units, scale } => return Decimal::new(units, scale.into()).encode(buffer),
        };
        buffer.fill([header])
    }

    /// SQL's order: `1.0` equals `1.00`, and NaN equals NaN and is above infinity.
    #[inline(always)]
    pub fn compare(self, other: Self) -> Ordering {
        if self.scale == other.scale {
            return self.units.cmp(&other.units);
        }
        match (self.scale, other.scale) {
            (SPECIAL, _) => self.units.cmp(&0),
            (_, SPECIAL) => 0.cmp(&other.units),
            // Units that overflow at the larger scale are the larger in magnitude.
            (own, scale) if own < scale => {
                self.units_at(scale).map_or(self.units.cmp(&0), |units| units.cmp(&other.units))
            }
            (scale, _) => other.units_at(scale).map_or(0.cmp(&other.units), |units| self.units.cmp(&units)),
        }
    }

    /// The same number at the scale of `other`, if that is finite and not smaller.
    #[inline(always)]
    pub(crate) fn widened_like(self, other: Self) -> Option<Self> {
        self.finite().and(Self::new(self.units_at(other.scale)?, other.scale))
    }

    /// The units of a finite value at a scale that is not smaller, if they fit 64 bits.
    #[inline(always)]
    pub(crate) fn narrow_units_at(self, scale: u8) -> Option<i64> {
        self.finite()?;
        self.units_at(scale)?.try_into().ok()
    }

    /// The units at a scale that is not smaller.
    #[inline(always)]
    fn units_at(self, scale: u8) -> Option<i128> {
        multiply(self.units, *POWERS_OF_TEN.get(usize::from(scale.wrapping_sub(self.scale)))?)
    }

    /// Like the other operations, `None` if an operand is not finite or the result is too long.
    #[inline(always)]
    pub(crate) fn plus(self, other: Self) -> Option<Self> {
        let scale = self.scale.max(other.scale);
        if self.scale == other.scale {
            return Self::new(self.units.checked_add(other.units)?, scale);
        }
        Self::new(self.units_at(scale)?.checked_add(other.units_at(scale)?)?, scale)
    }

    #[inline(always)]
    pub(crate) fn minus(self, other: Self) -> Option<Self> {
        self.plus(Self { units: other.units.checked_neg()?, ..other })
    }

    #[inline(always)]
    pub(crate) fn times(self, other: Self) -> Option<Self> {
        Self::new(multiply(self.units, other.units)?, self.scale.checked_add(other.scale)?)
    }
}

impl From<i64> for Numeric {
    fn from(integer: i64) -> Self {
        Self { units: integer.into(), scale: 0 }
    }
}

/// A stored value, taken apart and checked.
pub(super) enum Stored<'a> {
    Special(Numeric),
    Finite { negative: bool, scale: i32, weight: i32, digits: &'a [[u8; 2]] },
}

impl<'a> Stored<'a> {
    pub(super) fn parse(contents: &'a [u8]) -> Result<Self> {
        const DAMAGED: Error = Error::damaged(c"a numeric value is malformed");
        let ([header, rest @ ..], []) = contents.as_chunks::<2>() else { return Err(DAMAGED) };
        let header = u16::from_le_bytes(*header);
        let ((negative, scale, weight), digits) = match (header, rest) {
            (STORED_NAN, _) => return Ok(Self::Special(Numeric::NAN)),
            (STORED_INFINITY, _) => return Ok(Self::Special(Numeric::INFINITY)),
            (STORED_NEGATIVE_INFINITY, _) => return Ok(Self::Special(Numeric::NEGATIVE_INFINITY)),
            _ if header & KIND == SHORT => (short_header(header), rest),
            // Zero has no digits, and no weight either. Four bytes of text, such as "50.5", would pass for it.
            (..SHORT, [weight]) if *weight != [0, 0] => return Err(DAMAGED),
            (..SHORT, [weight, digits @ ..]) => {
                ((header & LONG_NEGATIVE != 0, (header & !KIND).into(), i16::from_le_bytes(*weight).into()), digits)
            }
            _ => return Err(DAMAGED),
        };
        if digits.iter().any(|&digit| u32::from(u16::from_le_bytes(digit)) >= BASE) {
            return Err(DAMAGED);
        }
        Ok(Self::Finite { negative, scale, weight, digits })
    }
}

/// The sign, the scale and the weight. Below its kind the header has 1, 6 and 7 bits for them; the weight is signed.
#[inline(always)]
fn short_header(header: u16) -> (bool, i32, i32) {
    (header & SHORT_NEGATIVE != 0, i32::from(header >> 7 & 0x3f), i32::from((header << 9) as i16 >> 9))
}

#[inline(always)]
fn multiply(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}
