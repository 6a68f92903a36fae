//! Getting at the bytes of text-like values, and comparing them.

use super::node::Op;
use super::plan::NO_SUCH_EXPR;
use super::types::{Class, Padding};
use super::{Comparison, Evaluator, Expr, Outcome};
use crate::deform::{Batch, ColumnValues};
use crate::error::{ErrorKind, Result};
use crate::mask::{bit, line_of, rows};
use crate::memory::SharedBytes;
use crate::simd::with_lanes;
use crate::tuple::Value;
use crate::tuple::varlena::EXTERNAL;

/// A value's contents; `None` if they are out of line, or compressed and larger than `scratch`.
#[inline]
pub(super) fn contents<'b>(value: Value<'b>, scratch: &'b mut [u8]) -> Result<Option<&'b [u8]>> {
    match (value.bytes(), value) {
        (None, Value::Varlena(varlena)) => match varlena.decompress(scratch) {
            Err(error) if error.kind() != ErrorKind::Damaged => Ok(None),
            result => result.map(Some),
        },
        (bytes, _) => Ok(bytes),
    }
}

/// One side of a test on bytes.
#[derive(Clone, Copy)]
pub(super) struct Side<'t> {
    source: Source<'t>,
    pub(super) padding: Padding,
    batch: usize,
}

#[derive(Clone, Copy)]
enum Source<'t> {
    Constant(Value<'t>),
    Column(ColumnValues<'t>),
}

impl<'t> Side<'t> {
    pub(super) fn of(node: &super::node::Node<'t>, batch: &'t Batch<'_>) -> Result<Self> {
        let source = match node.op {
            Op::Constant(value) => value.map(Source::Constant),
            Op::Column(column) => batch.fetched(column).map(Source::Column),
            _ => None,
        };
        match (source, node.ty.traits().class) {
            (Some(source), Class::Bytes(padding)) => Ok(Self { source, padding, batch: batch.index() }),
            _ => Err(NO_SUCH_EXPR),
        }
    }

    /// The bytes of a constant that needs no decompressing.
    pub(super) fn constant(&self) -> Option<&'t [u8]> {
        match self.source {
            Source::Constant(value) => Some(self.padding.strip(value.bytes()?)),
            Source::Column(_) => None,
        }
    }

    #[inline(always)]
    fn bytes<'b>(&'b self, row: usize, scratch: &'b mut [u8]) -> Result<Option<&'b [u8]>> {
        let value = match &self.source {
            Source::Constant(value) => *value,
            Source::Column(column) => column.value(row),
        };
        let contents = contents(value, scratch).map_err(|error| error.at_line(line_of(self.batch, row)))?;
        Ok(contents.map(|bytes| self.padding.strip(bytes)))
    }

    /// Tests each row's bytes, whatever their form. `test` gives `None` to leave a row undecided.
    #[inline(always)]
    pub(super) fn test(
        &self,
        wanted: u64,
        scratch: &mut [u8],
        mut test: impl FnMut(usize, &[u8]) -> Result<Option<bool>>,
    ) -> Result<Outcome> {
        let mut outcome = Outcome::NONE;
        for row in rows(wanted) {
            match self.bytes(row, scratch)?.map_or(Ok(None), |bytes| test(row, bytes))? {
                Some(truth) => outcome.truth |= u64::from(truth) << row,
                None => outcome.undecided |= bit(row),
            }
        }
        Ok(outcome)
    }

    /// Tests each row's bytes against those of `other`.
    #[inline(always)]
    pub(super) fn test_against(
        &self,
        other: &Self,
        wanted: u64,
        scratch: &mut [u8],
        test: impl Fn(&[u8], &[u8]) -> Option<bool>,
    ) -> Result<Outcome> {
        if let Some(constant) = other.constant() {
            return self.test(wanted, scratch, |_, bytes| Ok(test(bytes, constant)));
        }
        let share = if self.constant().is_some() { 0 } else { scratch.len() / 2 };
        let (own, others) = scratch.split_at_mut_checked(share).unwrap_or_default();
        self.test(wanted, own, |row, bytes| Ok(other.bytes(row, others)?.and_then(|other| test(bytes, other))))
    }

    /// The quick way, for uncompressed values without padding: `test` gets the position and
    /// the length of their contents in the page. Returns the rows that passed, and those left untested.
    #[inline(always)]
    pub(super) fn test_in_page(&self, wanted: u64, test: impl Fn(SharedBytes<'t>, u32, u32) -> bool) -> (u64, u64) {
        let (Source::Column(column), Padding::None) = (&self.source, self.padding) else { return (0, wanted) };
        let (fixed_size, stored) = column.stored_fixed().unwrap_or((0, column.stored_varlenas()));
        let (mut passed, mut untested) = (0, wanted & !stored);
        for row in rows(wanted & stored) {
            let start = column.positions()[row];
            let header = column.page.u8_at(start);
            let (header_size, size) = match header {
                _ if fixed_size != 0 => (0, fixed_size),
                _ if header & 1 == 1 && header != EXTERNAL => (1, u32::from(header >> 1)),
                _ if header & 3 == 0 => (4, column.page.u32_at(start) >> 2),
                _ => {
                    untested |= bit(row);
                    continue;
                }
            };
            passed |= u64::from(test(column.page, start + header_size, size.saturating_sub(header_size))) << row;
        }
        (passed, untested)
    }

    /// Finds `literal` in such values, eight bytes at a time and without a branch on the data.
    /// `place` says where it would start in contents of a given length, if it can be there at all.
    #[inline(always)]
    pub(super) fn find_in_page(&self, wanted: u64, literal: &[u8], place: impl Fn(u32) -> (bool, u32)) -> (u64, u64) {
        let (mut passed, mut untested, mut skipped) = (wanted, 0, 0);
        loop {
            let rest = literal.get(skipped as usize..).unwrap_or_default();
            let expected = rest.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            let mask = !u64::MAX.unbounded_shl(8 * rest.len().min(8) as u32);
            let (matching, others) = self.test_in_page(
                passed,
                #[inline(always)]
                |page, start, length| {
                    let (possible, offset) = place(length);
                    possible
                        & (page.unaligned_u64_at(start.wrapping_add(offset).wrapping_add(skipped)) & mask == expected)
                },
            );
            (passed, untested, skipped) = (matching, untested | others, skipped + 8);
            if passed == 0 || rest.len() <= 8 {
                return (passed, untested);
            }
        }
    }
}

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn compare_text(
        &mut self,
        left: Expr,
        comparison: Comparison,
        right: Expr,
        rows: u64,
    ) -> Result<Outcome> {
        let (left, right) = (Side::of(self.node(left)?, &self.batch)?, Side::of(self.node(right)?, &self.batch)?);
        let scratch = &mut *self.registers.scratch;
        if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            return left.test_against(&right, rows, scratch, |a, b| Some(comparison.holds(a.cmp(b))));
        }
        let (left, right) = if left.constant().is_some() { (right, left) } else { (left, right) };
        let (equal, untested) = right.constant().map_or((0, rows), |literal| {
            with_lanes!(self.batch.backend, |_isa| left
                .find_in_page(rows, literal, |length| (length as usize == literal.len(), 0)))
        });
        let outcome = Outcome::truth(equal) | left.test_against(&right, untested, scratch, |a, b| Some(a == b))?;
        Ok(if comparison == Comparison::Equal { outcome } else { outcome.negated(rows) })
    }
}
