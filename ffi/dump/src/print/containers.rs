//! Values that hold others: arrays, composites and ranges.

use heapscan::export::Array;
use heapscan::tuple::{Column, Tuple, Value};

use super::{MALFORMED, Stored, Text};
use crate::failure::Result;
use crate::types::built_in::{BOX, INT2, OID};
use crate::types::{DataType, Kind, Member};

pub(super) const ELEMENT_TYPE_AT: usize = 8;
/// Alignment within a value counts this much, even if it is stored with a shorter header.
const VARLENA_HEADER: usize = 4;

// The flags of a range.
const EMPTY: u8 = 0x01;
const LOWER_INCLUSIVE: u8 = 0x02;
const UPPER_INCLUSIVE: u8 = 0x04;
const LOWER_INFINITE: u8 = 0x08;
const UPPER_INFINITE: u8 = 0x10;

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | 9..=13)
}

pub(super) fn with_backslash(byte: u8) -> Option<[u8; 2]> {
    matches!(byte, b'"' | b'\\').then_some([b'\\', byte])
}

/// A domain over an array can be an element, and has the delimiter of its own elements.
fn delimiter_of(element: &DataType) -> u8 {
    match &element.kind {
        Kind::Array(inner) => delimiter_of(inner),
        _ if element.oid == BOX => b';',
        _ => b',',
    }
}

pub(super) fn array(stored: Stored<'_>, element: &DataType, text: &mut Text) -> Result<()> {
    let array = Array::new(stored.0)?;
    let dimensions: Vec<_> = array.dimensions().collect();
    if dimensions.iter().any(|&(lower, _)| lower != 1) {
        for &(lower, length) in &dimensions {
            text.show(format_args!("[{lower}:{}]", i64::from(lower) + i64::from(length) - 1));
        }
        text.put(b"=");
    }
    if dimensions.is_empty() {
        text.put(b"{}");
    }
    // A dimension starts or ends wherever the count so far is a multiple of all that it holds.
    let braces = |count: usize| {
        let sizes = dimensions.iter().rev().scan(1, |size, &(_, length)| {
            *size *= length as usize;
            Some(*size)
        });
        sizes.take_while(|&size| count.is_multiple_of(size)).count()
    };
    let delimiter = delimiter_of(element);
    for (index, value) in array.elements(element.storage.column()).enumerate() {
        if index > 0 {
            text.put(&[delimiter]);
        }
        (0..braces(index)).for_each(|_| text.put(b"{"));
        array_element(value?, element, delimiter, text)?;
        (0..braces(index + 1)).for_each(|_| text.put(b"}"));
    }
    Ok(())
}

fn array_element(value: Value<'_>, element: &DataType, delimiter: u8, text: &mut Text) -> Result<()> {
    if matches!(value, Value::Null) {
        text.put(b"NULL");
        return Ok(());
    }
    let start = text.len();
    element.print(value, text)?;
    let printed = text.since(start);
    let is_special = |&byte: &u8| matches!(byte, b'"' | b'\\' | b'{' | b'}') || byte == delimiter || is_space(byte);
    if printed.is_empty() || printed.eq_ignore_ascii_case(b"NULL") || printed.iter().any(is_special) {
        text.quote(start, b"\"", with_backslash)?;
    }
    Ok(())
}

pub(crate) fn int2_vector(value: Value<'_>, text: &mut Text) -> Result<()> {
    vector(value, INT2, Column::INT2, text)
}

pub(crate) fn oid_vector(value: Value<'_>, text: &mut Text) -> Result<()> {
    vector(value, OID, Column::INT4, text)
}

fn vector(value: Value<'_>, type_oid: u32, column: Column<'static>, text: &mut Text) -> Result<()> {
    for (index, element) in Array::new(Stored::of(value)?.0)?.elements(column).enumerate() {
        text.put(if index > 0 { b" " } else { b"" });
        text.value(type_oid, element?)?;
    }
    Ok(())
}

