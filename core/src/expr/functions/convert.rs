//! Casts to numbers and booleans, from each other, from text and from `jsonb`.

use super::cast::{widen, widened};
use crate::error::{Error, Result};
use crate::expr::function::{Call, Inputs, Kernel, Prepared, Scalar, each, each_numeric};
use crate::numeric::{Numeric, parse_integer};
use crate::tuple::Datum;
use crate::tuple::jsonb::{FALSE, Item, NUMERIC, TRUE};
use crate::types::{Family, Type};
use crate::vector::{Bytes, Outcome, Output};

/// No number that the kernels take is longer, as text or in `jsonb`. So no loop here needs charging.
pub(super) const LONGEST_NUMBER: usize = 128;

macro_rules! cast_to {
    ($to:expr) => {
        Scalar { result: |types| converted(types, $to), prepare: |inputs| prepare(inputs, $to) }
    };
}

impl Scalar {
    /// Any number, text or `jsonb` as `int2`. Text is undecided unless it is plain decimal notation.
    pub const TO_INT2: Self = cast_to!(Type::Int2);
    /// The same as `int4`, which takes a `bool` too.
    pub const TO_INT4: Self = cast_to!(Type::Int4);
    /// The same as `int8`.
    pub const TO_INT8: Self = cast_to!(Type::Int8);
    /// The same as `float4`.
    pub const TO_FLOAT4: Self = cast_to!(Type::Float4);
    /// The same as `float8`.
    pub const TO_FLOAT8: Self = cast_to!(Type::Float8);
    /// The same as `numeric`.
    pub const TO_NUMERIC: Self = cast_to!(Type::Numeric);
    /// An `int4`, text or `jsonb` as `bool`.
    pub const TO_BOOL: Self = cast_to!(Type::Bool);
}

fn converted(types: &[Type], to: Type) -> Result<Type> {
    let is_number = |ty: Type| matches!(ty.family(), Family::Integer | Family::Float | Family::Numeric);
    match (types, to) {
        ([Type::Text | Type::Bpchar | Type::Jsonb], _) | ([Type::Int4], Type::Bool) | ([Type::Bool], Type::Int4) => {
            Ok(to)
        }
        (&[from], _) if from != to && is_number(from) && is_number(to) => Ok(to),
        _ => Err(Error::mismatch(c"there is no such cast to a number or a boolean")),
    }
}

fn prepare(inputs: &Inputs<'_>, to: Type) -> Prepared {
    let from = inputs[0].ty;
    let kernel: Kernel = match from.family() {
        _ if to == Type::Bool => to_booleans,
        _ if widened(&[from], to).is_ok() => widen,
        Family::Bool => from_booleans,
        Family::Integer => narrow_integers,
        Family::Float => from_floats,
        Family::Numeric => from_numerics,
        Family::Text => from_text,
        _ => from_jsonb,
    };
    Prepared::plain(kernel)
}

fn from_booleans(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let truth = call.arguments[0].vector.bools()?;
    Ok(each(rows, call.output.words()?, |row| Some(truth >> row & 1)))
}

fn narrow_integers(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (words, to) = (call.arguments[0].vector.words()?, call.result);
    Ok(each(rows, call.output.words()?, |row| to.integer_datum(words[row] as i64)))
}

fn from_floats(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (from, to) = (call.arguments[0].ty, call.result);
    let words = call.arguments[0].vector.words()?;
    let value = |row: usize| from.float(words[row]);
    Ok(match to {
        Type::Numeric => {
            let digits = if from == Type::Float4 { f32::DIGITS } else { f64::DIGITS } as i32;
            each_numeric(rows, call.output.numerics()?, |row| Numeric::from_float(value(row), digits))
        }
        Type::Float4 => each(rows, call.output.words()?, |row| single(value(row))),
        _ => each(rows, call.output.words()?, |row| {
            let rounded = libm::rint(value(row));
            let fits = (i64::MIN as f64..-(i64::MIN as f64)).contains(&rounded);
            to.integer_datum(rounded as i64).filter(|_| fits)
        }),
    })
}

/// `None` if it overflows or underflows.
#[inline(always)]
fn single(value: f64) -> Option<Datum> {
    let single = value as f32;
    let is_kept = single.is_infinite() == value.is_infinite() && (single == 0.0) == (value == 0.0);
    is_kept.then(|| Type::Float4.float_datum(value))
}

/// Stores each row's number as a number of any type.
#[inline(always)]
fn store(
    rows: u64,
    output: &mut Output<'_>,
    to: Type,
    number_of: impl Fn(usize) -> Option<Numeric>,
) -> Result<Outcome> {
    if to == Type::Numeric {
        return Ok(each_numeric(rows, output.numerics()?, number_of));
    }
    Ok(each(rows, output.words()?, |row| {
        let number = number_of(row)?;
        if to.family() == Family::Integer {
            return to.integer_datum(number.to_integer()?);
        }
        Some(to.float_datum(number.to_float(to == Type::Float4)?))
    }))
}

fn from_numerics(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let numerics = call.arguments[0].vector.numerics()?;
    store(rows, &mut call.output, call.result, |row| Some(numerics.get(row)))
}

#[inline(always)]
fn short_contents<'v>(bytes: &Bytes<'v>, row: usize) -> Option<&'v [u8]> {
    bytes.get(row).filter(|contents| contents.len() <= LONGEST_NUMBER)
}

fn from_text(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (text, to) = (call.arguments[0].vector.bytes()?, call.result);
    let trimmed = |row| short_contents(text, row).map(<[u8]>::trim_ascii);
    if to.family() == Family::Integer {
        return Ok(each(rows, call.output.words()?, |row| to.integer_datum(parse_integer(trimmed(row)?)?)));
    }
    store(rows, &mut call.output, to, |row| {
        let text = trimmed(row)?;
        let number = Numeric::parse(text)?;
        // Only a float has a negative zero.
        let loses_sign = to != Type::Numeric && number.parts().0 == 0 && text.starts_with(b"-");
        (!loses_sign).then_some(number)
    })
}

fn from_jsonb(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let values = call.arguments[0].vector.bytes()?;
    store(rows, &mut call.output, call.result, |row| {
        Item::root(short_contents(values, row)?).filter(|item| item.kind == NUMERIC)?.numeric()
    })
}

fn to_booleans(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let argument = &call.arguments[0];
    if argument.ty == Type::Int4 {
        let words = argument.vector.words()?;
        return Ok(Outcome::of_each(rows, |row| Some(words[row] != 0)));
    }
    let values = argument.vector.bytes()?;
    Ok(Outcome::of_each(rows, |row| {
        let contents = short_contents(values, row)?;
        if argument.ty != Type::Jsonb {
            return parse_boolean(contents.trim_ascii());
        }
        match Item::root(contents)?.kind {
            TRUE => Some(true),
            FALSE => Some(false),
            _ => None,
        }
    }))
}

/// The server takes any start of a word that no other word shares.
fn parse_boolean(text: &[u8]) -> Option<bool> {
    let (word, truth): (&[u8], _) = match text {
        [b't' | b'T', ..] => (b"true", true),
        [b'f' | b'F', ..] => (b"false", false),
        [b'y' | b'Y', ..] => (b"yes", true),
        [b'n' | b'N', ..] => (b"no", false),
        [_, b'n' | b'N'] => (b"on", true),
        [_, _, ..] => (b"off", false),
        [b'1'] => (b"1", true),
        [b'0'] => (b"0", false),
        _ => return None,
    };
    word.get(..text.len())?.eq_ignore_ascii_case(text).then_some(truth)
}
