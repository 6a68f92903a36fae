//! Comparing two tuples, column by column.

use core::hint::select_unpredictable;
use core::ops::Range;

use super::image::same_image;
use super::{Change, Index, Mode, Options, Question};
use crate::deform::Fields;
use crate::error::Result;
use crate::invariant::{Invariant, impossible};
use crate::memory::{Arena, room_for};
use crate::tuple::varlena::OVERRUN;
use crate::tuple::{Layout, Storage, Tuple, Value};

/// What a change of a column leads to, as bits.
pub(super) type Effects = u8;
/// The update is not HOT, whatever the host would answer.
pub(super) const BLOCKS_HOT: Effects = 1;
/// Some index must be looked at.
pub(super) const TOUCHES_INDEX: Effects = 2;
pub(super) const CHANGES_KEY: Effects = 4;
pub(super) const LOGS_IDENTITY: Effects = 8;

/// What a comparison does with one column.
#[derive(Clone, Copy, Debug)]
struct Role {
    effects: Effects,
    watched: bool,
    by_image: bool,
}

/// The columns to compare, and what the last comparison found.
#[derive(Debug)]
pub(super) struct Columns<'a> {
    layout: Layout<'a>,
    /// Up to the last watched column.
    roles: &'a [Role],
    /// How many leading columns are not watched and have a fixed length, so that a walk can start after them.
    skippable: usize,
    pub(super) changes: &'a mut [Change],
    images: Images<'a>,
}

/// The questions about varlenas. Those in `answered..asked` are open.
#[derive(Debug)]
struct Images<'a> {
    /// There is a place for each varlena column.
    questions: &'a mut [Option<Question>],
    asked: usize,
    answered: usize,
}

impl<'a> Columns<'a> {
    pub(super) fn memory_size(layout: &Layout<'_>) -> usize {
        let count = layout.column_count();
        room_for::<Role>(count) + room_for::<Change>(count) + room_for::<Option<Question>>(varlena_count(layout))
    }

