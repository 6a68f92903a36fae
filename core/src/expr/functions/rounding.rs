//! Absolute values, and the ways to round.

use crate::error::{Error, Result};
use crate::expr::function::{Call, Prepared, Scalar, each, each_numeric};
use crate::numeric::Rounding;
use crate::types::{Family, Type};
use crate::vector::Outcome;

macro_rules! rounding {
    ($rounding:expr, $float:expr) => {
        Scalar {
            result: rounded_type,
            prepare: |inputs| match inputs[0].ty {
                Type::Numeric => Prepared::plain(|call, rows| round_numerics(call, rows, $rounding)),
                _ => Prepared::plain(|call, rows| round_floats(call, rows, $float)),
            },
        }
    };
}

impl Scalar {
    /// `abs` of an integer, a float or a numeric.
    pub const ABS: Self = Self {
        result: |types| (Self::NEGATE.result)(types).map_err(|_| Error::mismatch(c"abs takes one number")),
        prepare: |_| Prepared::plain(absolute),
    };
    /// `round` of a `float8` or a `numeric`. A `numeric` may be followed by its decimals, as `int4`.
    pub const ROUND: Self = rounding!(Rounding::Nearest, libm::rint);
    /// `trunc`, likewise.
    pub const TRUNC: Self = rounding!(Rounding::TowardsZero, libm::trunc);
    /// `floor`, likewise.
    pub const FLOOR: Self = rounding!(Rounding::Down, libm::floor);
    /// `ceil`, likewise.
    pub const CEIL: Self = rounding!(Rounding::Up, libm::ceil);
    /// A `numeric` as `numeric(precision, scale)`. The second argument is the server's type modifier, as `int4`.
    pub const LIMIT_NUMERIC: Self = Self {
        result: |types| match types {
            [Type::Numeric, Type::Int4] => Ok(Type::Numeric),
            _ => Err(Error::mismatch(c"a numeric is limited by a type modifier, which is an int4")),
        },
        prepare: |_| Prepared::plain(limit_numerics),
    };
}

fn rounded_type(types: &[Type]) -> Result<Type> {
    match *types {
        [ty @ (Type::Float8 | Type::Numeric)] | [ty @ Type::Numeric, Type::Int4] => Ok(ty),
        _ => Err(Error::mismatch(c"rounding takes a float8, or a numeric with or without its decimals")),
    }
}

fn absolute(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let ty = call.result;
    if ty == Type::Numeric {
        let numerics = call.arguments[0].vector.numerics()?;
        return Ok(each_numeric(rows, call.output.numerics()?, |row| numerics.get(row).absolute()));
    }
    let (words, output) = (call.arguments[0].vector.words()?, call.output.words()?);
    if ty.family() == Family::Integer {
        return Ok(each(rows, output, |row| ty.integer_datum((words[row] as i64).checked_abs()?)));
    }
    // A datum is sign-extended, so the sign is the type's top bit and all above it.
    let sign = u64::MAX << (8 * ty.length() - 1);
    Ok(each(rows, output, |row| Some(words[row] & !sign)))
}

#[inline(always)]
fn round_floats(call: &mut Call<'_>, rows: u64, round: impl Fn(f64) -> f64) -> Result<Outcome> {
    let words = call.arguments[0].vector.words()?;
    Ok(each(rows, call.output.words()?, |row| Some(round(f64::from_bits(words[row])).to_bits())))
}

#[inline(never)]
fn round_numerics(call: &mut Call<'_>, rows: u64, rounding: Rounding) -> Result<Outcome> {
    let [number, decimals, ..] = &call.arguments;
    let numerics = number.vector.numerics()?;
    let decimals = if decimals.ty == Type::Int4 { Some(decimals.vector.words()?) } else { None };
    Ok(each_numeric(rows, call.output.numerics()?, |row| {
        numerics.get(row).rounded(decimals.map_or(0, |decimals| decimals[row] as i32), rounding)
    }))
}

fn limit_numerics(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    /// Every modifier is this much larger than what it says. A smaller one sets no limit.
    const MODIFIER_BASE: i32 = 4;
    let (numerics, modifiers) = (call.arguments[0].vector.numerics()?, call.arguments[1].vector.words()?);
    Ok(each_numeric(rows, call.output.numerics()?, |row| {
        let modifier = modifiers[row] as i32;
        if modifier < MODIFIER_BASE {
            return Some(numerics.get(row));
        }
        // The precision is the upper half, and the scale is the low 11 bits, with a sign.
        let limits = modifier - MODIFIER_BASE;
        numerics.get(row).limited(limits >> 16, limits << 21 >> 21)
    }))
}
