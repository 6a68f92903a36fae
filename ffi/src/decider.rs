//! The HOT-update decision.

use core::ffi::c_void;
use core::ptr;

use heapscan_core::hot::{self, Change, Decider, Decision, Index, Mode, Options, Question};

use crate::handle::{build_in, size_of_handle};
use crate::layout::heapscan_layout;
use crate::status::{Failure, Result, call, expect_zero, heapscan_error, heapscan_status, variant};
use crate::value::heapscan_datum;

/// In heapscan_index.keys: an expression, where `indkey` has a zero.
pub const HEAPSCAN_EXPRESSION: u32 = 0xffff_ffff;
/// Among the columns that an expression or a predicate reads: the whole row. It always counts as changed.
pub const HEAPSCAN_WHOLE_ROW: u32 = 0xffff_fffe;
static_assertions::const_assert!(HEAPSCAN_EXPRESSION == hot::EXPRESSION && HEAPSCAN_WHOLE_ROW == hot::WHOLE_ROW);

/// For heapscan_index.flags: `indisunique`. Unless the index has an expression or a predicate, its keys
/// are the table's key columns.
pub const HEAPSCAN_INDEX_UNIQUE: u32 = 1;
/// For heapscan_index.flags: its keys are the replica identity. It is unique, without expression or predicate.
pub const HEAPSCAN_INDEX_REPLICA_IDENTITY: u32 = 2;
/// For heapscan_index.flags: it has a predicate.
pub const HEAPSCAN_INDEX_PARTIAL: u32 = 4;
/// For heapscan_index.flags: `amsummarizing`, as BRIN from PostgreSQL 16 on. It never prevents HOT.
pub const HEAPSCAN_INDEX_SUMMARIZING: u32 = 8;
/// For heapscan_index.flags: its method can tell whether two values give the same entries.
pub const HEAPSCAN_INDEX_OWN_COMPARISON: u32 = 16;

/// Some of a table's columns.
#[repr(C)]
pub struct heapscan_column_list {
    /// Their numbers in the table.
    pub columns: *const u32,
    /// How many there are.
    pub count: usize,
}

impl heapscan_column_list {
    unsafe fn read<'a>(&self) -> Result<&'a [u32]> {
        let columns = self.columns;
        Ok(unsafe { arg!(inputs, columns, self.count) })
    }
}

/// One index, as pg_index describes it.
#[repr(C)]
pub struct heapscan_index {
    /// Its keys in order, each a column or HEAPSCAN_EXPRESSION.
    pub keys: heapscan_column_list,
    /// Its INCLUDE columns.
    pub included: heapscan_column_list,
    /// Every column that its expressions read.
    pub expression_inputs: heapscan_column_list,
    /// With HEAPSCAN_INDEX_PARTIAL: every column that its predicate reads.
    pub predicate_inputs: heapscan_column_list,
    /// With HEAPSCAN_INDEX_OWN_COMPARISON: the columns that an index-only scan can read from it. Its method
    /// is never asked about those, nor about included ones.
    pub returnable: heapscan_column_list,
    /// HEAPSCAN_INDEX_* flags.
    pub flags: u32,
    /// Zero.
    pub reserved: [u64; 2],
}

impl heapscan_index {
    unsafe fn read<'a>(&self) -> Result<Index<'a>> {
        let has = |flag| self.flags & flag != 0;
        let known = HEAPSCAN_INDEX_UNIQUE
            | HEAPSCAN_INDEX_REPLICA_IDENTITY
            | HEAPSCAN_INDEX_PARTIAL
            | HEAPSCAN_INDEX_SUMMARIZING
            | HEAPSCAN_INDEX_OWN_COMPARISON;
        expect_zero(&self.reserved).and(expect_zero(&[(self.flags & !known).into()]))?;
        if self.predicate_inputs.count != 0 && !has(HEAPSCAN_INDEX_PARTIAL) {
            return Err(Failure::invalid(c"an index lists columns for a predicate, but is not partial"));
        }
        unsafe {
            let index = Index::new(self.keys.read()?).including(self.included.read()?);
            let index = index.expressions_read(self.expression_inputs.read()?);
            let index = if has(HEAPSCAN_INDEX_UNIQUE) { index.unique() } else { index };
            let index = if has(HEAPSCAN_INDEX_REPLICA_IDENTITY) { index.replica_identity() } else { index };
            let index = if has(HEAPSCAN_INDEX_PARTIAL) { index.partial(self.predicate_inputs.read()?) } else { index };
            let index = if has(HEAPSCAN_INDEX_SUMMARIZING) { index.summarizing() } else { index };
            Ok(if has(HEAPSCAN_INDEX_OWN_COMPARISON) { index.own_comparison(self.returnable.read()?) } else { index })
        }
    }
}

