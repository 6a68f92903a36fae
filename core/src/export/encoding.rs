//! From a database's encoding to UTF-8.

use crate::error::{Error, Result};
use crate::invariant::Invariant;

/// As much as an export knows of the database's encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Unknown,
    Utf8,
    Latin1,
    Other,
}

impl Encoding {
    pub(super) fn of(number: u32) -> Self {
        match number {
            // SQL_ASCII declares no encoding. The server passes its bytes to a client of UTF-8 if they are valid.
            0 | 6 => Self::Utf8,
            8 => Self::Latin1,
            _ => Self::Other,
        }
    }

    /// Makes UTF-8 of the first `length` bytes of `room`, which are not all ASCII, and returns their new length.
    pub(super) fn make_utf8(self, room: &mut [u8], length: usize) -> Result<usize> {
        let cause = match self {
            Self::Utf8 if str::from_utf8(room.get(..length).or_internal_error()?).is_ok() => return Ok(length),
            Self::Latin1 => return widen_latin1(room, length),
            Self::Utf8 => c"Arrow's strings are UTF-8, and this one is not; export it as a bytea",
            Self::Unknown => c"the text is not ASCII, and the exporter has not been given the database's encoding",
            Self::Other => c"the text is not ASCII, and its encoding cannot be converted; export it as a bytea",
        };
        Err(Error::mismatch(cause))
    }
}

/// A byte of LATIN1 is its code point. From 128 on, UTF-8 spreads its top two and low six bits over two bytes.
fn widen_latin1(room: &mut [u8], length: usize) -> Result<usize> {
    let widened = length + room.iter().take(length).filter(|byte| !byte.is_ascii()).count();
    let room = room.get_mut(..widened).ok_or(Error::too_small(c"the buffer is shorter than the text"))?;
    let mut end = widened;
    // From the back, so that no byte is overwritten before it is read.
    for at in (0..length).rev() {
        let byte = *room.get(at).or_internal_error()?;
        let backward: &[u8] = if byte.is_ascii() { &[byte] } else { &[0x80 | byte & 0x3f, 0xc0 | byte >> 6] };
        for &part in backward {
            end -= 1;
            *room.get_mut(end).or_internal_error()? = part;
        }
    }
    Ok(widened)
}
