//! Taking parts of `jsonb` values. A damaged value is undecided.

use super::convert::LONGEST_NUMBER;
use super::views::{Written, each_bytes, write_copy, write_part};
use crate::error::{Error, Result};
use crate::expr::function::{Call, Inputs, Prepared, Scalar, each_numeric};
use crate::mask::bit;
use crate::memory::copy_front;
use crate::numeric::{Numeric, parse_integer};
use crate::simd::with_lanes;
use crate::tuple::jsonb::{
    CONTAINER, Container, END_STRIDE, FALSE, Finder, Item, Key, NULL, NUMERIC, OBJECT, STRING, TRUE,
};
use crate::types::Type::{self, Bytea, Int4, Jsonb, Text};
use crate::vector::{Bytes, BytesWriter, Outcome};
use crate::work::Work;

impl Scalar {
    /// `->` of a `jsonb` and a key as `text` or an index as `int4`. With a `bytea` it is `#>`: that holds the
    /// steps of the path, each ended by a zero byte. A scalar takes room in the scan's decompression buffer.
    pub const JSONB_GET: Self = Self { result: |types| value_and_step(types, Jsonb), prepare: prepare::<false> };
    /// `->>` or `#>>`, likewise. An object or an array, which would have to be printed, is undecided.
    pub const JSONB_GET_TEXT: Self = Self { result: |types| value_and_step(types, Text), prepare: prepare::<true> };
    /// `(value ->> key)::numeric` without the text between the two. The key must be a constant.
    pub const JSONB_GET_NUMERIC: Self = Self {
        result: |types| match types {
            [Jsonb, Text] => Ok(Type::Numeric),
            _ => Err(Error::mismatch(c"a number in a jsonb is named by a text")),
        },
        prepare: |inputs| match inputs[1].constant.bytes() {
            Some(_) => Prepared::plain(numeric_field),
            None => Prepared::UNDECIDED,
        },
    };
    /// `jsonb_typeof`.
    pub const JSONB_TYPEOF: Self = Self {
        result: |types| if types == [Jsonb] { Ok(Text) } else { Err(Error::mismatch(c"jsonb_typeof takes one jsonb")) },
        prepare: |_| Prepared::plain(type_names),
    };
}

fn value_and_step(types: &[Type], result: Type) -> Result<Type> {
    match types {
        [Jsonb, Text | Int4 | Bytea] => Ok(result),
        _ => Err(Error::mismatch(c"a part of a jsonb is named by a text, an int4 or a path")),
    }
}

fn prepare<const AS_TEXT: bool>(inputs: &Inputs<'_>) -> Prepared {
    Prepared::plain(match inputs[1].ty {
        Text if inputs[1].constant.bytes().is_some() => constant_field::<AS_TEXT>,
        _ => |call, rows| other_parts(call, rows, AS_TEXT),
    })
}

/// About the most that a search for a key takes. It bisects, and so the object's size hardly matters.
#[inline(always)]
fn cost_of_search(key: &[u8]) -> usize {
    END_STRIDE + key.len()
}

/// `None` if the call cannot afford a search in each of these rows.
#[inline(always)]
pub(super) fn finder_for<'j>(key: &'j [u8], rows: u64, work: &mut Work) -> Option<Finder<'j>> {
    work.spend(cost_of_search(key).saturating_mul(rows.count_ones() as usize))?;
    Some(Finder::new(key))
}

fn numeric_field(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let values = *call.arguments[0].vector.bytes()?;
    let Some(mut finder) = finder_for(call.arguments[1].vector.bytes()?.shared, rows, call.work) else {
        return Ok(Outcome::undecided(rows));
    };
    let output = call.output.numerics()?;
    let mut nulls = 0;
    let outcome = with_lanes!(call.backend, |_isa| each_numeric(
        rows,
        output,
        #[inline(always)]
        |row| match finder.find(values.get(row)?)?.filter(|item| item.kind != NULL) {
            Some(item) if item.bytes.len() > LONGEST_NUMBER => None,
            Some(item) if item.kind == NUMERIC => item.numeric(),
            Some(item) if item.kind == STRING => Numeric::parse(item.bytes.trim_ascii()),
            Some(_) => None,
            None => {
                nulls |= bit(row);
                None
            }
        }
    ));
    Ok((outcome & !nulls) | Outcome::null(nulls))
}

fn constant_field<const AS_TEXT: bool>(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let values = *call.arguments[0].vector.bytes()?;
    let Some(mut finder) = finder_for(call.arguments[1].vector.bytes()?.shared, rows, call.work) else {
        return Ok(Outcome::undecided(rows));
    };
    let output = call.output.bytes()?;
    Ok(with_lanes!(call.backend, |_isa| each_bytes(
        rows,
        output,
        #[inline(always)]
        |row, output| {
            let whole = values.get(row)?;
            let Some(item) = finder.find(whole)? else { return Some(Written::Null) };
            write_item(output, row, &values, whole, item, AS_TEXT, call.work)
        }
    )))
}

