//! Values as text or as bytes: the casts, and `to_char`.

use super::local::{find_local_times, zone_of};
use super::views::{Written, each_bytes, write_copy, write_part, write_pieces};
use crate::error::{Error, Result};
use crate::export::uuid_text;
use crate::expr::function::{Call, Kernel, Prepared, Scalar};
use crate::invariant::Invariant;
use crate::types::Type::{Bpchar, Bytea, Int2, Int4, Int8, Name, Text, Timestamp, Uuid};
use crate::types::calendar::{DAY, Day, HOUR, MINUTE, SECOND, date_of, ordinary, part_of};
use crate::types::{Class, calendar};
use crate::vector::Outcome;

/// No pattern has more fields and other characters.
const MOST_PIECES: usize = 32;

impl Scalar {
    /// An integer or a `uuid` as `text`, or a `char(n)` or a `name` without its padding. The results take room in the
    /// scan's decompression buffer.
    pub const TO_TEXT: Self = Self {
        result: |types| match types {
            [Bpchar | Name | Int2 | Int4 | Int8 | Uuid] => Ok(Text),
            _ => Err(Error::mismatch(c"only an integer, a uuid, a char(n) or a name can be cast to text")),
        },
        prepare: |inputs| {
            let kernel: Kernel = match inputs[0].ty {
                Bpchar | Name => strip_padding,
                Uuid => print_uuids,
                _ => print_integers,
            };
            Prepared::plain(kernel)
        },
    };
    /// The stored bytes of any kind of text, a `uuid`, a `jsonb` or an `interval`, as `bytea`. As a key, that tells
    /// values apart which are equal and yet look different.
    pub const TO_BYTEA: Self = Self {
        result: |types| match types {
            [ty] if matches!(ty.class(), Class::Bytes(_)) => Ok(Bytea),
            _ => Err(Error::mismatch(c"only a value that is held as bytes can be cast to bytea")),
        },
        prepare: |_| Prepared::plain(stored_bytes),
    };
    /// `to_char` of a `timestamp` and a constant pattern. For a `timestamptz` a [zone](crate::types::ZoneSpan) follows.
    /// Years past 9999 are undecided, and so are all rows unless it [takes](Scalar::to_char_takes) the pattern.
    pub const TO_CHAR: Self = Self {
        result: |types| match types {
            [Timestamp, Text] | [Timestamp, Text, Bytea] => Ok(Text),
            _ => Err(Error::mismatch(c"to_char takes a timestamp, a pattern, and perhaps a zone")),
        },
        prepare: |inputs| match inputs[1].constant.bytes().and_then(Pattern::parse) {
            Some(pattern) => Prepared::with(print_moments, pattern),
            None => Prepared::UNDECIDED,
        },
    };

    /// Whether a pattern has only `YYYY`, `YY`, `IYYY`, `Q`, `MM`, `WW`, `IW`, `DDD`, `DD`, `HH24`, `HH12`, `HH`, `MI`,
    /// `SS`, `MS` and `US`, with punctuation or quoted ASCII between them.
    pub fn to_char_takes(pattern: &[u8]) -> bool {
        Pattern::parse(pattern).is_some()
    }
}

fn strip_padding(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let padding = call.arguments[0].ty.padding();
    let text = call.arguments[0].vector.bytes()?;
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        let contents = text.get(row)?;
        call.work.spend(contents.len())?;
        write_copy(output, row, padding.strip(contents))
    }))
}

fn stored_bytes(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let values = call.arguments[0].vector.bytes()?;
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        let whole = values.get(row)?;
        write_part(output, row, values, whole, whole)
    }))
}

fn print_integers(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let words = call.arguments[0].vector.words()?;
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        write_copy(output, row, itoa::Buffer::new().format(words[row] as i64).as_bytes())
    }))
}

fn print_uuids(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let values = call.arguments[0].vector.bytes()?;
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        write_copy(output, row, &uuid_text(values.get(row)?.first_chunk()?))
    }))
}

struct Field {
    name: &'static [u8],
    digits: usize,
    of: fn(i64, Day) -> i64,
}

