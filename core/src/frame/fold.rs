//! Folding the rows of a batch into one state.

use super::Frame;
use crate::aggregate::{Accumulator, Aggregate};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Expr, Operators};
use crate::mask::first_line;
use crate::types::Type;
use crate::vector::{Outcome, Values, Vector};

impl<'s> Frame<'s> {
    /// Folds `argument` into an accumulator for some of the rows that are left. Without an argument
    /// it is `count(*)`.
    ///
    /// If the argument is undecided for one of the rows, nothing is folded and the error names it.
    /// A host that settles such rows finds them by [`Frame::evaluate`], and folds around them.
    #[inline]
    pub fn fold(
        &mut self,
        accumulator: &mut Accumulator,
        argument: Option<Expr>,
        rows: u64,
        host: &mut dyn Operators,
    ) -> Result<()> {
        self.fold_state(&accumulator.aggregate, &mut accumulator.state, argument, rows, host)
    }

    /// [`Frame::fold`] for a state that the caller keeps.
    #[inline]
    pub fn fold_state(
        &mut self,
        aggregate: &Aggregate,
        state: &mut [u64],
        argument: Option<Expr>,
        rows: u64,
        host: &mut dyn Operators,
    ) -> Result<()> {
        self.begin_call(rows)?;
        aggregate.expect_input(argument.map_or(Ok(Type::Other), |argument| self.evaluator.type_of(argument))?)?;
        let batch = self.evaluator.columns.batch;
        let Values { outcome, vector, .. } = self.argument_values(aggregate, argument, rows, host)?;
        if outcome.undecided != 0 {
            let error = Error::new(ErrorKind::Undecided, c"only the host can compute the aggregate's argument");
            return Err(error.at_line(first_line(batch, outcome.undecided)));
        }
        aggregate.fold_vector(state, &vector, outcome.valued(rows))
    }

    /// As much of an argument as the aggregate reads. A count needs only its NULLs.
    #[inline(always)]
    pub(super) fn argument_values(
        &mut self,
        aggregate: &Aggregate,
        argument: Option<Expr>,
        rows: u64,
        host: &mut dyn Operators,
    ) -> Result<Values<'_>> {
        let counted = |outcome| Values { ty: Type::Other, asked: rows, outcome, vector: Vector::Opaque };
        let Some(argument) = argument else { return Ok(counted(Outcome::NONE)) };
        if aggregate.is_count() {
            return Ok(counted(self.evaluator.evaluate_nulls(argument, rows, host)?));
        }
        let outcome = match aggregate.reads_bytes() {
            true => self.evaluator.evaluate_whole(argument, rows, host)?,
            false => self.evaluator.evaluate(argument, rows, host)?,
        };
        self.evaluator.values(argument, rows, outcome)
    }
}
