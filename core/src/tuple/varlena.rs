//! Variable-length values: a header of 1, 2 or 4 bytes says how long they are and what follows.
//!
//! | First byte | Header | Size, header included |
//! |---|---|---|
//! | `xxxxxxx1` | *short*: 1 byte, not aligned | the upper 7 bits |
//! | `00000001` | a TOAST pointer: this byte and a tag, not aligned | 18 |
//! | `xxxxxx00` | *long*: 4 bytes, aligned | the upper 30 bits |
//! | `xxxxxx10` | long, and compressed: 4 more bytes give the method and the raw size | the upper 30 bits |

use crate::error::{Error, Result};

// For the kernels that decode headers in lanes. Other code has the functions below.
/// Set in the first byte of a short header, and of a TOAST pointer.
pub(crate) const NOT_LONG: u8 = 0x01;
/// Set in the first byte of a long header whose contents are compressed.
pub(crate) const COMPRESSED: u8 = 0x02;
pub(crate) const SHORT_SIZE_SHIFT: u32 = 1;
pub(crate) const LONG_SIZE_SHIFT: u32 = 2;

/// The first byte of a TOAST pointer.
pub(crate) const EXTERNAL: u8 = 0x01;
/// The only kind of TOAST pointer that may be stored; the others point into a backend's memory.
pub(crate) const ON_DISK_TAG: u8 = 18;
pub(crate) const EXTERNAL_SIZE: usize = 18;
/// The most contents that fit behind a one-byte header.
pub(crate) const SHORT_CAPACITY: usize = 126;
/// The most contents that fit behind a four-byte header.
pub(crate) const LONG_CAPACITY: usize = SIZE_BITS as usize - 4;

const SIZE_BITS: u32 = (1 << 30) - 1;
/// No byte of a stream stands for more than this many: 255 in LZ4, and 91 in pglz.
const MAX_EXPANSION: usize = 255;

pub(crate) const BAD_VARLENA: Error = Error::damaged(c"a variable-length value has an impossible header");
pub(crate) const OVERRUN: Error = Error::damaged(c"a value runs past the end of its tuple");

/// Whether this first byte starts a one-byte header.
#[inline(always)]
pub(crate) const fn is_short(first: u8) -> bool {
    !is_long(first) && first != EXTERNAL
}

/// Whether this first byte starts a four-byte header. Padding, which is zero, looks the same.
#[inline(always)]
pub(crate) const fn is_long(first: u8) -> bool {
    first & NOT_LONG == 0
}

/// Whether this first byte starts a four-byte header of contents that are not compressed.
#[inline(always)]
pub(crate) const fn is_long_plain(first: u8) -> bool {
    first & (NOT_LONG | COMPRESSED) == 0
}

/// The size that a one-byte header states, itself included.
#[inline(always)]
pub(crate) const fn short_size(header: u8) -> u32 {
    (header >> SHORT_SIZE_SHIFT) as u32
}

/// The size that a four-byte header states, itself included.
#[inline(always)]
pub(crate) const fn long_size(header: u32) -> u32 {
    header >> LONG_SIZE_SHIFT
}

/// A variable-length value as it is stored, with a header that matches its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Varlena<'a>(pub(super) &'a [u8]);

/// What a [`Varlena`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form<'a> {
    /// The contents themselves.
    Plain(&'a [u8]),
    /// The contents, compressed.
    Compressed {
        /// How they were compressed.
        method: Compression,
        /// Their size once decompressed.
        size: usize,
        /// The compressed stream.
        stream: &'a [u8],
    },
    /// A pointer into the table's TOAST relation, which only the host can follow.
    External(ToastPointer),
}

/// A method of compression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// PostgreSQL's own.
    Pglz,
    /// An LZ4 block without a frame.
    Lz4,
}

