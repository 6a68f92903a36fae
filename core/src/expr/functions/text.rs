//! The lengths and the parts of a text.

use super::counting::LATER_BYTE;
use super::views::{each_bytes, write_part};
use crate::error::{Error, Result};
use crate::expr::function::{Call, Inputs, Prepared, Scalar, each};
use crate::expr::language::Encoding::{self, SingleByte, Utf8};
use crate::simd::with_lanes;
use crate::tuple::Datum;
use crate::types::Type::{self, Bool, Bpchar, Bytea, Int4, Text};
use crate::vector::{Anchor, Literal, Outcome};
use crate::work::Work;

macro_rules! cut {
    ($result:expr, $part:expr, $reads_front:expr) => {
        Scalar {
            result: $result,
            prepare: |inputs| {
                let prepared = Prepared::plain(|call, rows| parts(call, rows, $part));
                if $reads_front(inputs) { prepared.reading_front() } else { prepared }
            },
        }
    };
}

impl Scalar {
    /// `octet_length` of a `text`, a `char(n)` or a `bytea`. It needs no contents, so no row is undecided.
    pub const OCTET_LENGTH: Self = Self { result: measured, prepare: |_| Prepared::plain(octet_lengths) };
    /// `length`. That of a `char(n)` leaves out its trailing spaces.
    pub const LENGTH: Self = Self { result: measured, prepare: |_| Prepared::plain(lengths) };
    /// `substring` of a `text` or a `bytea`, a start and perhaps a count. Both are `int4`.
    ///
    /// With a count, and for `left` and `starts_with`, a value that is compressed is undecided.
    pub const SUBSTRING: Self = cut!(text_and_range, substring, has_count);
    /// `left`.
    pub const LEFT: Self = cut!(text_and_count, left, |_| true);
    /// `right`.
    pub const RIGHT: Self = cut!(text_and_count, right, |_| false);
    /// `starts_with`, or `^@`, of two texts.
    pub const STARTS_WITH: Self = Self {
        result: |types| {
            if types == [Text, Text] { Ok(Bool) } else { Err(Error::mismatch(c"starts_with takes two texts")) }
        },
        prepare: |inputs| match inputs[1].constant.bytes() {
            Some(prefix) => Prepared::with(start_with_constant, Literal::new(0, prefix)).reading_front(),
            None => Prepared::plain(start_with).reading_front(),
        },
    };
}

fn measured(types: &[Type]) -> Result<Type> {
    match types {
        [Text | Bpchar | Bytea] => Ok(Int4),
        _ => Err(Error::mismatch(c"only a text, a char(n) or a bytea has a length")),
    }
}

fn text_and_range(types: &[Type]) -> Result<Type> {
    match *types {
        [ty @ (Text | Bytea), Int4] | [ty @ (Text | Bytea), Int4, Int4] => Ok(ty),
        _ => Err(Error::mismatch(c"substring takes a text or a bytea, and one or two of int4")),
    }
}

fn text_and_count(types: &[Type]) -> Result<Type> {
    if types == [Text, Int4] { Ok(Text) } else { Err(Error::mismatch(c"left and right take a text and an int4")) }
}

fn has_count(inputs: &Inputs<'_>) -> bool {
    inputs[2].ty == Int4
}

fn lengths(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    match (call.arguments[0].ty, call.encoding()) {
        (Bpchar, encoding) => padded_lengths(call, rows, encoding),
        (_, Utf8) => utf8_lengths(call, rows),
        (_, SingleByte) => octet_lengths(call, rows),
    }
}

fn octet_lengths(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let text = call.arguments[0].vector.bytes()?;
    Ok(each(rows, call.output.words()?, |row| Some(text.length(row) as Datum)))
}

fn utf8_lengths(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (text, output) = (*call.arguments[0].vector.bytes()?, call.output.words()?);
    Ok(with_lanes!(call.backend, |isa| each(
        rows,
        output,
        #[inline(always)]
        |row| Some((text.length(row) - LATER_BYTE.count(isa, &text, row, call.work)?) as Datum)
    )))
}

fn padded_lengths(call: &mut Call<'_>, rows: u64, encoding: Encoding) -> Result<Outcome> {
    let text = call.arguments[0].vector.bytes()?;
    Ok(each(rows, call.output.words()?, |row| {
        let contents = text.get(row)?;
        call.work.spend(contents.len())?;
        let contents = Bpchar.padding().strip(contents);
        let later_bytes = if encoding == Utf8 { LATER_BYTE.count_in(contents) } else { 0 };
        Some((contents.len() - later_bytes) as Datum)
    }))
}

