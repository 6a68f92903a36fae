//! Division and modulo.

use core::num::NonZeroU64;

use bytemuck::{Pod, Zeroable};

use crate::error::{Error, Result};
use crate::expr::function::{Call, Inputs, Prepared, Scalar, each, each_numeric};
use crate::mask::PerRow;
use crate::simd::{Lanes, groups, with_lanes};
use crate::tuple::Datum;
use crate::types::{Family, Type};
use crate::vector::Outcome;

impl Scalar {
    /// `/` of two integers, two floats or two numerics. The result has the wider type.
    pub const DIVIDE: Self = Self { result: Self::ADD.result, prepare: prepare::<false> };
    /// `%` of two integers or two numerics.
    pub const MODULO: Self = Self {
        result: |types| match (Self::ADD.result)(types) {
            Ok(ty) if ty.family() != Family::Float => Ok(ty),
            _ => Err(Error::mismatch(c"modulo takes two integers or two numerics")),
        },
        prepare: prepare::<true>,
    };
}

fn prepare<const IS_MODULO: bool>(inputs: &Inputs<'_>) -> Prepared {
    let [dividend, divisor, ..] = inputs;
    match dividend.ty.family() {
        Family::Numeric => return Prepared::plain(numerics::<IS_MODULO>),
        Family::Float => return Prepared::plain(floats),
        _ => {}
    }
    let reciprocal = |bits| divisor.constant.word().and_then(|word| Reciprocal::new(word as i64, bits));
    if let Some(short) = reciprocal(i32::BITS).filter(|_| dividend.ty != Type::Int8) {
        return Prepared::with(short_by_constant::<IS_MODULO>, short);
    }
    match reciprocal(i64::BITS) {
        Some(long) => Prepared::with(long_by_constant::<IS_MODULO>, long),
        None => Prepared::plain(integers::<IS_MODULO>),
    }
}

/// A constant divisor as a multiplier and a shift.
///
/// Let `2^l` be the first power of two that the divisor does not exceed, and let dividends be at most `2^n`.
/// The multiplier is `2^(n + l) / divisor`, rounded up. It is then too large by less than one, and the product
/// by less than `2^n`, which after the shift is less than `1 / divisor`: too little to reach the next integer.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Reciprocal {
    magnitude: u64,
    multiplier: u64,
    /// All ones for a negative divisor.
    sign: i64,
    /// `l`, from 1 on.
    logarithm: u64,
}

impl Reciprocal {
    /// For dividends of so many bits, and a divisor that fits them too. 0 and -1 can fail, and 1 is no use.
    fn new(divisor: i64, bits: u32) -> Option<Self> {
        let magnitude = NonZeroU64::new(divisor.unsigned_abs())?;
        let logarithm = (magnitude.get() - 1).checked_ilog2()? + 1;
        let power = 1u128.checked_shl(bits - 1 + logarithm).filter(|_| logarithm < bits)?;
        let multiplier = ((power - 1).checked_div(magnitude.get().into())? + 1) as u64;
        Some(Self { magnitude: magnitude.get(), multiplier, sign: divisor >> 63, logarithm: logarithm.into() })
    }

    /// Magnitudes are divided. A remainder has the dividend's sign, and a quotient that of both.
    #[inline(always)]
    fn signed<const IS_MODULO: bool>(&self, dividend: i64, magnitude: u64) -> Datum {
        let sign = -i64::from(dividend < 0) ^ if IS_MODULO { 0 } else { self.sign };
        (magnitude as i64 ^ sign).wrapping_sub(sign) as Datum
    }

    /// All factors have 32 bits, so the compiler makes vector code of it.
    #[inline(always)]
    fn short<const IS_MODULO: bool>(&self, dividend: Datum) -> Datum {
        let low = |word: u64| u64::from(word as u32);
        let magnitude = low((dividend as i64).unsigned_abs());
        let quotient = (magnitude * low(self.multiplier)).wrapping_shr(31 + self.logarithm as u32);
        let result = if IS_MODULO { magnitude.wrapping_sub(low(quotient) * low(self.magnitude)) } else { quotient };
        self.signed::<IS_MODULO>(dividend as i64, result)
    }

    #[inline(always)]
    fn long<const IS_MODULO: bool>(&self, dividend: Datum) -> Datum {
        let magnitude = (dividend as i64).unsigned_abs();
        let high = ((u128::from(magnitude) * u128::from(self.multiplier)) >> 64) as u64;
        let quotient = high.wrapping_shr(self.logarithm as u32 - 1);
        let result = if IS_MODULO { magnitude - quotient * self.magnitude } else { quotient };
        self.signed::<IS_MODULO>(dividend as i64, result)
    }
}

fn short_by_constant<const IS_MODULO: bool>(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let reciprocal = *call.prepared::<Reciprocal>()?;
    let (dividends, output) = (call.arguments[0].vector.words()?, call.output.words()?);
    with_lanes!(call.backend, |isa| short_groups::<_, IS_MODULO>(isa, reciprocal, dividends, output, rows));
    Ok(Outcome::NONE)
}

/// Whole groups are written. A row that was computed before gets the same value again.
#[inline(always)]
fn short_groups<L: Lanes, const IS_MODULO: bool>(
    isa: L,
    reciprocal: Reciprocal,
    dividends: &PerRow<Datum>,
    output: &mut PerRow<Datum>,
    rows: u64,
) {
    for first in groups(isa, rows) {
        for row in first..first + L::WIDTH {
            output[row] = reciprocal.short::<IS_MODULO>(dividends[row]);
        }
    }
}

fn long_by_constant<const IS_MODULO: bool>(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let reciprocal = *call.prepared::<Reciprocal>()?;
    let (dividends, output) = (call.arguments[0].vector.words()?, call.output.words()?);
    Ok(with_lanes!(call.backend, |_isa| each(rows, output, |row| Some(reciprocal.long::<IS_MODULO>(dividends[row])))))
}

fn integers<const IS_MODULO: bool>(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (a, b) = (call.arguments[0].vector.words()?, call.arguments[1].vector.words()?);
    let ty = call.result;
    Ok(each(rows, call.output.words()?, |row| match (a[row] as i64, b[row] as i64) {
        (_, -1) if IS_MODULO => Some(0),
        (a, b) if IS_MODULO => a.checked_rem(b).map(|remainder| remainder as Datum),
        (a, b) => ty.integer_datum(a.checked_div(b)?),
    }))
}

fn floats(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let [left, right, ..] = &call.arguments;
    let (dividends, divisors) = (left.vector.words()?, right.vector.words()?);
    let ty = call.result;
    Ok(each(rows, call.output.words()?, |row| {
        let (a, b) = (left.ty.float(dividends[row]), right.ty.float(divisors[row]));
        // A double has more than twice a single's precision, so rounding twice gives the single result.
        let datum = ty.float_datum(a / b);
        let quotient = ty.float(datum);
        let is_ordinary = quotient.is_finite() && (quotient != 0.0 || a == 0.0 || b.is_infinite());
        let was_not_finite = !a.is_finite() && b.is_finite() && b != 0.0;
        (is_ordinary || was_not_finite).then_some(datum)
    }))
}

fn numerics<const IS_MODULO: bool>(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (a, b) = (call.arguments[0].vector.numerics()?, call.arguments[1].vector.numerics()?);
    Ok(each_numeric(rows, call.output.numerics()?, |row| {
        if IS_MODULO { a.get(row).modulo(b.get(row)) } else { a.get(row).over(b.get(row)) }
    }))
}
