//! A plan at work on one input: its expressions, and the ways from their values to the consumers.
//!
//! A [`Scan`](crate::scan::Scan) gives a [`Frame`] for each page or other [`Input`]. Nothing here knows which it is.

mod chunks;
mod export;
mod fold;
mod gather;
mod groups;
mod joins;
mod pruning;
mod supply;

pub use gather::Gather;
pub use joins::Joined;

use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Evaluator, Expr, Operators};
use crate::input::{ColumnValues, Input};
use crate::invariant::Invariant;
use crate::mask::first_line;
use crate::vector::{Outcome, Values};
use crate::work::Work;

const UNDECIDED_QUAL: Error = Error::new(
    ErrorKind::Undecided,
    c"a qual cannot decide the row: it may need a decompression buffer, a fetcher or a bound constant",
);

/// The rows of one batch that are left after the quals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Found {
    /// Which batch of the input this is. In a page, row `r` is line `64 * batch + r + 1`.
    pub batch: usize,
    /// The rows that pass every qual.
    pub rows: u64,
    /// The rows for which the host must evaluate any recheck, and then the quals, itself.
    /// None of them is in `rows`.
    /// There are none without [`Scan::hand_back_undecided`](crate::scan::Scan::hand_back_undecided).
    pub undecided: u64,
}

/// Steps through an input batch by batch. The other methods speak of the batch last returned.
#[repr(transparent)]
pub struct Frame<'s, I: ?Sized = dyn Input + 's> {
    pub(crate) evaluator: Evaluator<'s, I>,
}

impl<I: ?Sized> core::fmt::Debug for Frame<'_, I> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Frame").field("columns", &self.evaluator.columns).finish_non_exhaustive()
    }
}

impl<'s> Frame<'s> {
    /// Loads a little more of what the input prefetches. The scan does so between its own passes; a host that has
    /// work of its own for each page keeps memory busy by calling this every 100 ns or so.
    #[inline]
    pub fn prefetch_step(&mut self) {
        self.evaluator.input.prefetch_step();
    }

    /// Applies the plan's quals to the next batch in which any row is left by them.
    ///
    /// A row that they cannot decide is an error, unless the scan [hands such rows back](crate::scan::Scan::hand_back_undecided).
    #[inline]
    pub fn next_batch(&mut self, host: &mut dyn Operators) -> Result<Option<Found>> {
        while self.evaluator.progress.next_batch < self.evaluator.input.batch_count() {
            let found = self.batch(self.evaluator.progress.next_batch, host)?;
            if found.rows | found.undecided != 0 {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Like [`Frame::next_batch`] for any one batch, as a backward scan needs to.
    #[inline]
    pub fn batch(&mut self, batch: usize, host: &mut dyn Operators) -> Result<Found> {
        self.evaluator.progress.next_batch = batch.saturating_add(1);
        let mut found = Found { batch, rows: self.evaluator.start(batch)?, undecided: 0 };
        self.evaluator.renew_work();
        if let Some(condition) = self.evaluator.progress.recheck
            && !self.evaluator.progress.is_exact
        {
            let outcome = self.apply_recheck(condition, found.rows, host)?;
            found.rows = outcome.truth;
            found.undecided = outcome.undecided;
        }
        for &qual in self.evaluator.quals {
            if found.rows == 0 {
                break;
            }
            let outcome = self.evaluator.evaluate(qual, found.rows, host)?;
            found.rows = outcome.truth;
            found.undecided |= outcome.undecided;
            self.retain(found.rows | found.undecided);
            self.prefetch_step();
        }
        if found.undecided != 0 && !self.evaluator.progress.hands_back {
            return Err(UNDECIDED_QUAL.at_line(first_line(batch, found.undecided)));
        }
        Ok(found)
    }

    /// Out of line, so that the loop over the quals has the only inlined copy of the evaluator.
    #[inline(never)]
    fn apply_recheck(&mut self, condition: Expr, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        let outcome = self.evaluator.evaluate(condition, rows, host)?;
        self.retain(outcome.truth | outcome.undecided);
        Ok(outcome)
    }

    /// Drops all rows but these, after a test of the host's own, so that later fetches do less.
    #[inline]
    pub fn retain(&mut self, rows: u64) {
        self.evaluator.columns.rows &= rows;
    }

    /// Fetches a column of the plan for the rows that are left, undecided ones included.
    #[inline]
    pub fn column(&mut self, column: usize) -> Result<ColumnValues<'_>> {
        self.evaluator.columns.get(&mut self.evaluator.input, column)
    }

    /// Like [`Frame::column`] for several, which can then be held at once.
    #[inline]
    pub fn columns<const N: usize>(&mut self, columns: [usize; N]) -> Result<[ColumnValues<'_>; N]> {
        for column in columns {
            self.column(column)?;
        }
        try_map(columns, |column| self.fetched(column).or_internal_error())
    }

    /// A column that [`Frame::column`] has fetched.
    #[inline]
    pub fn fetched(&self, column: usize) -> Option<ColumnValues<'_>> {
        self.evaluator.columns.fetched(self.evaluator.input.tuple_ends(), column)
    }

    /// Evaluates any expression of the plan for some of the rows that are left: a later qual, an
    /// aggregate's FILTER, or its argument, to learn which rows the host must evaluate itself.
    #[inline]
    pub fn evaluate(&mut self, expr: Expr, rows: u64, host: &mut dyn Operators) -> Result<Outcome> {
        self.begin_call(rows)?;
        self.evaluator.evaluate(expr, rows, host)
    }

    /// The values of any expressions of the plan, for some of the rows that are left.
    ///
    /// Compressed contents are decompressed, and stay in the decompression buffer until the next batch.
    /// Those that do not fit beside the others are undecided.
    pub fn values<const N: usize>(
        &mut self,
        exprs: [Expr; N],
        rows: u64,
        host: &mut dyn Operators,
    ) -> Result<[Values<'_>; N]> {
        self.begin_call(rows)?;
        for expr in exprs {
            let _ = self.evaluator.evaluate_whole(expr, rows, host)?;
        }
        try_map(exprs, |expr| self.evaluator.whole_values(expr, rows))
    }

    /// A number that changes whenever the scan starts a batch, on any input.
    #[inline]
    pub fn batch_id(&self) -> u64 {
        *self.evaluator.columns.epoch
    }

    /// [`Scan::set_work_limit`](crate::scan::Scan::set_work_limit), without leaving the input.
    #[inline]
    pub fn set_work_limit(&mut self, steps: u64) {
        *self.evaluator.work_limit = Work::new(steps);
    }

    /// [`Scan::awaits`](crate::scan::Scan::awaits), without leaving the input.
    pub fn awaits(&self, constant: Expr) -> bool {
        self.evaluator.is_awaited(constant)
    }

    #[inline(always)]
    pub(super) fn begin_call(&mut self, rows: u64) -> Result<()> {
        if rows & !self.evaluator.columns.rows != 0 {
            return Err(Error::invalid(c"a row is not among those left in the batch"));
        }
        self.evaluator.renew_work();
        Ok(())
    }
}

/// `array::try_map`, which is not stable.
#[inline]
fn try_map<T: Copy, U: Copy, const N: usize>(items: [T; N], map: impl Fn(T) -> Result<U>) -> Result<[U; N]> {
    const { assert!(N > 0, "ask for at least one") };
    let mut mapped = [map(items[0])?; N];
    for (place, &item) in mapped.iter_mut().zip(&items).skip(1) {
        *place = map(item)?;
    }
    Ok(mapped)
}
