//! The order of stored numerics of any length.

use core::cmp::Ordering;

use super::Numeric;
use super::value::Stored;
use crate::error::Result;

impl Numeric {
    /// [`Numeric::compare`] for the contents of two stored values, however long they are.
    pub fn compare_stored(left: &[u8], right: &[u8]) -> Result<Ordering> {
        let (left, right) = (Stored::parse(left)?, Stored::parse(right)?);
        let (left_magnitude, right_magnitude) = (Magnitude::of(&left), Magnitude::of(&right));
        let (left_sign, right_sign) = (sign(&left, &left_magnitude), sign(&right, &right_magnitude));
        let by_magnitude = left_magnitude.compare(&right_magnitude);
        let is_negative = left_sign == Numeric::from(-1);
        Ok(left_sign.compare(right_sign).then(if is_negative { by_magnitude.reverse() } else { by_magnitude }))
    }
}

/// -1, 0 or 1 for a number. NaN and the infinities stand for themselves.
fn sign(stored: &Stored<'_>, magnitude: &Magnitude<'_>) -> Numeric {
    match *stored {
        Stored::Special(special) => special,
        Stored::Finite { .. } if magnitude.digits.is_empty() => Numeric::ZERO,
        Stored::Finite { negative, .. } => Numeric::from(if negative { -1 } else { 1 }),
    }
}

/// Digits without zeros at either end, and the weight of the first.
struct Magnitude<'a> {
    weight: i64,
    digits: &'a [[u8; 2]],
}

impl<'a> Magnitude<'a> {
    const ZERO: Self = Self { weight: i64::MIN, digits: &[] };

    fn of(stored: &Stored<'a>) -> Self {
        let &Stored::Finite { weight, mut digits, .. } = stored else { return Self::ZERO };
        let mut weight = i64::from(weight);
        while let [[0, 0], rest @ ..] = digits {
            digits = rest;
            weight -= 1;
        }
        while let [rest @ .., [0, 0]] = digits {
            digits = rest;
        }
        if digits.is_empty() { Self::ZERO } else { Self { weight, digits } }
    }

    fn compare(&self, other: &Self) -> Ordering {
        let value = |digit: &[u8; 2]| u16::from_le_bytes(*digit);
        self.weight.cmp(&other.weight).then_with(|| self.digits.iter().map(value).cmp(other.digits.iter().map(value)))
    }
}
