//! Planning `CASE` and its kin. A choice among text or other bytes needs the scan's decompression buffer.
//!
//! A value that a choice only passes on is not decompressed or fetched until something reads its contents.

use super::choice::{self, Rule};
use super::function::Scalar;
use super::language::Expr;
use super::node::Op;
use super::plan::Plan;
use crate::error::{Error, Result};
use crate::types::Type;

impl Plan<'_> {
    /// `CASE`, of pairs of a condition and its result. Without `otherwise` the other rows are NULL. A condition is
    /// evaluated only where none before it was true, and a result only where it is chosen.
    ///
    /// For `CASE x WHEN ...`, compare one `x` in each condition. It is computed once.
    pub fn case(
        &mut self,
        arms: impl IntoIterator<Item = (Expr, Expr), IntoIter: Clone>,
        otherwise: Option<Expr>,
    ) -> Result<Expr> {
        let arms = arms.into_iter();
        arms.clone().try_for_each(|(condition, _)| self.expect_boolean(condition))?;
        let ty = self.common_type(arms.clone().map(|(_, result)| result).chain(otherwise))?;
        self.choose(choice::case, ty, arms.flat_map(|(condition, result)| [condition, result]).chain(otherwise))
    }

    /// `COALESCE`. An operand is evaluated only where all before it were NULL.
    pub fn coalesce(&mut self, operands: impl IntoIterator<Item = Expr, IntoIter: Clone>) -> Result<Expr> {
        let operands = operands.into_iter();
        self.choose(choice::coalesce, self.common_type(operands.clone())?, operands)
    }

    /// `NULLIF` of two values that can be compared. It has the left one's type, and counts as two nodes.
    pub fn null_if(&mut self, left: Expr, right: Expr) -> Result<Expr> {
        self.choose_by_test(choice::null_if, self.type_of(left)?, Scalar::EQUAL, left, right)
    }

    /// `GREATEST` of two values of one type, which is NULL only if both are. It counts as two nodes.
    pub fn greatest(&mut self, left: Expr, right: Expr) -> Result<Expr> {
        self.choose_by_test(choice::extreme, self.common_type([left, right])?, Scalar::LESS, left, right)
    }

    /// `LEAST`, likewise.
    pub fn least(&mut self, left: Expr, right: Expr) -> Result<Expr> {
        self.choose_by_test(choice::extreme, self.common_type([left, right])?, Scalar::GREATER, left, right)
    }

    fn common_type(&self, results: impl IntoIterator<Item = Expr>) -> Result<Type> {
        let mut results = results.into_iter();
        let ty = self.type_of(results.next().ok_or(Error::invalid(c"a choice needs at least one result"))?)?;
        for result in results {
            if self.type_of(result)? != ty {
                return Err(Error::mismatch(c"the results of a choice must have one type"));
            }
        }
        Ok(ty)
    }

    fn choose(&mut self, rule: Rule, ty: Type, operands: impl Iterator<Item = Expr>) -> Result<Expr> {
        self.add_linked(|operands| Op::Choice { rule, operands }, ty, operands)
    }

    fn choose_by_test(&mut self, rule: Rule, ty: Type, test: Scalar, left: Expr, right: Expr) -> Result<Expr> {
        let test = self.call(test, &[left, right])?;
        let chosen = self.choose(rule, ty, [left, right, test].into_iter());
        if chosen.is_err() {
            self.nodes.truncate(test.index());
            self.call_count -= 1;
        }
        chosen
    }
}
