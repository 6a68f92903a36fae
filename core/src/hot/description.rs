//! What the host says about a table's indexes.

use crate::error::{Error, Result};
use crate::memory::{Arena, room_for};
use crate::tuple::Layout;

/// Among an index's keys: an expression, where `pg_index.indkey` has a zero.
pub const EXPRESSION: u32 = u32::MAX;

/// Among the columns that an expression or a predicate reads: the whole row. It always counts as changed.
pub const WHOLE_ROW: u32 = u32::MAX - 1;

/// The rules to decide by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// As PostgreSQL 15 to 18: an index is affected when the stored bytes of any column that it reads
    /// differ. No question is ever asked.
    Released,
    /// An index is affected only when its entries would differ. This asks the host questions.
    Expanded,
}

/// What holds for the whole table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub(super) mode: Mode,
    pub(super) all_columns: bool,
    pub(super) full_identity: bool,
}

impl Options {
    /// Compares only the columns that indexes read.
    pub const fn new(mode: Mode) -> Self {
        Self { mode, all_columns: false, full_identity: false }
    }

    /// Compares every column that is not dropped.
    pub const fn all_columns(self) -> Self {
        Self { all_columns: true, ..self }
    }

    /// `REPLICA IDENTITY FULL`: every update logs the old row.
    pub const fn full_identity(self) -> Self {
        Self { full_identity: true, ..self }
    }
}

/// One index, as `pg_index` describes it. All numbers are the table's columns, counting from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Index<'a> {
    pub(super) keys: &'a [u32],
    pub(super) included: &'a [u32],
    pub(super) expression_inputs: &'a [u32],
    pub(super) predicate_inputs: &'a [u32],
    returnable: &'a [u32],
    pub(super) partial: bool,
    pub(super) summarizing: bool,
    pub(super) identity: bool,
    unique: bool,
    own_comparison: bool,
}

impl<'a> Index<'a> {
    /// An index with these keys in order, each a column or [`EXPRESSION`].
    pub const fn new(keys: &'a [u32]) -> Self {
        Self {
            keys,
            included: &[],
            expression_inputs: &[],
            predicate_inputs: &[],
            returnable: &[],
            partial: false,
            summarizing: false,
            identity: false,
            unique: false,
            own_comparison: false,
        }
    }

    /// Its `INCLUDE` columns.
    pub const fn including(self, included: &'a [u32]) -> Self {
        Self { included, ..self }
    }

    /// Every column that its expressions read, or [`WHOLE_ROW`].
    pub const fn expressions_read(self, expression_inputs: &'a [u32]) -> Self {
        Self { expression_inputs, ..self }
    }

    /// It has a predicate, which reads these columns or [`WHOLE_ROW`].
    pub const fn partial(self, predicate_inputs: &'a [u32]) -> Self {
        Self { partial: true, predicate_inputs, ..self }
    }

    /// `indisunique`. Unless it has an expression or a predicate, its keys are the table's key columns.
    pub const fn unique(self) -> Self {
        Self { unique: true, ..self }
    }

    /// Its keys are the replica identity. It must be unique, and without an expression or a predicate.
    pub const fn replica_identity(self) -> Self {
        Self { identity: true, ..self }
    }

    /// `amsummarizing`, as BRIN from PostgreSQL 16 on: it points at blocks, so it never prevents HOT.
    pub const fn summarizing(self) -> Self {
        Self { summarizing: true, ..self }
    }

    /// Its method can tell whether two values give the same entries. It is never asked about the
    /// `returnable` columns, which an index-only scan can read from it, nor about included ones.
    pub const fn own_comparison(self, returnable: &'a [u32]) -> Self {
        Self { own_comparison: true, returnable, ..self }
    }

    /// Whether a foreign key can refer to it.
    pub(super) fn is_candidate_key(&self) -> bool {
        self.unique && !self.partial && !self.keys.contains(&EXPRESSION)
    }

    /// Whether its method gets a say about one of its keys.
    pub(super) fn method_compares(&self, key: u32) -> bool {
        self.own_comparison && !self.is_candidate_key() && !self.returnable.contains(&key)
    }

    fn lists(&self) -> [&'a [u32]; 5] {
        [self.keys, self.included, self.expression_inputs, self.predicate_inputs, self.returnable]
    }

    pub(super) fn memory_size(&self) -> usize {
        self.lists().iter().fold(size_of::<Self>(), |size, list| size.saturating_add(room_for::<u32>(list.len())))
    }

    pub(super) fn copy_into<'b>(&self, arena: &mut Arena<'b>) -> Result<Index<'b>> {
        Ok(Index {
            keys: arena.copy(self.keys)?,
            included: arena.copy(self.included)?,
            expression_inputs: arena.copy(self.expression_inputs)?,
            predicate_inputs: arena.copy(self.predicate_inputs)?,
            returnable: arena.copy(self.returnable)?,
            ..*self
        })
    }

    pub(super) fn check(&self, layout: &Layout<'_>) -> Result<()> {
        let markers = [Some(EXPRESSION), None, Some(WHOLE_ROW), Some(WHOLE_ROW), None];
        for (list, marker) in self.lists().iter().zip(markers) {
            for &column in list.iter().filter(|&&column| Some(column) != marker) {
                if layout.attribute(column as usize)?.dropped {
                    return Err(Error::invalid(c"an index reads a dropped column"));
                }
            }
        }
        let fault = if self.keys.is_empty() {
            c"an index has at least one key"
        } else if !self.expression_inputs.is_empty() && !self.keys.contains(&EXPRESSION) {
            c"an index lists columns for expressions, but none of its keys is one"
        } else if self.unique && self.summarizing {
            c"a summarizing index cannot be unique"
        } else if self.identity && !self.is_candidate_key() {
            c"a replica identity index is unique, and has no expression or predicate"
        } else {
            return Ok(());
        };
        Err(Error::invalid(fault))
    }
}
