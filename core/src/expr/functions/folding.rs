//! `lower`, `upper` and ILIKE. Only the cases of ASCII letters are known here.
//!
//! Under the C collation no other letter has cases. Under any other, a text that is not ASCII is undecided.

use super::counting::NOT_ASCII;
use super::like::{search, text_and_pattern};
use super::matching::{ESCAPE, matches};
use super::views::{Written, each_bytes};
use crate::error::{Error, Result};
use crate::expr::function::{Call, Inputs, Kernel, Prepared, Scalar};
use crate::expr::language::Encoding;
use crate::simd::with_lanes;
use crate::types::Type;
use crate::vector::{Literal, Outcome};

/// What becomes of a text that is not ASCII.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Foreign {
    Undecided,
    Kept,
}

macro_rules! change_case {
    ($change:expr, $foreign:expr) => {
        Scalar {
            result: one_text,
            prepare: |_| Prepared::plain(|call, rows| change_case(call, rows, $foreign, $change)),
        }
    };
}

macro_rules! ilike {
    ($foreign:expr, $encoding:expr) => {
        Scalar {
            result: text_and_pattern,
            prepare: |inputs| prepare(inputs, $foreign, |call, rows| ilike(call, rows, $foreign, $encoding)),
        }
    };
}

impl Scalar {
    /// `lower` under a collation that gives ASCII letters their usual cases, as Turkish does not. Other text
    /// is undecided. The results take room in the scan's decompression buffer.
    pub const LOWER_ASCII: Self = change_case!(u8::to_ascii_lowercase, Foreign::Undecided);
    /// `upper`, likewise.
    pub const UPPER_ASCII: Self = change_case!(u8::to_ascii_uppercase, Foreign::Undecided);
    /// `text ILIKE pattern`, likewise, in any encoding.
    pub const ILIKE_ASCII: Self = ilike!(Foreign::Undecided, Encoding::SingleByte);
    /// `lower` of any text under the C collation.
    pub const LOWER_C: Self = change_case!(u8::to_ascii_lowercase, Foreign::Kept);
    /// `upper`, likewise.
    pub const UPPER_C: Self = change_case!(u8::to_ascii_uppercase, Foreign::Kept);
    /// `text ILIKE pattern` under the C collation, in UTF-8.
    pub const ILIKE_C_UTF8: Self = ilike!(Foreign::Kept, Encoding::Utf8);
    /// The same in a single-byte encoding.
    pub const ILIKE_C_BYTES: Self = ilike!(Foreign::Kept, Encoding::SingleByte);
}

fn one_text(types: &[Type]) -> Result<Type> {
    if types == [Type::Text] { Ok(Type::Text) } else { Err(Error::mismatch(c"lower and upper take one text")) }
}

/// Gives as true the rows of the first argument whose cases are known, and the others as undecided.
#[inline(never)]
fn known_rows(call: &mut Call<'_>, rows: u64, foreign: Foreign) -> Result<Outcome> {
    if foreign == Foreign::Kept {
        return Ok(Outcome::truth(rows));
    }
    let text = *call.arguments[0].vector.bytes()?;
    Ok(with_lanes!(call.backend, |isa| Outcome::of_each(
        rows,
        #[inline(always)]
        |row| (NOT_ASCII.count(isa, &text, row, call.work)? == 0).then_some(true)
    )))
}

#[inline(always)]
fn change_case(call: &mut Call<'_>, rows: u64, foreign: Foreign, change: impl Fn(&u8) -> u8) -> Result<Outcome> {
    let known = known_rows(call, rows, foreign)?;
    let text = call.arguments[0].vector.bytes()?;
    let changed = each_bytes(known.truth, call.output.bytes()?, |row, output| {
        let contents = text.get(row)?;
        call.work.spend(contents.len())?;
        output.room(row, contents.len())?.iter_mut().zip(contents).for_each(|(to, from)| *to = change(from));
        Some(Written::Value)
    });
    Ok(changed | Outcome::undecided(known.undecided))
}

/// Finds the longest run of a constant pattern without a wildcard, which every match must hold.
fn prepare(inputs: &Inputs<'_>, foreign: Foreign, kernel: Kernel) -> Prepared {
    let pattern = inputs[1].constant.bytes().unwrap_or(&[]);
    if foreign == Foreign::Undecided && !pattern.is_ascii() {
        return Prepared::UNDECIDED;
    }
    // Escapes are rare and are not worked out, and what follows the end of a name is not part of it.
    let is_plain = !pattern.contains(&ESCAPE) && inputs[0].ty != Type::Name;
    let runs = pattern.split(|byte| matches!(byte, b'%' | b'_')).filter(|_| is_plain);
    let longest = runs.max_by_key(|run| run.len());
    let literal = longest.map(|run| Literal::new(run.as_ptr().addr() - pattern.as_ptr().addr(), run));
    Prepared::with(kernel, literal.unwrap_or(Literal::new(0, &[])))
}

#[inline(never)]
fn ilike(call: &mut Call<'_>, rows: u64, foreign: Foreign, encoding: Encoding) -> Result<Outcome> {
    let known = known_rows(call, rows, foreign)?;
    let literal = *call.prepared::<Literal>()?;
    let [text, patterns, ..] = &call.arguments;
    let padding = text.ty.padding().hidden();
    let (text, patterns) = (text.vector.bytes()?, patterns.vector.bytes()?);
    let literal = literal.of(patterns.shared);
    let found = with_lanes!(call.backend, |isa| search::<_, true>(isa, text, literal, known.truth, call.work));
    let undecided = Outcome::undecided(known.undecided | found.undecided);
    if !literal.is_empty() && matches!(patterns.shared, [b'%', middle @ .., b'%'] if middle.len() == literal.len()) {
        return Ok(found | undecided);
    }
    let matched = Outcome::of_each(found.truth, |row| {
        let pattern = patterns.get(row).filter(|pattern| foreign == Foreign::Kept || pattern.is_ascii())?;
        matches::<true>(padding.strip(text.get(row)?), pattern, encoding, call.work)
    });
    Ok(matched | undecided)
}
