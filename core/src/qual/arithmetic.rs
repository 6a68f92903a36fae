//! Arithmetic and casts. A row for which the server would raise an error gets no result here.

use super::evaluate::Values;
use super::node::Node;
use super::plan::NO_SUCH_EXPR;
use super::{Arithmetic, Evaluator, Expr, Family, HAS_NUMERIC, Type};
use crate::error::Result;
use crate::mask::{PerRow, bit, rows};
use crate::tuple::{Datum, Numeric, sign_extend};

impl Evaluator<'_> {
    /// Both operands have a value in `rows`. Returns the rows that are left undecided.
    pub(super) fn calculate(
        &mut self,
        node: &Node<'_>,
        left: Expr,
        operator: Arithmetic,
        right: Expr,
        rows: u64,
    ) -> Result<u64> {
        if rows == 0 {
            return Ok(0);
        }
        let (left, right, registers) = (self.node(left)?, self.node(right)?, &mut self.registers);
        if HAS_NUMERIC && node.ty == Type::Numeric {
            let (inputs, out) = split(registers.numerics, node)?;
            let [Values::Numerics(a), Values::Numerics(b)] =
                [left, right].map(|side| side.values(&self.batch, &[], inputs))
            else {
                return Err(NO_SUCH_EXPR);
            };
            return Ok(match operator {
                Arithmetic::Add => each(rows, out, |row| a[row].plus(b[row])),
                Arithmetic::Subtract => each(rows, out, |row| a[row].minus(b[row])),
                Arithmetic::Multiply => each(rows, out, |row| a[row].times(b[row])),
            });
        }
        let (inputs, out) = split(registers.words, node)?;
        let [Values::Words(a), Values::Words(b)] = [left, right].map(|side| side.values(&self.batch, inputs, &[]))
        else {
            return Err(NO_SUCH_EXPR);
        };
        if node.ty.family() == Family::Integer {
            let length = node.ty.traits().length;
            let fitting = |result: Option<i64>| {
                result.map(|result| result as Datum).filter(|&word| sign_extend(word, length) == word)
            };
            return Ok(match operator {
                Arithmetic::Add => each(rows, out, |row| fitting((a[row] as i64).checked_add(b[row] as i64))),
                Arithmetic::Subtract => each(rows, out, |row| fitting((a[row] as i64).checked_sub(b[row] as i64))),
                Arithmetic::Multiply => each(rows, out, |row| fitting((a[row] as i64).checked_mul(b[row] as i64))),
            });
        }
        Ok(each(rows, out, |row| floats(left.ty.float(a[row]), operator, right.ty.float(b[row]), node.ty)))
    }

    pub(super) fn cast(&mut self, node: &Node<'_>, operand: Expr, wanted: u64) -> Result<()> {
        if wanted == 0 {
            return Ok(());
        }
        let (operand, registers) = (self.node(operand)?, &mut self.registers);
        if HAS_NUMERIC && node.ty == Type::Numeric {
            let Values::Words(words) = operand.values(&self.batch, registers.words, &[]) else {
                return Err(NO_SUCH_EXPR);
            };
            each(wanted, split(registers.numerics, node)?.1, |row| Some(Numeric::from(words[row] as i64)));
            return Ok(());
        }
        let (inputs, out) = split(registers.words, node)?;
        let Values::Words(words) = operand.values(&self.batch, inputs, &[]) else { return Err(NO_SUCH_EXPR) };
        match (operand.ty, node.ty) {
            (Type::Float4, _) => each(wanted, out, |row| Some(Type::Float4.float(words[row]).to_bits())),
            (_, Type::Float4) => each(wanted, out, |row| Some((words[row] as i64 as f32).to_bits() as i32 as Datum)),
            (_, Type::Float8) => each(wanted, out, |row| Some((words[row] as i64 as f64).to_bits())),
            _ => each(wanted, out, |row| Some(words[row])),
        };
        Ok(())
    }
}

/// The registers before a node's own, which hold its operands, and its own.
fn split<'r, T>(registers: &'r mut [T], node: &Node<'_>) -> Result<(&'r [T], &'r mut T)> {
    let (inputs, rest) = registers.split_at_mut_checked(node.register.into()).ok_or(NO_SUCH_EXPR)?;
    Ok((inputs, rest.first_mut().ok_or(NO_SUCH_EXPR)?))
}

/// Stores a result for each row, and returns the rows that had none.
#[inline(always)]
fn each<T>(wanted: u64, out: &mut PerRow<T>, result_of: impl Fn(usize) -> Option<T>) -> u64 {
    let mut failed = 0;
    for row in rows(wanted) {
        match result_of(row) {
            Some(result) => out[row] = result,
            None => failed |= bit(row),
        }
    }
    failed
}

#[inline(always)]
fn floats(a: f64, operator: Arithmetic, b: f64, ty: Type) -> Option<Datum> {
    let exact = match operator {
        Arithmetic::Add => a + b,
        Arithmetic::Subtract => a - b,
        Arithmetic::Multiply => a * b,
    };
    // A double has more than twice a single's precision, so rounding twice gives the single result.
    let datum = ty.float_datum(exact);
    let result = ty.float(datum);
    let overflow = result.is_infinite() && !a.is_infinite() && !b.is_infinite();
    let underflow = operator == Arithmetic::Multiply && result == 0.0 && a != 0.0 && b != 0.0;
    (!overflow && !underflow).then_some(datum)
}

impl Type {
    /// The value of a datum of this float type.
    #[inline(always)]
    pub(crate) fn float(self, datum: Datum) -> f64 {
        if self == Self::Float4 { f32::from_bits(datum as u32).into() } else { f64::from_bits(datum) }
    }

    /// Rounds to this float type.
    #[inline(always)]
    pub(crate) fn float_datum(self, value: f64) -> Datum {
        if self == Self::Float4 { (value as f32).to_bits() as i32 as Datum } else { value.to_bits() }
    }
}