unsafe fn read_indexes<'a>(
    indexes: *const heapscan_index,
    count: usize,
) -> Result<impl ExactSizeIterator<Item = Index<'a>>> {
    let indexes = unsafe { arg!(inputs, indexes, count) };
    indexes.iter().try_for_each(|index| unsafe { index.read() }.map(drop))?;
    Ok(indexes.iter().map(|index| unsafe { index.read() }.unwrap_or(Index::new(&[]))))
}

/// For heapscan_decider_init: an index is affected only when its entries would differ, which takes
/// questions. Without it the decider does as PostgreSQL 15 to 18: it compares stored bytes, and never asks.
pub const HEAPSCAN_DECIDER_EXPANDED: u32 = 1;
/// For heapscan_decider_init: compares every column that is not dropped, not only those that indexes read.
pub const HEAPSCAN_DECIDER_ALL_COLUMNS: u32 = 2;
/// For heapscan_decider_init: REPLICA IDENTITY FULL. Every update logs the old row.
pub const HEAPSCAN_DECIDER_FULL_IDENTITY: u32 = 4;

fn options_from(flags: u32) -> Result<Options> {
    let has = |flag| flags & flag != 0;
    let known = HEAPSCAN_DECIDER_EXPANDED | HEAPSCAN_DECIDER_ALL_COLUMNS | HEAPSCAN_DECIDER_FULL_IDENTITY;
    expect_zero(&[(flags & !known).into()])?;
    let options = Options::new(if has(HEAPSCAN_DECIDER_EXPANDED) { Mode::Expanded } else { Mode::Released });
    let options = if has(HEAPSCAN_DECIDER_ALL_COLUMNS) { options.all_columns() } else { options };
    Ok(if has(HEAPSCAN_DECIDER_FULL_IDENTITY) { options.full_identity() } else { options })
}

/// What an update did to one column: HEAPSCAN_CHANGE_*.
pub type heapscan_change = u8;
/// No index reads the column, or it is dropped.
pub const HEAPSCAN_CHANGE_NOT_COMPARED: heapscan_change = 0;
/// The stored bytes are the same, or both are NULL.
pub const HEAPSCAN_CHANGE_UNCHANGED: heapscan_change = 1;
/// The value is the same but is stored differently. Only in the expanded mode, where it counts as unchanged.
pub const HEAPSCAN_CHANGE_SAME_IMAGE: heapscan_change = 2;
/// It differs, or nobody has shown that it does not.
pub const HEAPSCAN_CHANGE_CHANGED: heapscan_change = 3;
// C reads the core's array in place.
static_assertions::assert_eq_size!(heapscan_change, Change);
static_assertions::const_assert!(
    HEAPSCAN_CHANGE_NOT_COMPARED == Change::NotCompared as u8
        && HEAPSCAN_CHANGE_UNCHANGED == Change::Unchanged as u8
        && HEAPSCAN_CHANGE_SAME_IMAGE == Change::SameImage as u8
        && HEAPSCAN_CHANGE_CHANGED == Change::Changed as u8
);

