//! Forming tuples, byte for byte as the server does.

use super::header::{self, FIXED_SIZE};
use super::varlena::{LONG_CAPACITY, LONG_SIZE_SHIFT, NOT_LONG, SHORT_CAPACITY, SHORT_SIZE_SHIFT};
use super::{Attribute, Layout, Storage, Value};
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::memory::{copy_front, copy_short};

/// Who inserted a tuple, and what its hint bits already say about that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    xid: u32,
    command: u32,
    hints: u32,
}

impl Origin {
    /// Visible to every snapshot: the choice of a writer without transactions.
    pub const FROZEN: Self = Self::new(2, 0).frozen();

    /// Inserted by this command of this transaction, whose fate readers must look up.
    pub const fn new(xid: u32, command: u32) -> Self {
        Self { xid, command, hints: 0 }
    }

    /// Hinted as committed.
    pub const fn committed(self) -> Self {
        Self { hints: header::XMIN_COMMITTED, ..self }
    }

    /// Frozen, as by `COPY FREEZE`.
    pub const fn frozen(self) -> Self {
        Self { hints: header::XMIN_FROZEN, ..self }
    }
}

/// A value as it will be stored: up to 8 bytes that we make, then bytes that we copy.
pub(crate) struct Image<'v> {
    head: u64,
    head_size: usize,
    tail: &'v [u8],
    aligned: bool,
    flags: u32,
}

impl<'v> Image<'v> {
    /// Stores a by-reference value in `area`, from `end` on, and moves that past it. Gives its start, and `None` for a
    /// NULL. If it does not fit, `end` lies past the area and nothing is written.
    #[inline(always)]
    pub(crate) fn append(
        attribute: &Attribute,
        value: Value<'v>,
        area: &mut [u8],
        end: &mut usize,
    ) -> Result<Option<usize>> {
        // The usual value has a one-byte header, and so needs neither alignment nor a change.
        if let Value::Varlena(varlena) = value
            && attribute.storage == Storage::Varlena
            && !varlena.has_long_header()
        {
            let start = core::mem::replace(end, end.saturating_add(varlena.stored().len()));
            if let Some(room) = area.get_mut(start..*end) {
                copy_short(room, varlena.stored());
            }
            return Ok(Some(start));
        }
        let Some(image) = Self::of(attribute, value)? else { return Ok(None) };
        let start = image.start(attribute, *end);
        *end = start.saturating_add(image.size());
        if let Some(room) = area.get_mut(start..*end) {
            image.write(room);
        }
        Ok(Some(start))
    }

    /// `None` for a NULL.
    #[inline]
    pub(crate) fn of(attribute: &Attribute, value: Value<'v>) -> Result<Option<Self>> {
        let length = attribute.length as usize;
        let copy = |tail| Self { head: 0, head_size: 0, tail, aligned: true, flags: 0 };
        let mut image = match (attribute.storage, value) {
            _ if attribute.dropped => return Ok(None),
            (_, Value::Null) => return Ok(None),
            (Storage::Word, Value::Word(head)) if attribute.holds(head) => {
                Self { head, head_size: length, ..copy(&[]) }
            }
            (Storage::Word, Value::Float4(bits)) if length == 4 => {
                Self { head: bits.into(), head_size: 4, ..copy(&[]) }
            }
            (Storage::Word, Value::Float8(head)) if length == 8 => Self { head, head_size: 8, ..copy(&[]) },
            (Storage::Fixed, Value::Bytes(bytes)) if bytes.len() == length => copy(bytes),
            (Storage::CString, Value::Bytes(bytes @ [text @ .., 0])) if text.iter().all(|&byte| byte != 0) => {
                copy(bytes)
            }
            (Storage::Varlena, Value::Bytes(contents)) => Self::with_header(attribute, contents)?,
            (Storage::Varlena, Value::Varlena(varlena)) => match varlena.contents() {
                Some(contents) if varlena.has_long_header() => Self::with_header(attribute, contents)?,
                _ => Self {
                    aligned: varlena.has_long_header(),
                    flags: if varlena.is_external() { header::HAS_EXTERNAL } else { 0 },
                    ..copy(varlena.stored())
                },
            },
            _ => return Err(Error::mismatch(c"a value does not fit its column")),
        };
        if !attribute.is_fixed() {
            image.flags |= header::HAS_VARWIDTH;
        }
        Ok(Some(image))
    }

