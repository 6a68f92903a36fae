//! Walking an expression for one batch, in the order in which the server would for each row.

use super::list::List;
use super::node::{Node, Op};
use super::plan::NO_SUCH_EXPR;
use super::program::Registers;
use super::types::Class;
use super::{Comparison, Expr, HAS_NUMERIC, Operators, Outcome, Quantifier, Test, Type, numerics, operators};
use crate::deform::Batch;
use crate::error::Result;
use crate::mask::{PerRow, rows};
use crate::tuple::{Datum, Numeric};

/// A program at work on one page.
#[derive(Debug)]
pub(crate) struct Evaluator<'s> {
    pub(super) nodes: &'s [Node<'s>],
    pub(super) links: &'s [Expr],
    pub(crate) quals: &'s [Expr],
    pub(super) registers: Registers<'s>,
    pub(crate) batch: Batch<'s>,
}

/// An evaluated expression's values.
#[derive(Clone, Copy)]
pub(crate) enum Values<'v> {
    Words(&'v PerRow<Datum>),
    Numerics(&'v PerRow<Numeric>),
    /// Only its outcome is known.
    None,
}

impl<'s> Evaluator<'s> {
    #[inline]
    pub(crate) fn start(&mut self, batch: usize, rows: u64) -> Result<()> {
        self.registers.states.iter_mut().for_each(|state| state.done = 0);
        self.batch.start(batch, rows)
    }

    #[inline]
    pub(super) fn node(&self, expr: Expr) -> Result<&'s Node<'s>> {
        self.nodes.get(expr.index()).ok_or(NO_SUCH_EXPR)
    }

    pub(crate) fn is_awaited(&self, expr: Expr) -> bool {
        self.registers.is_awaited(expr)
    }

    pub(crate) fn type_of(&self, expr: Expr) -> Result<Type> {
        Ok(self.node(expr)?.ty)
    }

    /// Evaluates `expr` for `rows`, which are among the batch's.
    #[inline]
    pub(crate) fn evaluate(&mut self, expr: Expr, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        let node = self.node(expr)?;
        let state = *self.registers.states.get(expr.index()).ok_or(NO_SUCH_EXPR)?;
        let todo = rows & !state.done;
        if todo == 0 || matches!(node.op, Op::Constant(Some(_))) {
            return Ok(state.outcome & rows);
        }
        let outcome = (state.outcome & state.done) | self.compute(expr, node, todo, host)?;
        if let Some(state) = self.registers.states.get_mut(expr.index()) {
            (state.done, state.outcome) = (state.done | todo, outcome);
        }
        Ok(outcome & rows)
    }

    /// Like [`Self::evaluate`] where only NULLs matter, which for a column takes no data.
    pub(crate) fn evaluate_nulls(&mut self, expr: Expr, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        match self.node(expr)?.op {
            Op::Column(column) if rows != 0 => Ok(Outcome::null(self.batch.nulls(column)? & rows)),
            _ => self.evaluate(expr, rows, host),
        }
    }

    /// The values of an expression that has been evaluated.
    #[inline]
    pub(crate) fn values(&self, expr: Expr) -> Values<'_> {
        self.nodes
            .get(expr.index())
            .map_or(Values::None, |node| node.values(&self.batch, self.registers.words, self.registers.numerics))
    }

    fn compute(&mut self, expr: Expr, node: &'s Node<'s>, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        Ok(match node.op {
            Op::Column(column) => self.column(node, column, rows)?,
            Op::Constant(_) => self.await_binding(expr, rows),
            Op::Arithmetic(left, operator, right, calculate) => {
                let (a, b) = self.operands(left, right, rows, host)?;
                let gaps = Outcome::strict(a, b);
                gaps | Outcome::undecided(calculate(self, node, left, operator, right, gaps.valued(rows))?)
            }
            Op::Cast(operand, cast) => {
                let gaps = self.evaluate(operand, rows, host)?;
                cast(self, node, operand, gaps.valued(rows))?;
                gaps
            }
            Op::Compare(left, comparison, right) => {
                let (a, b) = self.operands(left, right, rows, host)?;
                let gaps = Outcome::strict(a, b);
                gaps | self.compare(left, comparison, right, gaps.valued(rows))?
            }
            Op::Distinct(left, right) => {
                let (a, b) = self.operands(left, right, rows, host)?;
                let gaps = Outcome::strict(a, b);
                let one_null = Outcome { truth: (a.nulls ^ b.nulls) & gaps.nulls, nulls: 0, undecided: gaps.undecided };
                one_null | self.compare(left, Comparison::NotEqual, right, gaps.valued(rows))?
            }
            Op::Quantified { operand, list: List::Unbound, .. } => {
                let undecided = self.evaluate(operand, rows, host)?.undecided;
                Outcome::undecided(undecided) | self.await_binding(expr, rows & !undecided)
            }
            Op::Quantified { operand, comparison, quantifier, ref list, any, .. } => {
                let input = self.evaluate(operand, rows, host)?;
                let decided = rows & !input.undecided;
                let outcome = match quantifier {
                    Quantifier::Any => any(self, operand, input.nulls, comparison, list, decided)?,
                    Quantifier::All => {
                        any(self, operand, input.nulls, comparison.negated(), list, decided)?.negated(decided)
                    }
                };
                outcome | Outcome::undecided(input.undecided)
            }
            Op::Like(text, pattern, encoding, like) => {
                let (a, b) = self.operands(text, pattern, rows, host)?;
                let gaps = Outcome::strict(a, b);
                gaps | like(self, text, pattern, encoding, gaps.valued(rows))?
            }
            Op::Host { column, operator } => operators::apply(host, operator, self.batch.column(column)?, rows),
            Op::Is(operand, Test::Null) => self.evaluate_nulls(operand, rows, host)?.is(Test::Null, rows),
            Op::Is(operand, test) => self.evaluate(operand, rows, host)?.is(test, rows),
            Op::Not(operand) => self.evaluate(operand, rows, host)?.negated(rows),
            Op::Junction { ends_at, first, count } => {
                self.junction(self.links.get(first..first + count).unwrap_or_default(), ends_at, rows, host)?
            }
        })
    }

    fn await_binding(&mut self, expr: Expr, rows: u64) -> Outcome {
        if let Some(state) = self.registers.states.get_mut(expr.index()) {
            state.awaited |= rows != 0;
        }
        Outcome::undecided(rows)
    }

    /// A row that is undecided on the left goes no further: the server may never get to its right.
    #[inline(always)]
    fn operands(&mut self, left: Expr, right: Expr, rows: u64, host: &mut dyn Operators) -> Result<(Outcome, Outcome)> {
        let left = self.evaluate(left, rows, host)?;
        Ok((left, self.evaluate(right, rows & !left.undecided, host)?))
    }

    #[inline(always)]
    fn column(&mut self, node: &Node<'_>, column: usize, wanted: u64) -> Result<Outcome> {
        if node.ty == Type::Other {
            return Ok(Outcome::null(self.batch.nulls(column)? & wanted));
        }
        let (backend, batch) = (self.batch.backend, self.batch.index());
        let values = self.batch.column(column)?;
        let mut outcome = Outcome::null(values.nulls() & wanted);
        let valued = outcome.valued(wanted);
        if node.ty == Type::Bool {
            outcome.truth = rows(valued).fold(0, |truth, row| truth | u64::from(values.words()[row] != 0) << row);
        } else if HAS_NUMERIC && node.ty == Type::Numeric {
            let register = self.registers.numerics.get_mut(usize::from(node.register)).ok_or(NO_SUCH_EXPR)?;
            outcome.undecided =
                numerics::read_column(backend, values, batch, valued, self.registers.scratch, register)?;
        }
        Ok(outcome)
    }

    fn junction(&mut self, operands: &[Expr], ends_at: bool, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        let (mut open, mut ended, mut nulls) = (rows, 0, 0);
        for &operand in operands {
            if open == 0 {
                break;
            }
            let outcome = self.evaluate(operand, open, host)?;
            ended |= if ends_at { outcome.truth } else { outcome.falsehood(open) };
            nulls |= outcome.nulls;
            open &= !ended & !outcome.undecided;
        }
        let truth = if ends_at { ended } else { open & !nulls };
        Ok(Outcome { truth, nulls: open & nulls, undecided: rows & !open & !ended })
    }
}

impl Node<'_> {
    #[inline(always)]
    pub(super) fn values<'v>(
        &self,
        batch: &'v Batch<'_>,
        words: &'v [PerRow<Datum>],
        numerics: &'v [PerRow<Numeric>],
    ) -> Values<'v> {
        let register = usize::from(self.register);
        let values = match (self.ty.traits().class, self.op) {
            (Class::Numeric, _) => numerics.get(register).map(Values::Numerics),
            (Class::Word(_), Op::Column(column)) => batch.fetched(column).map(|column| Values::Words(column.words())),
            (Class::Word(_), Op::Constant(_) | Op::Arithmetic(..) | Op::Cast(..)) => {
                words.get(register).map(Values::Words)
            }
            _ => None,
        };
        values.unwrap_or(Values::None)
    }
}