/// What only the host can tell: HEAPSCAN_QUESTION_*. Answer one that you do not know with HEAPSCAN_ANSWER_UNKNOWN.
pub type heapscan_question_kind = u32;
/// No question is open: the decision is final.
pub const HEAPSCAN_QUESTION_NONE: heapscan_question_kind = 0;
/// Do the varlenas `old_value` and `new_value` of `column` hold the same bytes, as by datum_image_eq?
/// They have one size, and one is stored out of line or both are compressed.
pub const HEAPSCAN_QUESTION_SAME_IMAGE: heapscan_question_kind = 1;
/// Is the predicate of `index` true for the old row? NULL is a no.
pub const HEAPSCAN_QUESTION_OLD_ROW_MATCHES: heapscan_question_kind = 2;
/// Is the predicate of `index` true for the new row?
pub const HEAPSCAN_QUESTION_NEW_ROW_MATCHES: heapscan_question_kind = 3;
/// Does the method of `index` make the same entries for `key` of the old and the new value of `column`?
/// `old_value` and `new_value` are not set: read both from the tuples. Either may be NULL.
pub const HEAPSCAN_QUESTION_SAME_ENTRIES: heapscan_question_kind = 4;
/// Does each expression of `index` give the same image for both rows, or NULL for both? For a partial
/// index it is asked only if both rows are in it.
pub const HEAPSCAN_QUESTION_SAME_RESULTS: heapscan_question_kind = 5;

/// A question. The fields that its kind does not name are zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct heapscan_question {
    /// What is asked.
    pub kind: heapscan_question_kind,
    /// The position among the decider's indexes, from 0.
    pub index: u32,
    /// The position among that index's keys, from 0.
    pub key: u32,
    /// The table's column.
    pub column: u32,
    /// Points into the old tuple, or for a missing value the layout.
    pub old_value: heapscan_datum,
    /// Likewise for the new tuple.
    pub new_value: heapscan_datum,
    /// Zero.
    pub reserved: [u64; 2],
}

impl heapscan_question {
    const NONE: Self = Self {
        kind: HEAPSCAN_QUESTION_NONE,
        index: 0,
        key: 0,
        column: 0,
        old_value: 0,
        new_value: 0,
        reserved: [0; 2],
    };

    fn of(question: Question) -> Self {
        let about = |kind, index: usize| Self { kind, index: index as u32, ..Self::NONE };
        match question {
            Question::SameImage { column, old, new } => {
                Self { column: column as u32, old_value: old, new_value: new, ..about(HEAPSCAN_QUESTION_SAME_IMAGE, 0) }
            }
            Question::OldRowMatches { index } => about(HEAPSCAN_QUESTION_OLD_ROW_MATCHES, index),
            Question::NewRowMatches { index } => about(HEAPSCAN_QUESTION_NEW_ROW_MATCHES, index),
            Question::SameEntries { index, key, column } => {
                Self { key: key as u32, column: column as u32, ..about(HEAPSCAN_QUESTION_SAME_ENTRIES, index) }
            }
            Question::SameResults { index } => about(HEAPSCAN_QUESTION_SAME_RESULTS, index),
            _ => about(u32::MAX, 0),
        }
    }
}

/// An answer to a question: HEAPSCAN_ANSWER_*.
pub type heapscan_answer = u32;
/// No.
pub const HEAPSCAN_ANSWER_NO: heapscan_answer = 0;
/// Yes.
pub const HEAPSCAN_ANSWER_YES: heapscan_answer = 1;
/// "I cannot say": the column counts as changed, or the index as affected.
pub const HEAPSCAN_ANSWER_UNKNOWN: heapscan_answer = 2;

const ANSWERS: &[(heapscan_answer, Option<bool>)] =
    &[(HEAPSCAN_ANSWER_UNKNOWN, None), (HEAPSCAN_ANSWER_YES, Some(true)), (HEAPSCAN_ANSWER_NO, Some(false))];

/// The decision as it stands. The decider owns it, and each answer and each new update overwrites it. It is
/// safe to act on at any time: while a question is open it is not HOT.
#[repr(C)]
pub struct heapscan_decision {
    /// The open question, for heapscan_decider_answer.
    pub question: heapscan_question,
    /// One entry for each column of the layout.
    pub columns: *const heapscan_change,
    /// For each index, whether it must be offered the new tuple: all of them unless the update can be HOT,
    /// and then the summarizing ones that it affects. If the tuple goes to another page, all must.
    pub needs_entry: *const bool,
    /// The indexes allow a HOT update. The new tuple must also fit the old one's page.
    pub can_be_hot: bool,
    /// A key column changed, so the update needs LockTupleExclusive and not just LockTupleNoKeyExclusive.
    pub key_changed: bool,
    /// If the table is logically logged, the old replica identity must go into the WAL record.
    pub logs_old_identity: bool,
}

