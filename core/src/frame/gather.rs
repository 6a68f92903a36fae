//! Rows of one batch in any order, and any number of times: what a mask cannot say.

use super::Frame;
use crate::error::{Error, Result};
use crate::input::{Columns, Input};
use crate::mask::{BATCH_ROWS, bit, first_rows};

const NOT_LEFT: Error = Error::invalid(c"there are up to 64 picks, each among the rows that are left in the batch");

/// An [`Input`] whose row `r` is row `picks[r]` of another frame's batch. Its columns are that frame's.
///
/// A join repeats an outer row in this way, once for each partner. A column is fetched from the other frame only if
/// it is asked for here.
#[derive(Debug)]
pub struct Gather<'g, 's> {
    from: &'g mut Frame<'s>,
    picks: &'g [u8],
}

impl<'g, 's> Gather<'g, 's> {
    /// There are up to 64 picks, each among the rows that are left in `from`.
    pub fn new(from: &'g mut Frame<'s>, picks: &'g [u8]) -> Result<Self> {
        let rows = from.evaluator.columns.rows;
        let is_left = |&pick: &u8| usize::from(pick) < BATCH_ROWS && rows & bit(pick.into()) != 0;
        if picks.len() > BATCH_ROWS || !picks.iter().all(is_left) {
            return Err(NOT_LEFT);
        }
        Ok(Self { from, picks })
    }
}

impl Input for Gather<'_, '_> {
    fn start(&mut self, batch: usize) -> Result<u64> {
        Ok(if batch == 0 { first_rows(self.picks.len()) } else { 0 })
    }

    fn fetch(&mut self, column: usize, into: &mut Columns<'_>) -> Result<()> {
        pick(self.from, self.picks, column, into)
    }
}

/// Fills a column with the same one of some rows of a frame.
pub(super) fn pick(from: &mut Frame<'_>, picks: &[u8], column: usize, into: &mut Columns<'_>) -> Result<()> {
    if from.evaluator.columns.passing(column)? != into.passing(column)? {
        return Err(Error::mismatch(c"the column has another length where it is gathered from"));
    }
    let values = from.column(column)?;
    let picked =
        |row: usize| picks.get(row).map(|&pick| usize::from(pick)).filter(|&pick| values.rows & bit(pick) != 0);
    into.fill(column, |row| Ok(values.value(picked(row).ok_or(NOT_LEFT)?)))
}