/// Those of the calendar come first. A name stands before any that it starts with.
const FIELDS: [Field; 16] = [
    Field { name: b"YYYY", digits: 4, of: |_, day| day.year.into() },
    Field { name: b"YY", digits: 2, of: |_, day| i64::from(day.year) % 100 },
    Field { name: b"IYYY", digits: 4, of: |local, _| calendar::iso_year_of(local) },
    Field { name: b"Q", digits: 1, of: |_, day| day.month.div_ceil(3).into() },
    Field { name: b"MM", digits: 2, of: |_, day| day.month.into() },
    Field { name: b"WW", digits: 2, of: |local, _| calendar::days_into_year(local) / 7 + 1 },
    Field { name: b"IW", digits: 2, of: |local, _| calendar::iso_week_of(local) },
    Field { name: b"DDD", digits: 3, of: |local, _| calendar::days_into_year(local) + 1 },
    Field { name: b"DD", digits: 2, of: |_, day| day.day.into() },
    Field { name: b"HH24", digits: 2, of: |local, _| part_of::<DAY>(local) / HOUR },
    Field { name: b"HH12", digits: 2, of: hour_of_twelve },
    Field { name: b"HH", digits: 2, of: hour_of_twelve },
    Field { name: b"MI", digits: 2, of: |local, _| part_of::<HOUR>(local) / MINUTE },
    Field { name: b"SS", digits: 2, of: |local, _| part_of::<MINUTE>(local) / SECOND },
    Field { name: b"MS", digits: 3, of: |local, _| part_of::<SECOND>(local) / 1000 },
    Field { name: b"US", digits: 6, of: |local, _| part_of::<SECOND>(local) },
];
const CALENDAR_FIELDS: u8 = 9;

fn hour_of_twelve(local: i64, _: Day) -> i64 {
    (part_of::<DAY>(local) / HOUR + 11) % 12 + 1
}

/// Each piece is an ASCII character, or the place of a field after those.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Pattern {
    pieces: [u8; MOST_PIECES],
    count: u8,
}

const FIRST_FIELD: u8 = 0x80;

impl Pattern {
    /// The server knows a field in upper and in lower case, and not in a mix of the two.
    fn parse(mut text: &[u8]) -> Option<Self> {
        let mut pattern = Self { pieces: [0; MOST_PIECES], count: 0 };
        let mut is_quoted = false;
        while let [first, rest @ ..] = text {
            let starts_with = |name: &[u8]| {
                let is_lower = name.iter().map(u8::to_ascii_lowercase).eq(text.iter().copied().take(name.len()));
                is_lower || text.starts_with(name)
            };
            let (piece, length) = match first {
                b'"' => {
                    is_quoted = !is_quoted;
                    text = rest;
                    continue;
                }
                b'\\' | FIRST_FIELD.. => return None,
                _ if is_quoted || first.is_ascii_punctuation() || *first == b' ' => (*first, 1),
                // That is the seconds of the day, and not those of the minute twice.
                _ if starts_with(b"SSSS") => return None,
                _ => (FIRST_FIELD..=u8::MAX)
                    .zip(&FIELDS)
                    .find(|(_, field)| starts_with(field.name))
                    .map(|(piece, field)| (piece, field.name.len()))?,
            };
            *pattern.pieces.get_mut(usize::from(pattern.count))? = piece;
            pattern.count += 1;
            text = text.get(length..)?;
        }
        (pattern.count > 0).then_some(pattern)
    }
}

fn print_moments(call: &mut Call<'_>, rows: u64) -> Result<Outcome> {
    let pattern = call.prepared::<Pattern>()?;
    let pattern = pattern.pieces.get(..pattern.count.into()).or_internal_error()?;
    let shows_clock = pattern.iter().any(|&piece| piece >= FIRST_FIELD + CALENDAR_FIELDS);
    find_local_times(call, 0, zone_of(&call.arguments[2], rows)?, rows)?;
    let times = &call.scratch[0];
    // Neighbouring rows are often of one day, and then share their text.
    let mut last: Option<(i64, usize)> = None;
    Ok(each_bytes(rows, call.output.bytes()?, |row, output| {
        let local = ordinary(times[row] as i64)?;
        let shown = if shows_clock { local } else { date_of(local) };
        if let Some((_, earlier)) = last.filter(|&(same, _)| same == shown) {
            output.repeat(row, earlier);
            return Some(Written::Value);
        }
        let day = Day::of(date_of(local));
        let written = write_pieces(output, row, |pieces| {
            pattern.iter().try_for_each(|&piece| {
                let Some(field) = FIELDS.get(usize::from(piece.wrapping_sub(FIRST_FIELD))) else {
                    return pieces.room(1)?.first_mut().map(|place| *place = piece);
                };
                let mut number = (field.of)(local, day) as u32;
                for digit in pieces.room(field.digits)?.iter_mut().rev() {
                    *digit = b'0' + (number % 10) as u8;
                    number /= 10;
                }
                (number == 0).then_some(())
            })
        })?;
        last = Some((shown, row));
        Some(written)
    }))
}
