//! Comparing two tuples, column by column.

use super::image::same_image;
use super::{Change, Index, Mode, Options, Question};
use crate::deform::Fields;
use crate::error::Result;
use crate::memory::{Arena, room_for};
use crate::tuple::{Layout, Storage, Tuple, Value};

/// What a change of a column leads to, as bits.
pub(super) type Effects = u8;
/// The update is not HOT, whatever the host would answer.
pub(super) const BLOCKS_HOT: Effects = 1;
/// Some index must be looked at.
pub(super) const TOUCHES_INDEX: Effects = 2;
pub(super) const CHANGES_KEY: Effects = 4;
pub(super) const LOGS_IDENTITY: Effects = 8;

#[derive(Clone, Copy, Debug)]
struct Watched {
    column: u16,
    effects: Effects,
    by_image: bool,
}

/// The columns to compare, and what the last comparison found.
#[derive(Debug)]
pub(super) struct Columns<'a> {
    layout: Layout<'a>,
    /// Ascending.
    watched: &'a [Watched],
    effects: &'a [Effects],
    pub(super) changes: &'a mut [Change],
    /// Those in `answered..asked` are open.
    questions: &'a mut [Option<Question>],
    asked: usize,
    answered: usize,
}

impl<'a> Columns<'a> {
    pub(super) fn memory_size(layout: &Layout<'_>) -> usize {
        let count = layout.column_count();
        room_for::<Effects>(count)
            + room_for::<Watched>(count)
            + room_for::<Change>(count)
            + room_for::<Option<Question>>(varlena_count(layout))
    }

    pub(super) fn new(
        layout: Layout<'a>,
        indexes: &[Index<'_>],
        options: Options,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let effects = arena.slice(layout.column_count(), 0)?;
        for index in indexes {
            add_effects(index, options.mode, effects);
        }
        let chosen = layout.attributes.iter().zip(&*effects).enumerate();
        let chosen =
            chosen.filter(|&(_, (attribute, &effects))| !attribute.dropped && (effects != 0 || options.all_columns));
        let watched = arena.slice(chosen.clone().count(), Watched { column: 0, effects: 0, by_image: false })?;
        for (watched, (column, (_, &effects))) in watched.iter_mut().zip(chosen) {
            // The server takes its lock strength and what it logs from the stored bytes.
            let by_image = options.mode == Mode::Expanded && effects & (CHANGES_KEY | LOGS_IDENTITY) == 0;
            *watched = Watched { column: column as u16, effects, by_image };
        }
        let changes = arena.slice(layout.column_count(), Change::NotCompared)?;
        let questions = arena.slice(varlena_count(&layout), None)?;
        Ok(Self { layout, watched, effects, changes, questions, asked: 0, answered: 0 })
    }

    /// Returns the effects of the changes that are certain. Columns in question are marked as changed.
    #[inline(always)]
    pub(super) fn compare(&mut self, old: &Tuple<'_>, new: &Tuple<'_>) -> Result<Effects> {
        (self.asked, self.answered) = (0, 0);
        let (mut old, mut new) = (Fields::new(self.layout, old), Fields::new(self.layout, new));
        let mut effects = 0;
        for &watched in self.watched {
            let column = usize::from(watched.column);
            let change = match (old.get(column)?, new.get(column)?) {
                (Value::Varlena(old), Value::Varlena(new)) if old == new => {
                    // The log gets no TOAST data for a value that stays, so it needs the old key to name it.
                    if old.is_external() {
                        effects |= watched.effects & LOGS_IDENTITY;
                    }
                    Change::Unchanged
                }
                (old @ Value::Varlena(before), new @ Value::Varlena(after)) if watched.by_image => {
                    match same_image(before, after)? {
                        Some(true) => Change::SameImage,
                        Some(false) => Change::Changed,
                        None => {
                            self.ask(column, old, new);
                            continue;
                        }
                    }
                }
                (old, new) if old == new => Change::Unchanged,
                _ => Change::Changed,
            };
            if change == Change::Changed {
                effects |= watched.effects;
            }
            self.set(column, change);
        }
        Ok(effects)
    }

    fn ask(&mut self, column: usize, old: Value<'_>, new: Value<'_>) {
        self.set(column, Change::Changed);
        // There is a place for each varlena column.
        if let Some(place) = self.questions.get_mut(self.asked) {
            *place = Some(Question::SameImage { column, old: old.datum(), new: new.datum() });
        }
        self.asked += 1;
    }

    #[inline(always)]
    pub(super) fn question(&self) -> Option<Question> {
        self.questions.get(self.answered..self.asked)?.first().copied()?
    }

    /// Closes the open question, which is about `column`, and returns the effects of the answer.
    pub(super) fn settle(&mut self, column: usize, same: bool) -> Effects {
        self.answered += 1;
        if same {
            self.set(column, Change::SameImage);
            return 0;
        }
        self.effects.get(column).copied().unwrap_or(BLOCKS_HOT)
    }

    #[inline(always)]
    fn set(&mut self, column: usize, change: Change) {
        if let Some(place) = self.changes.get_mut(column) {
            *place = change;
        }
    }
}

fn varlena_count(layout: &Layout<'_>) -> usize {
    layout.attributes.iter().filter(|attribute| attribute.storage == Storage::Varlena).count()
}

fn add_effects(index: &Index<'_>, mode: Mode, effects: &mut [Effects]) {
    let mut add = |column: u32, blocks: bool, more: Effects| {
        let blocks = !index.summarizing && (blocks || mode == Mode::Released);
        // The markers for an expression and for the whole row are past the end.
        if let Some(effects) = effects.get_mut(column as usize) {
            *effects |= more | if blocks { BLOCKS_HOT } else { TOUCHES_INDEX };
        }
    };
    let of_keys =
        if index.is_candidate_key() { CHANGES_KEY } else { 0 } | if index.identity { LOGS_IDENTITY } else { 0 };
    for &key in index.keys {
        add(key, !index.partial && !index.method_compares(key), of_keys);
    }
    for &column in index.included {
        add(column, !index.partial, 0);
    }
    for &column in index.expression_inputs.iter().chain(index.predicate_inputs) {
        add(column, false, 0);
    }
}