impl heapscan_decision {
    const BLANK: Self = Self {
        question: heapscan_question::NONE,
        columns: ptr::null(),
        needs_entry: ptr::null(),
        can_be_hot: false,
        key_changed: true,
        logs_old_identity: true,
    };

    #[inline(always)]
    fn of(decision: Decision<'_>) -> Self {
        Self {
            question: decision.question.map_or(heapscan_question::NONE, heapscan_question::of),
            columns: decision.columns.as_ptr().cast(),
            needs_entry: decision.needs_entry.as_ptr(),
            can_be_hot: decision.can_be_hot,
            key_changed: decision.key_changed,
            logs_old_identity: decision.logs_old_identity,
        }
    }
}

/// Decides whether the updates of one table can be heap-only (HOT).
pub struct heapscan_decider {
    decider: Decider<'static>,
    decision: heapscan_decision,
}

/// The memory that heapscan_decider_init needs for these indexes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_decider_size(
    layout: *const heapscan_layout,
    indexes: *const heapscan_index,
    count: usize,
) -> usize {
    let arena_size = || -> Result<usize> {
        unsafe { Ok(Decider::memory_size(&arg!(input, layout).0, read_indexes(indexes, count)?)) }
    };
    size_of_handle::<heapscan_decider>(arena_size().unwrap_or(0))
}

/// Makes a decider for a table with these indexes, among which belong those still being built. They are
/// copied. `flags` are HEAPSCAN_DECIDER_*.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_decider_init(
    memory: *mut c_void,
    size: usize,
    layout: *const heapscan_layout,
    indexes: *const heapscan_index,
    count: usize,
    flags: u32,
    decider: *mut *mut heapscan_decider,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let needed = heapscan_decider_size(layout, indexes, count);
            let (decider, layout) = (arg!(output, decider), arg!(input, layout).0);
            let (indexes, options) = (read_indexes(indexes, count)?, options_from(flags)?);
            Ok(decider.write(build_in(memory, size, needed, |arena| {
                let decider = Decider::new(layout, indexes, options, arena)?;
                Ok(heapscan_decider { decider, decision: heapscan_decision::BLANK })
            })?))
        })
    }
}

/// Starts on an update, and drops the previous one even if a question was open. Both tuples are 8-byte
/// aligned. The new one is as the executor made it, before any value is compressed or moved out of line.
/// After a failure there is no decision: its arrays are NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_decider_start(
    decider: *mut heapscan_decider,
    old_tuple: *const c_void,
    old_length: usize,
    new_tuple: *const c_void,
    new_length: usize,
    decision: *mut *const heapscan_decision,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let own = arg!(object, decider);
            // If this fails, the previous update's decision must not pass for this one's.
            own.decision = heapscan_decision::BLANK;
            let (old, new) = (arg!(tuple, old_tuple, old_length), arg!(tuple, new_tuple, new_length));
            let decision = arg!(output, decision);
            own.decision = heapscan_decision::of(own.decider.start(&old, &new)?);
            Ok(decision.write(&own.decision))
        })
    }
}

/// Answers the open question, and brings the decision up to date: it may hold the next question. No
/// question comes twice for one update. Those about an index come only if it reads a changed column, and
/// only while the update can still be HOT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapscan_decider_answer(
    decider: *mut heapscan_decider,
    answer: heapscan_answer,
    error: *mut heapscan_error,
) -> heapscan_status {
    unsafe {
        call(error, || {
            let (own, answer) = (arg!(object, decider), variant(ANSWERS, answer, c"unknown answer")?);
            // A start that was refused has not reached the core, where the previous update's may still be open.
            if own.decision.question.kind == HEAPSCAN_QUESTION_NONE {
                return Err(Failure::invalid(c"no question is open"));
            }
            own.decision = heapscan_decision::of(own.decider.answer(answer)?);
            Ok(())
        })
    }
}
