//! A scan at work on one page.

use crate::aggregate::{Accumulator, Aggregate};
use crate::chunk::Chunk;
use crate::deform::ColumnValues;
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Evaluator, Expr, Operators};
use crate::invariant::Certain;
use crate::mask::{BATCH_ROWS, RowMask, bit, first_line, first_rows};
use crate::page::{NO_LINE, Page};
use crate::types::Type;
use crate::vector::{Appended, Outcome, Values, Vector};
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
    /// Which batch of the page this is: row `r` is line `64 * batch + r + 1`.
    pub batch: usize,
    /// The rows that pass every qual.
    pub rows: u64,
    /// The rows for which the host must evaluate any recheck, and then the quals, itself.
    /// None of them is in `rows`.
    /// There are none without [`Scan::hand_back_undecided`](super::Scan::hand_back_undecided).
    pub undecided: u64,
}

/// Steps through a page batch by batch. The other methods speak of the batch last returned.
#[derive(Debug)]
pub struct PageScan<'s> {
    pub(super) evaluator: Evaluator<'s>,
    rows: &'s mut RowMask,
    next: usize,
    pub(super) hands_back: bool,
    /// The index's condition. It applies to every page that is not known to be exact.
    recheck: Option<Expr>,
    pub(super) is_exact: bool,
}

impl<'s> PageScan<'s> {
    #[inline]
    pub(super) fn new(
        evaluator: Evaluator<'s>,
        rows: &'s mut RowMask,
        hands_back: bool,
        recheck: Option<Expr>,
    ) -> Self {
        Self { evaluator, rows, next: 0, hands_back, recheck, is_exact: false }
    }

    /// Like [`Scan::rows`](super::Scan::rows) for a page that lives as long as this one, and cheaper.
    #[inline]
    pub fn move_to(&mut self, page: Page<'s>, rows: &RowMask) {
        self.evaluator.batch.move_to(page);
        self.rows.copy_from(rows);
        self.next = 0;
        self.is_exact = false;
    }

    /// Like [`Scan::lines`](super::Scan::lines) for a page that lives as long as this one, and cheaper.
    /// After an error it has no rows.
    #[inline]
    pub fn move_to_lines(&mut self, page: Page<'s>, lines: &'s [u16]) -> Result<()> {
        self.move_to(page, &RowMask::EMPTY);
        // Line 0 wraps around to the highest index.
        let highest = lines.iter().fold(0, |highest, line| highest.max(line.wrapping_sub(1)));
        if !lines.is_empty() && highest >= page.line_count() {
            return Err(NO_LINE.at_line(highest.wrapping_add(1)));
        }
        if lines.len() > page.line_count().into() {
            return Err(Error::invalid(c"more lines are listed than the page has"));
        }
        for (batch, lines) in lines.chunks(BATCH_ROWS).enumerate() {
            self.rows.set_batch(batch, first_rows(lines.len()));
        }
        self.evaluator.batch.lines = lines;
        Ok(())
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
    ///
    /// A row that they cannot decide is an error, unless the scan [hands such rows back](super::Scan::hand_back_undecided).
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

    /// Like [`PageScan::next_batch`] for any one batch, as a backward scan needs to.
    #[inline]
    pub fn batch(&mut self, batch: usize, host: &mut dyn Operators) -> Result<Found> {
        self.next = batch.saturating_add(1);
        let mut found = Found { batch, rows: self.rows.batch(batch), undecided: 0 };
        self.evaluator.start(batch, found.rows)?;
        self.evaluator.renew_work();
        if let Some(condition) = self.recheck
            && !self.is_exact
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
        if found.undecided != 0 && !self.hands_back {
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
        self.evaluator.batch.retain(rows);
    }

    /// Fetches a column of the plan for the rows that are left, undecided ones included.
    #[inline]
    pub fn column(&mut self, column: usize) -> Result<ColumnValues<'_>> {
        self.evaluator.batch.column(column)
    }

    /// Like [`PageScan::column`] for several, which can then be held at once.
    #[inline]
    pub fn columns<const N: usize>(&mut self, columns: [usize; N]) -> Result<[ColumnValues<'_>; N]> {
        for column in columns {
            self.column(column)?;
        }
        try_map(columns, |column| self.fetched(column).certain())
    }

    /// A column that [`PageScan::column`] has fetched.
    #[inline]
    pub fn fetched(&self, column: usize) -> Option<ColumnValues<'_>> {
        self.evaluator.batch.fetched(column)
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
        let taken =
            chunk.append(decided, |column| self.evaluator.whole_values(*exprs.get(column).certain()?, decided))?;
        let first_undecided = crate::mask::rows(undecided).next().map_or(0, bit);
        Ok(Appended { rows: taken, undecided: if taken == decided { first_undecided } else { 0 } })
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
        self.fold_state(&accumulator.aggregate, &mut accumulator.state, argument, rows, host)
    }

    /// [`PageScan::fold`] for a state that the caller keeps.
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
        let batch = self.evaluator.batch.index();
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

    /// [`Scan::set_work_limit`](super::Scan::set_work_limit), without leaving the page.
    #[inline]
    pub fn set_work_limit(&mut self, steps: u64) {
        *self.evaluator.work_limit = Work::new(steps);
    }

    /// [`Scan::awaits`](super::Scan::awaits), without leaving the page.
    pub fn awaits(&self, constant: Expr) -> bool {
        self.evaluator.is_awaited(constant)
    }

    #[inline(always)]
    pub(super) fn begin_call(&mut self, rows: u64) -> Result<()> {
        if rows & !self.evaluator.batch.rows() != 0 {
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
