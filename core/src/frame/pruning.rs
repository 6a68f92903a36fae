//! Applying the optional filters to the rows of a batch.

use super::Frame;
use crate::error::{Error, Result};
use crate::expr::{Expr, Operators};
use crate::keys::{Fingerprints, KeySet};
use crate::mask::PerRow;
use crate::prune::Best;
use crate::simd::with_lanes;
use crate::types::{Class, SortKey};

impl<'s> Frame<'s> {
    /// Those of `rows` whose keys may be in the set. A row with a NULL key is in none, and an undecided one in all.
    pub fn keep_members(
        &mut self,
        set: &KeySet<'_>,
        keys: &[Expr],
        rows: u64,
        host: &mut dyn Operators,
    ) -> Result<u64> {
        self.begin_call(rows)?;
        let backend = self.evaluator.columns.backend;
        match *keys {
            [] => return Err(Error::invalid(c"there must be at least one key")),
            // The usual key is its own fingerprint.
            [key] if self.evaluator.type_of(key)?.class() == Class::Word(SortKey::Signed) => {
                let outcome = self.evaluator.evaluate(key, rows, host)?;
                let words = self.evaluator.values(key, rows, outcome)?.vector.words()?;
                return Ok(outcome.undecided | with_lanes!(backend, |isa| set.find(isa, words, outcome.valued(rows))));
            }
            _ => {}
        }
        let mut fingerprints = Fingerprints::of(rows);
        let mut work = *self.evaluator.work_limit;
        for &key in keys {
            let outcome = self.evaluator.evaluate(key, rows, host)?;
            fingerprints.unknown |= outcome.undecided;
            fingerprints.add_key(&self.evaluator.values(key, rows, outcome)?, &mut work)?;
        }
        Ok(fingerprints.unknown | with_lanes!(backend, |isa| set.find(isa, &fingerprints.words, fingerprints.rows)))
    }

    /// Those of `rows` whose key may still be among the best, or is undecided.
    pub fn keep_best(&mut self, best: &Best<'_>, key: Expr, rows: u64, host: &mut dyn Operators) -> Result<u64> {
        self.begin_call(rows)?;
        let outcome = self.evaluator.evaluate(key, rows, host)?;
        let values = self.evaluator.values(key, rows, outcome)?;
        let mut scratch = PerRow::filled(0);
        with_lanes!(self.evaluator.columns.backend, |isa| best.find(isa, &values, &mut scratch))
    }
}
