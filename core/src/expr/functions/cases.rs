//! What a collation does to the case of each character, as far as that is known here.

use core::ops::RangeInclusive;

use crate::error::Result;
use crate::expr::function::{Argument, Call};
use crate::expr::language::{Cases, Encoding};
use crate::types::Type;

/// A length, which is 0 if the character is unknown, and then the bytes that it becomes.
type Entry = [u8; 8];

/// Blocks of Unicode past a table's usual end, in which no character has a case or bears on a neighbour's.
const CASELESS: [RangeInclusive<u32>; 12] = [
    0x4e00..=0x9fff,   // Ideographs.
    0x2000..=0x20cf,   // Punctuation and currencies.
    0x3000..=0x3029,   // Ideographic punctuation.
    0x3030..=0x3098,   // Hiragana.
    0x309b..=0x30ff,   // Katakana.
    0xac00..=0xd7a3,   // Hangul.
    0x1f000..=0x1faff, // Emoji.
    0xfe0e..=0xfe0f,   // Their selectors.
    0x2116..=0x2122,   // From № to ™.
    0x2190..=0x23ff,   // Arrows and mathematics.
    0x2500..=0x2bff,   // Shapes and signs.
    0xff01..=0xff20,   // Wide punctuation and digits.
];

/// One direction of a collation's cases.
#[derive(Clone, Copy)]
pub(super) struct CaseMap<'t> {
    entries: &'t [Entry],
    pub(super) encoding: Encoding,
    /// No byte beyond ASCII changes.
    pub(super) keeps_others: bool,
}

/// Whether a table, which may be empty, gives ASCII letters their usual cases.
pub(super) fn is_usual(table: &[u8], change: impl Fn(&u8) -> u8) -> bool {
    let entries: &[Entry] = table.as_chunks().0;
    // No text holds a zero byte.
    entries.iter().zip(0..0x80).skip(1).all(|(entry, byte)| entry[..2] == [1, change(&byte)])
}

impl<'t> CaseMap<'t> {
    /// That of a call whose table, if it has one, is this argument. `None` if the table is no constant.
    pub(super) fn of(call: &Call<'t>, table: &Argument<'t>, wanted: u64) -> Result<Option<Self>> {
        let mut entries: &[Entry] = &[];
        if table.ty == Type::Bytea {
            let bytes = table.vector.bytes()?;
            if bytes.spans.shared & wanted != wanted {
                return Ok(None);
            }
            entries = bytes.shared.as_chunks().0;
        }
        Ok(Some(Self { entries, encoding: call.encoding(), keeps_others: call.prepared.rules.cases == Cases::Ascii }))
    }

    /// Takes a text's first character off, and gives what that becomes. `None` if it is unknown.
    #[inline(always)]
    pub(super) fn next(&self, text: &mut &'t [u8]) -> Option<&'t [u8]> {
        let (code, length) = first_character(text, self.encoding)?;
        let (character, rest) = text.split_at_checked(length)?;
        *text = rest;
        match self.entries.get(code as usize) {
            Some([0, ..]) => None,
            Some([length, bytes @ ..]) => bytes.get(..usize::from(*length)),
            None => CASELESS.iter().any(|block| block.contains(&code)).then_some(character),
        }
    }

    /// Whether each character beyond ASCII becomes one such character. An ASCII pattern cannot tell the two apart.
    pub(super) fn keeps_shape(&self, mut text: &'t [u8]) -> Option<bool> {
        loop {
            text = text.get(ascii_length(text)..)?;
            if text.is_empty() {
                return Some(true);
            }
            let changed = self.next(&mut text)?;
            let (code, length) = first_character(changed, self.encoding)?;
            if code < 0x80 || length != changed.len() {
                return Some(false);
            }
        }
    }
}

/// How many bytes at the start of a text are ASCII.
#[inline(always)]
pub(super) fn ascii_length(text: &[u8]) -> usize {
    let (words, rest) = text.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        // A byte beyond ASCII has its high bit set.
        let high_bits = u64::from_le_bytes(*word) & 0x8080_8080_8080_8080;
        if high_bits != 0 {
            return 8 * index + high_bits.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|byte| byte.is_ascii()).count()
}

/// Its number, and how many bytes it has.
#[inline(always)]
fn first_character(text: &[u8], encoding: Encoding) -> Option<(u32, usize)> {
    let first = *text.first()?;
    if first.is_ascii() || encoding == Encoding::SingleByte {
        return Some((first.into(), 1));
    }
    // The first byte has a leading one for each byte, and each later byte carries six bits.
    let length = first.leading_ones() as usize;
    let later = text.get(1..length).filter(|later| matches!(later.len(), 1..=3))?;
    Some((
        later.iter().fold(u32::from(first) & 0x7f >> length, |code, &byte| code << 6 | u32::from(byte & 0x3f)),
        length,
    ))
}
