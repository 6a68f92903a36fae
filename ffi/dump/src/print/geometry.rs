//! The geometric types, all of which are rows of `float8`.

use heapscan::tuple::Value;

use super::{Stored, Text};
use crate::failure::Result;

/// Prints `form` with the next float in place of each `f`.
pub(super) fn floats(stored: Stored<'_>, form: &[u8], text: &mut Text) -> Result<()> {
    let mut at = 0;
    for &byte in form {
        if byte == b'f' {
            text.float(stored.u64(at)?)?;
            at += 8;
        } else {
            text.put(&[byte]);
        }
    }
    Ok(())
}

pub(crate) fn point(value: Value<'_>, text: &mut Text) -> Result<()> {
    floats(Stored::of(value)?, b"(f,f)", text)
}

pub(crate) fn line(value: Value<'_>, text: &mut Text) -> Result<()> {
    floats(Stored::of(value)?, b"{f,f,f}", text)
}

pub(crate) fn segment(value: Value<'_>, text: &mut Text) -> Result<()> {
    floats(Stored::of(value)?, b"[(f,f),(f,f)]", text)
}

pub(crate) fn rectangle(value: Value<'_>, text: &mut Text) -> Result<()> {
    floats(Stored::of(value)?, b"(f,f),(f,f)", text)
}

pub(crate) fn circle(value: Value<'_>, text: &mut Text) -> Result<()> {
    floats(Stored::of(value)?, b"<(f,f),f>", text)
}

/// The count, whether it is closed, padding, and the points.
pub(crate) fn path(value: Value<'_>, text: &mut Text) -> Result<()> {
    let stored = Stored::of(value)?;
    points(stored.from(12)?, stored.size(0)?, if stored.u32(4)? != 0 { b"()" } else { b"[]" }, text)
}

/// The count, the bounding box, and the points.
pub(crate) fn polygon(value: Value<'_>, text: &mut Text) -> Result<()> {
    let stored = Stored::of(value)?;
    points(stored.from(36)?, stored.size(0)?, b"()", text)
}

fn points(stored: Stored<'_>, count: usize, &[open, close]: &[u8; 2], text: &mut Text) -> Result<()> {
    text.put(&[open]);
    for index in 0..count {
        floats(stored.from(16 * index)?, if index > 0 { b",(f,f)" } else { b"(f,f)" }, text)?;
    }
    text.put(&[close]);
    Ok(())
}
