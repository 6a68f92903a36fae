//! Column descriptions, and the offsets that follow from them.

use super::form::Image;
use super::varlena::{BAD_VARLENA, OVERRUN, is_long, is_short, short_size};
use super::{Datum, Value, Varlena, sign_extend};
use crate::error::{Error, Result};
use crate::invariant::Invariant;
use crate::memory::{Arena, room_for};

/// The most columns that a tuple can have.
pub const MAX_COLUMNS: usize = 1664;

/// One column, as `pg_attribute` describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column<'a> {
    length: i16,
    alignment: u8,
    by_value: bool,
    dropped: bool,
    plain: bool,
    is_virtual: bool,
    type_oid: u32,
    missing: Value<'a>,
}

impl<'a> Column<'a> {
    /// `bool` and `"char"`.
    pub const BOOL: Self = Self::new(1, 1, true);
    /// `int2`.
    pub const INT2: Self = Self::new(2, 2, true);
    /// `int4`, and alike `oid`, `float4`, `date` and enums.
    pub const INT4: Self = Self::new(4, 4, true);
    /// `int8`, and alike `float8`, `time`, `timestamp` and `timestamptz`.
    pub const INT8: Self = Self::new(8, 8, true);
    /// `text`, and alike `varchar`, `char(n)`, `bytea`, `numeric` and `jsonb`.
    pub const TEXT: Self = Self::new(-1, 4, false);
    /// `uuid`.
    pub const UUID: Self = Self::new(16, 1, false);
    /// `name`.
    pub const NAME: Self = Self::new(64, 1, false);

    /// `length` is `attlen`: a size, -1 for a varlena or -2 for a C string. `alignment` is
    /// `attalign` in bytes: 1, 2, 4 or 8.
    pub const fn new(length: i16, alignment: u8, by_value: bool) -> Self {
        Self {
            length,
            alignment,
            by_value,
            dropped: false,
            plain: false,
            is_virtual: false,
            type_oid: 0,
            missing: Value::Null,
        }
    }

    /// Marks the column dropped. Old tuples still hold its bytes, so it keeps its place.
    pub const fn dropped(self) -> Self {
        Self { dropped: true, ..self }
    }

    /// Marks a generated column that is computed when it is read. Tuples hold NULL for it, so plans and deformers
    /// refuse it.
    pub const fn virtual_generated(self) -> Self {
        Self { is_virtual: true, ..self }
    }

    /// Gives the column's `atttypid`. A plan then refuses to read a built-in type as another.
    pub const fn of_type(self, type_oid: u32) -> Self {
        Self { type_oid, ..self }
    }

    /// `STORAGE PLAIN`: forming never gives the column's values a one-byte header.
    pub const fn plain(self) -> Self {
        Self { plain: true, ..self }
    }

    /// The value in tuples formed before the column was added (`attmissingval`).
    pub const fn missing(self, missing: Value<'a>) -> Self {
        Self { missing, ..self }
    }

    fn storage(&self) -> Result<Storage> {
        match (self.length, self.alignment, self.by_value) {
            (1, 1, true) | (2, 2, true) | (4, 4, true) | (8, 8, true) => Ok(Storage::Word),
            (_, _, true) => {
                Err(Error::invalid(c"a by-value column has 1, 2, 4 or 8 bytes, and is aligned to its length"))
            }
            (1.., 1 | 2 | 4 | 8, _) => Ok(Storage::Fixed),
            (-1, 4 | 8, _) => Ok(Storage::Varlena),
            (-2, 1, _) => Ok(Storage::CString),
            (-1, ..) => Err(Error::invalid(c"a varlena column is aligned to 4 or 8")),
            (-2, ..) => Err(Error::invalid(c"a C string column is aligned to 1")),
            (1.., ..) => Err(Error::invalid(c"a column is aligned to 1, 2, 4 or 8")),
            _ => Err(Error::invalid(c"a column's length is positive, -1 or -2")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// By value.
    Word,
    /// By reference, of fixed length.
    Fixed,
    Varlena,
    CString,
}

/// A checked column, with its place in the tuple.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attribute {
    pub(crate) storage: Storage,
    /// 0 where it varies.
    pub(crate) length: u32,
    pub(crate) alignment: u32,
    /// The cached offset. It holds for the layout's fixed columns, if none before is NULL.
    pub(crate) offset: u32,
    /// How many by-value columns of this length stand side by side from here on.
    pub(crate) run: u16,
    pub(crate) dropped: bool,
    pub(crate) plain: bool,
    pub(crate) is_virtual: bool,
    /// 0 if it is not known, or too high for a built-in type. Sixteen bits fit the struct's padding.
    pub(crate) type_oid: u16,
}

impl Column<'_> {
    /// Reads a value of this column at or after `offset`, aligned as in a tuple, and moves `offset` past it.
    ///
    /// The members of a composite and the bounds of a range lie so too.
    pub fn read<'d>(&self, data: &'d [u8], offset: &mut usize) -> Result<Value<'d>> {
        let attribute = Attribute::of(self)?;
        Ok(attribute.value(attribute.stored_after(data, offset)?))
    }
}

