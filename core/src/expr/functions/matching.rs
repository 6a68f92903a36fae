//! Matching one text against a LIKE pattern, or searching it for a literal.
//!
//! Each can take time in proportion to the product of the two lengths, so each gives `None` once the
//! call's work is spent. With `FOLDS`, ASCII letters match in either case.

use crate::expr::language::Encoding;
use crate::mask::{first_rows, rows};
use crate::memory::SharedBytes;
use crate::simd::Lanes;
use crate::work::Work;

pub(super) const ESCAPE: u8 = b'\\';
/// Runs of this many bytes are tested by loops without an exit, which the compiler vectorizes.
const STRIDE: usize = 32;
const LONGEST_CHARACTER: usize = 4;

/// The bits that another byte must share with this one to match it. The cases of a letter differ in one.
#[inline(always)]
fn significant_bits<const FOLDS: bool>(byte: u8) -> u8 {
    if FOLDS && byte.is_ascii_alphabetic() { !(b'a' ^ b'A') } else { u8::MAX }
}

#[inline(always)]
fn is_like<const FOLDS: bool>(byte: u8, wanted: u8) -> bool {
    (byte ^ wanted) & significant_bits::<FOLDS>(wanted) == 0
}

#[inline(always)]
fn are_alike<const FOLDS: bool>(text: &[u8], literal: &[u8]) -> bool {
    if FOLDS { text.eq_ignore_ascii_case(literal) } else { text == literal }
}

/// Whether the contents at `start..end` of a page hold a literal that is no longer than they are.
///
/// It looks for the literal's two `ends` at their distance, a vector at a time, and then checks the
/// candidates. A vector may reach past the contents, so short ones take a single step.
#[inline(always)]
pub(super) fn page_contains<L: Lanes, const FOLDS: bool>(
    isa: L,
    page: SharedBytes<'_>,
    [start, end]: [u32; 2],
    literal: &[u8],
    ends: [u8; 2],
    work: &mut Work,
) -> Option<bool> {
    let size = literal.len() as u32;
    let last_start = end - size;
    let (first_bits, last_bits) = (significant_bits::<FOLDS>(ends[0]), significant_bits::<FOLDS>(ends[1]));
    let mut at = start;
    loop {
        let found = isa.find_byte(page, at, first_bits, ends[0] & first_bits)
            & isa.find_byte(page, at + size - 1, last_bits, ends[1] & last_bits);
        for offset in rows(u64::from(found) & first_rows((last_start - at + 1) as usize)) {
            let from = at + offset as u32;
            work.spend(literal.len())?;
            if page.slice(from, from + size).is_some_and(|text| are_alike::<FOLDS>(text, literal)) {
                return Some(true);
            }
        }
        at += L::BYTES;
        if at > last_start {
            return Some(false);
        }
    }
}

/// The same search in any other bytes.
#[inline(always)]
pub(super) fn contains<const FOLDS: bool>(
    text: &[u8],
    literal: &[u8],
    [first, last]: [u8; 2],
    work: &mut Work,
) -> Option<bool> {
    work.spend(text.len())?;
    let mut at = 0;
    while at + literal.len() <= text.len() {
        let starts = text.get(at..)?;
        let ends = starts.get(literal.len() - 1..)?;
        let has_candidate = match (starts.first_chunk::<STRIDE>(), ends.first_chunk::<STRIDE>()) {
            (Some(starts), Some(ends)) => starts.iter().zip(ends).fold(false, |any, (&start, &end)| {
                any | (is_like::<FOLDS>(start, first) & is_like::<FOLDS>(end, last))
            }),
            _ => true,
        };
        if has_candidate {
            for (offset, (&start, &end)) in starts.iter().zip(ends).take(STRIDE).enumerate() {
                if is_like::<FOLDS>(start, first) && is_like::<FOLDS>(end, last) {
                    work.spend(literal.len())?;
                    if are_alike::<FOLDS>(starts.get(offset..offset + literal.len())?, literal) {
                        return Some(true);
                    }
                }
            }
        }
        at += STRIDE;
    }
    Some(false)
}

