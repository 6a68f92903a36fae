//! Stored numerics of any length as text.

use super::value::{Numeric, Stored};
use crate::error::Result;
use crate::invariant::Invariant;

static DIGIT_PAIRS: [[u8; 2]; 100] = {
    let mut pairs = [[0; 2]; 100];
    let mut number = 0;
    while number < 100 {
        pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    pairs
};

impl Numeric {
    /// Prints the contents of a stored value of any length as the server does, one ASCII byte at a time.
    pub fn print(contents: &[u8], mut emit: impl FnMut(u8)) -> Result<()> {
        Self::print_in_pieces(contents, |piece, length| piece.into_iter().take(length).for_each(&mut emit))
    }

    /// Like [`Numeric::print`], a stored digit at a time: `emit` gets four bytes and how many of them count.
    #[inline(always)]
    pub(crate) fn print_in_pieces(contents: &[u8], mut emit: impl FnMut([u8; 4], usize)) -> Result<()> {
        let (negative, scale, weight, digits) = match Stored::parse(contents)? {
            Stored::Finite { negative, scale, weight, digits } => (negative, scale, weight, digits),
            Stored::Special(special) => {
                let pieces: &[(&[u8; 4], usize)] = match special {
                    Self::NAN => &[(b"NaN ", 3)],
                    Self::INFINITY => &[(b"Infi", 4), (b"nity", 4)],
                    _ => &[(b"-Inf", 4), (b"init", 4), (b"y   ", 1)],
                };
                pieces.iter().for_each(|&(&piece, length)| emit(piece, length));
                return Ok(());
            }
        };
        // The digit that is worth `BASE` to this power. Those that are not stored are zero.
        let digit = |power: i32| digits.get((weight - power) as usize).map_or(0, |&digit| u16::from_le_bytes(digit));
        if negative {
            emit(*b"-   ", 1);
        }
        let highest = (1..weight + 1).rfind(|&power| digit(power) != 0).unwrap_or(0);
        let length = digit(highest).checked_ilog10().unwrap_or(0) + 1;
        // Shifting the text down drops its leading zeros.
        let first = u32::from_le_bytes(four_decimals(digit(highest))).wrapping_shr(8 * (4 - length));
        emit(first.to_le_bytes(), length as usize);
        (0..highest).rev().for_each(|power| emit(four_decimals(digit(power)), 4));
        if scale > 0 {
            emit(*b".   ", 1);
        }
        for index in 0..(scale + 3) / 4 {
            emit(four_decimals(digit(-1 - index)), (scale - 4 * index).min(4) as usize);
        }
        Ok(())
    }
}

/// A number below 100, with the leading zero that `itoa` cannot give.
#[inline(always)]
pub(crate) fn two_digits(number: u32) -> [u8; 2] {
    *DIGIT_PAIRS.get(number as usize).or_fallback(b"00")
}

#[inline(always)]
fn four_decimals(digit: u16) -> [u8; 4] {
    bytemuck::must_cast([two_digits((digit / 100).into()), two_digits((digit % 100).into())])
}