/// A member of a composite or a bound of a range. It is quoted if it has any of `special`.
fn part(value: Value<'_>, data_type: &DataType, special: &[u8], text: &mut Text) -> Result<()> {
    let start = text.len();
    data_type.print(value, text)?;
    let printed = text.since(start);
    if printed.is_empty() || printed.iter().any(|&byte| special.contains(&byte) || is_space(byte)) {
        text.quote(start, b"\"", |byte| matches!(byte, b'"' | b'\\').then_some([byte, byte]))?;
    }
    Ok(())
}

/// Visits the members that are not dropped. A composite is a tuple whose first word is the varlena's header.
pub(crate) fn visit_members(
    stored: Stored<'_>,
    members: &[Member],
    mut visit: impl FnMut(Value<'_>, &DataType) -> Result<()>,
) -> Result<()> {
    let whole = [&[0; VARLENA_HEADER], stored.0].concat();
    let tuple = Tuple::new(&whole)?;
    let mut offset = 0;
    for (index, member) in members.iter().enumerate() {
        let value = if index >= tuple.header().column_count() {
            member.missing.value()
        } else if tuple.is_null(index) {
            Value::Null
        } else {
            member.storage.column().read(tuple.data(), &mut offset)?
        };
        if let Some(data_type) = &member.data_type {
            visit(value, data_type)?;
        }
    }
    Ok(())
}

pub(super) fn composite(stored: Stored<'_>, members: &[Member], text: &mut Text) -> Result<()> {
    text.put(b"(");
    let mut separator: &[u8] = b"";
    visit_members(stored, members, |value, data_type| {
        text.put(std::mem::replace(&mut separator, b","));
        if matches!(value, Value::Null) { Ok(()) } else { part(value, data_type, b"\"\\(),", text) }
    })?;
    text.put(b")");
    Ok(())
}

/// The range's type, its finite bounds, and a byte of flags.
pub(super) fn range(stored: Stored<'_>, bound: &DataType, text: &mut Text) -> Result<()> {
    let (&flags, bounds) = stored.from(4)?.0.split_last().ok_or_else(MALFORMED)?;
    one_range(flags, bounds, &mut 0, bound, text)
}

fn one_range(flags: u8, bounds: &[u8], offset: &mut usize, bound: &DataType, text: &mut Text) -> Result<()> {
    if flags & EMPTY != 0 {
        text.put(b"empty");
        return Ok(());
    }
    text.put(if flags & LOWER_INCLUSIVE != 0 { b"[" } else { b"(" });
    for (infinite, after) in
        [(LOWER_INFINITE, b","), (UPPER_INFINITE, if flags & UPPER_INCLUSIVE != 0 { b"]" } else { b")" })]
    {
        if flags & infinite == 0 {
            part(bound.storage.column().read(bounds, offset)?, bound, b"\"\\()[],", text)?;
        }
        text.put(after);
    }
    Ok(())
}

/// The type, the count, a word for each range but the first, each one's flags, and each one's bounds, aligned.
pub(super) fn multirange(stored: Stored<'_>, bound: &DataType, text: &mut Text) -> Result<()> {
    let count = stored.size(4)?;
    let alignment = usize::from(bound.storage.alignment);
    let flags_at = 8 + 4 * count.saturating_sub(1);
    let bounds_at = (VARLENA_HEADER + flags_at + count).next_multiple_of(alignment) - VARLENA_HEADER;
    let bounds = stored.0.get(bounds_at..).unwrap_or_default();
    let mut offset = 0usize;
    text.put(b"{");
    for (index, &flags) in stored.bytes(flags_at, count)?.iter().enumerate() {
        text.put(if index > 0 { b"," } else { b"" });
        offset = offset.next_multiple_of(alignment);
        one_range(flags, bounds, &mut offset, bound, text)?;
    }
    text.put(b"}");
    Ok(())
}
