//! Bitwise operators on integers.

use crate::error::{Error, Result};
use crate::expr::function::{Call, Prepared, Scalar, each};
use crate::types::{Family, Type};
use crate::vector::Outcome;

macro_rules! bitwise {
    ($operator:tt) => {
        Scalar { result: same_integers, prepare: |_| Prepared::plain(|call, rows| combine(call, rows, |a, b| a $operator b)) }
    };
}

impl Scalar {
    /// `&` of two integers of one type.
    pub const BIT_AND: Self = bitwise!(&);
    /// `|`, likewise.
    pub const BIT_OR: Self = bitwise!(|);
    /// `#`, likewise.
    pub const BIT_XOR: Self = bitwise!(^);
}

fn same_integers(types: &[Type]) -> Result<Type> {
    match *types {
        [a, b] if a == b && a.family() == Family::Integer => Ok(a),
        _ => Err(Error::mismatch(c"a bitwise operator takes two integers of one type")),
    }
}

#[inline(always)]
fn combine(call: &mut Call<'_>, rows: u64, operate: impl Fn(u64, u64) -> u64) -> Result<Outcome> {
    let (a, b) = (call.arguments[0].vector.words()?, call.arguments[1].vector.words()?);
    Ok(each(rows, call.output.words()?, |row| Some(operate(a[row], b[row]))))
}
