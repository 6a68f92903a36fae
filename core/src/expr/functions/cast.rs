//! Casts that cannot fail. They are all that [`Plan::cast`](crate::expr::Plan::cast) links.

use crate::error::{Error, Result};
use crate::expr::function::{Call, Inputs, Prepared, Scalar, each, each_numeric};
use crate::numeric::Numeric;
use crate::tuple::Datum;
use crate::types::{Family, HAS_NUMERIC, Type};
use crate::vector::Outcome;

const NO_SUCH_CAST: Error = Error::mismatch(c"only widening casts between numbers are supported");

macro_rules! widening_to {
    ($to:expr) => {
        Scalar { result: |types| widened(types, $to), prepare: |_: &Inputs<'_>| Prepared::plain(widen) }
    };
}

impl Scalar {
    pub(in crate::expr) fn widening_to(to: Type) -> Result<Self> {
        match to {
            Type::Int4 => Ok(widening_to!(Type::Int4)),
            Type::Int8 => Ok(widening_to!(Type::Int8)),
            Type::Float4 => Ok(widening_to!(Type::Float4)),
            Type::Float8 => Ok(widening_to!(Type::Float8)),
            Type::Numeric => Ok(widening_to!(Type::Numeric)),
            _ => Err(NO_SUCH_CAST),
        }
    }
}

pub(super) fn widened(types: &[Type], to: Type) -> Result<Type> {
    let &[from] = types else { return Err(NO_SUCH_CAST) };
    let is_number = matches!(from.family(), Family::Integer | Family::Float);
    let widens =
        if from.family() == to.family() { from.length() < to.length() } else { from.family() == Family::Integer };
    if is_number && widens { Ok(to) } else { Err(NO_SUCH_CAST) }
}

pub(super) fn widen(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let words = call.arguments[0].vector.words()?;
    if HAS_NUMERIC && call.result == Type::Numeric {
        return Ok(each_numeric(rows, call.output.numerics()?, |row| Some(Numeric::from(words[row] as i64))));
    }
    let output = call.output.words()?;
    Ok(match (call.arguments[0].ty, call.result) {
        (Type::Float4, _) => each(rows, output, |row| Some(Type::Float4.float(words[row]).to_bits())),
        (_, Type::Float4) => each(rows, output, |row| Some((words[row] as i64 as f32).to_bits() as i32 as Datum)),
        (_, Type::Float8) => each(rows, output, |row| Some((words[row] as i64 as f64).to_bits())),
        _ => each(rows, output, |row| Some(words[row])),
    })
}
