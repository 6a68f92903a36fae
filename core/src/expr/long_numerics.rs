//! Comparing numerics that are too long for a vector, by their stored digits.

use super::columns::length_of;
use super::evaluate::Evaluator;
use super::function::Shortcut;
use super::language::{Comparison, Expr};
use super::node::{Application, Op};
use super::operators::Operators;
use super::unpack::unpack;
use crate::error::Result;
use crate::invariant::Invariant;
use crate::mask::{bit, line_of, rows};
use crate::numeric::{Numeric, NumericBuffer};
use crate::tuple::Value;
use crate::vector::Outcome;
use crate::work::Work;

impl<'s> Evaluator<'s> {
    /// Decides what it can of the rows that a call has left undecided, if it compares numerics.
    #[cold]
    #[inline(never)]
    pub(super) fn compare_long_numerics(
        &mut self,
        application: &Application,
        undecided: u64,
        host: &mut dyn Operators,
    ) -> Result<Outcome> {
        let prepared = self.prepared.get(usize::from(application.number)).or_internal_error()?;
        let Shortcut::NumericComparison(comparison) = prepared.shortcut else {
            return Ok(Outcome::undecided(undecided));
        };
        let [left, right, ..] = application.arguments;
        let left_gaps = self.evaluate_stored(left, undecided, host)?;
        let right_gaps = self.evaluate_stored(right, undecided & !left_gaps.undecided, host)?;
        let mut outcome = Outcome::strict(left_gaps, right_gaps);
        for row in rows(outcome.valued(undecided)) {
            let holds = self.compare_row([left, right], comparison, row, host);
            match holds.map_err(|error| error.at_line(line_of(self.columns.batch, row)))? {
                Some(truth) => outcome.truth |= u64::from(truth) << row,
                None => outcome.undecided |= bit(row),
            }
        }
        Ok(outcome)
    }

    /// A column or a constant has stored digits, however long. What is computed must fit a vector.
    fn evaluate_stored(&mut self, expr: Expr, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        let outcome = self.evaluate(expr, rows, host)?;
        let is_stored =
            matches!(self.nodes.get(expr.index()).or_internal_error()?.op, Op::Column(_) | Op::Constant(Some(_)));
        Ok(if is_stored { Outcome::null(outcome.nulls) } else { outcome })
    }

    fn compare_row(
        &mut self,
        operands: [Expr; 2],
        comparison: Comparison,
        row: usize,
        host: &mut dyn Operators,
    ) -> Result<Option<bool>> {
        let mut encoded = [NumericBuffer::default(); 2];
        let mut values = [Value::Null; 2];
        let mut packed_size = 0usize;
        for ((expr, value), encoded) in operands.into_iter().zip(&mut values).zip(&mut encoded) {
            let node = self.nodes.get(expr.index()).or_internal_error()?;
            *value = match node.op {
                Op::Column(column) => {
                    self.columns.fetched(self.input.tuple_ends(), column).or_internal_error()?.value(row)
                }
                Op::Constant(constant) => constant.or_internal_error()?,
                _ => {
                    Value::Bytes(self.registers.vector(expr, node, &self.columns)?.numerics()?.get(row).encode(encoded))
                }
            };
            if value.bytes().is_none() {
                packed_size = packed_size.saturating_add(length_of(*value)?);
            }
        }
        let registers = &mut self.registers;
        if packed_size > registers.buffer.free_size() {
            registers.buffer.make_room(registers.store.spans);
        }
        let mut free = registers.buffer.free();
        let Some(left) = contents(values[0], &mut free, &mut registers.work, host)? else { return Ok(None) };
        let Some(right) = contents(values[1], &mut free, &mut registers.work, host)? else { return Ok(None) };
        Ok(Some(comparison.holds(Numeric::compare_stored(left, right)?)))
    }
}

/// A value's contents, unpacked to the front of `free` if need be.
fn contents<'v>(
    value: Value<'v>,
    free: &mut &'v mut [u8],
    work: &mut Work,
    host: &mut dyn Operators,
) -> Result<Option<&'v [u8]>> {
    if let Some(contents) = value.bytes() {
        return Ok(work.spend(contents.len()).map(|()| contents));
    }
    let Some(size) = unpack(value, free, work, host)? else { return Ok(None) };
    Ok(Some(free.split_off_mut(..size).or_internal_error()?))
}
