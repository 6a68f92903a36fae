//! Lists of constants, for IN, ANY and ALL. They are sorted once, when they are bound.

use core::cmp::Ordering;

use super::evaluate::Values;
use super::plan::NO_SUCH_EXPR;
use super::text::Side;
use super::types::Class;
use super::{Comparison, Evaluator, Expr, HAS_NUMERIC, Key, MAX_LIST_LENGTH, Outcome, Type, numerics};
use crate::error::{Error, Result};
use crate::mask::rows;
use crate::memory::{Arena, room_for};
use crate::simd::{Lanes, groups, with_lanes};
use crate::tuple::{Numeric, Value};

/// Up to this many words are each compared with all rows; longer lists are searched row by row.
const SHORT_LIST: usize = 16;
/// Up to this many texts, each is looked for in all rows.
const SHORT_TEXT_LIST: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) enum List<'a> {
    Unbound,
    /// A NULL array.
    Null,
    /// It has an item that only the host can read.
    Unreadable,
    Sorted {
        items: Items<'a>,
        has_null: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Items<'a> {
    Empty,
    /// Keys, and how the operand's datums become keys too.
    Keys(&'a [u64], Key),
    Numerics(&'a [Numeric]),
    Bytes(&'a [&'a [u8]]),
}

impl<'a> List<'a> {
    pub(super) const fn memory_size(length: usize) -> usize {
        static_assertions::const_assert!(size_of::<Numeric>() >= size_of::<&[u8]>());
        // A host should not have to allocate for a list in order to have it refused.
        room_for::<Numeric>(if length > MAX_LIST_LENGTH { 0 } else { length })
    }

    pub(super) fn new(
        values: &mut dyn ExactSizeIterator<Item = Value<'a>>,
        ty: Type,
        operand: Type,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let length = values.len();
        if length > MAX_LIST_LENGTH {
            return Err(Error::limit(c"a list has at most 4194304 items"));
        }
        let mut reader = Reader { values, ty, has_null: false, count: 0 };
        let items = match (ty.traits().class, ty.key_against(operand), operand.key_against(ty)) {
            (_, Some(key), Some(operand_key)) => reader
                .sorted(
                    arena.slice(length, 0)?,
                    |value| Ok(value.word().map(|word| key.of(word) as u64)),
                    compare_keys,
                )?
                .map(|keys| Items::Keys(keys, operand_key)),
            (Class::Bytes(padding), ..) => reader
                .sorted(
                    arena.slice(length, &[][..])?,
                    |value| Ok(value.bytes().map(|bytes| padding.strip(bytes))),
                    Ord::cmp,
                )?
                .map(Items::Bytes),
            _ if !HAS_NUMERIC => None,
            _ => reader
                .sorted(arena.slice(length, Numeric::ZERO)?, |value| numerics::read(value, &mut []), compare_numerics)?
                .map(Items::Numerics),
        };
        Ok(items.map_or(Self::Unreadable, |items| Self::Sorted {
            items: if reader.count == 0 { Items::Empty } else { items },
            has_null: reader.has_null,
        }))
    }
}

struct Reader<'r, 'a> {
    values: &'r mut dyn ExactSizeIterator<Item = Value<'a>>,
    ty: Type,
    has_null: bool,
    count: usize,
}

impl<'a> Reader<'_, 'a> {
    /// The items that are not NULL, in order; `None` if one is unreadable.
    fn sorted<T: Copy>(
        &mut self,
        room: &'a mut [T],
        read: impl Fn(Value<'a>) -> Result<Option<T>>,
        compare: impl Fn(&T, &T) -> Ordering,
    ) -> Result<Option<&'a [T]>> {
        for value in &mut *self.values {
            if let Value::Null = value {
                self.has_null = true;
                continue;
            }
            let (Some(item), Some(place)) = (read(self.ty.accept(value)?)?, room.get_mut(self.count)) else {
                return Ok(None);
            };
            *place = item;
            self.count += 1;
        }
        let items = room.get_mut(..self.count).unwrap_or_default();
        heap_sort(items, compare);
        Ok(Some(items))
    }
}

#[inline(always)]
fn compare_keys(a: &u64, b: &u64) -> Ordering {
    (*a as i64).cmp(&(*b as i64))
}

#[inline(always)]
fn compare_numerics(a: &Numeric, b: &Numeric) -> Ordering {
    a.compare(*b)
}

