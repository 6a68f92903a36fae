//! Each type's text, as its output function in the server spells it.

mod array;
mod buffer;
mod calendar;
mod float;
mod inet;
mod jsonb;

pub use array::Array;
pub(super) use buffer::Text;

use super::sql_type::{Scalar, SqlType, bytes_of, fixed_of, up_to_nul, word_of};
use crate::error::{Error, Result};
use crate::numeric::Numeric;
use crate::tuple::Value;

impl SqlType<'_> {
    /// Prints a value as a client would receive it, without COPY's escapes, and returns its length.
    ///
    /// It must not be NULL, compressed or out of line.
    pub fn print(&self, value: Value<'_>, buffer: &mut [u8]) -> Result<usize> {
        let mut text = Text::new(buffer);
        self.put(value.as_stored(), &mut text)?;
        text.finish()
    }

    #[inline(always)]
    pub(super) fn put(&self, value: Value<'_>, text: &mut Text<'_>) -> Result<()> {
        if self.is_array { array::put(self, bytes_of(value)?, text) } else { self.put_scalar(value, text) }
    }

    #[inline(always)]
    fn put_scalar(&self, value: Value<'_>, text: &mut Text<'_>) -> Result<()> {
        match self.scalar {
            Scalar::Bool => text.byte(if word_of(value)? as u8 != 0 { b't' } else { b'f' }),
            Scalar::Char => put_char(word_of(value)? as u8, text),
            Scalar::Int2 => text.integer((word_of(value)? as i16).into()),
            Scalar::Int4 => text.integer((word_of(value)? as i32).into()),
            Scalar::Int8 => text.integer(word_of(value)? as i64),
            Scalar::Oid => text.integer((word_of(value)? as u32).into()),
            Scalar::Float4 => float::put_float4(f32::from_bits(word_of(value)? as u32), text),
            Scalar::Float8 => float::put_float8(f64::from_bits(word_of(value)?), text),
            Scalar::Numeric => put_numeric(bytes_of(value)?, text)?,
            Scalar::Text => put_string(bytes_of(value)?, text)?,
            Scalar::Name => text.bytes(up_to_nul(bytes_of(value)?)),
            Scalar::Enum => text.bytes(self.label(word_of(value)? as u32)?),
            Scalar::Bytea => put_bytea(bytes_of(value)?, text),
            Scalar::Hex => match value {
                Value::Word(word) => put_bytea(self.stored_word(&word.to_le_bytes())?, text),
                _ => put_bytea(bytes_of(value)?, text),
            },
            Scalar::Uuid => text.put(&uuid_text(fixed_of(value)?)),
            Scalar::Date => calendar::put_date(word_of(value)? as i32, text)?,
            Scalar::Time => calendar::put_time(word_of(value)? as i64, text)?,
            Scalar::TimeTz => calendar::put_timetz(fixed_of(value)?, text)?,
            Scalar::Timestamp => calendar::put_timestamp(word_of(value)? as i64, false, text)?,
            Scalar::TimestampTz => calendar::put_timestamp(word_of(value)? as i64, true, text)?,
            Scalar::Interval => calendar::put_interval(fixed_of(value)?, self.has_infinite_intervals, text),
            Scalar::Inet => inet::put(bytes_of(value)?, false, text)?,
            Scalar::Cidr => inet::put(bytes_of(value)?, true, text)?,
            Scalar::Jsonb => jsonb::put(bytes_of(value)?, text)?,
        }
        Ok(())
    }
}

/// A `"char"` outside ASCII is spelled in octal, and the zero byte is empty.
fn put_char(byte: u8, text: &mut Text<'_>) {
    match byte {
        0 => {}
        1..128 => text.byte(byte),
        _ => text.put(&[b'\\', b'0' + byte / 64, b'0' + byte / 8 % 8, b'0' + byte % 8]),
    }
}

fn put_numeric(contents: &[u8], text: &mut Text<'_>) -> Result<()> {
    Numeric::print_in_pieces(contents, |piece, length| text.put_front(&piece, length))
}

#[inline]
fn put_string(contents: &[u8], text: &mut Text<'_>) -> Result<()> {
    if has_any(contents, |byte| byte == 0) {
        return Err(Error::damaged(c"a value has a zero byte, so it is no text"));
    }
    text.bytes(contents);
    Ok(())
}

/// `Iterator::any`, for text that seldom has such a byte.
#[inline(always)]
pub(super) fn has_any(bytes: &[u8], is_wanted: impl Fn(u8) -> bool + Copy) -> bool {
    // Without an early exit the compiler tests a whole block at once. The last block overlaps the one before.
    let in_block = |block: &[u8; 8]| u64::from_ne_bytes(block.map(|byte| is_wanted(byte).into())) != 0;
    match bytes.last_chunk() {
        Some(last) => bytes.as_chunks().0.iter().any(in_block) || in_block(last),
        None => bytes.iter().any(|&byte| is_wanted(byte)),
    }
}

fn put_bytea(contents: &[u8], text: &mut Text<'_>) {
    text.put(b"\\x");
    text.hex(contents);
}

pub(crate) fn uuid_text(bytes: &[u8; 16]) -> [u8; 36] {
    let mut digits = [0; 36];
    let text = &mut Text::new(&mut digits);
    for (index, pair) in bytes.as_chunks::<2>().0.iter().enumerate() {
        // The groups have 4, 2, 2, 2 and 6 bytes.
        if (2..=5).contains(&index) {
            text.byte(b'-');
        }
        text.hex(pair);
    }
    digits
}
