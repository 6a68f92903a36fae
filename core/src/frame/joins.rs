//! Both sides of a hash join, and its pairs as an input.

use super::Frame;
use crate::error::{Error, Result};
use crate::expr::{Expr, Operators};
use crate::input::{Columns, Input};
use crate::invariant::Invariant;
use crate::join::{JoinRows, JoinTable, Pairs, Probe, Records};
use crate::mask::BATCH_ROWS;

impl Frame<'_> {
    /// [`JoinRows::add`] for some of the rows that are left, with an expression for each key and a column of the plan
    /// for each of the table's.
    pub fn build(
        &mut self,
        table: &mut JoinRows<'_>,
        keys: &[Expr],
        columns: &[u32],
        rows: u64,
        host: &mut dyn Operators,
    ) -> Result<u64> {
        let layout = table.records().layout();
        if columns.len() != layout.column_count() {
            return Err(Error::mismatch(c"there must be one column for each of the join table's"));
        }
        self.evaluate_keys(keys, layout.key_count(), rows, host)?;
        for &column in columns {
            self.column(column as usize)?;
        }
        let column = |number: usize| {
            let values = self.fetched(*columns.get(number).or_internal_error()? as usize).or_internal_error()?;
            Ok(move |row| values.value(row))
        };
        table.add(|number| self.evaluator.whole_values(*keys.get(number).or_internal_error()?, rows), column, rows)
    }

    /// [`JoinTable::probe`] for some of the rows that are left, with an expression for each key.
    pub fn probe(
        &mut self,
        table: &JoinTable<'_>,
        keys: &[Expr],
        rows: u64,
        probe: &mut Probe,
        host: &mut dyn Operators,
    ) -> Result<()> {
        self.evaluate_keys(keys, table.records().layout().key_count(), rows, host)?;
        table.probe(|number| self.evaluator.whole_values(*keys.get(number).or_internal_error()?, rows), rows, probe)
    }

    #[inline(always)]
    fn evaluate_keys(&mut self, keys: &[Expr], count: usize, rows: u64, host: &mut dyn Operators) -> Result<()> {
        self.begin_call(rows)?;
        if keys.len() != count {
            return Err(Error::mismatch(c"there must be one expression for each key of the join"));
        }
        for &key in keys {
            let _ = self.evaluator.evaluate_whole(key, rows, host)?;
        }
        self.prefetch_step();
        Ok(())
    }
}

/// An [`Input`] whose rows are a join's pairs. Its columns are all of the outer frame's, and then the table's.
///
/// Either side is read only for a column that is asked for, and only for the pairs that are left by then.
#[derive(Debug)]
pub struct Joined<'j, 's> {
    outer: &'j mut Frame<'s>,
    records: Records<'j>,
    pairs: &'j Pairs,
}

impl<'j, 's> Joined<'j, 's> {
    /// For pairs from a probe with the batch that `outer` is on.
    pub fn new(outer: &'j mut Frame<'s>, records: Records<'j>, pairs: &'j Pairs) -> Self {
        Self { outer, records, pairs }
    }
}

impl Input for Joined<'_, '_> {
    fn start(&mut self, batch: usize) -> Result<u64> {
        Ok(if batch == 0 { self.pairs.rows } else { 0 })
    }

    fn fetch(&mut self, column: usize, into: &mut Columns<'_>) -> Result<()> {
        let Self { records, pairs, .. } = *self;
        match column.checked_sub(self.outer.evaluator.columns.layout.column_count()) {
            Some(own) => into.fill(column, |pair| records.value(pairs.build[pair % BATCH_ROWS], own)),
            None => super::gather::pick(self.outer, &pairs.outer, column, into),
        }
    }
}
