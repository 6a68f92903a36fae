//! Floats. The digits are zmij's: the fewest that read back as the same float.
//!
//! The server differs from it in two ways. It has its own layout, that of C's `%g`. And it never prints a
//! decimal that lies exactly midway between two floats, although that would read back right: its `1e23` is
//! `9.999999999999999e+22`.

use super::Text;
use crate::invariant::Invariant;

/// `digits` times ten to the power of `exponent`.
#[derive(Clone, Copy)]
struct Decimal {
    digits: u64,
    exponent: i32,
}

/// `mantissa` times two to the power of `exponent`. Its neighbours' mantissas differ by one.
#[derive(Clone, Copy)]
struct Binary {
    mantissa: u64,
    exponent: i32,
}

macro_rules! put_float {
    ($name:ident, $float:ty, plain below $limit:literal) => {
        pub(super) fn $name(value: $float, text: &mut Text<'_>) {
            if value.is_nan() {
                return text.put(b"NaN");
            }
            if value.is_sign_negative() {
                text.byte(b'-');
            }
            let value = value.abs();
            if value.is_infinite() {
                return text.put(b"Infinity");
            }
            let mut buffer = zmij::Buffer::new();
            let shortest = buffer.format_finite(value).as_bytes();
            // In this range both write no exponent, and no midpoint is short enough to be chosen.
            if value == 0.0 || (1e-4..$limit).contains(&value) {
                return text.bytes(shortest.strip_suffix(b".0").unwrap_or(shortest));
            }
            const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
            const BIAS: i32 = <$float>::MAX_EXP - 1 + FRACTION_BITS as i32;
            // This is wrong for subnormal numbers, which are far too small to have a short midpoint.
            let bits = u64::from(value.to_bits());
            let mantissa = (1 << FRACTION_BITS) + bits % (1 << FRACTION_BITS);
            let binary = Binary { mantissa, exponent: (bits >> FRACTION_BITS) as i32 - BIAS };
            let decimal = Decimal::parse(shortest);
            binary.instead_of_midpoint(decimal).unwrap_or(decimal).put_with_exponent(text);
        }
    };
}

put_float!(put_float4, f32, plain below 1e6);
put_float!(put_float8, f64, plain below 1e15);

impl Decimal {
    /// Reads the likes of `1200000.0`, `0.00005` and `1.5e-7`.
    fn parse(text: &[u8]) -> Self {
        let mut parts = text.split(|&byte| byte == b'e');
        let significand = parts.next().unwrap_or(&[]);
        let exponent = parts.next().unwrap_or(&[]);
        let decimals = significand.split(|&byte| byte == b'.').nth(1).map_or(0, <[u8]>::len);
        let power = number_in(exponent) as i32;
        let power = if exponent.first() == Some(&b'-') { -power } else { power };
        Self { digits: number_in(significand), exponent: power - decimals as i32 }.without_trailing_zeros()
    }

    fn without_trailing_zeros(mut self) -> Self {
        while self.digits != 0 && self.digits.is_multiple_of(10) {
            self.digits /= 10;
            self.exponent += 1;
        }
        self
    }

    /// As `1.5e+20` or `5e-05`.
    fn put_with_exponent(self, text: &mut Text<'_>) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.digits).as_bytes();
        let (&first, rest) = digits.split_first().or_fallback((&b'0', &[]));
        text.byte(first);
        if !rest.is_empty() {
            text.byte(b'.');
            text.bytes(rest);
        }
        let power = self.exponent + rest.len() as i32;
        text.put(if power < 0 { b"e-" } else { b"e+" });
        if power.abs() < 10 {
            text.byte(b'0');
        }
        text.integer(power.abs().into());
    }
}

fn number_in(text: &[u8]) -> u64 {
    text.iter().filter(|byte| byte.is_ascii_digit()).fold(0, |number, digit| number * 10 + u64::from(digit - b'0'))
}

impl Binary {
    /// If `shortest` is the midpoint to a neighbour: the shortest decimal that is nearer than that.
    ///
    /// A midpoint is an odd number below 2^54 times a power of two. To be shorter than the float it must end in
    /// zeros, so it is a whole number and that odd factor holds a five for each zero. 5^23 is the last that fits.
    fn instead_of_midpoint(self, shortest: Decimal) -> Option<Decimal> {
        if !(1..=23).contains(&shortest.exponent) || shortest.exponent >= self.exponent {
            return None;
        }
        for power in (0..=shortest.exponent).rev() {
            // Dividing all by 2^power leaves whole numbers that fit: steps of 10^power become 5^power.
            let step = core::num::NonZeroU128::new(5u128.pow(power as u32))?;
            let half_gap = 1u128.checked_shl((self.exponent - power - 1) as u32)?;
            let value = half_gap.checked_mul((2 * self.mantissa).into())?;
            let nearest = value.checked_add(step.get() / 2)? / step;
            let distance = (nearest * step.get()).abs_diff(value);
            if power == shortest.exponent && distance != half_gap {
                return None;
            }
            if distance < half_gap {
                return Some(Decimal { digits: nearest as u64, exponent: power }.without_trailing_zeros());
            }
        }
        None
    }
}
