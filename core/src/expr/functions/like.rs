//! LIKE. Most constant patterns are one literal, with or without `%` at its ends, and need no matcher.

use bytemuck::{Pod, Zeroable};

use super::matching::{ESCAPE, contains, matches, page_contains};
use crate::error::{Error, Result};
use crate::expr::function::{Call, Inputs, Kernel, Prepared, Scalar};
use crate::mask::bit;
use crate::simd::{Lanes, with_lanes};
use crate::types::{Family, Padding, Type};
use crate::vector::{Anchor, Bytes, Literal, Outcome};
use crate::work::Work;

impl Scalar {
    /// `text LIKE pattern`, with the backslash as escape, and the same of two `bytea`s. A `char(n)` keeps its
    /// trailing spaces.
    pub const LIKE: Self = Self { result: text_and_pattern, prepare };
}

fn text_and_pattern(types: &[Type]) -> Result<Type> {
    match *types {
        [text, Type::Text] if text.family() == Family::Text => Ok(Type::Bool),
        [Type::Bytea, Type::Bytea] => Ok(Type::Bool),
        _ => Err(Error::mismatch(c"LIKE takes text with a text pattern, or bytea with a bytea pattern")),
    }
}

/// What every match of a constant pattern must hold. Either may be empty.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Literals {
    /// The bytes before the first wildcard.
    leading: Literal,
    /// The longest run of bytes after that.
    later: Literal,
}

fn prepare(inputs: &Inputs<'_>) -> Prepared {
    let [text, pattern, ..] = inputs;
    // Escapes are rare and are not worked out, and the length of a name says nothing.
    let is_plain = |pattern: &&[u8]| !pattern.contains(&ESCAPE) && text.ty.padding() != Padding::Nul;
    let Some(pattern) = pattern.constant.bytes().filter(is_plain) else { return Prepared::plain(general) };

    let mut runs = pattern.split(|byte| matches!(byte, b'%' | b'_'));
    let leading = runs.next().unwrap_or(pattern);
    let later = runs.max_by_key(|run| run.len()).unwrap_or(&[]);
    let later_start = if later.is_empty() { 0 } else { later.as_ptr().addr() - pattern.as_ptr().addr() };
    let kernel: Kernel = match pattern {
        _ if leading.len() == pattern.len() => |call, rows| anchored(call, rows, Anchor::Whole),
        [start @ .., b'%'] if start.len() == leading.len() => |call, rows| anchored(call, rows, Anchor::Start),
        [b'%', end @ ..] if end.len() == later.len() => |call, rows| anchored(call, rows, Anchor::End),
        [b'%', middle @ .., b'%'] if middle.len() == later.len() => anywhere,
        _ => narrowed,
    };
    Prepared::with(kernel, Literals { leading: Literal::new(0, leading), later: Literal::new(later_start, later) })
}

#[inline(never)]
fn anchored(call: &mut Call<'_>, rows: u64, anchor: Anchor) -> Result<Outcome> {
    let literals = call.prepared::<Literals>()?;
    let literal = if anchor == Anchor::End { &literals.later } else { &literals.leading };
    let text = call.arguments[0].vector.bytes()?;
    let pattern = call.arguments[1].vector.bytes()?.shared;
    Ok(with_lanes!(call.backend, |isa| literal.find(isa, pattern, anchor, text, rows, call.work)))
}

fn anywhere(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let text = call.arguments[0].vector.bytes()?;
    let literal = call.prepared::<Literals>()?.later.of(call.arguments[1].vector.bytes()?.shared);
    Ok(with_lanes!(call.backend, |isa| search::<_, false>(isa, text, literal, rows, call.work)))
}

/// The rows that have a literal anywhere.
#[inline(always)]
pub(super) fn search<L: Lanes, const FOLDS: bool>(
    isa: L,
    text: &Bytes<'_>,
    literal: &[u8],
    rows: u64,
    work: &mut Work,
) -> Outcome {
    let (Some(&first), Some(&last)) = (literal.first(), literal.last()) else { return Outcome::truth(rows) };
    Outcome::of_each(
        rows,
        #[inline(always)]
        |row| match text.page {
            _ if text.length(row) < literal.len() => Some(false),
            Some(page) if text.spans.in_page & bit(row) != 0 => {
                let start = text.spans.start[row];
                page_contains::<L, FOLDS>(
                    isa,
                    page,
                    [start, start + text.spans.length[row]],
                    literal,
                    [first, last],
                    work,
                )
            }
            _ => contains::<FOLDS>(text.get(row)?, literal, [first, last], work),
        },
    )
}

/// Leaves the matcher only the rows that have both literals.
fn narrowed(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let has_leading = call.prepared::<Literals>()?.leading.length != 0;
    let started = if has_leading { anchored(call, rows, Anchor::Start)? } else { Outcome::truth(rows) };
    let found = anywhere(call, started.truth)?;
    Ok(general(call, found.truth)? | Outcome::undecided(started.undecided | found.undecided))
}

#[inline(never)]
fn general(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let encoding = call.encoding();
    let [text, pattern, ..] = &call.arguments;
    let padding = text.ty.padding().hidden();
    let (text, pattern) = (text.vector.bytes()?, pattern.vector.bytes()?);
    Ok(with_lanes!(call.backend, |_isa| Outcome::of_each(
        rows,
        #[inline(always)]
        |row| matches::<false>(padding.strip(text.get(row)?), pattern.get(row)?, encoding, call.work)
    )))
}