impl Attribute {
    pub(crate) const BLANK: Self = Self {
        storage: Storage::Word,
        length: 1,
        alignment: 1,
        offset: 0,
        run: 0,
        dropped: false,
        plain: false,
        is_virtual: false,
        type_oid: 0,
    };

    /// A column that has no place in a layout yet.
    #[inline(always)]
    pub(crate) fn of(column: &Column<'_>) -> Result<Self> {
        Ok(Self {
            storage: column.storage()?,
            length: column.length.max(0) as u32,
            alignment: column.alignment.into(),
            dropped: column.dropped,
            plain: column.plain,
            is_virtual: column.is_virtual,
            type_oid: column.type_oid.try_into().unwrap_or(0),
            ..Self::BLANK
        })
    }

    pub(crate) fn is_fixed(&self) -> bool {
        self.length != 0
    }

    #[inline(always)]
    pub(crate) fn align(&self, offset: usize) -> usize {
        let low_bits = (self.alignment as usize).wrapping_sub(1);
        offset.wrapping_add(low_bits) & !low_bits
    }

    /// Whether a by-value column can store the word, be its type signed or unsigned.
    pub(crate) fn holds(&self, word: u64) -> bool {
        sign_extend(word, self.length) == word || word.unbounded_shr(self.length * 8) == 0
    }

    /// The stored bytes of the value at the front of `bytes`.
    #[inline(always)]
    pub(crate) fn stored<'t>(&self, bytes: &'t [u8]) -> Result<&'t [u8]> {
        let size = if self.is_fixed() {
            self.length as usize
        } else if self.storage == Storage::Varlena {
            Varlena::stored_size(bytes)?
        } else {
            bytes.iter().position(|&byte| byte == 0).ok_or(OVERRUN)? + 1
        };
        bytes.get(..size).ok_or(OVERRUN)
    }

    /// The stored bytes of the value that follows `offset` in a tuple's data. Moves `offset` past them.
    #[inline(always)]
    pub(crate) fn stored_after<'t>(&self, data: &'t [u8], offset: &mut usize) -> Result<&'t [u8]> {
        let mut start = self.align(*offset);
        if self.storage == Storage::Varlena {
            // Padding is zero, and a one-byte header needs none. A four-byte header is aligned.
            let first = *data.get(*offset).ok_or(OVERRUN)?;
            if !is_long(first) {
                start = *offset;
            } else if start != *offset && (first != 0 || data.get(start).is_some_and(|&byte| !is_long(byte))) {
                return Err(BAD_VARLENA);
            }
        }
        let stored = self.stored(data.get(start..).ok_or(OVERRUN)?)?;
        *offset = start + stored.len();
        Ok(stored)
    }

    /// [`Self::stored_after`] and [`Self::datum`] in one, with the usual values first.
    #[inline(always)]
    pub(crate) fn datum_after(&self, data: &[u8], offset: &mut usize) -> Result<Datum> {
        #[inline(always)]
        fn word<const N: usize>(data: &[u8], start: usize, offset: &mut usize) -> Result<[u8; N]> {
            *offset = start.wrapping_add(N);
            data.get(start..*offset).and_then(<[u8]>::first_chunk).copied().ok_or(OVERRUN)
        }
        let start = self.align(*offset);
        Ok(match (self.storage, self.length, data.get(*offset)) {
            (Storage::Word, 4, _) => i32::from_le_bytes(word(data, start, offset)?) as Datum,
            (Storage::Word, 8, _) => Datum::from_le_bytes(word(data, start, offset)?),
            (Storage::Varlena, _, Some(&first)) if is_short(first) => {
                let start = core::mem::replace(offset, *offset + short_size(first) as usize);
                Value::Bytes(data.get(start..*offset).ok_or(OVERRUN)?).datum()
            }
            _ => self.datum(self.stored_after(data, offset)?),
        })
    }

    #[inline(always)]
    pub(crate) fn datum(&self, stored: &[u8]) -> Datum {
        if self.storage != Storage::Word {
            return Value::Bytes(stored).datum();
        }
        if let Some(&word) = stored.first_chunk() {
            Datum::from_le_bytes(word)
        } else if let Some(&word) = stored.first_chunk() {
            i32::from_le_bytes(word) as Datum
        } else if let Some(&word) = stored.first_chunk() {
            i16::from_le_bytes(word) as Datum
        } else {
            stored.first().map(|&byte| byte as i8 as Datum).or_fallback(0)
        }
    }

    #[inline(always)]
    pub(crate) fn value<'t>(&self, stored: &'t [u8]) -> Value<'t> {
        match self.storage {
            Storage::Word => Value::Word(self.datum(stored)),
            Storage::Varlena => Value::Varlena(Varlena(stored)),
            Storage::Fixed | Storage::CString => Value::Bytes(stored),
        }
    }
}

