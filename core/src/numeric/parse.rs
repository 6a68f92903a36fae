//! Text to stored numerics of any length.

use super::NumericBuffer;
use super::value::{LONG_NEGATIVE, Numeric, SHORT, SHORT_NEGATIVE};
use crate::error::{Error, Result};
use crate::memory::copy_front;

const NO_NUMBER: Error = Error::invalid(c"the text is not a number");
const OUT_OF_RANGE: Error = Error::limit(c"a numeric has at most 131072 digits before the point, and 16383 after it");
const NO_ROOM: Error = Error::too_small(c"the buffer is shorter than the numeric");
const MOST_DECIMALS: i64 = 16383;

impl Numeric {
    /// Turns text such as `-12.50`, `1e40`, `NaN` or `Infinity` into the contents of a stored value, of any length.
    ///
    /// It is shown with `scale` decimals, or else with as many as it has. It is never rounded: a digit past the
    /// scale is an error. Half the text's length and 8 bytes are always enough for `buffer`.
    pub fn parse_stored<'b>(text: &[u8], scale: Option<u16>, buffer: &'b mut [u8]) -> Result<&'b [u8]> {
        if let Some(special) = special(text) {
            let mut room = NumericBuffer::default();
            let contents = special.encode(&mut room);
            let copy = buffer.get_mut(..contents.len()).ok_or(NO_ROOM)?;
            copy_front(copy, contents);
            return Ok(copy);
        }
        let number = Written::read(text)?;
        let own_scale = (number.fraction.len() as i64 - number.exponent).max(0);
        let scale = scale.map_or(own_scale, i64::from);
        if number.digits().any(|(power, _)| power < -scale) {
            return Err(Error::mismatch(c"the number has more decimals than its scale"));
        }
        number.store(scale, buffer)
    }
}

fn special(text: &[u8]) -> Option<Numeric> {
    let (is_negative, word) = split_sign(text);
    if word.eq_ignore_ascii_case(b"infinity") || word.eq_ignore_ascii_case(b"inf") {
        return Some(if is_negative { Numeric::NEGATIVE_INFINITY } else { Numeric::INFINITY });
    }
    text.eq_ignore_ascii_case(b"nan").then_some(Numeric::NAN)
}

/// A finite number's text, taken apart.
struct Written<'t> {
    is_negative: bool,
    whole: &'t [u8],
    fraction: &'t [u8],
    exponent: i64,
}

impl<'t> Written<'t> {
    fn read(text: &'t [u8]) -> Result<Self> {
        let (is_negative, rest) = split_sign(text);
        let (whole, rest) = split_digits(rest);
        let (fraction, rest) = split_digits(rest.strip_prefix(b".").unwrap_or(rest));
        if whole.is_empty() && fraction.is_empty() {
            return Err(NO_NUMBER);
        }
        let exponent = match rest {
            [] => 0,
            [b'e' | b'E', exponent @ ..] => read_exponent(exponent)?,
            _ => return Err(NO_NUMBER),
        };
        Ok(Self { is_negative, whole, fraction, exponent })
    }

    /// Each digit but the zeros, from the left, after the power of ten that it counts.
    fn digits(&self) -> impl Iterator<Item = (i64, u16)> {
        let highest = self.whole.len() as i64 - 1 + self.exponent;
        let all = self.whole.iter().chain(self.fraction).enumerate();
        let valued = all.map(move |(place, &byte)| (highest - place as i64, u16::from(byte - b'0')));
        valued.filter(|&(_, digit)| digit != 0)
    }

    /// A stored digit holds four decimal ones, so ten to the power `p` lies in that of weight `floor(p / 4)`.
    fn store<'b>(&self, scale: i64, buffer: &'b mut [u8]) -> Result<&'b [u8]> {
        let weight = self.digits().next().map_or(0, |(power, _)| power.div_euclid(4));
        if weight > i16::MAX.into() || scale > MOST_DECIMALS {
            return Err(OUT_OF_RANGE);
        }
        let index_of = |power: i64| (weight - power.div_euclid(4)) as usize;
        let count = self.digits().last().map_or(0, |(power, _)| index_of(power) + 1);
        let sign = |bit| if self.is_negative && count != 0 { bit } else { 0 };
        // The short header has 6 bits for the scale, and below them 7 for the weight.
        let header: &[u16] = if scale < 64 && (-64..64).contains(&weight) {
            &[SHORT | sign(SHORT_NEGATIVE) | (scale as u16) << 7 | weight as u16 & 0x7f]
        } else {
            &[sign(LONG_NEGATIVE) | scale as u16, weight as u16]
        };
        let contents = buffer.get_mut(..2 * (header.len() + count)).ok_or(NO_ROOM)?;
        contents.fill(0);
        let words = contents.as_chunks_mut::<2>().0;
        words.iter_mut().zip(header).for_each(|(to, from)| *to = from.to_le_bytes());
        for (power, digit) in self.digits() {
            let word = words.get_mut(header.len() + index_of(power)).ok_or(NO_ROOM)?;
            let worth = digit * [1, 10, 100, 1000][(power & 3) as usize];
            *word = (u16::from_le_bytes(*word) + worth).to_le_bytes();
        }
        Ok(contents)
    }
}

fn read_exponent(text: &[u8]) -> Result<i64> {
    let (is_negative, digits) = split_sign(text);
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return Err(NO_NUMBER);
    }
    let append = |number: i32, &byte: &u8| number.checked_mul(10)?.checked_add((byte - b'0').into());
    let magnitude = i64::from(digits.iter().try_fold(0, append).ok_or(OUT_OF_RANGE)?);
    Ok(if is_negative { -magnitude } else { magnitude })
}

/// Whether there is a minus, and what follows the sign.
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    text.split_at_checked(count).unwrap_or((text, &[]))
}