    pub(super) fn new(
        layout: Layout<'a>,
        indexes: &[Index<'_>],
        options: Options,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let roles = arena.slice(layout.column_count(), Role { effects: 0, watched: false, by_image: false })?;
        for index in indexes {
            add_effects(index, options.mode, roles);
        }
        for (role, attribute) in roles.iter_mut().zip(layout.attributes) {
            role.watched = !attribute.dropped && (role.effects != 0 || options.all_columns);
            // The server takes its lock strength and what it logs from the stored bytes.
            role.by_image = options.mode == Mode::Expanded && role.effects & (CHANGES_KEY | LOGS_IDENTITY) == 0;
        }
        let extent = roles.iter().rposition(|role| role.watched).map_or(0, |last| last + 1);
        let roles = roles.get(..extent).or_fallback(&[]);
        Ok(Self {
            layout,
            roles,
            skippable: roles.iter().take(layout.fixed_columns).take_while(|role| !role.watched).count(),
            changes: arena.slice(layout.column_count(), Change::NotCompared)?,
            images: Images { questions: arena.slice(varlena_count(&layout), None)?, asked: 0, answered: 0 },
        })
    }

    /// Returns the effects of the changes that are certain. Columns in question are marked as changed.
    #[inline(always)]
    pub(super) fn compare(&mut self, old: &Tuple<'_>, new: &Tuple<'_>) -> Result<Effects> {
        self.images.asked = 0;
        self.images.answered = 0;
        let stored = self.roles.len().min(old.header().column_count()).min(new.header().column_count());
        let effects = if old.bitmap.is_empty() && new.bitmap.is_empty() {
            self.walk::<false>(old, new, self.skippable.min(stored)..stored)?
        } else {
            let first = self.skippable.min(old.leading_values()).min(new.leading_values());
            self.walk::<true>(old, new, first..stored)?
        };
        Ok(if stored < self.roles.len() { effects | self.compare_added(old, new, stored)? } else { effects })
    }

    /// Walks both tuples in step. They store all of `columns`, the first of which follows cached offsets.
    #[inline(never)]
    fn walk<const NULLS: bool>(&mut self, old: &Tuple<'_>, new: &Tuple<'_>, columns: Range<usize>) -> Result<Effects> {
        let start = self.layout.end_before(columns.start) as usize;
        let (mut old_end, mut new_end) = (start, start);
        let mut effects = 0;
        let (Some(attributes), Some(roles), Some(changes)) = (
            self.layout.attributes.get(columns.clone()),
            self.roles.get(columns.clone()),
            self.changes.get_mut(columns.clone()),
        ) else {
            return Ok(impossible(BLOCKS_HOT));
        };
        for (passed, ((attribute, role), change)) in attributes.iter().zip(roles).zip(changes).enumerate() {
            let column = columns.start + passed;
            let (old_null, new_null) = (NULLS && old.is_null(column), NULLS && new.is_null(column));
            let same = if old_null | new_null {
                if !old_null {
                    attribute.stored_after(old.data(), &mut old_end)?;
                } else if !new_null {
                    attribute.stored_after(new.data(), &mut new_end)?;
                }
                old_null == new_null
            } else if attribute.is_fixed() {
                let length = attribute.length as usize;
                let (old_at, new_at) = (attribute.align(old_end), attribute.align(new_end));
                (old_end, new_end) = (old_at + length, new_at + length);
                same_fixed(old.data(), old_at, new.data(), new_at, length).ok_or(OVERRUN)?
            } else {
                let before = attribute.stored_after(old.data(), &mut old_end)?;
                let after = attribute.stored_after(new.data(), &mut new_end)?;
                if role.watched {
                    let (found, its_effects) =
                        self.images.compare(column, *role, attribute.value(before), attribute.value(after))?;
                    *change = found;
                    effects |= its_effects;
                }
                continue;
            };
            if role.watched {
                // Without a branch, as nobody can predict which column an update changes.
                *change = select_unpredictable(same, Change::Unchanged, Change::Changed);
                effects |= select_unpredictable(same, 0, role.effects);
            }
        }
        Ok(effects)
    }

    /// The columns from `first` on, which were added to the table after one of the tuples was formed.
    #[cold]
    fn compare_added(&mut self, old: &Tuple<'_>, new: &Tuple<'_>, first: usize) -> Result<Effects> {
        let mut old = Fields::new(self.layout, old);
        let mut new = Fields::new(self.layout, new);
        let mut effects = 0;
        for (column, (role, change)) in self.roles.iter().zip(&mut *self.changes).enumerate().skip(first) {
            if role.watched {
                let (found, its_effects) = self.images.compare(column, *role, old.get(column)?, new.get(column)?)?;
                *change = found;
                effects |= its_effects;
            }
        }
        Ok(effects)
    }

    #[inline(always)]
    pub(super) fn question(&self) -> Option<Question> {
        self.images.questions.get(self.images.answered..self.images.asked).or_fallback(&[]).first().copied()?
    }

    /// Closes the open question, which is about `column`, and returns the effects of the answer.
    pub(super) fn settle(&mut self, column: usize, same: bool) -> Effects {
        self.images.answered += 1;
        match self.changes.get_mut(column) {
            Some(change) if same => {
                *change = Change::SameImage;
                0
            }
            _ => self.roles.get(column).map(|role| role.effects).or_fallback(BLOCKS_HOT),
        }
    }
}

impl Images<'_> {
    /// Compares two values of any kind, and returns the change with its certain effects.
    #[inline(always)]
    fn compare(&mut self, column: usize, role: Role, old: Value<'_>, new: Value<'_>) -> Result<(Change, Effects)> {
        Ok(match (old, new) {
            // The log gets no TOAST data for a value that stays, so it needs the old key to name it.
            (Value::Varlena(old), Value::Varlena(new)) if old == new => {
                (Change::Unchanged, if old.is_external() { role.effects & LOGS_IDENTITY } else { 0 })
            }
            (Value::Varlena(old), Value::Varlena(new)) if role.by_image => match same_image(old, new)? {
                Some(true) => (Change::SameImage, 0),
                Some(false) => (Change::Changed, role.effects),
                None => {
                    self.ask(column, Value::Varlena(old), Value::Varlena(new));
                    (Change::Changed, 0)
                }
            },
            (Value::Varlena(_), _) => (Change::Changed, role.effects),
            _ if old == new => (Change::Unchanged, 0),
            _ => (Change::Changed, role.effects),
        })
    }

    fn ask(&mut self, column: usize, old: Value<'_>, new: Value<'_>) {
        match self.questions.get_mut(self.asked) {
            Some(place) => *place = Some(Question::SameImage { column, old: old.datum(), new: new.datum() }),
            None => impossible(()),
        }
        self.asked += 1;
    }
}

/// `None` if a value runs past its data. Lengths up to 8 share one path, which spares a branch and a call.
#[inline(always)]
fn same_fixed(old: &[u8], old_at: usize, new: &[u8], new_at: usize, length: usize) -> Option<bool> {
    let word = |data: &[u8], at: usize| Some(u64::from_le_bytes(*data.get(at..at + 8)?.first_chunk()?));
    if length <= 8
        && let Some(old) = word(old, old_at)
        && let Some(new) = word(new, new_at)
    {
        // The shift drops the bytes that follow the value.
        return Some((old ^ new).wrapping_shl(64 - 8 * length as u32) == 0);
    }
    Some(old.get(old_at..old_at + length)? == new.get(new_at..new_at + length)?)
}

fn varlena_count(layout: &Layout<'_>) -> usize {
    layout.attributes.iter().filter(|attribute| attribute.storage == Storage::Varlena).count()
}

fn add_effects(index: &Index<'_>, mode: Mode, roles: &mut [Role]) {
    let mut add = |column: u32, blocks: bool, more: Effects| {
        let blocks = !index.summarizing && (blocks || mode == Mode::Released);
        // The markers for an expression and for the whole row are past the end.
        if let Some(role) = roles.get_mut(column as usize) {
            role.effects |= more | if blocks { BLOCKS_HOT } else { TOUCHES_INDEX };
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
