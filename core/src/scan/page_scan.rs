//! A scan at work on one page.

use crate::aggregate::Accumulator;
use crate::deform::ColumnValues;
use crate::error::{Error, ErrorKind, Result};
use crate::mask::{RowMask, first_line};
use crate::page::Page;
use crate::qual::{Evaluator, Expr, Operators, Outcome, Type, Values};

/// The rows of one batch that are left after the quals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Found {
    /// Which batch of the page this is: row `r` is line `64 * batch + r + 1`.
    pub batch: usize,
    /// The rows that pass every qual.
    pub rows: u64,
    /// The rows for which the host must evaluate the quals itself. None of them is in `rows`.
    pub undecided: u64,
}

/// Steps through a page batch by batch. The other methods speak of the batch last returned.
#[derive(Debug)]
pub struct PageScan<'s> {
    evaluator: Evaluator<'s>,
    rows: &'s RowMask,
    next: usize,
}

impl<'s> PageScan<'s> {
    #[inline]
    pub(super) fn new(evaluator: Evaluator<'s>, rows: &'s RowMask) -> Self {
        Self { evaluator, rows, next: 0 }
    }

    /// Names a page that comes soon, so that its rows are on their way into the cache while this one
    /// is scanned. It changes no result, so that page need not be locked.
    #[inline]
    pub fn prefetch(&mut self, later: Page<'s>) {
        self.evaluator.batch.prefetch(later);
    }

    /// Loads a little more of that page. The scan does so between its own passes; a host that has
    /// work of its own for each page keeps memory busy by calling this every 100 ns or so.
    #[inline]
    pub fn prefetch_step(&mut self) {
        self.evaluator.batch.prefetch_step();
    }

    /// Applies the plan's quals to the next batch in which any row is left by them.
    #[inline]
    pub fn next_batch(&mut self, host: &mut dyn Operators) -> Result<Option<Found>> {
        while self.next < self.evaluator.batch.page.batch_count() {
            let found = self.batch(self.next, host)?;
            if found.rows | found.undecided != 0 {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Applies the plan's quals to any one batch, as a backward scan needs to.
    #[inline]
    pub fn batch(&mut self, batch: usize, host: &mut dyn Operators) -> Result<Found> {
        self.next = batch.saturating_add(1);
        let mut found = Found { batch, rows: self.rows.batch(batch), undecided: 0 };
        self.evaluator.start(batch, found.rows)?;
        for &qual in self.evaluator.quals {
            if found.rows == 0 {
                break;
            }
            let outcome = self.evaluator.evaluate(qual, found.rows, host)?;
            (found.rows, found.undecided) = (outcome.truth, found.undecided | outcome.undecided);
            self.retain(found.rows | found.undecided);
            self.prefetch_step();
        }
        Ok(found)
    }

    /// Drops all rows but these, after a test of the host's own, so that later fetches do less.
    #[inline]
    pub fn retain(&mut self, rows: u64) {
        self.evaluator.batch.retain(rows);
    }

    /// Fetches a column of the plan for the rows that are left, undecided ones included.
    #[inline]
    pub fn column(&mut self, column: usize) -> Result<ColumnValues<'_>> {
        self.evaluator.batch.column(column)
    }

    /// A column that [`PageScan::column`] has fetched. Several can be held at once.
    #[inline]
    pub fn fetched(&self, column: usize) -> Option<ColumnValues<'_>> {
        self.evaluator.batch.fetched(column)
    }

    /// Evaluates any expression of the plan for some of the rows that are left: a later qual, an
    /// aggregate's FILTER, or its argument, to learn which rows the host must evaluate itself.
    #[inline]
    pub fn evaluate(&mut self, expr: Expr, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        self.expect_left(rows)?;
        self.evaluator.evaluate(expr, rows, host)
    }

    /// Folds `argument` into an accumulator for some of the rows that are left. Without an argument
    /// it is `count(*)`.
    ///
    /// If the argument is undecided for one of the rows, nothing is folded and the error names it.
    /// A host that settles such rows finds them by [`PageScan::evaluate`], and folds around them.
    #[inline]
    pub fn fold(
        &mut self,
        accumulator: &mut Accumulator,
        argument: Option<Expr>,
        rows: u64,
        host: &mut dyn Operators,
    ) -> Result<()> {
        self.expect_left(rows)?;
        if !accumulator.takes(argument.map_or(Ok(Type::Other), |argument| self.evaluator.type_of(argument))?) {
            return Err(Error::mismatch(c"the argument's type is not the accumulator's"));
        }
        let Some(argument) = argument else { return accumulator.fold(Values::None, rows) };
        let outcome = if accumulator.is_count() {
            self.evaluator.evaluate_nulls(argument, rows, host)?
        } else {
            self.evaluator.evaluate(argument, rows, host)?
        };
        if outcome.undecided != 0 {
            let error = Error::new(ErrorKind::Undecided, c"only the host can compute the aggregate's argument");
            return Err(error.at_line(first_line(self.evaluator.batch.index(), outcome.undecided)));
        }
        accumulator.fold(self.evaluator.values(argument), outcome.valued(rows))
    }

    /// [`Scan::awaits`](super::Scan::awaits), without leaving the page.
    pub fn awaits(&self, constant: Expr) -> bool {
        self.evaluator.is_awaited(constant)
    }

    #[inline(always)]
    fn expect_left(&self, rows: u64) -> Result<()> {
        match rows & !self.evaluator.batch.rows() {
            0 => Ok(()),
            _ => Err(Error::invalid(c"a row is not among those left in the batch")),
        }
    }
}
