//! Columns that do not lie in a page.
//!
//! Their by-reference values are copied to one area, in the form that they would have in a tuple. The kernels that
//! read a page's values in lanes then serve any input.

use super::{Columns, NOT_CHOSEN};
use crate::error::{Error, Result};
use crate::mask::{BATCH_ROWS, bit, line_of, rows};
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

    /// [`Columns::fill`] for a by-value column whose datums the input has side by side.
    #[inline]
    pub fn fill_words(&mut self, column: usize, datums: &[Datum; BATCH_ROWS], nulls: u64) -> Result<()> {
        let attribute = self.layout.attribute(column)?;
        let index = self.index_of.get(column).ok_or(NOT_CHOSEN)?;
        let scratch = self.scratches.get_mut(usize::from(*index)).ok_or(NOT_CHOSEN)?;
        if attribute.storage != Storage::Word {
            return Err(NOT_A_WORD);
        }
        // Flipping the sign bit and subtracting it extends the sign. Unlike two shifts, SSE2 can do that in lanes.
        let sign = 1u64.unbounded_shl((attribute.length * 8).wrapping_sub(1));
        let low_bits = (sign << 1).wrapping_sub(1);
        for (to, datum) in scratch.datums.0.iter_mut().zip(datums) {
            *to = (datum & low_bits ^ sign).wrapping_sub(sign);
        }
        scratch.absent = nulls & self.rows;
        scratch.missing = 0;
        scratch.loaded = *self.epoch;
        Ok(())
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
            let mut used = self.area_used;
            for row in rows(self.rows) {
                let Some(start) = Image::append(attribute, value_of(row)?, area, &mut used)? else {
                    nulls |= bit(row);
                    continue;
                };
                if used > area.len() {
                    return Err(AREA_FULL.at_line(line_of(self.batch, row)));
                }
                scratch.positions[row] = start as u32;
                scratch.datums[row] = base + start as Datum;
            }
            self.area_used = used;
        }
        scratch.absent = nulls;
        scratch.missing = 0;
        scratch.loaded = *self.epoch;
        Ok(())
    }
}
