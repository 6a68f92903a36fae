//! Three-valued logic on masks.

use core::ops::{BitAnd, BitOr};

use crate::mask::{bit, rows};

/// What an expression gave for some rows of a batch. No row is in two of the masks. A row in none
/// is false, or for other types than boolean has a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Outcome {
    /// The rows for which a boolean is true.
    pub truth: u64,
    /// The rows for which it is NULL.
    pub nulls: u64,
    /// The rows that only the host can evaluate.
    pub undecided: u64,
}

/// How far appending rows got, to a chunk or to an Arrow batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Appended {
    /// The rows that were appended: the first so many of those offered.
    pub rows: u64,
    /// The row after those, if only the host can compute it. Otherwise, if any row is left, there is no room.
    pub undecided: u64,
}

impl Outcome {
    pub(crate) const NONE: Self = Self { truth: 0, nulls: 0, undecided: 0 };

    pub(crate) const fn truth(truth: u64) -> Self {
        Self { truth, ..Self::NONE }
    }

    pub(crate) const fn null(nulls: u64) -> Self {
        Self { nulls, ..Self::NONE }
    }

    pub(crate) const fn undecided(undecided: u64) -> Self {
        Self { undecided, ..Self::NONE }
    }

    /// Those of `rows` that have a value.
    #[inline(always)]
    pub(crate) const fn valued(self, rows: u64) -> u64 {
        rows & !self.nulls & !self.undecided
    }

    #[inline(always)]
    pub(crate) const fn falsehood(self, rows: u64) -> u64 {
        self.valued(rows) & !self.truth
    }

    pub(crate) const fn negated(self, rows: u64) -> Self {
        Self { truth: self.falsehood(rows), ..self }
    }

    /// Tests rows one by one. `None` leaves a row undecided.
    #[inline(always)]
    pub(crate) fn of_each(wanted: u64, mut test: impl FnMut(usize) -> Option<bool>) -> Self {
        let mut outcome = Self::NONE;
        for row in rows(wanted) {
            match test(row) {
                Some(truth) => outcome.truth |= u64::from(truth) << row,
                None => outcome.undecided |= bit(row),
            }
        }
        outcome
    }

    /// The rows in which a strict operator has no result, given its operands' outcomes. Undecided
    /// wins over NULL: the server evaluates both operands, and one of them may raise an error.
    #[inline(always)]
    pub(crate) const fn strict(left: Self, right: Self) -> Self {
        let undecided = left.undecided | right.undecided;
        Self { truth: 0, nulls: (left.nulls | right.nulls) & !undecided, undecided }
    }
}

/// Joins outcomes for different rows.
impl BitOr for Outcome {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self {
            truth: self.truth | other.truth,
            nulls: self.nulls | other.nulls,
            undecided: self.undecided | other.undecided,
        }
    }
}

/// Keeps some rows.
impl BitAnd<u64> for Outcome {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, rows: u64) -> Self {
        Self { truth: self.truth & rows, nulls: self.nulls & rows, undecided: self.undecided & rows }
    }
}
