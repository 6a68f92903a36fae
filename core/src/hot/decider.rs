//! From the comparison of columns, through the indexes, to a decision.

use super::columns::{BLOCKS_HOT, CHANGES_KEY, Columns, Effects, LOGS_IDENTITY, TOUCHES_INDEX};
use super::narrowing::{Finding, Narrowing};
use super::{Decision, Index, Mode, Options, Question, WHOLE_ROW};
use crate::error::{Error, Result};
use crate::invariant::{Invariant, impossible};
use crate::memory::{Arena, room_for};
use crate::tuple::{Layout, Tuple};

/// Decides the updates of one table. It holds the update in progress, so each thread needs its own.
#[derive(Debug)]
pub struct Decider<'a> {
    mode: Mode,
    indexes: &'a [Index<'a>],
    columns: Columns<'a>,
    /// What every update leads to, and what this one has so far.
    constant_effects: Effects,
    effects: Effects,
    question: Option<Question>,
    new_row_matches: bool,
    /// The three things that [`Decision::needs_entry`] can be. Most updates then write none of them.
    no_index: &'a [bool],
    affected: &'a mut [bool],
    every_index: &'a [bool],
}

impl<'a> Decider<'a> {
    /// The most memory that [`Decider::new`] takes for these indexes.
    pub fn memory_size<'i>(layout: &Layout<'_>, indexes: impl IntoIterator<Item = Index<'i>>) -> usize {
        let fixed = Columns::memory_size(layout) + room_for::<Index<'_>>(0);
        indexes
            .into_iter()
            .fold(fixed, |size, index| size.saturating_add(index.memory_size()).saturating_add(room_for::<bool>(3)))
    }

    /// Checks the indexes and copies them into the arena. Those still being built belong among them.
    pub fn new<'i>(
        layout: Layout<'a>,
        indexes: impl IntoIterator<Item = Index<'i>, IntoIter: ExactSizeIterator>,
        options: Options,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let described = indexes.into_iter();
        let indexes = arena.slice(described.len(), Index::new(&[]))?;
        let mut constant_effects = if options.full_identity { LOGS_IDENTITY } else { 0 };
        let mut has_identity = options.full_identity;
        for (copy, index) in indexes.iter_mut().zip(described) {
            index.check(&layout)?;
            if index.identity && has_identity {
                return Err(Error::invalid(c"a table has only one replica identity"));
            }
            has_identity |= index.identity;
            if index.expression_inputs.contains(&WHOLE_ROW) || index.predicate_inputs.contains(&WHOLE_ROW) {
                constant_effects |= TOUCHES_INDEX;
            }
            *copy = index.copy_into(arena)?;
        }
        Ok(Self {
            mode: options.mode,
            columns: Columns::new(layout, indexes, options, arena)?,
            constant_effects,
            effects: BLOCKS_HOT,
            question: None,
            new_row_matches: false,
            no_index: arena.slice(indexes.len(), false)?,
            affected: arena.slice(indexes.len(), false)?,
            every_index: arena.slice(indexes.len(), true)?,
            indexes,
        })
    }

    /// Starts on an update, and drops the previous one even if a question was open.
    ///
    /// `new` is the tuple as the executor made it, before any of its values is compressed or moved out of line.
    #[inline]
    pub fn start(&mut self, old: &Tuple<'_>, new: &Tuple<'_>) -> Result<Decision<'_>> {
        self.question = None;
        self.effects = self.constant_effects | self.columns.compare(old, new)?;
        self.after_column();
        Ok(self.decision())
    }

    /// Answers the open question, and goes on to the next.
    ///
    /// `None` means "I cannot say": the column then counts as changed, or the index as affected.
    pub fn answer(&mut self, answer: Option<bool>) -> Result<Decision<'_>> {
        match self.question.take().ok_or(Error::invalid(c"no question is open"))? {
            Question::SameImage { column, .. } => {
                self.effects |= self.columns.settle(column, answer == Some(true));
                self.after_column();
            }
            question @ (Question::OldRowMatches { index }
            | Question::NewRowMatches { index }
            | Question::SameEntries { index, .. }
            | Question::SameResults { index }) => {
                let mut new_row_matches = self.new_row_matches;
                let finding = answer.zip(self.narrowing(index)).map_or(Finding::Affected, |(yes, narrowing)| {
                    narrowing.resume(question, yes, &mut new_row_matches)
                });
                self.new_row_matches = new_row_matches;
                if self.record(index, finding) {
                    self.indexes_from(index + 1);
                }
            }
        }
        Ok(self.decision())
    }

    /// Decides an update in one call, with `host` answering each question as for [`Decider::answer`].
    pub fn decide(
        &mut self,
        old: &Tuple<'_>,
        new: &Tuple<'_>,
        mut host: impl FnMut(Question) -> Option<bool>,
    ) -> Result<Decision<'_>> {
        let mut open = self.start(old, new)?.question;
        while let Some(question) = open {
            open = self.answer(host(question))?.question;
        }
        Ok(self.decision())
    }

    #[inline(always)]
    fn after_column(&mut self) {
        self.question = self.columns.question();
        if self.question.is_none() && self.effects & (BLOCKS_HOT | TOUCHES_INDEX) == TOUCHES_INDEX {
            self.indexes_from(0);
        }
    }

    fn indexes_from(&mut self, mut number: usize) {
        while let Some(narrowing) = self.narrowing(number) {
            if !self.record(number, narrowing.start(self.mode)) {
                break;
            }
            number += 1;
        }
    }

    fn narrowing(&self, number: usize) -> Option<Narrowing<'_>> {
        Some(Narrowing { number, index: self.indexes.get(number)?, changes: self.columns.changes })
    }

    /// Returns whether to go on with the next index.
    fn record(&mut self, number: usize, finding: Finding) -> bool {
        let summarizing = self.indexes.get(number).map(|index| index.summarizing).or_fallback(false);
        match finding {
            Finding::Depends(question) => self.question = Some(question),
            Finding::Affected if !summarizing => self.effects |= BLOCKS_HOT,
            Finding::Affected | Finding::Unaffected => {
                match self.affected.get_mut(number) {
                    Some(affected) => *affected = matches!(finding, Finding::Affected),
                    None => impossible(()),
                }
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn decision(&self) -> Decision<'_> {
        let can_be_hot = self.question.is_none() && self.effects & BLOCKS_HOT == 0;
        Decision {
            question: self.question,
            can_be_hot,
            key_changed: self.effects & CHANGES_KEY != 0,
            logs_old_identity: self.effects & LOGS_IDENTITY != 0,
            columns: self.columns.changes,
            needs_entry: match (can_be_hot, self.effects & TOUCHES_INDEX != 0) {
                (false, _) => self.every_index,
                (true, true) => self.affected,
                (true, false) => self.no_index,
            },
        }
    }
}