/// Matches any pattern. It is a series of *segments* between its `%`s. Each segment takes the first place
/// where it fits, as whatever a later place would leave for the next segment, this one leaves too.
///
/// `None` also if the pattern ends in its escape: the server raises an error if it gets that far.
#[inline(always)]
pub(super) fn matches<const FOLDS: bool>(
    text: &[u8],
    pattern: &[u8],
    encoding: Encoding,
    work: &mut Work,
) -> Option<bool> {
    work.spend(text.len() + pattern.len())?;
    if pattern.iter().rev().take_while(|&&byte| byte == ESCAPE).count() % 2 == 1 {
        return None;
    }
    let Fit::Whole(mut text, mut pattern) = fit_segment::<FOLDS>(text, pattern, encoding) else { return Some(false) };
    while let [b'%', segment @ ..] = pattern {
        if segment.is_empty() {
            return Some(true);
        }
        (text, pattern) = loop {
            text = skip_to_start::<FOLDS>(text, segment);
            let (rest, passed) = match fit_segment::<FOLDS>(text, segment, encoding) {
                // The last segment must also end where the text does.
                Fit::Whole(rest, later) if rest.is_empty() || !later.is_empty() => break (rest, later),
                Fit::Whole(rest, _) => (rest, 0),
                // A later fit needs the missed byte further on, and must move about as far as that does.
                Fit::Partial { rest, missed, slack } => {
                    let distance = rest.len() - skip_to_start::<FOLDS>(rest, missed).len();
                    (rest, distance.saturating_sub(slack + 1))
                }
                Fit::TextEnded => return Some(false),
            };
            work.spend(text.len() - rest.len())?;
            text = after_character(text.get(passed..)?, encoding);
        };
    }
    Some(text.is_empty())
}

/// How a pattern's first segment fits the start of a text.
enum Fit<'t, 'p> {
    /// With the text and the pattern that follow.
    Whole(&'t [u8], &'p [u8]),
    /// With the text and the pattern from the first difference on, and how many more bytes the `_`s before it can take.
    Partial { rest: &'t [u8], missed: &'p [u8], slack: usize },
    /// No later start can fit either.
    TextEnded,
}

#[inline(always)]
fn fit_segment<'t, 'p, const FOLDS: bool>(
    mut text: &'t [u8],
    mut pattern: &'p [u8],
    encoding: Encoding,
) -> Fit<'t, 'p> {
    let mut slack = 0;
    loop {
        let (literal, later) = match pattern {
            [] | [b'%', ..] => return Fit::Whole(text, pattern),
            _ if text.is_empty() => return Fit::TextEnded,
            [b'_', later @ ..] => {
                text = after_character(text, encoding);
                slack += LONGEST_CHARACTER - 1;
                pattern = later;
                continue;
            }
            [ESCAPE, literal, later @ ..] | [literal, later @ ..] => (literal, later),
        };
        match text {
            [byte, rest @ ..] if is_like::<FOLDS>(*byte, *literal) => text = rest,
            _ => return Fit::Partial { rest: text, missed: pattern, slack },
        }
        pattern = later;
    }
}

/// Drops the text that cannot start `segment`. A character's first byte is never inside another.
#[inline(always)]
fn skip_to_start<'t, const FOLDS: bool>(mut text: &'t [u8], segment: &[u8]) -> &'t [u8] {
    let wanted = match segment {
        [] | [b'%' | b'_', ..] => return text,
        [ESCAPE, literal, ..] | [literal, ..] => *literal,
    };
    if text.first().is_some_and(|&byte| is_like::<FOLDS>(byte, wanted)) {
        return text;
    }
    while let Some((run, rest)) = text.split_first_chunk::<STRIDE>() {
        if run.iter().fold(false, |any, &byte| any | is_like::<FOLDS>(byte, wanted)) {
            break;
        }
        text = rest;
    }
    while let [byte, rest @ ..] = text {
        if is_like::<FOLDS>(*byte, wanted) {
            break;
        }
        text = rest;
    }
    text
}

#[inline(always)]
fn after_character(text: &[u8], encoding: Encoding) -> &[u8] {
    let [_, rest @ ..] = text else { return text };
    let mut rest = rest;
    if encoding == Encoding::Utf8 {
        // A character's later bytes are binary 10xxxxxx.
        while let [0x80..=0xbf, after @ ..] = rest {
            rest = after;
        }
    }
    rest
}
