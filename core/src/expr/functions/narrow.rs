//! Arithmetic in lanes, on integers and on the narrow rows of numerics. Rows that might leave 64 bits are left to the
//! general loops.

use crate::expr::language::Arithmetic;
use crate::mask::PerRow;
use crate::numeric::Numeric;
use crate::simd::{Lanes, groups};
use crate::types::Type;
use crate::vector::{NARROW_BITS, Numerics, within_bits};

/// Results in lanes are below two to this power, and may still be too large to be narrow.
const RESULT_BITS: u32 = 62;

/// The units of some rows at one scale.
pub(super) struct Units {
    pub(super) rows: u64,
    pub(super) scale: u8,
}

#[inline(always)]
fn combine<L: Lanes>(
    isa: L,
    [a, b]: [&PerRow<u64>; 2],
    rows: u64,
    results: &mut PerRow<u64>,
    operate: impl Fn(u64, u64) -> u64,
) {
    for first in groups(isa, rows) {
        for row in first..first + L::WIDTH {
            results[row] = operate(a[row], b[row]);
        }
    }
}

/// Returns the rows whose result is exact, and in the range of `ty`.
///
/// Whole groups are written. A row that was computed before gets the same value again, since its operands do not
/// change within a batch.
#[inline(always)]
pub(super) fn integers<L: Lanes>(
    isa: L,
    [a, b]: [&PerRow<u64>; 2],
    operator: Arithmetic,
    ty: Type,
    wanted: u64,
    results: &mut PerRow<u64>,
) -> u64 {
    // With one lane, these passes would cost more than the general loop's one.
    if L::WIDTH == 1 {
        return 0;
    }
    match operator {
        Arithmetic::Add => combine(isa, [a, b], wanted, results, u64::wrapping_add),
        Arithmetic::Subtract => combine(isa, [a, b], wanted, results, u64::wrapping_sub),
        Arithmetic::Multiply => combine(isa, [a, b], wanted, results, u64::wrapping_mul),
    }
    // Operands of up to 32 bits cannot wrap 64, so the result shows an overflow. For an int8 only the operands can.
    if ty != Type::Int8 {
        return within_bits(isa, results, 8 * ty.length() - 1, wanted);
    }
    let operand_bits = if operator == Arithmetic::Multiply { RESULT_BITS / 2 } else { RESULT_BITS };
    within_bits(isa, a, operand_bits, wanted) & within_bits(isa, b, operand_bits, wanted)
}

/// `a + b` or `a - b`, at the larger scale.
#[inline(always)]
pub(super) fn sum<L: Lanes, const SUBTRACTS: bool>(
    isa: L,
    [a, b]: [&Numerics; 2],
    wanted: u64,
    results: &mut PerRow<u64>,
) -> Units {
    let add = |a: u64, b: u64| if SUBTRACTS { a.wrapping_sub(b) } else { a.wrapping_add(b) };
    let scale = a.scale().max(b.scale());
    let mut rows = wanted & a.narrow & b.narrow;
    if a.scale() == b.scale() {
        combine(isa, [&a.units, &b.units], rows, results, add);
        return Units { rows, scale };
    }
    let Some(factor) = 10u64.checked_pow(a.scale().abs_diff(b.scale()).into()) else { return Units { rows: 0, scale } };
    let spare_bits = (RESULT_BITS - 1).saturating_sub(bit_length(factor));
    if a.scale() < scale {
        rows = within_bits(isa, &a.units, spare_bits, rows);
        combine(isa, [&a.units, &b.units], rows, results, |a, b| add(a.wrapping_mul(factor), b));
    } else {
        rows = within_bits(isa, &b.units, spare_bits, rows);
        combine(isa, [&a.units, &b.units], rows, results, |a, b| add(a, b.wrapping_mul(factor)));
    }
    Units { rows, scale }
}

/// `a * b`, at the sum of the scales.
#[inline(always)]
pub(super) fn product<L: Lanes>(isa: L, [a, b]: [&Numerics; 2], wanted: u64, results: &mut PerRow<u64>) -> Units {
    let scale = a.scale().saturating_add(b.scale());
    let mut rows = wanted & a.narrow & b.narrow;
    if rows == 0 || Numeric::new(0, scale).is_none() {
        return Units { rows: 0, scale };
    }
    // The factors' lengths must add up to no more than the result's. The first row shows how to share that out.
    let sample = |side: &Numerics| bit_length((side.units[rows.trailing_zeros() as usize] as i64).unsigned_abs());
    let a_bits = ((RESULT_BITS + sample(a) - sample(b)) / 2).min(NARROW_BITS);
    rows = within_bits(isa, &a.units, a_bits, rows);
    rows = within_bits(isa, &b.units, RESULT_BITS - a_bits, rows);
    combine(isa, [&a.units, &b.units], rows, results, u64::wrapping_mul);
    Units { rows, scale }
}

#[inline(always)]
fn bit_length(word: u64) -> u32 {
    u64::BITS - word.leading_zeros()
}
