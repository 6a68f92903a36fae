//! Grouping the rows of a batch where they lie, without copying them to a chunk.

use super::Frame;
use crate::aggregate::{Aggregate, Groups, Unfolded};
use crate::error::{Error, Result};
use crate::expr::{Expr, Operators};
use crate::group::{GroupTable, Placed};
use crate::invariant::Invariant;
use crate::vector::{Outcome, Vector};

impl<'s> Frame<'s> {
    /// Like [`Frame::evaluate`], and decompresses the values too. A row that is not undecided here is not so as
    /// a key or as an aggregate's argument, for the rest of the batch.
    ///
    /// A value of more than `longest` bytes is undecided, and is neither decompressed nor fetched.
    pub fn unpack(&mut self, expr: Expr, rows: u64, longest: u32, host: &mut dyn Operators) -> Result<Outcome> {
        self.begin_call(rows)?;
        let outcome = self.evaluator.evaluate(expr, rows, host)?;
        let long = match self.evaluator.values(expr, rows, outcome)?.vector {
            Vector::Bytes(bytes) => bytes.spans.longer_than(longest) & outcome.valued(rows),
            _ => 0,
        };
        Ok(self.evaluator.evaluate_whole(expr, rows & !long, host)? | Outcome::undecided(long))
    }

    /// [`GroupTable::place`] for some of the rows that are left, with an expression for each key.
    pub fn group(
        &mut self,
        table: &mut GroupTable<'_>,
        within: Option<&Groups>,
        keys: &[Expr],
        rows: u64,
        groups: &mut Groups,
        host: &mut dyn Operators,
    ) -> Result<Placed> {
        self.begin_call(rows)?;
        if keys.len() + usize::from(within.is_some()) != table.key_count() {
            return Err(Error::mismatch(c"there must be one expression for each key of the table"));
        }
        if rows == 0 {
            return Ok(Placed::default());
        }
        for &key in keys {
            let _ = self.evaluator.evaluate_whole(key, rows, host)?;
        }
        self.prefetch_step();
        table.place(
            within,
            |number| self.evaluator.whole_values(*keys.get(number).or_internal_error()?, rows),
            rows,
            groups,
        )
    }

    /// [`Aggregate::fold_rows`] for some of the rows that are left. Without an argument it is `count(*)`.
    ///
    /// A row that it does not take is an error, unless the scan [hands such rows back](crate::scan::Scan::hand_back_undecided).
    pub fn fold_rows(
        &mut self,
        aggregate: &Aggregate,
        states: &mut [u64],
        groups: Option<&Groups>,
        argument: Option<Expr>,
        rows: u64,
        host: &mut dyn Operators,
    ) -> Result<Unfolded> {
        self.begin_call(rows)?;
        self.prefetch_step();
        if rows == 0 {
            return Ok(Unfolded::NONE);
        }
        let values = self.argument_values(aggregate, argument, rows, host)?;
        let unfolded = aggregate.fold_rows(states, groups, &values, rows)?;
        if !self.evaluator.progress.hands_back {
            unfolded.expect_none()?;
        }
        Ok(unfolded)
    }
}