/// Finds the places between characters.
struct Cutter<'w> {
    encoding: Encoding,
    work: &'w mut Work,
}

impl Cutter<'_> {
    /// Splits a text after so many characters, or at its end.
    #[inline(always)]
    fn after<'t>(&mut self, text: &'t [u8], count: u64) -> Option<(&'t [u8], &'t [u8])> {
        let mut at = count.min(text.len() as u64) as usize;
        if self.encoding == Utf8 && at < text.len() {
            // Each later byte that was taken for a character is made up for by one more byte.
            let mut counted = 0;
            while counted < at {
                let later_bytes = LATER_BYTE.count_in(text.get(counted..at)?);
                counted = at;
                at = text.len().min(at + later_bytes);
            }
            at += text.get(at..)?.iter().take_while(|&&byte| LATER_BYTE.has(byte)).count();
            self.work.spend(at)?;
        }
        text.split_at_checked(at)
    }

    /// Splits a text before its last so many characters, or at its start.
    #[inline(always)]
    fn before_last<'t>(&mut self, text: &'t [u8], count: u64) -> Option<(&'t [u8], &'t [u8])> {
        let mut at = (text.len() as u64).saturating_sub(count) as usize;
        if self.encoding == Utf8 {
            let mut counted = text.len();
            while at < counted {
                let later_bytes = LATER_BYTE.count_in(text.get(at..counted)?);
                counted = at;
                at = at.saturating_sub(later_bytes);
            }
            self.work.spend(text.len() - at)?;
        }
        text.split_at_checked(at)
    }
}

#[inline(always)]
fn parts(
    call: &mut Call<'_>,
    rows: u64,
    part_of: impl for<'t> Fn(&mut Cutter<'_>, &'t [u8], i64, Option<i64>) -> Option<&'t [u8]>,
) -> Result<Outcome> {
    let encoding = call.encoding();
    let [text, first, second, ..] = &call.arguments;
    let (text, first) = (text.vector.bytes()?, first.vector.words()?);
    let second = if second.ty == Int4 { Some(second.vector.words()?) } else { None };
    let mut cutter = Cutter { encoding, work: call.work };
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        let whole = text.get(row)?;
        let part = part_of(&mut cutter, whole, first[row] as i64, second.map(|words| words[row] as i64))?;
        write_part(output, row, text, whole, part)
    }))
}

/// Characters count from 1. Places before that use up some of the count.
#[inline(always)]
fn substring<'t>(cutter: &mut Cutter<'_>, text: &'t [u8], start: i64, count: Option<i64>) -> Option<&'t [u8]> {
    let (_, rest) = cutter.after(text, (start - 1).max(0) as u64)?;
    match count {
        None => Some(rest),
        Some(..0) => None,
        Some(count) => Some(cutter.after(rest, (count + (start - 1).min(0)).max(0) as u64)?.0),
    }
}

#[inline(always)]
fn left<'t>(cutter: &mut Cutter<'_>, text: &'t [u8], count: i64, _: Option<i64>) -> Option<&'t [u8]> {
    let split =
        if count < 0 { cutter.before_last(text, count.unsigned_abs()) } else { cutter.after(text, count as u64) };
    Some(split?.0)
}

#[inline(always)]
fn right<'t>(cutter: &mut Cutter<'_>, text: &'t [u8], count: i64, _: Option<i64>) -> Option<&'t [u8]> {
    // The server negates the count in 32 bits, where this one overflows.
    if count == i32::MIN.into() {
        return None;
    }
    let split =
        if count < 0 { cutter.after(text, count.unsigned_abs()) } else { cutter.before_last(text, count as u64) };
    Some(split?.1)
}

fn start_with_constant(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let literal = call.prepared::<Literal>()?;
    let (text, prefix) = (call.arguments[0].vector.bytes()?, call.arguments[1].vector.bytes()?.shared);
    Ok(with_lanes!(call.backend, |isa| literal.find(isa, prefix, Anchor::Start, text, rows, call.work)))
}

fn start_with(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let (text, prefixes) = (call.arguments[0].vector.bytes()?, call.arguments[1].vector.bytes()?);
    Ok(Outcome::of_each(rows, |row| {
        let (text, prefix) = (text.get(row)?, prefixes.get(row)?);
        call.work.spend(prefix.len())?;
        Some(text.starts_with(prefix))
    }))
}
