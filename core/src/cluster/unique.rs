//! What the catalogs' unique indexes promise, checked without them.

use crate::error::{Error, Result};
use crate::tuple::MAX_COLUMNS;

/// The one row with a unique key. Files that were not written together can show two versions of it.
pub(super) struct Single<T> {
    found: Option<T>,
    is_doubled: bool,
}

impl<T> Single<T> {
    pub(super) const NONE: Self = Self { found: None, is_doubled: false };

    pub(super) fn offer_if(&mut self, matches: bool, row: T) {
        if matches {
            self.is_doubled |= self.found.replace(row).is_some();
        }
    }

    pub(super) fn take(self) -> Result<Option<T>> {
        if self.is_doubled { Err(Error::damaged(c"a catalog has two live rows with one key")) } else { Ok(self.found) }
    }
}

/// Checks that `pg_attribute` has each of a relation's columns once.
pub(super) struct SeenColumns {
    seen: [bool; MAX_COLUMNS],
    count: usize,
}

impl SeenColumns {
    const DISAGREE: Error = Error::damaged(c"pg_attribute and pg_class disagree on a table's columns");

    pub(super) fn new(count: u16) -> Self {
        Self { seen: [false; MAX_COLUMNS], count: count.into() }
    }

    pub(super) fn add(&mut self, index: u16) -> Result<()> {
        let seen = self.seen.get_mut(..self.count).and_then(|seen| seen.get_mut(usize::from(index)));
        *seen.filter(|seen| !**seen).ok_or(Self::DISAGREE)? = true;
        Ok(())
    }

    pub(super) fn expect_all(&self) -> Result<()> {
        let found = self.seen.iter().filter(|&&seen| seen).count();
        if found == self.count { Ok(()) } else { Err(Self::DISAGREE) }
    }
}
