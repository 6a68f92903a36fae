//! Whether a `jsonb` value has a key, or contains or equals another value. A damaged value is undecided.

use super::jsonb::{field, finder_for};
use crate::error::{Error, Result};
use crate::expr::function::{Call, Prepared, Scalar};
use crate::numeric::Numeric;
use crate::simd::with_lanes;
use crate::tuple::jsonb::{ARRAY, BARE_SCALAR, CONTAINER, Container, END_STRIDE, Item, NUMERIC, OBJECT, STRING};
use crate::types::Type::{Bool, Jsonb, Text};
use crate::vector::{Bytes, Outcome};
use crate::work::Work;

/// A pattern that is nested deeper is undecided, which bounds the stack.
const MOST_LEVELS: u32 = 16;
/// Looking at an element takes about as long as comparing so many bytes.
const ELEMENT_COST: usize = 8;

impl Scalar {
    /// `?` of a `jsonb` and a `text`.
    pub const JSONB_EXISTS: Self = Self {
        result: |types| {
            if types == [Jsonb, Text] { Ok(Bool) } else { Err(Error::mismatch(c"? takes a jsonb and a text")) }
        },
        prepare: |_| Prepared::plain(exist),
    };
    /// `=` of two `jsonb` values.
    pub const JSONB_EQUAL: Self = Self {
        result: |types| if types == [Jsonb, Jsonb] { Ok(Bool) } else { Err(Error::mismatch(c"= takes two of jsonb")) },
        prepare: |_| Prepared::plain(equal),
    };
    /// `@>` of two `jsonb` values.
    pub const JSONB_CONTAINS: Self = Self {
        result: |types| if types == [Jsonb, Jsonb] { Ok(Bool) } else { Err(Error::mismatch(c"@> takes two of jsonb")) },
        prepare: |inputs| match inputs[1].constant.bytes().and_then(Container::open) {
            Some(pattern) if pattern.kind == OBJECT && pattern.count > 0 => Prepared::plain(contain_constant_object),
            _ => Prepared::plain(contain),
        },
    };
}

fn exist(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (values, keys) = (call.arguments[0].vector.bytes()?, call.arguments[1].vector.bytes()?);
    Ok(Outcome::of_each(rows, |row| {
        let (container, key) = (Container::open(values.get(row)?)?, keys.get(row)?);
        if container.kind == OBJECT {
            return Some(field(&container, key, call.work)?.is_some());
        }
        has_element(container, Item { kind: STRING, bytes: key }, 0, call.work)
    }))
}

fn equal(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (left, right) = (call.arguments[0].vector.bytes()?, call.arguments[1].vector.bytes()?);
    Ok(Outcome::of_each(rows, |row| are_equal(Item::root(left.get(row)?)?, Item::root(right.get(row)?)?, 0, call.work)))
}

/// An object's keys are sorted and come before its values, so equal containers have their children in one order.
fn are_equal(one: Item<'_>, other: Item<'_>, level: u32, work: &mut Work) -> Option<bool> {
    if one.kind != CONTAINER || other.kind != CONTAINER {
        return covers(one, other, level, work);
    }
    let (one, other) = (Container::open(one.bytes)?, Container::open(other.bytes).filter(|_| level < MOST_LEVELS)?);
    if (one.kind, one.count) != (other.kind, other.count) {
        return Some(false);
    }
    for index in 0..if one.kind == OBJECT { 2 * one.count } else { one.count } {
        work.spend(2 * END_STRIDE)?;
        if !are_equal(one.get(index)?, other.get(index)?, level + 1, work)? {
            return Some(false);
        }
    }
    Some(true)
}

fn contain(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (values, patterns) = (call.arguments[0].vector.bytes()?, call.arguments[1].vector.bytes()?);
    Ok(Outcome::of_each(rows, |row| contains(values.get(row)?, patterns.get(row)?, 0, call.work)))
}

/// Takes the pattern apart once, and tries each of its pairs on the rows that have had all before it.
fn contain_constant_object(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let values = *call.arguments[0].vector.bytes()?;
    let Some(pattern) = Container::open(call.arguments[1].vector.bytes()?.shared) else {
        return Ok(Outcome::undecided(rows));
    };
    let mut outcome = Outcome::truth(rows);
    for index in 0..pattern.count {
        let left = outcome.truth;
        let tried = match pattern.get(index).zip(pattern.get(pattern.count + index)) {
            _ if left == 0 => break,
            Some((key, wanted)) => {
                with_lanes!(call.backend, |_isa| have_pair(&values, key.bytes, wanted, left, call.work))
            }
            None => Outcome::undecided(left),
        };
        outcome = tried | Outcome::undecided(outcome.undecided);
    }
    Ok(outcome)
}

#[inline(always)]
fn have_pair(values: &Bytes<'_>, key: &[u8], wanted: Item<'_>, rows: u64, work: &mut Work) -> Outcome {
    let Some(mut finder) = finder_for(key, rows, work) else { return Outcome::undecided(rows) };
    Outcome::of_each(
        rows,
        #[inline(always)]
        |row| match finder.find(values.get(row)?)? {
            Some(item) => covers(item, wanted, 0, work),
            None => Some(false),
        },
    )
}

/// Whether two scalars are equal, or one container contains the other.
#[inline(always)]
fn covers(item: Item<'_>, wanted: Item<'_>, level: u32, work: &mut Work) -> Option<bool> {
    // Booleans and nulls have no bytes, and so need no branch that depends on which a row has.
    if !matches!(wanted.kind, STRING | NUMERIC | CONTAINER) {
        return Some(item.kind == wanted.kind);
    }
    if item.kind != wanted.kind {
        return Some(false);
    }
    match wanted.kind {
        CONTAINER => contains(item.bytes, wanted.bytes, level + 1, work),
        NUMERIC => {
            work.spend(item.bytes.len() + wanted.bytes.len())?;
            Some(Numeric::compare_stored(item.number()?, wanted.number()?).ok()?.is_eq())
        }
        _ => {
            work.spend(item.bytes.len().min(wanted.bytes.len()))?;
            Some(item.bytes == wanted.bytes)
        }
    }
}

fn has_element(array: Container<'_>, wanted: Item<'_>, level: u32, work: &mut Work) -> Option<bool> {
    for item in array.items() {
        work.spend(ELEMENT_COST)?;
        if covers(item?, wanted, level, work)? {
            return Some(true);
        }
    }
    Some(false)
}

#[inline(never)]
fn contains(value: &[u8], pattern: &[u8], level: u32, work: &mut Work) -> Option<bool> {
    let (value, pattern) = (Container::open(value)?, Container::open(pattern).filter(|_| level < MOST_LEVELS)?);
    // An array contains a bare scalar that is among its elements. Otherwise the kinds must agree.
    if value.kind != pattern.kind && (value.kind, pattern.kind) != (ARRAY, BARE_SCALAR) {
        return Some(false);
    }
    for (index, item) in pattern.items().enumerate() {
        let is_found = if pattern.kind != OBJECT {
            has_element(value, item?, level, work)?
        } else if let Some(found) = field(&value, item?.bytes, work)? {
            covers(found, pattern.get(pattern.count + index)?, level, work)?
        } else {
            false
        };
        if !is_found {
            return Some(false);
        }
    }
    Some(true)
}
