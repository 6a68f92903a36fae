//! The rows of `pg_attribute`, whose layout differs in each version.

use super::fields::{Fields, Name};
use super::rows::NAME_AT;
use crate::error::{Error, Result};
use crate::tuple::{self, Column, Tuple, Value, Varlena};

pub(super) const RELATION_AT: usize = 0;
const TYPE_AT: usize = 68;

/// Where one version keeps the fields.
struct Offsets {
    /// `attlen`, and after it `attnum`.
    length: usize,
    /// `atttypmod`.
    modifier: usize,
    /// `attbyval`, and after it nine more fields of one byte.
    flags: usize,
    /// How many columns are never NULL, and where they end.
    fixed_columns: usize,
    fixed_size: usize,
    /// The length and the alignment of each column between those and `attmissingval`.
    nullable: &'static [(i16, u8)],
}

// Counted from `Offsets::flags`.
const ALIGNMENT: usize = 1;
const HAS_MISSING: usize = 6;
const GENERATED: usize = 8;
const IS_DROPPED: usize = 9;

impl Offsets {
    fn of(major_version: u32) -> Self {
        const TARGET: (i16, u8) = (2, 2);
        const OLD_ACL: (i16, u8) = (-1, 4);
        const ACL: (i16, u8) = (-1, 8);
        const TEXTS: (i16, u8) = (-1, 4);
        let (length, modifier, flags, fixed_columns, fixed_size, nullable): (_, _, _, _, _, &[_]) = match major_version
        {
            ..=15 => (76, 88, 92, 22, 112, &[OLD_ACL, TEXTS, TEXTS]),
            16 => (72, 80, 86, 22, 108, &[ACL, TEXTS, TEXTS]),
            17 => (72, 80, 86, 21, 104, &[TARGET, ACL, TEXTS, TEXTS]),
            18.. => (72, 76, 82, 20, 100, &[TARGET, ACL, TEXTS, TEXTS]),
        };
        Self { length, modifier, flags, fixed_columns, fixed_size, nullable }
    }
}

/// One column of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attribute<'a> {
    /// `attrelid`.
    pub relation: u32,
    /// Its place in the table's layout, counting from 0.
    pub index: u16,
    /// `attname`.
    pub name: Name,
    /// `atttypid`, or 0 if the column is dropped.
    pub type_oid: u32,
    /// `atttypmod`.
    pub type_modifier: i32,
    /// `attcollation`.
    pub collation: u32,
    /// `attlen`.
    pub length: i16,
    /// `attalign` in bytes.
    pub alignment: u8,
    /// `attbyval`.
    pub by_value: bool,
    /// `attisdropped`.
    pub is_dropped: bool,
    /// Whether it is generated. `COPY` leaves such columns out.
    pub is_generated: bool,
    /// Whether it is generated when it is read. The tuples then hold NULL.
    pub is_virtual: bool,
    /// Its value in rows that are older than the column.
    pub missing: Value<'a>,
}

impl<'a> Attribute<'a> {
    /// For a [`Layout`](crate::tuple::Layout).
    pub fn column(&self) -> Column<'a> {
        let column =
            Column::new(self.length, self.alignment, self.by_value).missing(self.missing).of_type(self.type_oid);
        let column = if self.is_virtual { column.virtual_generated() } else { column };
        if self.is_dropped { column.dropped() } else { column }
    }

    /// `None` for a system column. A compressed missing value is decompressed into `scratch`.
    pub(super) fn parse(tuple: &Tuple<'a>, major_version: u32, scratch: &'a mut [u8]) -> Result<Option<Self>> {
        let offsets = Offsets::of(major_version);
        let row = Fields(tuple.data());
        let number @ 1.. = row.i16(offsets.length + 2)? else { return Ok(None) };
        let generated = row.u8(offsets.flags + GENERATED)?;
        let mut attribute = Self {
            relation: row.u32(RELATION_AT)?,
            index: number as u16 - 1,
            name: row.name(NAME_AT)?,
            type_oid: row.u32(TYPE_AT)?,
            type_modifier: row.u32(offsets.modifier)? as i32,
            // It is the last column that is never NULL.
            collation: row.u32(offsets.fixed_size - 4)?,
            length: row.i16(offsets.length)?,
            alignment: row.alignment(offsets.flags + ALIGNMENT)?,
            by_value: row.bool(offsets.flags)?,
            is_dropped: row.bool(offsets.flags + IS_DROPPED)?,
            is_generated: generated != 0,
            is_virtual: generated == b'v',
            missing: Value::Null,
        };
        if row.bool(offsets.flags + HAS_MISSING)? && !attribute.is_dropped {
            let array = missing_array(tuple, &offsets)?.decompress(scratch)?;
            attribute.missing = attribute.only_element(array)?;
        }
        Ok(Some(attribute))
    }

    /// The contents of an array start with five words: how many dimensions there are, where the data starts if
    /// any element is NULL, the elements' type, and the first dimension's length and lower bound.
    fn only_element(&self, array: &'a [u8]) -> Result<Value<'a>> {
        let (header, elements) = array.split_first_chunk::<20>().ok_or(BAD_MISSING)?;
        let [1, 0, _, 1, _]: [u32; 5] = bytemuck::cast(*header) else { return Err(BAD_MISSING) };
        let stored = tuple::Attribute::of(&self.column()).map_err(|_| BAD_MISSING)?;
        Ok(stored.value(stored.stored(elements)?))
    }
}

const BAD_MISSING: Error = Error::damaged(c"the value for rows that are older than a column is malformed");

/// `attmissingval`, the last column.
fn missing_array<'a>(tuple: &Tuple<'a>, offsets: &Offsets) -> Result<Varlena<'a>> {
    const ANY_ARRAY: (i16, u8) = (-1, 8);
    let mut offset = offsets.fixed_size;
    let mut last = None;
    for (index, &(length, alignment)) in offsets.nullable.iter().chain([&ANY_ARRAY]).enumerate() {
        let column = tuple::Attribute::of(&Column::new(length, alignment, false))?;
        let is_stored = !tuple.is_null(offsets.fixed_columns + index);
        last = is_stored.then(|| column.stored_after(tuple.data(), &mut offset)).transpose()?;
    }
    Varlena::new(last.ok_or(BAD_MISSING)?)
}