/// The standard library's sorts can panic, and no panic may be linked in.
fn heap_sort<T: Copy>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let sift_down = |heap: &mut [T], mut parent: usize| {
        while let Some(left) = heap.get(2 * parent + 1) {
            let right_is_larger = heap.get(2 * parent + 2).is_some_and(|right| compare(right, left).is_gt());
            let larger = 2 * parent + 1 + usize::from(right_is_larger);
            match heap.get_disjoint_mut([parent, larger]) {
                Ok([above, below]) if compare(above, below).is_lt() => core::mem::swap(above, below),
                _ => break,
            }
            parent = larger;
        }
    };
    for parent in (0..items.len() / 2).rev() {
        sift_down(items, parent);
    }
    let mut heap = items;
    while let [largest, .., last] = heap {
        core::mem::swap(largest, last);
        let [rest @ .., _] = heap else { break };
        sift_down(rest, 0);
        heap = rest;
    }
}

/// Whether `value comparison item` holds for some item. Only equality needs more than the two ends.
#[inline(always)]
fn holds_for_some<T>(value: &T, comparison: Comparison, sorted: &[T], compare: impl Fn(&T, &T) -> Ordering) -> bool {
    if comparison == Comparison::Equal {
        return sorted.binary_search_by(|item| compare(item, value)).is_ok();
    }
    let holds = |item: Option<&T>| item.is_some_and(|item| comparison.holds(compare(value, item)));
    holds(sorted.first()) | holds(sorted.last())
}

#[inline(always)]
fn select(wanted: u64, test: impl Fn(usize) -> bool) -> u64 {
    let mut passed = 0;
    for row in rows(wanted) {
        passed |= u64::from(test(row)) << row;
    }
    passed
}

impl Evaluator<'_> {
    /// `operand comparison ANY (list)`. The operand is evaluated in `rows`, and is NULL in `nulls`.
    pub(super) fn any(
        &mut self,
        operand: Expr,
        nulls: u64,
        comparison: Comparison,
        list: &List<'_>,
        rows: u64,
    ) -> Result<Outcome> {
        let (items, has_null) = match *list {
            List::Null => return Ok(Outcome::null(rows)),
            List::Unbound | List::Unreadable => return Ok(Outcome::undecided(rows)),
            // With nothing to compare with, even a NULL gives false.
            List::Sorted { items: Items::Empty, has_null: false } => return Ok(Outcome::NONE),
            List::Sorted { items, has_null } => (items, has_null),
        };
        let valued = rows & !nulls;
        let found = if valued == 0 { Outcome::NONE } else { self.search(operand, comparison, items, valued)? };
        Ok(found | Outcome::null(nulls | if has_null { found.falsehood(valued) } else { 0 }))
    }

    fn search(&mut self, operand: Expr, comparison: Comparison, items: Items<'_>, rows: u64) -> Result<Outcome> {
        let node = self.node(operand)?;
        let truth = match (items, node.values(&self.batch, self.registers.words, self.registers.numerics)) {
            (Items::Empty, _) => 0,
            (Items::Keys(list, _), _) if node.ty == Type::Bool => {
                let truth = self.truth_of(operand)?;
                select(rows, |row| holds_for_some(&(truth >> row & 1), comparison, list, compare_keys))
            }
            (Items::Keys(list, key), Values::Words(datums)) => with_lanes!(self.batch.backend, |isa| {
                let keys = key.of_rows(isa, datums, rows, &mut self.registers.keys[0]);
                if comparison == Comparison::Equal && list.len() <= SHORT_LIST {
                    let mut listed = 0;
                    for first in groups(isa, rows) {
                        listed |= isa.listed_words(keys, list, first) << first;
                    }
                    listed & rows
                } else {
                    select(rows, |row| holds_for_some(&keys[row], comparison, list, compare_keys))
                }
            }),
            (Items::Numerics(list), Values::Numerics(values)) if HAS_NUMERIC => {
                select(rows, |row| holds_for_some(&values[row], comparison, list, compare_numerics))
            }
            (Items::Bytes(list), _) => {
                let (side, mut listed, mut untested) = (Side::of(node, &self.batch)?, 0, rows);
                if comparison == Comparison::Equal && list.len() <= SHORT_TEXT_LIST {
                    for item in list {
                        let place = |length| (length as usize == item.len(), 0);
                        let (equal, rest) =
                            with_lanes!(self.batch.backend, |_isa| side.find_in_page(rows & !listed, item, place));
                        (listed, untested) = (listed | equal, rest);
                    }
                }
                let test = |_, bytes: &[u8]| Ok(Some(holds_for_some(&bytes, comparison, list, Ord::cmp)));
                return Ok(Outcome::truth(listed) | side.test(untested, self.registers.scratch, test)?);
            }
            _ => return Err(NO_SUCH_EXPR),
        };
        Ok(Outcome::truth(truth))
    }
}
