//! `lower`, `upper` and ILIKE.

use super::cases::{CaseMap, ascii_length, is_usual};
use super::counting::NOT_ASCII;
use super::like::search;
use super::matching::{ESCAPE, matches};
use super::views::{Written, each_bytes, write_pieces};
use crate::error::{Error, Result};
use crate::expr::function::{Call, Inputs, Prepared, Scalar};
use crate::simd::with_lanes;
use crate::types::{Family, Type};
use crate::vector::{Literal, Outcome};

macro_rules! change_case {
    ($change:expr) => {
        Scalar {
            result: text_and_table,
            prepare: |inputs| {
                let is_usual = is_usual(inputs[1].constant.bytes().unwrap_or(&[]), $change);
                Prepared::with(|call, rows| change_case(call, rows, $change), u8::from(is_usual))
            },
        }
    };
}

impl Scalar {
    /// `lower` of any kind of text, and perhaps a *table* of the collation's cases. The results take room in the
    /// scan's decompression buffer.
    ///
    /// The table is a `bytea` constant with 8 bytes for each character from number 0 on: a length, and then the bytes
    /// that the character becomes. Give a length of 0 to one whose case depends on a neighbour, or bears on a
    /// neighbour's. A text with such a character is undecided. So is one with a character past the table's end, apart
    /// from common punctuation, signs and the scripts of East Asia.
    pub const LOWER: Self = change_case!(u8::to_ascii_lowercase);
    /// `upper`, likewise.
    pub const UPPER: Self = change_case!(u8::to_ascii_uppercase);
    /// `text ILIKE pattern`, perhaps followed by the table of [`Scalar::LOWER`].
    ///
    /// It folds only ASCII letters. Where that is not enough a row is undecided: for a pattern that is not ASCII, or
    /// under Turkish rules. LIKE of both sides in lower case serves those.
    pub const ILIKE: Self = Self {
        result: |types| match *types {
            [text, Type::Text] | [text, Type::Text, Type::Bytea] if text.family() == Family::Text => Ok(Type::Bool),
            _ => Err(Error::mismatch(c"ILIKE takes text, a text pattern and perhaps a table of cases")),
        },
        prepare: prepare_ilike,
    };
}

fn text_and_table(types: &[Type]) -> Result<Type> {
    match *types {
        [text] | [text, Type::Bytea] if text.family() == Family::Text => Ok(Type::Text),
        _ => Err(Error::mismatch(c"lower and upper take one text, and perhaps a table of cases")),
    }
}

/// Gives as true the rows of the first argument that need no more than ASCII letters changed.
#[inline(never)]
fn plain_rows(call: &mut Call<'_>, rows: u64, map: CaseMap<'_>) -> Result<Outcome> {
    if map.keeps_others {
        return Ok(Outcome::truth(rows));
    }
    let text = *call.arguments[0].vector.bytes()?;
    Ok(with_lanes!(call.backend, |isa| Outcome::of_each(
        rows,
        #[inline(always)]
        |row| Some(NOT_ASCII.count(isa, &text, row, call.work)? == 0)
    )))
}

#[inline(always)]
fn change_case(call: &mut Call<'_>, rows: u64, change: impl Fn(&u8) -> u8) -> Result<Outcome> {
    let Some(map) = CaseMap::of(call, &call.arguments[1], rows)? else { return Ok(Outcome::undecided(rows)) };
    let is_usual = *call.prepared::<u8>()? != 0;
    let plain = if is_usual { plain_rows(call, rows, map)?.truth } else { 0 };
    let padding = call.arguments[0].ty.padding().hidden();
    let (text, output) = (call.arguments[0].vector.bytes()?, call.output.bytes()?);
    let changed = each_bytes(plain, output, |row, output| {
        let contents = padding.strip(text.get(row)?);
        call.work.spend(contents.len())?;
        output.room(row, contents.len())?.iter_mut().zip(contents).for_each(|(to, from)| *to = change(from));
        Some(Written::Value)
    });
    let others = each_bytes(rows & !plain, output, |row, output| {
        let mut rest = padding.strip(text.get(row)?);
        call.work.spend(rest.len())?;
        write_pieces(output, row, |pieces| {
            loop {
                let run;
                (run, rest) = rest.split_at_checked(if is_usual { ascii_length(rest) } else { 0 })?;
                pieces.room(run.len())?.iter_mut().zip(run).for_each(|(to, from)| *to = change(from));
                if rest.is_empty() {
                    return Some(());
                }
                pieces.push(map.next(&mut rest)?)?;
            }
        })
    });
    Ok(changed | others)
}

/// Finds the longest run of a constant pattern without a wildcard, which every match must hold.
fn prepare_ilike(inputs: &Inputs<'_>) -> Prepared {
    if !is_usual(inputs[2].constant.bytes().unwrap_or(&[]), u8::to_ascii_lowercase) {
        return Prepared::UNDECIDED;
    }
    let pattern = inputs[1].constant.bytes().unwrap_or(&[]);
    // Escapes are rare and are not worked out, and what follows the end of a name is not part of it.
    let is_plain = !pattern.contains(&ESCAPE) && inputs[0].ty != Type::Name;
    let runs = pattern.split(|byte| matches!(byte, b'%' | b'_')).filter(|_| is_plain);
    let longest = runs.max_by_key(|run| run.len());
    let literal = longest.map(|run| Literal::new(run.as_ptr().addr() - pattern.as_ptr().addr(), run));
    Prepared::with(ilike, literal.unwrap_or(Literal::new(0, &[])))
}

#[inline(never)]
fn ilike(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let map = CaseMap::of(call, &call.arguments[2], rows)?;
    let constant = call.arguments[1].vector.bytes()?.shared;
    let Some(map) = map.filter(|map| map.keeps_others || constant.is_ascii()) else {
        return Ok(Outcome::undecided(rows));
    };
    let plain = plain_rows(call, rows, map)?;
    let literal = call.prepared::<Literal>()?.of(constant);
    let [text, patterns, ..] = &call.arguments;
    let padding = text.ty.padding().hidden();
    let (text, patterns) = (text.vector.bytes()?, patterns.vector.bytes()?);
    let known = plain.truth | Outcome::of_each(plain.falsehood(rows), |row| map.keeps_shape(text.get(row)?)).truth;
    let found = with_lanes!(call.backend, |isa| search::<_, true>(isa, text, literal, known, call.work));
    let undecided = Outcome::undecided((rows & !known) | found.undecided);
    if !literal.is_empty() && matches!(constant, [b'%', middle @ .., b'%'] if middle.len() == literal.len()) {
        return Ok(found | undecided);
    }
    let matched = Outcome::of_each(found.truth, |row| {
        let pattern = patterns.get(row).filter(|pattern| map.keeps_others || pattern.is_ascii())?;
        matches::<true>(padding.strip(text.get(row)?), pattern, map.encoding, call.work)
    });
    Ok(matched | undecided)
}
