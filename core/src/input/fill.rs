//! Columns that do not lie in a page.
//!
//! Their by-reference values are copied to one area, in the form that they would have in a tuple. The kernels that
//! read a page's values in lanes then serve any input.

use super::{Columns, NOT_CHOSEN};
use crate::error::{Error, Result};
use crate::mask::{bit, line_of, rows};
use crate::tuple::{Datum, Image, Storage, Value, sign_extend};

const AREA_FULL: Error = Error::too_small(c"the batch's values do not fit the area that the scan was given");
const NOT_A_WORD: Error = Error::mismatch(c"a value does not fit its column");

/// What a column's datum is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// The value itself.
    ByValue,
    /// The address of so many bytes.
    Fixed(usize),
    /// The address of a varlena.
    Varlena,
    /// The address of a C string.
    CString,
}

impl Columns<'_> {
    /// What the datums of a column are.
    #[inline]
    pub fn passing(&self, column: usize) -> Result<Passing> {
        let attribute = self.layout.attribute(column)?;
        Ok(match attribute.storage {
            Storage::Word => Passing::ByValue,
            Storage::Fixed => Passing::Fixed(attribute.length as usize),
            Storage::Varlena => Passing::Varlena,
            Storage::CString => Passing::CString,
        })
    }

    /// Takes a column's value for each of the [rows](Self::rows) that are left. A value may be compressed or out of
    /// line. Of a word, only as many bytes count as the column has.
    #[inline]
    pub fn fill<'v>(&mut self, column: usize, mut value_of: impl FnMut(usize) -> Result<Value<'v>>) -> Result<()> {
        let attribute = self.layout.attribute(column)?;
        let index = self.index_of.get(column).ok_or(NOT_CHOSEN)?;
        let scratch = self.scratches.get_mut(usize::from(*index)).ok_or(NOT_CHOSEN)?;
        let mut nulls = 0;
        if attribute.storage == Storage::Word {
            for row in rows(self.rows) {
                match value_of(row)? {
                    Value::Null => nulls |= bit(row),
                    value => scratch.datums[row] = sign_extend(value.word().ok_or(NOT_A_WORD)?, attribute.length),
                }
            }
        } else {
            let base = self.area.bytes().start().expose_provenance() as Datum;
            let area = self.area.writable();
            for row in rows(self.rows) {
                let Some(image) = Image::of(attribute, value_of(row)?)? else {
                    nulls |= bit(row);
                    continue;
                };
                let start = image.start(attribute, self.area_used);
                let end = start + image.size();
                image.write(area.get_mut(start..end).ok_or(AREA_FULL.at_line(line_of(self.batch, row)))?);
                self.area_used = end;
                scratch.positions[row] = start as u32;
                scratch.datums[row] = base + start as Datum;
            }
        }
        scratch.absent = nulls;
        scratch.missing = 0;
        scratch.loaded = *self.epoch;
        Ok(())
    }
}
