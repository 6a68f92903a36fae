//! From a column of stored numerics to a vector. Most are read in lanes, straight to narrow rows.

use super::buffer::Buffer;
use super::columns::{Source, length_of};
use crate::error::{ErrorKind, Result};
use crate::invariant::Invariant;
use crate::mask::{PerRow, bit, line_of, rows};
use crate::numeric::{Numeric, ScaledReader};
use crate::simd::{Lanes, groups, with_lanes};
use crate::tuple::Value;
use crate::tuple::varlena::short_size;
use crate::vector::{Numerics, Spans, is_sparse};
use crate::work::Work;

/// The varlena's one-byte header and the numeric's short one.
const HEADERS_SIZE: u32 = 3;
/// The 39 decimal digits that a vector can hold take less than half as many bytes, with their header.
const TOO_LONG: usize = 64;

impl Source<'_> {
    /// Returns the rows that are left undecided.
    #[inline(always)]
    pub(super) fn read_numerics(
        &self,
        wanted: u64,
        numerics: &mut Numerics,
        scratch: &mut [PerRow<u64>; 2],
        buffer: &mut Buffer<'_>,
        all_spans: &mut [Spans],
        work: &mut Work,
    ) -> Result<u64> {
        let stored = wanted & self.column.stored_varlenas();
        let unusual = with_lanes!(self.backend, |isa| {
            let narrow = self.read_narrow_numerics(isa, stored, numerics, scratch);
            self.read_usual_numerics(stored & !narrow, numerics)
        });
        let mut undecided = 0;
        for row in rows(unusual | (wanted & !stored)) {
            let read = read_numeric(self.column.value(row), buffer, all_spans, work);
            match read.map_err(|error| error.at_line(line_of(self.batch, row)))? {
                Some(numeric) => numerics.set(row, numeric),
                None => undecided |= bit(row),
            }
        }
        Ok(undecided)
    }

    /// Reads the short values that have the scale of the first row, and returns their rows.
    #[inline(always)]
    fn read_narrow_numerics<L: Lanes>(
        &self,
        isa: L,
        stored: u64,
        numerics: &mut Numerics,
        [heads, digits]: &mut [PerRow<u64>; 2],
    ) -> u64 {
        if stored == 0 {
            return 0;
        }
        let (page, positions) = (self.column.page, self.column.positions());
        let head = page.unaligned_u64_at(positions[stored.trailing_zeros() as usize]);
        let Some(reader) = ScaledReader::like(head) else { return 0 };
        numerics.use_scale(reader.scale());
        if is_sparse(stored) {
            let mut narrow = 0;
            for row in rows(stored) {
                let (head, digits) = page.unaligned_words_at::<HEADERS_SIZE>(positions[row]);
                narrow |= numerics.set_narrow(row, reader.units(head, digits) as i64);
            }
            return narrow;
        }
        for row in rows(stored) {
            (heads[row], digits[row]) = page.unaligned_words_at::<HEADERS_SIZE>(positions[row]);
        }
        for first in groups(isa, stored) {
            for row in first..first + L::WIDTH {
                digits[row] = reader.units(heads[row], digits[row]);
            }
        }
        numerics.take_narrow(isa, digits, stored)
    }

    /// Reads the other values with one-byte headers and few digits, and returns the rows that are still left.
    #[inline(always)]
    fn read_usual_numerics(&self, stored: u64, numerics: &mut Numerics) -> u64 {
        /// More digits than a usual numeric has.
        const TOO_MANY: u32 = 5;
        let (page, positions) = (self.column.page, self.column.positions());
        let mut unusual = 0;
        for row in rows(stored) {
            let start = positions[row];
            let head = page.unaligned_u64_at(start);
            let size = short_size(head as u8);
            let digits = page.unaligned_u64_at((start + size).wrapping_sub(8));
            // Digits take two bytes each, so the size is odd, and the first byte ends in binary 11.
            let count = if head & 3 == 3 { size.wrapping_sub(HEADERS_SIZE) / 2 } else { TOO_MANY };
            match Numeric::decode_usual((head >> 8) as u16, digits, count.min(TOO_MANY)) {
                Some(numeric) => numerics.set(row, numeric),
                None => unusual |= bit(row),
            }
        }
        unusual
    }
}

/// `None` if the value is too long, or cannot be had without the host.
pub(super) fn read_numeric(
    value: Value<'_>,
    buffer: &mut Buffer<'_>,
    all_spans: &mut [Spans],
    work: &mut Work,
) -> Result<Option<Numeric>> {
    let length = length_of(value)?;
    if work.spend(length).is_none() {
        return Ok(None);
    }
    let Value::Varlena(varlena) = value else { return Numeric::decode(value.bytes().or_internal_error()?) };
    if varlena.contents().is_none() && length >= TOO_LONG {
        return Ok(None);
    }
    if varlena.contents().is_none() && length > buffer.free_size() {
        buffer.make_room(all_spans);
    }
    match varlena.decompress(buffer.free()) {
        Ok(contents) => Numeric::decode(contents),
        Err(error) if error.kind() == ErrorKind::Damaged => Err(error),
        Err(_) => Ok(None),
    }
}
