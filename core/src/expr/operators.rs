//! The host's own operators, for types without a native kernel.

use crate::deform::ColumnValues;
use crate::mask::{bit, rows};
use crate::tuple::{Value, Varlena};
use crate::vector::Outcome;

/// What a test made of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    /// SQL's false.
    False,
    /// SQL's true.
    True,
    /// SQL's NULL.
    Null,
    /// The row goes back to the host.
    Undecided,
}

impl From<bool> for Truth {
    fn from(truth: bool) -> Self {
        if truth { Self::True } else { Self::False }
    }
}

/// Makes the tests that [`Plan::host_test`](super::Plan::host_test) put in a plan.
pub trait Operators {
    /// Tests one value. It is never NULL, and never of a row that is already rejected.
    fn test(&mut self, operator: u32, value: Value<'_>) -> Truth;

    /// Fills `contents` with a value that is stored out of line, decompressed, and says whether it could.
    /// Where it could not, which is the default, rows that need the contents are undecided.
    ///
    /// A host that reads files passes this on to `cluster::toast::fetch`.
    fn fetch(&mut self, _value: Varlena<'_>, _contents: &mut [u8]) -> bool {
        false
    }
}

impl<F: FnMut(u32, Value<'_>) -> Truth> Operators for F {
    fn test(&mut self, operator: u32, value: Value<'_>) -> Truth {
        self(operator, value)
    }
}

/// A host without operators: rows that reach a host test are undecided.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoOperators;

impl Operators for NoOperators {
    fn test(&mut self, _: u32, _: Value<'_>) -> Truth {
        Truth::Undecided
    }
}

pub(super) fn apply(host: &mut dyn Operators, operator: u32, column: ColumnValues<'_>, wanted: u64) -> Outcome {
    let mut outcome = Outcome::null(wanted & column.nulls());
    for row in rows(wanted & !outcome.nulls) {
        let truth = host.test(operator, column.value(row));
        let row_if = |expected| if truth == expected { bit(row) } else { 0 };
        outcome.truth |= row_if(Truth::True);
        outcome.nulls |= row_if(Truth::Null);
        outcome.undecided |= row_if(Truth::Undecided);
    }
    outcome
}
