//! Arithmetic on integers, floats and numerics.

use super::narrow;
use crate::error::{Error, Result};
use crate::expr::function::{Call, Inputs, Kernel, Prepared, Scalar, each, each_numeric};
use crate::expr::language::Arithmetic;
use crate::mask::{bit, rows};
use crate::numeric::Numeric;
use crate::simd::with_lanes;
use crate::tuple::Datum;
use crate::types::{Family, HAS_NUMERIC, Type};
use crate::vector::{Outcome, is_sparse};

/// One operator's entry: its loops for integers, floats and numerics.
macro_rules! operator {
    ($integer:expr, $operator:expr, $numeric:expr) => {
        Scalar {
            result: wider_number,
            prepare: |inputs| {
                by_family(
                    inputs,
                    |call, rows| integers(call, rows, $operator, $integer),
                    |call, rows| floats(call, rows, $operator),
                    |call, rows| numerics(call, rows, $operator, $numeric),
                )
            },
        }
    };
}

impl Scalar {
    /// `+` of two integers, two floats or two numerics. The result has the wider type.
    pub const ADD: Self = operator!(i64::checked_add, Arithmetic::Add, Numeric::plus);
    /// `-`, likewise.
    pub const SUBTRACT: Self = operator!(i64::checked_sub, Arithmetic::Subtract, Numeric::minus);
    /// `*`, likewise.
    pub const MULTIPLY: Self = operator!(i64::checked_mul, Arithmetic::Multiply, Numeric::times);
    /// `-` of one integer, float or numeric.
    pub const NEGATE: Self = Self {
        result: |types| match *types {
            [ty] if is_number(ty) => Ok(ty),
            _ => Err(Error::mismatch(c"negation takes one integer, float or numeric")),
        },
        prepare: |inputs| by_family(inputs, negate_integers, negate_floats, negate_numerics),
    };
}

fn is_number(ty: Type) -> bool {
    matches!(ty.family(), Family::Integer | Family::Float | Family::Numeric)
}

fn wider_number(types: &[Type]) -> Result<Type> {
    match *types {
        [a, b] if a.family() == b.family() && is_number(a) => Ok(if a.length() >= b.length() { a } else { b }),
        _ => Err(Error::mismatch(c"arithmetic takes two integers, two floats or two numerics")),
    }
}

#[inline(always)]
fn by_family(inputs: &Inputs<'_>, integers: Kernel, floats: Kernel, numerics: Kernel) -> Prepared {
    Prepared::plain(match inputs[0].ty.family() {
        Family::Numeric if HAS_NUMERIC => numerics,
        Family::Float => floats,
        _ => integers,
    })
}

#[inline(always)]
fn integers(
    call: &mut Call<'_>,
    wanted: u64,
    operator: Arithmetic,
    operate: impl Fn(i64, i64) -> Option<i64>,
) -> Result<Outcome> {
    let (a, b) = (call.arguments[0].vector.words()?, call.arguments[1].vector.words()?);
    let (ty, output) = (call.result, call.output.words()?);
    let mut done = 0;
    if !is_sparse(wanted) {
        done = with_lanes!(call.backend, |isa| narrow::integers(isa, [a, b], operator, ty, wanted, output));
    }
    Ok(each(wanted & !done, output, |row| ty.integer_datum(operate(a[row] as i64, b[row] as i64)?)))
}

#[inline(always)]
fn numerics(
    call: &mut Call<'_>,
    wanted: u64,
    operator: Arithmetic,
    operate: impl Fn(Numeric, Numeric) -> Option<Numeric>,
) -> Result<Outcome> {
    let (a, b) = (call.arguments[0].vector.numerics()?, call.arguments[1].vector.numerics()?);
    let (output, units) = (call.output.numerics()?, &mut call.scratch[0]);
    if is_sparse(wanted) {
        return Ok(each_numeric(wanted, output, |row| operate(a.get(row), b.get(row))));
    }
    let narrow = with_lanes!(call.backend, |isa| {
        let results = match operator {
            Arithmetic::Add => narrow::sum::<_, false>(isa, [a, b], wanted, units),
            Arithmetic::Subtract => narrow::sum::<_, true>(isa, [a, b], wanted, units),
            Arithmetic::Multiply => narrow::product(isa, [a, b], wanted, units),
        };
        if results.rows == 0 {
            return 0;
        }
        output.use_scale(results.scale);
        output.take_narrow(isa, units, results.rows)
    });
    let mut failed = 0;
    for row in rows(wanted & !narrow) {
        match operate(a.get(row), b.get(row)) {
            Some(result) => output.set(row, result),
            None => failed |= bit(row),
        }
    }
    Ok(Outcome::undecided(failed))
}

#[inline(always)]
fn floats(call: &mut Call<'_>, rows: u64, operator: Arithmetic) -> Result<Outcome> {
    let [left, right, ..] = &call.arguments;
    let (a, b) = (left.vector.words()?, right.vector.words()?);
    let ty = call.result;
    Ok(each(rows, call.output.words()?, |row| float(left.ty.float(a[row]), operator, right.ty.float(b[row]), ty)))
}

#[inline(always)]
fn float(a: f64, operator: Arithmetic, b: f64, ty: Type) -> Option<Datum> {
    let exact = match operator {
        Arithmetic::Add => a + b,
        Arithmetic::Subtract => a - b,
        Arithmetic::Multiply => a * b,
    };
    // A double has more than twice a single's precision, so rounding twice gives the single result.
    let datum = ty.float_datum(exact);
    let result = ty.float(datum);
    if result.is_finite() && result != 0.0 {
        return Some(datum);
    }
    let overflow = result.is_infinite() && !a.is_infinite() && !b.is_infinite();
    let underflow = operator == Arithmetic::Multiply && result == 0.0 && a != 0.0 && b != 0.0;
    // Which of two unlike NaNs comes out was the choice of the server's compiler.
    let is_unknown = a.is_nan() && b.is_nan() && a.to_bits() != b.to_bits();
    (!overflow && !underflow && !is_unknown).then_some(datum)
}

fn negate_integers(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let words = call.arguments[0].vector.words()?;
    let ty = call.result;
    Ok(each(rows, call.output.words()?, |row| ty.integer_datum((words[row] as i64).checked_neg()?)))
}

/// This flips the sign of zeros and NaNs too, as subtracting from zero would not.
fn negate_floats(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let words = call.arguments[0].vector.words()?;
    // A datum is sign-extended, so the sign is the type's top bit and all above it.
    let sign = u64::MAX << (8 * call.result.length() - 1);
    Ok(each(rows, call.output.words()?, |row| Some(words[row] ^ sign)))
}

fn negate_numerics(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let numerics = call.arguments[0].vector.numerics()?;
    Ok(each_numeric(rows, call.output.numerics()?, |row| Numeric::ZERO.minus(numerics.get(row))))
}