/// A table's columns, checked once, with every offset that can be known before reading a tuple.
///
/// Columns count from 0. A layout never changes, so threads may share it.
#[derive(Clone, Copy, Debug)]
pub struct Layout<'a> {
    pub(crate) attributes: &'a [Attribute],
    pub(crate) missing: &'a [Value<'a>],
    /// How many leading columns have a fixed length, and so a cached offset.
    pub(crate) fixed_columns: usize,
}

impl<'a> Layout<'a> {
    /// The most memory that [`Layout::new`] takes for these columns.
    pub fn memory_size<'c>(columns: impl IntoIterator<Item = Column<'c>>) -> usize {
        let mut count = 0;
        let mut copies = 0usize;
        for column in columns {
            count += 1;
            let bytes = match column.missing {
                Value::Bytes(bytes) => bytes,
                Value::Varlena(varlena) => varlena.stored(),
                Value::Null | Value::Word(_) | Value::Float4(_) | Value::Float8(_) => continue,
            };
            copies = copies.saturating_add(room_for::<u64>(bytes.len() / 8 + 2));
        }
        copies.saturating_add(room_for::<Attribute>(count)).saturating_add(room_for::<Value<'_>>(count))
    }

    /// Checks the columns and computes their offsets. Missing values are copied into the arena.
    pub fn new<'c>(
        columns: impl IntoIterator<Item = Column<'c>, IntoIter: ExactSizeIterator>,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let columns = columns.into_iter();
        if columns.len() > MAX_COLUMNS {
            return Err(Error::limit(c"a layout has at most 1664 columns"));
        }
        let attributes = arena.slice(columns.len(), Attribute::BLANK)?;
        let missing = arena.slice(columns.len(), Value::Null)?;
        let mut end = 0;
        for ((column, attribute), missing) in columns.zip(&mut *attributes).zip(&mut *missing) {
            *attribute = Attribute::of(&column)?;
            attribute.offset = attribute.align(end) as u32;
            end = (attribute.offset + attribute.length) as usize;
            if !column.dropped {
                *missing = keep(attribute, column.missing, arena)?;
            }
        }
        let mut next = Attribute::BLANK;
        for attribute in attributes.iter_mut().rev() {
            if attribute.storage == Storage::Word {
                attribute.run = 1 + if next.length == attribute.length { next.run } else { 0 };
            }
            next = *attribute;
        }
        let fixed_columns = attributes.iter().take_while(|attribute| attribute.is_fixed()).count();
        Ok(Self { attributes, missing, fixed_columns })
    }

    /// How many columns there are, dropped ones included.
    pub fn column_count(&self) -> usize {
        self.attributes.len()
    }

    #[inline]
    pub(crate) fn attribute(&self, column: usize) -> Result<&'a Attribute> {
        self.attributes.get(column).ok_or(Error::invalid(c"the layout has no such column"))
    }

    /// A column whose values can be read from tuples.
    pub(crate) fn stored_attribute(&self, column: usize) -> Result<&'a Attribute> {
        let attribute = self.attribute(column)?;
        if attribute.is_virtual {
            return Err(Error::mismatch(c"the column is virtual, and the tuples do not hold it"));
        }
        Ok(attribute)
    }

    #[inline]
    pub(crate) fn missing(&self, column: usize) -> Value<'a> {
        self.missing.get(column).copied().or_fallback(Value::Null)
    }

    /// Where the data before `column` ends, if those columns are fixed and none is NULL.
    #[inline]
    pub(crate) fn end_before(&self, column: usize) -> u32 {
        let previous = self.attributes.get(column.wrapping_sub(1));
        previous.map_or(0, |attribute| attribute.offset + attribute.length)
    }
}

/// Copies a missing value to aligned memory in stored form, so that its address is a valid datum.
fn keep<'a>(attribute: &Attribute, value: Value<'_>, arena: &mut Arena<'a>) -> Result<Value<'a>> {
    let Some(image) = Image::of(&Attribute { plain: true, ..*attribute }, value)? else {
        return Ok(Value::Null);
    };
    if let Some(word) = value.word() {
        return Ok(Value::Word(sign_extend(word, attribute.length)));
    }
    let words = arena.slice(image.size().div_ceil(8), 0u64)?;
    let bytes = bytemuck::try_cast_slice_mut(words).ok().or_fallback(&mut []);
    image.write(bytes);
    Ok(attribute.value(attribute.stored(bytes)?))
}
