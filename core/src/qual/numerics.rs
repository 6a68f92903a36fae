//! Reading a column of numerics into a register, and comparing registers.

use super::Comparison;
use super::text::contents;
use crate::deform::ColumnValues;
use crate::error::Result;
use crate::mask::{PerRow, bit, line_of, rows};
use crate::simd::{Backend, with_lanes};
use crate::tuple::{Numeric, Value};

/// `None` if the value is too long, or cannot be had without the host.
pub(super) fn read(value: Value<'_>, scratch: &mut [u8]) -> Result<Option<Numeric>> {
    contents(value, scratch)?.map_or(Ok(None), Numeric::decode)
}

/// Returns the rows that are left undecided.
pub(super) fn read_column(
    backend: Backend,
    column: ColumnValues<'_>,
    batch: usize,
    wanted: u64,
    scratch: &mut [u8],
    register: &mut PerRow<Numeric>,
) -> Result<u64> {
    let stored = wanted & column.stored_varlenas();
    let unusual = with_lanes!(backend, |_isa| read_usual(column, stored, register));
    let mut undecided = 0;
    for row in rows(unusual | (wanted & !stored)) {
        match read(column.value(row), scratch).map_err(|error| error.at_line(line_of(batch, row)))? {
            Some(numeric) => register[row] = numeric,
            None => undecided |= bit(row),
        }
    }
    Ok(undecided)
}

/// Reads the values with one-byte headers and few digits, and returns the other rows.
#[inline(always)]
fn read_usual(column: ColumnValues<'_>, stored: u64, register: &mut PerRow<Numeric>) -> u64 {
    let (page, positions) = (column.page, column.positions());
    let mut unusual = 0;
    for row in rows(stored) {
        let start = positions[row];
        let head = page.unaligned_u64_at(start);
        let size = u32::from(head as u8 >> 1);
        let digits = page.unaligned_u64_at((start + size).wrapping_sub(8));
        // The two headers take three bytes, so the size is odd: the first byte ends in binary 11.
        let count = if head & 3 == 3 { size.wrapping_sub(3) / 2 } else { u32::MAX / 2 };
        match Numeric::decode_usual((head >> 8) as u16, digits, count.min(5)) {
            Some(numeric) => register[row] = numeric,
            None => unusual |= bit(row),
        }
    }
    unusual
}

#[inline(always)]
pub(super) fn compare(
    left: &PerRow<Numeric>,
    comparison: Comparison,
    right: impl Fn(usize) -> Numeric,
    wanted: u64,
) -> u64 {
    let mut truth = 0;
    for row in rows(wanted) {
        truth |= u64::from(comparison.holds(left[row].compare(right(row)))) << row;
    }
    truth
}

/// A column mostly has one scale, and a constant that is brought to it needs no multiplying in each row.
#[inline(always)]
pub(super) fn against_constant(left: &PerRow<Numeric>, comparison: Comparison, constant: Numeric, wanted: u64) -> u64 {
    let sample = left[wanted.trailing_zeros() as usize];
    let constant = constant.widened_like(sample).unwrap_or(constant);
    compare(left, comparison, |_| constant, wanted)
}
