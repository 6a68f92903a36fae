//! Decimal numbers: the server's stored form, and all arithmetic on it.
//!
//! A [`Numeric`] is 128 bits of *units* and a *scale*, the count of its decimals. That serves rows. Sums need more
//! bits, and are [`Wide`]. A [`Decimal`] turns those into results.

mod big;
mod buffer;
mod casts;
mod decimal;
mod division;
mod lanes;
mod order;
mod parse;
pub(crate) mod text;
mod value;

pub(crate) use big::Wide;
pub use buffer::NumericBuffer;
pub(crate) use casts::parse_integer;
pub(crate) use decimal::Decimal;
pub(crate) use division::Rounding;
pub(crate) use lanes::ScaledReader;
pub use value::Numeric;

/// The scale that gives a quotient 16 significant decimal places, as the server estimates it.
///
/// Each side is the weight and the value of its first digit in base 10000. For 1 / 3 both weights are 0, and 1 is not
/// above 3, so the quotient's weight is taken to be -1 and its scale is 20.
#[inline(always)]
fn quotient_scale<Digit: Ord>(dividend: (i32, Digit), divisor: (i32, Digit)) -> i32 {
    const SIGNIFICANT_PLACES: i32 = 16;
    let weight = dividend.0 - divisor.0 - i32::from(dividend.1 <= divisor.1);
    SIGNIFICANT_PLACES - 4 * weight
}
