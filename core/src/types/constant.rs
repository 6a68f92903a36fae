//! Constants as people type them. Only what means the same under any setting of the server's is taken.

use super::Type;
use super::calendar::{DATES, DAY, Day, HOUR, MINUTE, SECOND};
use crate::error::{Error, Result};
use crate::memory::copy_front;
use crate::numeric::Numeric;
use crate::tuple::Value;

const TIMESTAMPTZ: u32 = 1184;
const NAME_SIZE: usize = 64;
const UUID_SIZE: usize = 16;
/// The first day that no timestamp has: 294277-01-01.
const END_OF_TIMESTAMPS: i64 = 106_751_983;

const NO_ROOM: Error = Error::too_small(c"the buffer is too short for the constant");
const BAD_BOOL: Error = Error::mismatch(c"write true or false");
const BAD_INTEGER: Error = Error::mismatch(c"write a whole number within the type's range");
const BAD_DATE: Error = Error::mismatch(c"write it like 2024-01-31");
const BAD_TIME: Error = Error::mismatch(c"write it like 23:59:59");
const BAD_TIMESTAMP: Error = Error::mismatch(c"write it like 2024-01-31 23:59:59");
const BAD_ZONE: Error = Error::mismatch(c"write it with its offset or UTC, like 2024-01-31 23:59:59+01");
const BAD_BYTEA: Error = Error::mismatch(c"write it like \\x00ff");
const BAD_UUID: Error = Error::mismatch(c"write 32 hex digits");
const BAD_OID: Error = Error::mismatch(c"leave out the leading zeros, which some servers take for octal");
const BAD_NAME: Error = Error::mismatch(c"a name has at most 63 bytes");

/// Turns text into a value of the built-in type with this OID. Text is taken to be in the database's encoding.
///
/// It takes `bool`, integers, `oid`, `numeric`, `date`, `time`, both timestamps, `uuid`, `bytea` and all kinds of text.
/// Dates are in ISO style, and a `timestamptz` needs its offset. The text's length and 64 bytes are always enough for
/// `buffer`. An error's message says how to write the constant.
pub fn parse_constant<'b>(type_oid: u32, text: &[u8], buffer: &'b mut [u8]) -> Result<Value<'b>> {
    let trimmed = text.trim_ascii();
    let integer =
        |least: i64, most: i64| parse_integer(trimmed).filter(|n| (least..=most).contains(n)).ok_or(BAD_INTEGER);
    let word = match Type::of_oid(type_oid) {
        Type::Bool => parse_bool(trimmed).ok_or(BAD_BOOL)?.into(),
        Type::Int2 => integer(i16::MIN.into(), i16::MAX.into())?,
        Type::Int4 => integer(i32::MIN.into(), i32::MAX.into())?,
        Type::Int8 => integer(i64::MIN, i64::MAX)?,
        Type::Oid if matches!(trimmed, [b'0', _, ..] | [b'+' | b'-', b'0', _, ..]) => return Err(BAD_OID),
        // To the server, -1 is the largest.
        Type::Oid => (integer(i32::MIN.into(), u32::MAX.into())? as i32).into(),
        Type::Date => infinity(trimmed, i32::MIN.into(), i32::MAX.into()).or(parse_date(trimmed)).ok_or(BAD_DATE)?,
        Type::Time => Reader(trimmed).all(Reader::time).ok_or(BAD_TIME)?,
        Type::Timestamp => {
            let is_zoned = type_oid == TIMESTAMPTZ;
            let moment = infinity(trimmed, i64::MIN, i64::MAX).or(parse_timestamp(trimmed, is_zoned));
            moment.ok_or(if is_zoned { BAD_ZONE } else { BAD_TIMESTAMP })?
        }
        Type::Numeric => return Numeric::parse_stored(trimmed, None, buffer).map(Value::Bytes),
        Type::Text | Type::Bpchar => return padded(text, text.len(), buffer),
        Type::Name if text.len() < NAME_SIZE => return padded(text, NAME_SIZE, buffer),
        Type::Name => return Err(BAD_NAME),
        Type::Bytea => {
            return match text.strip_prefix(b"\\x") {
                Some(digits) => parse_hex(digits, b" ", buffer).map(Value::Bytes).ok_or(BAD_BYTEA),
                None if text.contains(&b'\\') => Err(BAD_BYTEA),
                None => padded(text, text.len(), buffer),
            };
        }
        Type::Uuid => {
            let bytes = parse_hex(trimmed, b"-{}", buffer).filter(|bytes| bytes.len() == UUID_SIZE);
            return bytes.map(Value::Bytes).ok_or(BAD_UUID);
        }
        _ => return Err(Error::invalid(c"the library reads no constant of this type")),
    };
    Ok(Value::Word(word as u64))
}

fn padded<'b>(text: &[u8], length: usize, buffer: &'b mut [u8]) -> Result<Value<'b>> {
    let room = buffer.get_mut(..length).ok_or(NO_ROOM)?;
    room.fill(0);
    copy_front(room, text);
    Ok(Value::Bytes(room))
}

fn parse_bool(text: &[u8]) -> Option<bool> {
    const WORDS: [&str; 12] = ["false", "true", "f", "t", "no", "yes", "n", "y", "off", "on", "0", "1"];
    WORDS.iter().position(|word| text.eq_ignore_ascii_case(word.as_bytes())).map(|index| index % 2 == 1)
}

