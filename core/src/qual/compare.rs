//! Comparing two expressions, row by row.

use super::evaluate::Values;
use super::node::Op;
use super::plan::NO_SUCH_EXPR;
use super::{Comparison, Evaluator, Expr, HAS_NUMERIC, Outcome, Type, numerics};
use crate::error::Result;
use crate::mask::PerRow;
use crate::simd::{Lanes, groups, with_lanes};

impl Evaluator<'_> {
    /// Both sides have been evaluated, and have a value in `rows`.
    pub(super) fn compare(&mut self, left: Expr, comparison: Comparison, right: Expr, rows: u64) -> Result<Outcome> {
        if rows == 0 {
            return Ok(Outcome::NONE);
        }
        let (a, b, registers) = (self.node(left)?, self.node(right)?, &mut self.registers);
        if a.ty == Type::Bool {
            return Ok(Outcome::truth(booleans(self.truth_of(left)?, comparison, self.truth_of(right)?) & rows));
        }
        let sides = [a, b].map(|node| node.values(&self.batch, registers.words, registers.numerics));
        let truth = match (sides, a.ty.key_against(b.ty), b.ty.key_against(a.ty)) {
            ([Values::Words(a), Values::Words(b)], Some(a_key), Some(b_key)) => {
                let [a_room, b_room] = &mut *registers.keys;
                with_lanes!(self.batch.backend, |isa| {
                    let (a, b) = (a_key.of_rows(isa, a, rows, a_room), b_key.of_rows(isa, b, rows, b_room));
                    keys(isa, a, comparison, b, rows)
                })
            }
            ([Values::Numerics(left), Values::Numerics(right)], ..) if HAS_NUMERIC => {
                with_lanes!(self.batch.backend, |_isa| match (a.op, b.op) {
                    (_, Op::Constant(_)) => numerics::against_constant(left, comparison, right[0], rows),
                    (Op::Constant(_), _) => numerics::against_constant(right, comparison.mirrored(), left[0], rows),
                    _ => numerics::compare(left, comparison, |row| right[row], rows),
                })
            }
            _ => return self.compare_text(left, comparison, right, rows),
        };
        Ok(Outcome::truth(truth))
    }

    pub(super) fn truth_of(&self, expr: Expr) -> Result<u64> {
        Ok(self.registers.states.get(expr.index()).ok_or(NO_SUCH_EXPR)?.outcome.truth)
    }
}

fn booleans(a: u64, comparison: Comparison, b: u64) -> u64 {
    match comparison {
        Comparison::Less => !a & b,
        Comparison::Equal => !(a ^ b),
        Comparison::LessOrEqual => !a | b,
        Comparison::Greater => a & !b,
        Comparison::NotEqual => a ^ b,
        Comparison::GreaterOrEqual => a | !b,
    }
}

/// All six comparisons are `=` or `>`, with the sides swapped or the result inverted.
#[inline(always)]
fn keys<L: Lanes>(isa: L, a: &PerRow<u64>, comparison: Comparison, b: &PerRow<u64>, rows: u64) -> u64 {
    use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    let (a, b) = if matches!(comparison, Less | GreaterOrEqual) { (b, a) } else { (a, b) };
    let mut found = 0;
    if matches!(comparison, Equal | NotEqual) {
        for first in groups(isa, rows) {
            found |= isa.equal_words(a, b, first) << first;
        }
    } else {
        for first in groups(isa, rows) {
            found |= isa.greater_words(a, b, first) << first;
        }
    }
    match comparison {
        Equal | Less | Greater => rows & found,
        NotEqual | LessOrEqual | GreaterOrEqual => rows & !found,
    }
}
