//! Lists of constants, for IN, ANY and ALL.

mod set;

use core::fmt;
use core::ops::RangeInclusive;
use core::panic::RefUnwindSafe;

use super::function::Call;
use super::language::Comparison;
use crate::error::{Error, Result};
use crate::keys::KeySet;
use crate::mask::rows;
use crate::memory::{Arena, room_for};
use crate::numeric::Numeric;
use crate::simd::{Lanes, groups, with_lanes};
use crate::tuple::Value;
use crate::types::{Class, HAS_NUMERIC, NO_NUMERIC, Padding, Type};
use crate::vector::{Literal, Outcome, Vector};
use set::{Set, View};

/// The most items in a list.
pub const MAX_LIST_LENGTH: usize = 1 << 22;

/// Up to this many items are each compared with all rows: words, and the lengths of texts.
const SHORT_LIST: usize = 16;
/// Up to this many texts are each looked for in all rows.
const SHORT_TEXT_LIST: usize = 4;
/// So words that lie 128 apart on average still get a bit each.
const KEY_SET_WORDS_PER_ITEM: usize = 2;

/// The items of a [`Plan::quantified`](super::Plan::quantified).
///
/// It is filled an item at a time, so a host can do so in pieces and stay responsive. Any number of scans
/// may then [use](crate::scan::Scan::use_list) it.
#[derive(Debug)]
pub struct List<'a> {
    pub(super) operand_type: Type,
    pub(super) item_type: Type,
    items: Items<'a>,
    has_null: bool,
    /// A long list of words is searched through this, once all its items have come.
    key_set: Summary<'a>,
    /// It has an item that only the host can read, so every row that reaches it with a value is undecided.
    is_unreadable: bool,
}

