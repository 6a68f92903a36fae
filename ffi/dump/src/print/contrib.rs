//! The types of extensions that ship with the server.

use heapscan::tuple::Value;

use super::containers::with_backslash;
use super::geometry::floats;
use super::{MALFORMED, Stored, Text};
use crate::failure::Result;
use crate::types::Printer;
use crate::types::built_in::TEXT;

/// An extension's type has no OID of its own, so it is known by its output function.
pub(crate) fn printer_for(output_function: &str) -> Option<Printer> {
    match output_function {
        "citextout" => Some(citext),
        "cube_out" => Some(cube),
        "hstore_out" => Some(hstore),
        "ltree_out" => Some(ltree),
        _ => None,
    }
}

pub(crate) fn citext(value: Value<'_>, text: &mut Text) -> Result<()> {
    text.value(TEXT, value)
}

/// The count of pairs, a word for each key and each value that says where it ends, and their bytes.
pub(crate) fn hstore(value: Value<'_>, text: &mut Text) -> Result<()> {
    const COUNT: usize = 0x0fff_ffff;
    const IS_NULL: usize = 0x4000_0000;
    const END: usize = 0x3fff_ffff;
    let stored = Stored::of(value)?;
    let entries = 2 * (stored.size(0)? & COUNT);
    let strings = stored.from(4 + 4 * entries)?;
    let mut start = 0;
    for index in 0..entries {
        let entry = stored.size(4 + 4 * index)?;
        let string = strings.0.get(start..entry & END).ok_or_else(MALFORMED)?;
        start = entry & END;
        text.put(if index % 2 == 1 {
            b"=>"
        } else if index > 0 {
            b", "
        } else {
            b""
        });
        if entry & IS_NULL != 0 {
            text.put(b"NULL");
        } else {
            text.put_quoted(b"\"", string, with_backslash);
        }
    }
    Ok(())
}

/// The count of labels, and each one's length and bytes, padded to 8.
pub(crate) fn ltree(value: Value<'_>, text: &mut Text) -> Result<()> {
    let stored = Stored::of(value)?;
    let mut at = 4;
    for index in 0..stored.u16(0)? {
        let length = stored.u16(at)?.into();
        text.put(if index > 0 { b"." } else { b"" });
        text.put(stored.bytes(at + 2, length)?);
        at += (2 + length).next_multiple_of(8);
    }
    Ok(())
}

/// The count of dimensions with a flag for a point, and one corner or two.
pub(crate) fn cube(value: Value<'_>, text: &mut Text) -> Result<()> {
    const IS_POINT: usize = 0x8000_0000;
    let stored = Stored::of(value)?;
    let dimensions = stored.size(0)? & !IS_POINT;
    let first = stored.bytes(4, 8 * dimensions)?;
    let second = if stored.size(0)? & IS_POINT != 0 { first } else { stored.bytes(4 + first.len(), first.len())? };
    let form = format!("({})", vec!["f"; dimensions].join(", "));
    floats(Stored(first), form.as_bytes(), text)?;
    let numbers =
        |corner: &[u8]| corner.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect::<Vec<_>>();
    if stored.size(0)? & IS_POINT == 0 && numbers(first) != numbers(second) {
        text.put(b",");
        floats(Stored(second), form.as_bytes(), text)?;
    }
    Ok(())
}
