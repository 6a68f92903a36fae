//! Whether an update affects one index, given the columns that changed.

use super::{Change, EXPRESSION, Index, Mode, Question, WHOLE_ROW};
use crate::invariant::Invariant;

/// How far the matter of one index has got.
#[derive(Clone, Copy, Debug)]
pub(super) enum Finding {
    Unaffected,
    Affected,
    Depends(Question),
}

/// One index under one update.
pub(super) struct Narrowing<'a> {
    pub(super) number: usize,
    pub(super) index: &'a Index<'a>,
    pub(super) changes: &'a [Change],
}

impl Narrowing<'_> {
    pub(super) fn start(&self, mode: Mode) -> Finding {
        let Index { keys, included, expression_inputs, predicate_inputs, partial, .. } = *self.index;
        if ![keys, included, expression_inputs, predicate_inputs].iter().any(|list| self.any_changed(list)) {
            Finding::Unaffected
        } else if mode == Mode::Released {
            Finding::Affected
        } else if partial {
            // The predicate comes first, because an expression may fail on a row outside the index.
            Finding::Depends(Question::NewRowMatches { index: self.number })
        } else {
            self.entries_from(0)
        }
    }

    /// `new_row_matches` carries one answer about the predicate over to the next.
    pub(super) fn resume(&self, question: Question, yes: bool, new_row_matches: &mut bool) -> Finding {
        match question {
            Question::NewRowMatches { index } if self.any_changed(self.index.predicate_inputs) => {
                *new_row_matches = yes;
                Finding::Depends(Question::OldRowMatches { index })
            }
            Question::OldRowMatches { .. } if yes != *new_row_matches => Finding::Affected,
            Question::NewRowMatches { .. } | Question::OldRowMatches { .. } if yes => self.entries_from(0),
            Question::NewRowMatches { .. } | Question::OldRowMatches { .. } => Finding::Unaffected,
            Question::SameEntries { key, .. } if yes => self.entries_from(key + 1),
            Question::SameResults { .. } if yes => Finding::Unaffected,
            _ => Finding::Affected,
        }
    }

    /// For a row that is in the index before and after. The keys before `first` give the same entries.
    fn entries_from(&self, first: usize) -> Finding {
        let mut changed =
            self.index.keys.iter().enumerate().filter(|&(key, &column)| key >= first && self.changed(column));
        if self.any_changed(self.index.included)
            || changed.clone().any(|(_, &column)| !self.index.method_compares(column))
        {
            Finding::Affected
        } else if let Some((key, &column)) = changed.next() {
            Finding::Depends(Question::SameEntries { index: self.number, key, column: column as usize })
        } else if self.any_changed(self.index.expression_inputs) {
            Finding::Depends(Question::SameResults { index: self.number })
        } else {
            Finding::Unaffected
        }
    }

    fn changed(&self, column: u32) -> bool {
        match column {
            EXPRESSION => false,
            WHOLE_ROW => true,
            _ => self.changes.get(column as usize).map(|&change| change == Change::Changed).or_fallback(false),
        }
    }

    fn any_changed(&self, columns: &[u32]) -> bool {
        columns.iter().any(|&column| self.changed(column))
    }
}
