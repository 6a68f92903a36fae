//! Joining texts, and taking them apart at what they hold. Bytes are compared, as under a deterministic collation.

use super::counting::LATER_BYTE;
use super::views::{each_bytes, write_part, write_pieces};
use crate::error::{Error, Result};
use crate::expr::function::{Call, Prepared, Scalar, each};
use crate::expr::language::Encoding;
use crate::tuple::Datum;
use crate::types::Type::{self, Int4, Text};
use crate::vector::Outcome;
use crate::work::Work;

macro_rules! function {
    ($arguments:pat => $result:expr, $message:literal, $kernel:expr) => {
        Scalar {
            result: |types| if matches!(types, $arguments) { Ok($result) } else { Err(Error::mismatch($message)) },
            prepare: |_| Prepared::plain($kernel),
        }
    };
}

macro_rules! trim {
    ($front:literal, $back:literal) => {
        function!([Text] | [Text, Text] => Text, c"trim takes one or two texts", |call, rows| trim(call, rows, $front, $back))
    };
}

impl Scalar {
    /// `||` of two or three texts. The results take room in the scan's decompression buffer.
    pub const CONCAT: Self = function!([Text, Text] | [Text, Text, Text] => Text, c"|| takes two or three texts", join);
    /// `btrim` of a text, and perhaps the characters to take away. In UTF-8 those must be ASCII.
    pub const TRIM: Self = trim!(true, true);
    /// `ltrim`, likewise.
    pub const TRIM_LEFT: Self = trim!(true, false);
    /// `rtrim`, likewise.
    pub const TRIM_RIGHT: Self = trim!(false, true);
    /// `strpos` of a text and what to look for.
    pub const POSITION: Self = function!([Text, Text] => Int4, c"strpos takes two texts", positions);
    /// `split_part` of a text, a delimiter and an `int4`.
    pub const SPLIT_PART: Self =
        function!([Text, Text, Int4] => Text, c"split_part takes two texts and an int4", fields);
    /// `replace` of three texts. The results take room in the scan's decompression buffer.
    pub const REPLACE: Self = function!([Text, Text, Text] => Text, c"replace takes three texts", replace);
}

fn join(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let [first, second, third] = &call.arguments;
    let third = if third.ty == Type::Other { None } else { Some(third.vector.bytes()?) };
    let parts = [Some(first.vector.bytes()?), Some(second.vector.bytes()?), third];
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        write_pieces(output, row, |pieces| {
            parts.iter().flatten().try_for_each(|part| {
                let contents = part.get(row)?;
                call.work.spend(contents.len())?;
                pieces.push(contents)
            })
        })
    }))
}

#[inline(never)]
fn trim(call: &mut Call<'_>, rows: u64, at_front: bool, at_back: bool) -> Result<Outcome> {
    let is_utf8 = call.encoding() == Encoding::Utf8;
    let [text, sets, _] = &call.arguments;
    let (text, sets) = (text.vector.bytes()?, if sets.ty == Text { Some(sets.vector.bytes()?) } else { None });
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        let whole = text.get(row)?;
        let set: &[u8] = match sets {
            Some(sets) => sets.get(row).filter(|set| !is_utf8 || set.is_ascii())?,
            None => b" ",
        };
        call.work.spend(whole.len().saturating_mul(set.len()).saturating_add(set.len()))?;
        let goes = |byte: &&u8| set.iter().any(|member| member == *byte);
        let part = whole.get(if at_front { whole.iter().take_while(goes).count() } else { 0 }..)?;
        let part = part.get(..part.len() - if at_back { part.iter().rev().take_while(goes).count() } else { 0 })?;
        write_part(output, row, text, whole, part)
    }))
}

/// The text before the first `wanted`, and that after it if there is one. An empty one is found nowhere.
#[inline(always)]
fn split_at_first<'t>(text: &'t [u8], wanted: &[u8], work: &mut Work) -> Option<(&'t [u8], Option<&'t [u8]>)> {
    let Some((first, later)) = wanted.split_first() else { return Some((text, None)) };
    let mut at = 0;
    while let Some(skipped) = text.get(at..)?.iter().position(|byte| byte == first) {
        work.spend(skipped + wanted.len())?;
        at += skipped + 1;
        let rest = text.get(at..)?;
        if later.is_empty() || rest.starts_with(later) {
            return Some((text.get(..at - 1)?, rest.get(later.len()..)));
        }
    }
    work.spend(text.len() - at)?;
    Some((text, None))
}

fn positions(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let is_utf8 = call.encoding() == Encoding::Utf8;
    let (text, wanted) = (call.arguments[0].vector.bytes()?, call.arguments[1].vector.bytes()?);
    Ok(each(rows, call.output.words()?, |row| {
        let wanted = wanted.get(row)?;
        Some(match split_at_first(text.get(row)?, wanted, call.work)? {
            (_, None) => wanted.is_empty().into(),
            (before, Some(_)) => (before.len() - if is_utf8 { LATER_BYTE.count_in(before) } else { 0 } + 1) as Datum,
        })
    }))
}

fn count_fields(mut text: &[u8], delimiter: &[u8], work: &mut Work) -> Option<i64> {
    let mut count = 1;
    while let (_, Some(rest)) = split_at_first(text, delimiter, work)? {
        text = rest;
        count += 1;
    }
    Some(count)
}

/// Fields count from 1, or back from -1. One that the text lacks is empty.
#[inline(always)]
fn field<'t>(mut text: &'t [u8], delimiter: &[u8], number: i64, work: &mut Work) -> Option<&'t [u8]> {
    let mut number = match number {
        0 => return None,
        ..0 => number + 1 + count_fields(text, delimiter, work)?,
        _ => number,
    };
    loop {
        match split_at_first(text, delimiter, work)? {
            (field, _) if number == 1 => return Some(field),
            (_, Some(rest)) if number > 1 => text = rest,
            _ => return text.get(..0),
        }
        number -= 1;
    }
}

fn fields(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let [text, delimiters, numbers] = &call.arguments;
    let (text, delimiters, numbers) = (text.vector.bytes()?, delimiters.vector.bytes()?, numbers.vector.words()?);
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        let whole = text.get(row)?;
        write_part(output, row, text, whole, field(whole, delimiters.get(row)?, numbers[row] as i64, call.work)?)
    }))
}

fn replace(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let [text, old, new] = &call.arguments;
    let (text, old, new) = (text.vector.bytes()?, old.vector.bytes()?, new.vector.bytes()?);
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        let (mut rest, old, new) = (text.get(row)?, old.get(row)?, new.get(row)?);
        write_pieces(output, row, |pieces| {
            loop {
                let (before, after) = split_at_first(rest, old, call.work)?;
                call.work.spend(before.len() + new.len())?;
                pieces.push(before)?;
                let Some(after) = after else { return Some(()) };
                pieces.push(new)?;
                rest = after;
            }
        })
    }))
}