/// Where a value is stored out of line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToastPointer {
    /// The size of the contents, decompressed and without a header.
    pub size: usize,
    /// The bytes that the TOAST relation holds.
    pub stored_size: usize,
    /// How those are compressed, if they are.
    pub compression: Option<Compression>,
    /// The value's `chunk_id` in the TOAST relation.
    pub value_id: u32,
    /// The TOAST relation's OID.
    pub relation: u32,
}

impl<'a> Varlena<'a> {
    /// The value that starts at the front of `bytes`, which may go on past its end.
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        bytes.get(..Self::stored_size(bytes)?).map(Self).ok_or(OVERRUN)
    }

    /// How long the header is that starts with this byte.
    pub const fn header_size(first: u8) -> usize {
        match first {
            EXTERNAL => 2,
            _ if is_short(first) => 1,
            _ => 4,
        }
    }

    /// The size of the value that starts with `header`, header included.
    #[inline(always)]
    pub fn stored_size(header: &[u8]) -> Result<usize> {
        match *header {
            [first, ..] if is_short(first) => Ok(short_size(first) as usize),
            [EXTERNAL, ON_DISK_TAG, ..] => Ok(EXTERNAL_SIZE),
            [EXTERNAL, _, ..] => Err(BAD_VARLENA),
            [first, b, c, d, ..] => {
                let size = long_size(u32::from_le_bytes([first, b, c, d])) as usize;
                let least = if first & COMPRESSED == 0 { 4 } else { 8 };
                if size >= least { Ok(size) } else { Err(BAD_VARLENA) }
            }
            _ => Err(OVERRUN),
        }
    }

    /// All of its bytes, header included.
    #[inline(always)]
    pub fn stored(self) -> &'a [u8] {
        self.0
    }

    /// The contents, if they are neither compressed nor out of line.
    #[inline(always)]
    pub fn contents(self) -> Option<&'a [u8]> {
        match self.0 {
            [first, contents @ ..] if is_short(*first) => Some(contents),
            [first, _, _, _, contents @ ..] if is_long_plain(*first) => Some(contents),
            _ => None,
        }
    }

    /// What it holds.
    pub fn form(self) -> Result<Form<'a>> {
        if let Some(contents) = self.contents() {
            return Ok(Form::Plain(contents));
        }
        match self.0 {
            [EXTERNAL, _, body @ ..] => {
                let [with_header, stored, value_id, relation]: [u32; 4] =
                    bytemuck::cast(*body.first_chunk::<16>().ok_or(BAD_VARLENA)?);
                let size = with_header.checked_sub(4).ok_or(BAD_VARLENA)? as usize;
                let stored_size = (stored & SIZE_BITS) as usize;
                check_size(size, stored_size)?;
                let compression = (stored_size < size).then(|| method(stored)).transpose()?;
                Ok(Form::External(ToastPointer { size, stored_size, compression, value_id, relation }))
            }
            &[_, _, _, _, a, b, c, d, ref stream @ ..] => {
                let word = u32::from_le_bytes([a, b, c, d]);
                let size = (word & SIZE_BITS) as usize;
                check_size(size, stream.len())?;
                Ok(Form::Compressed { method: method(word)?, size, stream })
            }
            _ => Err(BAD_VARLENA),
        }
    }

    pub(crate) fn has_long_header(self) -> bool {
        self.0.first().is_some_and(|&first| is_long(first))
    }

    pub(crate) fn is_external(self) -> bool {
        self.0.first() == Some(&EXTERNAL)
    }
}

/// A host allocates `size` bytes before it learns that the stream is damaged.
fn check_size(size: usize, stored_size: usize) -> Result<()> {
    if size > stored_size.saturating_mul(MAX_EXPANSION).min(LONG_CAPACITY) {
        return Err(Error::damaged(c"a compressed or out-of-line value claims an impossible size"));
    }
    Ok(())
}

fn method(size_word: u32) -> Result<Compression> {
    match size_word >> 30 {
        0 => Ok(Compression::Pglz),
        1 => Ok(Compression::Lz4),
        _ => Err(Error::damaged(c"a value names an unknown compression method")),
    }
}