    fn with_header(attribute: &Attribute, tail: &'v [u8]) -> Result<Self> {
        let size = tail.len() as u64;
        if tail.len() <= SHORT_CAPACITY && !attribute.plain {
            let head = (size + 1) << SHORT_SIZE_SHIFT | u64::from(NOT_LONG);
            Ok(Self { head, head_size: 1, tail, aligned: false, flags: 0 })
        } else if tail.len() <= LONG_CAPACITY {
            Ok(Self { head: (size + 4) << LONG_SIZE_SHIFT, head_size: 4, tail, aligned: true, flags: 0 })
        } else {
            Err(Error::limit(c"a variable-length value is below 1 GB"))
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.head_size + self.tail.len()
    }

    pub(crate) fn start(&self, attribute: &Attribute, offset: usize) -> usize {
        if self.aligned { attribute.align(offset) } else { offset }
    }

    #[inline]
    pub(crate) fn write(&self, to: &mut [u8]) {
        copy_front(to, self.head.to_le_bytes().get(..self.head_size).or_fallback(&[]));
        // `to` is too short if the caller's iterator gave other values when they were measured.
        copy_front(to.get_mut(self.head_size..).unwrap_or_default(), self.tail);
    }
}

/// What a first pass over the values finds out, before anything is written.
#[derive(Clone, Copy)]
struct Shape {
    flags: u32,
    data_offset: usize,
    length: usize,
}

impl Layout<'_> {
    /// The length of the tuple that [`Layout::form`] makes of these values.
    pub fn formed_length<'v>(&self, values: impl IntoIterator<Item = Value<'v>>) -> Result<usize> {
        Ok(self.shape(values.into_iter())?.length)
    }

    /// Forms a tuple at the front of `buffer` and returns its length. On an error nothing is written.
    ///
    /// There is one value for each column; a dropped column stores NULL whatever its value. Nothing
    /// is compressed or moved out of line, but a value that already is stays so.
    pub fn form<'v>(
        &self,
        values: impl IntoIterator<Item = Value<'v>, IntoIter: Clone>,
        origin: Origin,
        buffer: &mut [u8],
    ) -> Result<usize> {
        const TOO_SMALL: Error = Error::too_small(c"the buffer is shorter than the tuple");
        let values = values.into_iter();
        let shape = self.shape(values.clone())?;
        let tuple = buffer.get_mut(..shape.length).ok_or(TOO_SMALL)?;
        tuple.fill(0);
        let words = [
            origin.xid,
            0,
            origin.command,
            u32::MAX, // No block, until the tuple is put on a page.
            (self.column_count() as u32) << 16,
            shape.flags | origin.hints | header::XMAX_INVALID | (shape.data_offset as u32) << 16,
        ];
        copy_front(tuple, bytemuck::bytes_of(&words));

        let mut offset = shape.data_offset;
        for (column, (attribute, value)) in self.attributes.iter().zip(values).enumerate() {
            let Some(image) = Image::of(attribute, value)? else { continue };
            if shape.flags & header::HAS_NULLS != 0 {
                *tuple.get_mut(FIXED_SIZE + column / 8).ok_or(TOO_SMALL)? |= 1 << (column % 8);
            }
            let start = image.start(attribute, offset);
            image.write(tuple.get_mut(start..).ok_or(TOO_SMALL)?);
            offset = start + image.size();
        }
        Ok(shape.length)
    }

    fn shape<'v>(&self, mut values: impl Iterator<Item = Value<'v>>) -> Result<Shape> {
        const WRONG_COUNT: Error = Error::invalid(c"there must be one value for each column");
        let mut flags = 0;
        let mut data_size = 0;
        for attribute in self.attributes {
            match Image::of(attribute, values.next().ok_or(WRONG_COUNT)?)? {
                None => flags |= header::HAS_NULLS,
                Some(image) => {
                    flags |= image.flags;
                    data_size = image.start(attribute, data_size) + image.size();
                }
            }
            if data_size > LONG_CAPACITY {
                return Err(Error::limit(c"a tuple is below 1 GB"));
            }
        }
        if values.next().is_some() {
            return Err(WRONG_COUNT);
        }
        let bitmap_size = if flags & header::HAS_NULLS != 0 { self.column_count().div_ceil(8) } else { 0 };
        let data_offset = (FIXED_SIZE + bitmap_size).next_multiple_of(8);
        Ok(Shape { flags, data_offset, length: data_offset + data_size })
    }
}
