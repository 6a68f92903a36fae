//! COPY's text format: a line for each row, tabs between its fields, and `\N` for NULL. And its CSV.

use super::exporter::{Exporter, export_rows};
use super::sql_type::{Scalar, SqlType, bytes_of};
use super::text::{Text, has_any};
use crate::error::Result;
use crate::tuple::Value;
use crate::vector::Appended;

/// How far [`Frame::print`](crate::frame::Frame::print) got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Printed {
    /// The rows that were printed: the first so many of those offered.
    pub rows: u64,
    /// The row after those, if it has a value that only the host can get.
    pub undecided: u64,
    /// How many bytes the rows take.
    pub length: usize,
}

impl Exporter<'_> {
    /// Prints one row of values that the host has got itself, with its newline, and returns its length.
    pub fn print_row<'v>(
        &mut self,
        row: impl IntoIterator<Item = Value<'v>, IntoIter: ExactSizeIterator>,
        buffer: &mut [u8],
    ) -> Result<usize> {
        let mut values = row.into_iter();
        self.begin_row_of(values.len())?;
        let mut text = Text::new(buffer);
        self.put_row(|_| values.next().map_or(Value::Null, Value::as_stored), &mut text)?;
        text.finish()
    }

    /// `value_at` takes a column and a row.
    #[inline(always)]
    pub(crate) fn print_batch<'v>(
        &mut self,
        batch: usize,
        offered: u64,
        value_at: impl Fn(usize, usize) -> Value<'v>,
        buffer: &mut [u8],
    ) -> Result<Printed> {
        let mut text = Text::new(buffer);
        let mut length = 0;
        let Appended { rows, undecided } = export_rows(batch, offered, |row| {
            self.put_row(|column| value_at(column, row), &mut text)?;
            length = text.finish()?;
            Ok(true)
        })?;
        Ok(Printed { rows, undecided, length })
    }

    #[inline(always)]
    fn put_row<'v>(&mut self, mut value_of: impl FnMut(usize) -> Value<'v>, text: &mut Text<'_>) -> Result<()> {
        let (is_csv, is_alone) = (self.is_csv, self.fields.len() == 1);
        for (index, field) in self.fields.iter().enumerate() {
            if index > 0 {
                text.byte(if is_csv { b',' } else { b'\t' });
            }
            self.with_plain(index, value_of(field.column), |value| {
                if is_csv { put_csv_field(&field.ty, value, is_alone, text) } else { put_field(&field.ty, value, text) }
            })?;
        }
        text.byte(b'\n');
        Ok(())
    }
}

#[inline(always)]
fn put_field(ty: &SqlType<'_>, value: Value<'_>, text: &mut Text<'_>) -> Result<()> {
    use Scalar::{Bytea, Char, Enum, Hex, Jsonb, Name};
    if matches!(value, Value::Null) {
        text.put(b"\\N");
        return Ok(());
    }
    if !ty.is_array && ty.scalar == Scalar::Text {
        let contents = bytes_of(value)?;
        // One look finds both what needs an escape and the zero byte, which is damage.
        if !has_any(contents, |byte| (byte <= b'\r') | (byte == b'\\')) {
            text.bytes(contents);
            return Ok(());
        }
    }
    let start = text.len();
    if !ty.is_array && matches!(ty.scalar, Bytea | Hex) {
        // Its only backslash comes first, so its digits need not be looked at again.
        text.byte(b'\\');
    }
    ty.put(value, text)?;
    if ty.is_array || matches!(ty.scalar, Scalar::Text | Name | Char | Enum | Jsonb) {
        text.escape_from(start, b'\\', escape);
    }
    Ok(())
}

/// NULL is nothing at all. Without quotes the empty string would read as that, and a lone `\.` as the end of the data.
#[inline(always)]
fn put_csv_field(ty: &SqlType<'_>, value: Value<'_>, is_alone: bool, text: &mut Text<'_>) -> Result<()> {
    use Scalar::{Char, Enum, Jsonb, Name};
    if matches!(value, Value::Null) {
        return Ok(());
    }
    let start = text.len();
    ty.put(value, text)?;
    if ty.is_array || matches!(ty.scalar, Scalar::Text | Name | Char | Enum | Jsonb) {
        let printed = text.since(start);
        let is_mistakable = printed.is_empty() || (is_alone && matches!(printed, b"\\."));
        if is_mistakable || has_any(printed, |byte| matches!(byte, b',' | b'"' | b'\n' | b'\r')) {
            text.quote_from(start, b'"');
        }
    }
    Ok(())
}

/// What follows the backslash that COPY writes for this byte, if it writes one.
#[inline(always)]
fn escape(byte: u8) -> Option<u8> {
    match byte {
        b'\\' => Some(b'\\'),
        // Backspace, tab, newline, vertical tab, form feed and carriage return.
        8..=13 => b"btnvfr".get(usize::from(byte - 8)).copied(),
        _ => None,
    }
}
