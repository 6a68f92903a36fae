//! From a batch into a chunk.

use super::Frame;
use crate::chunk::Chunk;
use crate::error::Result;
use crate::expr::{Expr, Operators};
use crate::invariant::Invariant;
use crate::mask::{bit, first_rows};
use crate::vector::Appended;

impl<'s> Frame<'s> {
    /// Appends some of the rows that are left to a chunk, with one expression for each of its columns.
    ///
    /// It keeps their order, and so stops at a row that is undecided. The host then [pushes](Chunk::push)
    /// that one, or empties a full chunk, and offers the rest again.
    pub fn append(
        &mut self,
        chunk: &mut Chunk<'_>,
        exprs: &[Expr],
        rows: u64,
        host: &mut dyn Operators,
    ) -> Result<Appended> {
        self.begin_call(rows)?;
        chunk.expect_types(exprs.iter().map(|&expr| self.evaluator.type_of(expr)))?;
        let mut undecided = 0;
        for &expr in exprs {
            undecided |= self.evaluator.evaluate_whole(expr, rows & !undecided, host)?.undecided;
        }
        let decided = rows & first_rows(undecided.trailing_zeros() as usize);
        let taken = chunk
            .append(decided, |column| self.evaluator.whole_values(*exprs.get(column).or_internal_error()?, decided))?;
        let first_undecided = crate::mask::rows(undecided).next().map_or(0, bit);
        Ok(Appended { rows: taken, undecided: if taken == decided { first_undecided } else { 0 } })
    }
}