fn parse_integer(text: &[u8]) -> Option<i64> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// Pairs of digits, with any of `separators` between them.
fn parse_hex<'b>(mut text: &[u8], separators: &[u8], buffer: &'b mut [u8]) -> Option<&'b [u8]> {
    let mut length = 0;
    while let Some((first, rest)) = text.split_first() {
        if separators.iter().any(|separator| separator == first) {
            text = rest;
            continue;
        }
        let (pair, rest) = text.split_first_chunk::<2>()?;
        let [high, low] = pair.map(|digit| char::from(digit).to_digit(16));
        *buffer.get_mut(length)? = (high? * 16 + low?) as u8;
        length += 1;
        text = rest;
    }
    buffer.get(..length)
}

fn infinity(text: &[u8], least: i64, most: i64) -> Option<i64> {
    let mut reader = Reader(text);
    let is_negative = reader.sign() == Some(-1);
    reader.0.eq_ignore_ascii_case(b"infinity").then_some(if is_negative { least } else { most })
}

fn parse_date(text: &[u8]) -> Option<i64> {
    let (text, is_before_christ) = without_era(text);
    Reader(text).all(|reader| reader.date(is_before_christ))
}

/// The server ignores the offset of a `timestamp`. That of a `timestamptz` would otherwise come from a setting.
fn parse_timestamp(text: &[u8], is_zoned: bool) -> Option<i64> {
    let (text, is_before_christ) = without_era(text);
    Reader(text).all(|reader| {
        let day = reader.date(is_before_christ).filter(|&day| day < END_OF_TIMESTAMPS)?;
        let has_time = (reader.skip("T") || reader.skip(" ")) && reader.skip_spaces().is_some_and(u8::is_ascii_digit);
        let time = if has_time { reader.time()? } else { 0 };
        let offset = if reader.skip_spaces().is_none() && !is_zoned { 0 } else { reader.offset()? };
        Some(day * DAY + time - if is_zoned { offset } else { 0 })
    })
}

fn without_era(text: &[u8]) -> (&[u8], bool) {
    match text.split_last_chunk::<2>() {
        Some((front, era)) if era.eq_ignore_ascii_case(b"BC") => (front.trim_ascii_end(), true),
        _ => (text, false),
    }
}

/// What is left of a text.
struct Reader<'t>(&'t [u8]);

impl Reader<'_> {
    fn all(mut self, read: impl FnOnce(&mut Self) -> Option<i64>) -> Option<i64> {
        read(&mut self).filter(|_| self.0.is_empty())
    }

    fn skip(&mut self, word: &str) -> bool {
        let split =
            self.0.split_at_checked(word.len()).filter(|(front, _)| front.eq_ignore_ascii_case(word.as_bytes()));
        split.map(|(_, rest)| self.0 = rest).is_some()
    }

    fn expect(&mut self, word: &str) -> Option<()> {
        self.skip(word).then_some(())
    }

    /// Gives the byte after them.
    fn skip_spaces(&mut self) -> Option<&u8> {
        self.0 = self.0.trim_ascii_start();
        self.0.first()
    }

    fn sign(&mut self) -> Option<i64> {
        if self.skip("-") { Some(-1) } else { self.expect("+").map(|()| 1) }
    }

    fn number(&mut self, least_digits: usize, most_digits: usize) -> Option<i64> {
        let count = self.0.iter().take(most_digits).take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = self.0.split_at_checked(count).filter(|_| count >= least_digits)?;
        self.0 = rest;
        parse_integer(digits)
    }

    fn sixtieths(&mut self) -> Option<i64> {
        self.number(2, 2).filter(|&number| number < 60)
    }

    /// A year needs four digits, because 01-02-03 means different days to different people.
    fn date(&mut self, is_before_christ: bool) -> Option<i64> {
        const YEARS: core::ops::Range<i64> = -4713..5_874_898;
        let year = self.number(4, 7).filter(|&year| year != 0)?;
        let year = Some(if is_before_christ { 1 - year } else { year }).filter(|year| YEARS.contains(year))? as i32;
        self.expect("-")?;
        let month = self.number(1, 2).filter(|month| (1..=12).contains(month))? as u32;
        self.expect("-")?;
        let day = self.number(1, 2).filter(|&day| day > 0)?;
        let date = Day::first_of(year, month) + day - 1;
        (date < Day::first_of(year, month + 1) && DATES.contains(&date)).then_some(date)
    }

    fn time(&mut self) -> Option<i64> {
        let mut time = self.number(1, 2)? * HOUR;
        self.expect(":")?;
        time += self.sixtieths()? * MINUTE;
        if self.skip(":") {
            time += self.sixtieths()? * SECOND;
            if self.skip(".") {
                time += (0..6).fold(0, |fraction, _| 10 * fraction + self.number(1, 1).unwrap_or(0));
            }
        }
        (time <= DAY).then_some(time)
    }

    fn offset(&mut self) -> Option<i64> {
        if self.skip("UTC") || self.skip("GMT") || self.skip("Z") {
            return Some(0);
        }
        let sign = self.sign()?;
        // The server reads +530 as five and a half hours.
        let has_three_digits = self.0.iter().take_while(|byte| byte.is_ascii_digit()).count() == 3;
        let mut offset = self.number(1, if has_three_digits { 1 } else { 2 }).filter(|&hours| hours < 16)? * HOUR;
        if self.skip(":") || !self.0.is_empty() {
            offset += self.sixtieths()? * MINUTE;
        }
        if self.skip(":") {
            offset += self.sixtieths()? * SECOND;
        }
        Some(sign * offset)
    }
}