#[inline(never)]
fn other_parts(call: &mut Call<'_>, rows: u64, as_text: bool) -> Result<Outcome> {
    let [values, steps, ..] = &call.arguments;
    let values = values.vector.bytes()?;
    let indexes = if steps.ty == Int4 { Some(steps.vector.words()?) } else { None };
    let names = if steps.ty == Int4 { None } else { Some(steps.vector.bytes()?) };
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        let whole = values.get(row)?;
        let item = match steps.ty {
            Int4 => element(&Container::open(whole)?, indexes?[row] as i64)?,
            Text => field(&Container::open(whole)?, names?.get(row)?, call.work)?,
            _ => follow(whole, names?.get(row)?, call.work)?,
        };
        item.map_or(Some(Written::Null), |item| write_item(output, row, values, whole, item, as_text, call.work))
    }))
}

pub(super) fn field<'j>(container: &Container<'j>, key: &[u8], work: &mut Work) -> Option<Option<Item<'j>>> {
    work.spend(cost_of_search(key))?;
    container.field(&Key::new(key))
}

/// A negative index counts from the end. A bare scalar is its own first element.
fn element<'j>(container: &Container<'j>, index: i64) -> Option<Option<Item<'j>>> {
    let count = container.count as i64;
    let index = if index < 0 { index + count } else { index };
    if container.kind == OBJECT || !(0..count).contains(&index) {
        return Some(None);
    }
    container.get(index as usize).map(Some)
}

fn follow<'j>(whole: &'j [u8], path: &[u8], work: &mut Work) -> Option<Option<Item<'j>>> {
    let mut item = Item::root(whole)?;
    for step in path.split_inclusive(|&byte| byte == 0) {
        let step = step.strip_suffix(&[0])?;
        if item.kind != CONTAINER {
            return Some(None);
        }
        let container = Container::open(item.bytes)?;
        let next = if container.kind == OBJECT {
            field(&container, step, work)?
        } else if step.first().is_none_or(u8::is_ascii_alphabetic) {
            None
        } else {
            work.spend(cost_of_search(step))?;
            element(&container, parse_integer(step)?)?
        };
        let Some(next) = next else { return Some(None) };
        item = next;
    }
    Some(Some(item))
}

/// `item` lies within `whole`, which is that row of `source`.
#[inline(always)]
fn write_item(
    output: &mut BytesWriter<'_>,
    row: usize,
    source: &Bytes<'_>,
    whole: &[u8],
    item: Item<'_>,
    as_text: bool,
    work: &mut Work,
) -> Option<Written> {
    match (item.kind, as_text) {
        (STRING, true) | (CONTAINER, false) => write_part(output, row, source, whole, item.bytes),
        (_, true) => write_as_text(output, row, item, work),
        (_, false) => write_as_value(output, row, item, work),
    }
}

#[inline(never)]
fn write_as_value(output: &mut BytesWriter<'_>, row: usize, scalar: Item<'_>, work: &mut Work) -> Option<Written> {
    work.spend(scalar.bytes.len())?;
    let wrapping = scalar.wrapping();
    let (front, rest) = output.room(row, wrapping.len() + scalar.bytes.len())?.split_first_chunk_mut()?;
    *front = wrapping;
    copy_front(rest, scalar.bytes);
    Some(Written::Value)
}

#[inline(never)]
fn write_as_text(output: &mut BytesWriter<'_>, row: usize, item: Item<'_>, work: &mut Work) -> Option<Written> {
    match item.kind {
        NULL => Some(Written::Null),
        TRUE => write_copy(output, row, b"true"),
        FALSE => write_copy(output, row, b"false"),
        NUMERIC => write_number(output, row, item.number()?, work),
        _ => None,
    }
}

/// Prints into the free end of the buffer, and then claims what it has used.
#[inline(always)]
fn write_number(output: &mut BytesWriter<'_>, row: usize, number: &[u8], work: &mut Work) -> Option<Written> {
    work.spend(number.len())?;
    let mut length = 0;
    let mut fits = true;
    let printed = Numeric::print_in_pieces(number, |piece, used| {
        match output.free.get_mut(length..).and_then(|free| free.first_chunk_mut()) {
            Some(room) => *room = piece,
            None => fits = false,
        }
        length += used;
    });
    // A few digits can stand for very many zeros.
    if work.spend(length).is_none() {
        *work = Work::new(0);
        return None;
    }
    printed.ok().filter(|()| fits)?;
    output.room(row, length).map(|_| Written::Value)
}

fn type_names(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let values = call.arguments[0].vector.bytes()?;
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        let item = Item::root(values.get(row)?)?;
        let name: &[u8] = match item.kind {
            STRING => b"string",
            NUMERIC => b"number",
            TRUE | FALSE => b"boolean",
            NULL => b"null",
            _ if Container::open(item.bytes)?.kind == OBJECT => b"object",
            _ => b"array",
        };
        write_copy(output, row, name)
    }))
}
