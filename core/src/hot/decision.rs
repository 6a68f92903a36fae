//! What the host learns about one update.

use crate::tuple::Datum;

/// What an update did to one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Change {
    /// No index reads the column, or it is dropped.
    NotCompared = 0,
    /// The stored bytes are the same, or both are NULL.
    Unchanged = 1,
    /// The value is the same but is stored differently. Only in the expanded mode, where it counts as unchanged.
    SameImage = 2,
    /// It differs, or nobody has shown that it does not.
    Changed = 3,
}

/// What only the host can tell. Indexes count from 0, in the order in which they were described.
///
/// No question comes twice for one update. Those about columns come first. Those about an index come
/// only if it reads a changed column, and only while the update can still be HOT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Question {
    /// Do two varlenas of one size hold the same bytes, as by `datum_image_eq`? One is stored out of
    /// line, or both are compressed.
    SameImage {
        /// The table's column.
        column: usize,
        /// The address of the old value, in its tuple or in the layout.
        old: Datum,
        /// The address of the new value.
        new: Datum,
    },
    /// Is the predicate of a partial index true for the old row? NULL is a no.
    OldRowMatches {
        /// The index.
        index: usize,
    },
    /// Is it true for the new row?
    NewRowMatches {
        /// The index.
        index: usize,
    },
    /// Does the index's method make the same entries of a column's old and new value? Either may be NULL.
    SameEntries {
        /// The index.
        index: usize,
        /// The position among the index's keys.
        key: usize,
        /// The table's column.
        column: usize,
    },
    /// Does each expression of the index give the same image for both rows, or NULL for both? For a
    /// partial index it is asked only if both rows are in it.
    SameResults {
        /// The index.
        index: usize,
    },
}

/// The decision as it stands. It is safe to act on at any time: while a question is open it is not HOT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision<'a> {
    /// The open question, for [`Decider::answer`](super::Decider::answer).
    pub question: Option<Question>,
    /// The indexes allow a HOT update. The new tuple must also fit the old one's page.
    pub can_be_hot: bool,
    /// A key column changed, so the update needs `LockTupleExclusive` and not just `LockTupleNoKeyExclusive`.
    pub key_changed: bool,
    /// If the table is logically logged, the old replica identity must go into the WAL record.
    pub logs_old_identity: bool,
    /// One entry for each column of the layout.
    pub columns: &'a [Change],
    /// For each index, whether it must be offered the new tuple: all of them unless the update can be
    /// HOT, and then the summarizing ones that it affects. If the tuple goes to another page, all must.
    pub needs_entry: &'a [bool],
}