#[derive(Debug)]
enum Summary<'a> {
    None,
    Awaited { items: usize, words: &'a mut [u64] },
    Made(KeySet<'a>),
}

#[derive(Debug)]
enum Items<'a> {
    Keys(Set<'a, u64>),
    Numerics(Set<'a, Numeric>),
    /// With the least and the greatest length.
    Bytes(Set<'a, &'a [u8]>, RangeInclusive<usize>),
}

impl<'a> List<'a> {
    /// The most memory that [`List::new`] takes, with room for the list itself.
    pub const fn memory_size(capacity: usize) -> usize {
        static_assertions::const_assert!(size_of::<Numeric>() >= size_of::<&[u8]>());
        static_assertions::const_assert!(size_of::<Numeric>() >= size_of::<[u64; 1 + KEY_SET_WORDS_PER_ITEM]>());
        // A host should not have to allocate for a list in order to have it refused.
        room_for::<Self>(1)
            + room_for::<u64>(0)
            + Set::<Numeric>::memory_size(if capacity > MAX_LIST_LENGTH { 0 } else { capacity })
    }

    /// An empty list with room for `capacity` items, which are to be compared with an operand of this type.
    pub fn new(operand_type: Type, item_type: Type, capacity: usize, arena: &mut Arena<'a>) -> Result<Self> {
        operand_type.expect_comparable(item_type)?;
        if capacity > MAX_LIST_LENGTH {
            return Err(Error::limit(c"a list has at most 4194304 items"));
        }
        let items = match item_type.class() {
            Class::Opaque | Class::Bool | Class::Word(_) => Items::Keys(Set::new(capacity, arena)?),
            Class::Numeric if HAS_NUMERIC => Items::Numerics(Set::new(capacity, arena)?),
            Class::Numeric => return Err(NO_NUMERIC),
            Class::Bytes(_) => Items::Bytes(Set::new(capacity, arena)?, RangeInclusive::new(usize::MAX, 0)),
        };
        let key_set = match items {
            // Words take less room than the numerics that the list's size allows for.
            Items::Keys(_) if capacity > SHORT_LIST => {
                Summary::Awaited { items: capacity, words: arena.slice(KEY_SET_WORDS_PER_ITEM * capacity, 0)? }
            }
            _ => Summary::None,
        };
        Ok(Self { operand_type, item_type, items, has_null: false, key_set, is_unreadable: false })
    }

    /// Adds an item, which may be NULL. Its bytes are kept, not copied.
    pub fn add(&mut self, item: Value<'a>) -> Result<()> {
        let item = self.item_type.accept_constant(item)?;
        match (&mut self.items, item.word(), item.bytes()) {
            _ if matches!(item, Value::Null) => self.has_null = true,
            (Items::Keys(set), Some(word), _) => {
                set.add(self.item_type.key_against(self.operand_type).of(word) as u64)?
            }
            (Items::Numerics(set), _, Some(contents)) if HAS_NUMERIC => match Numeric::decode(contents)? {
                Some(numeric) => set.add(numeric)?,
                None => self.is_unreadable = true,
            },
            (Items::Bytes(set, lengths), _, Some(contents)) => {
                let significant = self.item_type.padding().strip(contents);
                set.add(significant)?;
                *lengths = significant.len().min(*lengths.start())..=significant.len().max(*lengths.end());
            }
            _ => self.is_unreadable = true,
        }
        self.summarize()
    }

    /// After each item. A set that was made before one more came would lack it.
    fn summarize(&mut self) -> Result<()> {
        self.key_set = match (core::mem::replace(&mut self.key_set, Summary::None), &self.items) {
            (Summary::Awaited { items: items @ 2.., words }, _) => Summary::Awaited { items: items - 1, words },
            (Summary::Awaited { words, .. }, Items::Keys(set)) => {
                let [least, greatest] = set.extremes.unwrap_or_default();
                let mut key_set = KeySet::in_words(least as i64..=greatest as i64, words)?;
                key_set.add(bytemuck::must_cast_slice(&set.items))?;
                Summary::Made(key_set)
            }
            _ => Summary::None,
        };
        Ok(())
    }

    fn is_empty(&self) -> bool {
        match &self.items {
            Items::Keys(set) => set.items.is_empty(),
            Items::Numerics(set) => set.items.is_empty(),
            Items::Bytes(set, _) => set.items.is_empty(),
        }
    }

    /// Whether the comparison holds for some item that is not NULL. The operand has a value in `rows`.
    fn search(&self, call: &mut Call<'_>, comparison: Comparison, rows: u64) -> Result<Outcome> {
        match &self.items {
            Items::Keys(set) => self.search_keys(set.view(), call, comparison, rows),
            Items::Numerics(set) => {
                let numerics = call.arguments[0].vector.numerics()?;
                Ok(Outcome::of_each(rows, |row| set.view().holds_for_some(&numerics.get(row), comparison, call.work)))
            }
            Items::Bytes(set, lengths) => search_bytes(set.view(), lengths, call, comparison, rows),
        }
    }

    fn search_keys(
        &self,
        set: View<'_, u64>,
        call: &mut Call<'_>,
        comparison: Comparison,
        wanted: u64,
    ) -> Result<Outcome> {
        let [keys_scratch, datums_scratch] = &mut *call.scratch;
        let datums = if let Vector::Bools(truth) = call.arguments[0].vector {
            rows(wanted).for_each(|row| datums_scratch[row] = truth >> row & 1);
            datums_scratch
        } else {
            call.arguments[0].vector.words()?
        };
        let key = self.operand_type.key_against(self.item_type);
        Ok(with_lanes!(call.backend, |isa| {
            let keys = key.of_rows(isa, datums, wanted, keys_scratch);
            if comparison == Comparison::Equal && set.items.len() <= SHORT_LIST {
                let mut listed = 0;
                for first in groups(isa, wanted) {
                    listed |= isa.listed_words(keys, set.items, first) << first;
                }
                return Outcome::truth(listed & wanted);
            }
            let mut candidates = wanted;
            if let (Comparison::Equal, Summary::Made(key_set)) = (comparison, &self.key_set) {
                candidates = key_set.find(isa, keys, wanted);
                if key_set.is_exact() {
                    return Outcome::truth(candidates);
                }
            }
            Outcome::of_each(
                candidates,
                #[inline(always)]
                |row| set.holds_for_some(&keys[row], comparison, call.work),
            )
        }))
    }
}

fn search_bytes(
    set: View<'_, &[u8]>,
    lengths: &RangeInclusive<usize>,
    call: &mut Call<'_>,
    comparison: Comparison,
    rows: u64,
) -> Result<Outcome> {
    let padding = call.arguments[0].ty.padding();
    let text = call.arguments[0].vector.bytes()?;
    let is_equality = comparison == Comparison::Equal;
    if is_equality && Literal::can_equal(padding) && set.items.len() <= SHORT_TEXT_LIST {
        let mut found = Outcome::NONE;
        for item in set.items {
            let open = found.falsehood(rows);
            let literal = Literal::new(0, item);
            found =
                found | with_lanes!(call.backend, |isa| literal.find_equal(isa, item, padding, text, open, call.work));
        }
        return Ok(found);
    }
    let lengths_tell = is_equality && padding == Padding::None;
    Ok(Outcome::of_each(rows, |row| {
        let length = text.length(row);
        if lengths_tell && !lengths.contains(&length) {
            return Some(false);
        }
        let Some(contents) = text.get(row) else {
            // Decompressing is dear, so it is worth looking for the length itself.
            let is_short = lengths_tell && set.items.len() <= SHORT_LIST;
            return (is_short && set.items.iter().all(|item| item.len() != length)).then_some(false);
        };
        call.work.spend(length)?;
        set.holds_for_some(&padding.strip(contents), comparison, call.work)
    }))
}

/// A list as a plan's node holds it. Only a program that makes one links its code.
pub(super) trait Membership: Sync + RefUnwindSafe {
    /// `operand comparison ANY (list)` for `rows`, in none of which the operand is undecided.
    fn any(&self, call: &mut Call<'_>, comparison: Comparison, nulls: u64, rows: u64) -> Result<Outcome>;
}

/// Asking `Debug` of each list would link all of formatting, and its panics.
impl fmt::Debug for dyn Membership + '_ {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("List")
    }
}

impl Membership for List<'_> {
    fn any(&self, call: &mut Call<'_>, comparison: Comparison, nulls: u64, rows: u64) -> Result<Outcome> {
        if self.is_unreadable {
            return Ok(Outcome::null(rows & nulls) | Outcome::undecided(rows & !nulls));
        }
        if self.is_empty() {
            // With nothing to compare with, even a NULL gives false.
            return Ok(Outcome::null(if self.has_null { rows } else { 0 }));
        }
        let valued = rows & !nulls;
        let found = if valued == 0 { Outcome::NONE } else { self.search(call, comparison, valued)? };
        let unknown = if self.has_null { found.falsehood(valued) } else { 0 };
        Ok(found | Outcome::null((nulls & rows) | unknown))
    }
}
