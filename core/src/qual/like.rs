//! LIKE.

use super::text::Side;
use super::types::Padding;
use super::{Encoding, Evaluator, Expr, Outcome};
use crate::error::Result;
use crate::mask::{first_rows, rows};
use crate::memory::SharedBytes;
use crate::simd::{Lanes, with_lanes};

const ESCAPE: u8 = b'\\';

/// A pattern that is one literal, with or without `%` at its ends.
#[derive(Clone, Copy)]
struct Simple<'p> {
    open_start: bool,
    literal: &'p [u8],
    open_end: bool,
}

impl<'p> Simple<'p> {
    fn parse(pattern: &'p [u8]) -> Option<Self> {
        let rest = pattern.strip_prefix(b"%").unwrap_or(pattern);
        let literal = rest.strip_suffix(b"%").unwrap_or(rest);
        let plain = literal.iter().all(|byte| !matches!(*byte, b'%' | b'_' | ESCAPE));
        plain.then_some(Self { open_start: rest.len() < pattern.len(), literal, open_end: literal.len() < rest.len() })
    }

    /// The longest literal of another pattern: text that lacks it cannot match. Escapes are not worked
    /// out, and a leading literal is left to the general match, which fails on it at once.
    fn part_of(pattern: &'p [u8]) -> Option<Self> {
        let literal = pattern.split(|byte| matches!(byte, b'%' | b'_')).skip(1).max_by_key(|literal| literal.len())?;
        let is_useful = !literal.is_empty() && !pattern.contains(&ESCAPE);
        is_useful.then_some(Self { open_start: true, literal, open_end: true })
    }

    /// Returns the rows that match, and those left untested.
    #[inline(always)]
    fn match_in_page<L: Lanes>(self, isa: L, text: &Side<'_>, wanted: u64) -> (u64, u64) {
        let size = u32::try_from(self.literal.len()).unwrap_or(u32::MAX);
        match (self.open_start, self.open_end, self.literal) {
            (true, true, &[first, .., last] | &[first @ last]) => text.test_in_page(
                wanted,
                #[inline(always)]
                |page, start, length| length >= size && contains(isa, page, start, length, self.literal, [first, last]),
            ),
            (true, _, _) => {
                text.find_in_page(wanted, self.literal, |length| (length >= size, length.wrapping_sub(size)))
            }
            (false, true, _) => text.find_in_page(wanted, self.literal, |length| (length >= size, 0)),
            (false, false, _) => text.find_in_page(wanted, self.literal, |length| (length == size, 0)),
        }
    }
}

/// Looks for the literal's two `ends` at their distance, a vector at a time, then checks the candidates.
#[inline(always)]
fn contains<L: Lanes>(isa: L, page: SharedBytes<'_>, start: u32, length: u32, literal: &[u8], ends: [u8; 2]) -> bool {
    let size = literal.len() as u32;
    let (mut at, last_start) = (start, start + length - size);
    loop {
        let found = isa.find_byte(page, at, ends[0]) & isa.find_byte(page, at + size - 1, ends[1]);
        for offset in rows(u64::from(found) & first_rows((last_start - at + 1) as usize)) {
            let from = at + offset as u32;
            if page.slice(from, from + size) == Some(literal) {
                return true;
            }
        }
        at += L::BYTES;
        if at > last_start {
            return false;
        }
    }
}

/// Matches any pattern in time proportional to the product of the lengths: after a mismatch only
/// the latest `%` takes another character, as whatever an earlier one could take, it can too.
///
/// `None` if the pattern ends in its escape. The server raises an error if it gets that far.
fn matches(mut text: &[u8], mut pattern: &[u8], encoding: Encoding) -> Option<bool> {
    if pattern.iter().rev().take_while(|&&byte| byte == ESCAPE).count() % 2 == 1 {
        return None;
    }
    let mut retry = None;
    loop {
        (text, pattern) = match (text, pattern) {
            ([], []) | (_, [b'%']) => return Some(true),
            (_, [b'%', rest @ ..]) => *retry.insert((skip_to_literal(text, rest), rest)),
            ([_, ..], [b'_', rest @ ..]) => (after_character(text, encoding), rest),
            ([byte, text @ ..], [ESCAPE, literal, rest @ ..]) if byte == literal => (text, rest),
            ([byte, text @ ..], [literal, rest @ ..]) if byte == literal && *literal != ESCAPE => (text, rest),
            _ => match retry {
                Some((from @ [_, ..], rest)) => {
                    *retry.insert((skip_to_literal(after_character(from, encoding), rest), rest))
                }
                _ => return Some(false),
            },
        };
    }
}

/// Drops the text that cannot start `pattern`. A character's first byte is never inside another.
fn skip_to_literal<'t>(text: &'t [u8], pattern: &[u8]) -> &'t [u8] {
    match pattern {
        [] | [b'%' | b'_', ..] => text,
        [ESCAPE, literal, ..] | [literal, ..] => {
            text.iter().position(|byte| byte == literal).and_then(|at| text.get(at..)).unwrap_or_default()
        }
    }
}

fn after_character(text: &[u8], encoding: Encoding) -> &[u8] {
    let mut rest = text.get(1..).unwrap_or_default();
    while let (Encoding::Utf8, [0x80..=0xbf, after @ ..]) = (encoding, rest) {
        rest = after;
    }
    rest
}

impl Evaluator<'_> {
    pub(super) fn like(&mut self, text: Expr, pattern: Expr, encoding: Encoding, rows: u64) -> Result<Outcome> {
        if rows == 0 {
            return Ok(Outcome::NONE);
        }
        let (mut text, pattern) =
            (Side::of(self.node(text)?, &self.batch)?, Side::of(self.node(pattern)?, &self.batch)?);
        if text.padding == Padding::Spaces {
            text.padding = Padding::None;
        }
        let whole = pattern.constant().and_then(Simple::parse);
        let (matching, untested) = match whole.or_else(|| Simple::part_of(pattern.constant()?)) {
            Some(simple) => with_lanes!(self.batch.backend, |isa| simple.match_in_page(isa, &text, rows)),
            None => (0, rows),
        };
        let (matching, untested) = if whole.is_some() { (matching, untested) } else { (0, matching | untested) };
        let others = text.test_against(&pattern, untested, self.registers.scratch, |text, pattern| {
            matches(text, pattern, encoding)
        })?;
        Ok(Outcome::truth(matching) | others)
    }
}
